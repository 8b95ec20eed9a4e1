// A stand-in for a vendor's provider. It asks CUDA itself, and shares no code with whichgpu.
//
// It runs `Abs` and `test.whichgpu::BoundDevice` on 17 floats, but writes in their place the CUDA
// ordinal that it was bound to, and the 16 bytes of the UUID that CUDA gives for that ordinal.
#pragma once

#include <onnxruntime_c_api.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include "load.hpp"

namespace test_provider {

inline const OrtApi* api = nullptr;
inline const OrtEpApi* ep_api = nullptr;

inline void check(OrtStatus* status) {
  if (status == nullptr) return;
  std::fputs(api->GetErrorMessage(status), stderr);
  std::abort();
}

/// Calls the CUDA driver, and says whether that succeeded.
template <typename... Arguments>
bool cuda(const char* function, Arguments... arguments) {
#ifdef _WIN32
  auto* call = load_function<int(Arguments...)>("nvcuda.dll", function);
#else
  auto* call = load_function<int(Arguments...)>("libcuda.so.1", function);
#endif
  return call != nullptr && call(arguments...) == 0;
}

inline int cuda_device(int ordinal) {
  int device = -1;
  cuda("cuDeviceGet", &device, ordinal);
  return device;
}

OrtEp* create_ep(const std::string& name, int ordinal);
void release_ep(OrtEp* ep);
OrtCustomOpDomain* create_operator_domain(const std::string& provider);

}  // namespace test_provider
