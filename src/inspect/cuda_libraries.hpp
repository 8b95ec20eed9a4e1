// What a library's name says about it.
#pragma once

#include <optional>
#include <string_view>

namespace whichgpu {

/// A library of NVIDIA's driver, toolkit or SDKs. Wheel tools add a hash to the names they bundle.
bool is_cuda_library(std::string_view name);
bool is_driver_library(std::string_view name);

/// The CUDA major version, for the libraries whose own version is the toolkit's.
std::optional<int> cuda_major_of_library(std::string_view name);

/// A C or C++ runtime, or another part of the system that holds no GPU code.
bool is_system_library(std::string_view name);

bool is_rocm_library(std::string_view name);

}  // namespace whichgpu
