// ROCm's libraries, by their names.
#pragma once

#include "software/toolchain.hpp"

namespace whichgpu {

LibraryRole rocm_library_role(std::string_view stem);
std::optional<VendorLibrary> rocm_library_of_file(std::string_view file, std::optional<int> major);
bool is_rocm_package(std::string_view package);

/// ROCm's major version, if the name of a library shows it.
std::optional<int> rocm_major_of_library(std::string_view name);

/// Notes the folders in which libraries among `loaded` keep kernels.
void find_kernel_folders(DeviceCode& code, const std::vector<const Binary*>& loaded,
                         Vicinity& vicinity);

}  // namespace whichgpu
