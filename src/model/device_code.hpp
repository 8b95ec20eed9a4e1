#pragma once

#include <cstddef>

#include "whichgpu/device_code.hpp"

namespace whichgpu {

/// The last part of the file's path.
std::string short_name(const DeviceCode& code);

/// The containers that are no link stubs.
std::size_t kernel_containers(const DeviceCode& code);

/// Whether a package is of use without one of its files, given the containers of that file and of
/// the largest that works. Packages ship builds for several CUDA versions and optional back ends
/// side by side; their main library is far larger than the rest.
constexpr bool can_stand_in(std::size_t working, std::size_t failing) {
  return working != 0 && 2 * working >= failing;
}

}  // namespace whichgpu
