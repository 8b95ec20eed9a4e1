// Where SYCL's code lies in a file, and what oneAPI's libraries and wheels are called.
#include "software/toolchain.hpp"

#include "base/text/strings.hpp"
#include "runtimes/level_zero/code/sycl_images.hpp"
#include "runtimes/level_zero/code/system_libraries.hpp"
#include "software/vicinity.hpp"

namespace whichgpu {
namespace {

/// On Windows the version is part of the name, as in sycl8.dll.
bool is_sycl_library(std::string_view stem) {
  return stem == "sycl" || stem == "sycl-preview" || number_after(stem, "sycl");
}

LibraryRole oneapi_library_role(std::string_view stem) {
  if (stem == "ze_loader") return LibraryRole::driver;
  if (is_sycl_library(stem)) return LibraryRole::toolkit;
  return stem.starts_with("mkl_sycl") ? LibraryRole::add_on : LibraryRole::none;
}

/// libsycl.so.7 is oneAPI 2024's, and each year since has counted one up.
std::optional<int> oneapi_year_of_library(std::string_view name) {
  const std::string file = lower(short_name(name));
  if (!is_sycl_library(library_stem(file))) return std::nullopt;
  const auto parts = split(file, '.');
  const auto number =
      parts.size() > 2 ? parse_integer<int>(parts[2]) : number_after(parts[0], "sycl");
  return number >= 7 && number <= 9 ? std::optional(2017 + *number) : std::nullopt;
}

std::optional<VendorLibrary> oneapi_library_of_file(std::string_view file,
                                                    std::optional<int> /*major*/) {
  const auto year = oneapi_year_of_library(file);
  if (!year) return std::nullopt;
  return VendorLibrary{.file = short_name(file), .toolkit_major = *year, .serves = "every kernel"};
}

bool is_oneapi_package(std::string_view package) {
  return std::ranges::any_of(
      words("intel-sycl- intel-cmplr- intel-opencl- intel-pti intel-compute-runtime onemkl-sycl- "
            "oneccl mkl-dpcpp dpcpp-cpp-rt level-zero"),
      [&](std::string_view start) { return package.starts_with(start); });
}

class SyclReader : public CodeReader {
 public:
  void read(const Region& file, const HostFile& host) override {
    // PE cuts every such name to `__CLANG_`, so there only the index shows that the code is SYCL's.
    if (host.longest_name == 8 && host.find_section(".tgtimg") == nullptr) return;
    for (const Section& section : host.sections) {
      if (host.is_named(section, "__CLANG_OFFLOAD_BUNDLE__sycl-spir64") ||
          host.is_named(section, "__CLANG_OFFLOAD_BUNDLE__sycl-intel_gpu")) {
        images_.read(file.part(section.offset, section.size, "the GPU code section"));
      }
    }
  }

  std::optional<DeviceCode> code(const std::vector<std::string>& needed) override {
    DeviceCode code{.groups = images_.groups()};
    bool is_linked_to_oneapi = false;
    for (const std::string& library : needed) {
      is_linked_to_oneapi |= oneapi_library_role(library_stem(library)) != LibraryRole::none;
      if (const auto year = oneapi_year_of_library(library)) {
        code.toolkit_major = year;
        code.toolkit_evidence = "needs " + library;
      }
    }
    return code.groups.empty() && !is_linked_to_oneapi ? std::nullopt : std::optional(code);
  }

 private:
  SyclImages images_;
};

void find_system_libraries(DeviceCode& code, const std::vector<const Binary*>& loaded,
                           Vicinity& vicinity) {
  const Binary& file = *loaded.front();
  // On Windows all three come with the GPU's driver.
  if (!vicinity.is_here() || file.format != "elf" || !is_native(file)) return;
  std::vector<std::string>& absent = code.absent_libraries.emplace();
  const auto need = [&](std::string_view name, const std::vector<std::string>& others) {
    const auto is_found = [&](const std::string& one) { return vicinity.finds_library(file, one); };
    if (!is_found(std::string(name)) && std::ranges::none_of(others, is_found)) {
      absent.emplace_back(name);
    }
  };
  need(level_zero_loader, {});
  if (vicinity.variable("ZE_ENABLE_ALT_DRIVERS").empty()) {
    need(intel_gpu_driver, {"libze_intel_gpu_legacy1.so.1"});
  }
  need(intel_gpu_compiler, {"libigc.so.1"});
}

}  // namespace

Toolchain level_zero_toolchain() {
  return {
      .runtime = "Level Zero",
      .make_reader = []() -> std::unique_ptr<CodeReader> { return std::make_unique<SyclReader>(); },
      .role_of = oneapi_library_role,
      .version_tags = {"xpu"},
      .is_vendor_package = is_oneapi_package,
      .library_of_file = oneapi_library_of_file,
      .toolkit = "oneAPI",
      .other_indexes = "Intel's and PyTorch's own indexes",
      .toolkit_places = {"{prefix}/lib", "$ONEAPI_ROOT/*/*/lib", "/opt/intel/oneapi/*/*/lib"},
      .look_around = find_system_libraries,
  };
}

}  // namespace whichgpu
