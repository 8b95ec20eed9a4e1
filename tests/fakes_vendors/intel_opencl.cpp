// A fake of Intel's OpenCL driver, libigdrcl.so.
#include "scenario.hpp"

namespace {

int clIcdGetPlatformIDsKHR(std::uint32_t /*capacity*/, void** /*platforms*/, std::uint32_t* count) {
  FAKE_ENTER(fake::scenario());
  *count = fake::scenario().at("intel_platforms");
  return *count != 0 ? 0 : -6;  // As Debian's 22.43 answers on a machine with no Intel GPU.
}

}  // namespace

FAKE_EXPORT void* clGetExtensionFunctionAddress(const char* name) {
  const bool known = std::strcmp(name, "clIcdGetPlatformIDsKHR") == 0;
  return known ? reinterpret_cast<void*>(clIcdGetPlatformIDsKHR) : nullptr;
}
