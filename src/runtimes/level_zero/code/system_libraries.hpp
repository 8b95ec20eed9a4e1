// What SYCL needs of the system to reach a GPU. No wheel of Intel's brings any of it.
#pragma once

#include <string_view>

namespace whichgpu {

inline constexpr std::string_view level_zero_loader = "libze_loader.so.1";
inline constexpr std::string_view intel_gpu_driver = "libze_intel_gpu.so.1";
inline constexpr std::string_view intel_gpu_compiler = "libigc.so.2";

}  // namespace whichgpu
