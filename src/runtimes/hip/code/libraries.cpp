#include "runtimes/hip/code/libraries.hpp"

#include <algorithm>
#include <array>

#include "base/text/strings.hpp"

namespace whichgpu {
namespace {

struct RocmLibrary {
  std::string_view stem;
  LibraryRole role;
  std::string_view serves;
};

constexpr auto rocm_libraries = std::to_array<RocmLibrary>({
    {"amdhip", LibraryRole::toolkit, "every kernel"},
    {"hsa-runtime", LibraryRole::toolkit, "every kernel"},
    {"hiprtc", LibraryRole::toolkit, "kernels compiled at run time"},
    {"rocblas", LibraryRole::toolkit, "matrix multiplication"},
    {"hipblas", LibraryRole::toolkit, "matrix multiplication"},
    {"rocfft", LibraryRole::toolkit, "Fourier transforms"},
    {"hipfft", LibraryRole::toolkit, "Fourier transforms"},
    {"rocrand", LibraryRole::toolkit, "random numbers"},
    {"hiprand", LibraryRole::toolkit, "random numbers"},
    {"rocsolver", LibraryRole::toolkit, "linear solvers"},
    {"hipsolver", LibraryRole::toolkit, "linear solvers"},
    {"rocsparse", LibraryRole::toolkit, "sparse matrices"},
    {"hipsparse", LibraryRole::toolkit, "sparse matrices"},
    {"rccl", LibraryRole::add_on, "jobs on several GPUs"},
    {"miopen", LibraryRole::add_on, ""},  // It compiles what it lacks.
    // These are built for some GPUs only, and their callers know that.
    {"hipblaslt", LibraryRole::add_on, ""},
    {"hipsparselt", LibraryRole::add_on, ""},
    {"hiptensor", LibraryRole::add_on, ""},
    {"rocshmem", LibraryRole::add_on, ""},
    {"aotriton_v2", LibraryRole::add_on, ""},
    {"migraphx", LibraryRole::add_on, ""},
    {"migraphx_c", LibraryRole::add_on, ""},
    {"migraphx_device", LibraryRole::add_on, ""},
    {"migraphx_gpu", LibraryRole::add_on, ""},
});

const RocmLibrary* rocm_library(std::string_view stem) {
  const auto found = std::ranges::find(rocm_libraries, stem, &RocmLibrary::stem);
  return found != rocm_libraries.end() ? &*found : nullptr;
}

}  // namespace

LibraryRole rocm_library_role(std::string_view stem) {
  const RocmLibrary* library = rocm_library(stem);
  return library != nullptr ? library->role : LibraryRole::none;
}

std::optional<VendorLibrary> rocm_library_of_file(std::string_view file, std::optional<int> major) {
  const RocmLibrary* library = rocm_library(library_stem(file));
  if (library == nullptr) return std::nullopt;
  return VendorLibrary{.file = short_name(file),
                       .toolkit_major = rocm_major_of_library(file).value_or(major.value_or(0)),
                       .serves = library->serves};
}

bool is_rocm_package(std::string_view package) {
  return package == "rocm" || package.starts_with("rocm-") || package == "hip-runtime-amd" ||
         package == "rocr-runtime" || rocm_library(package) != nullptr ||
         (package.starts_with("amd-") && contains(package, "-device"));
}

std::optional<int> rocm_major_of_library(std::string_view name) {
  const std::string file = lower(short_name(name));
  const std::string stem = library_stem(file);
  const auto parts = split(file, '.');
  const auto number = parts.size() > 2 ? parse_integer<int>(parts[2]) : std::nullopt;
  if (stem == "amdhip") return number ? number : number_after(parts[0], "amdhip64_");
  // Some builds name only the libraries above HIP, which count their own versions.
  if (stem == "hipblas" && number >= 2 && number <= 3) return *number + 4;
  if (stem == "rocblas" && number >= 4 && number <= 5) return *number + 2;
  return std::nullopt;
}

}  // namespace whichgpu
