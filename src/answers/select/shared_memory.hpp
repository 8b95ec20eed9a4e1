// Devices whose memory is not theirs alone.
#pragma once

#include "whichgpu/select.hpp"

namespace whichgpu {

/// The name of the memory that it has in common with other devices, if it may.
std::optional<std::string> memory_pool_of(const Machine& machine, const Device& device);

/// Whether a device may use the host's memory, and the machine was not looked at deeply enough to
/// tell. Its size and its rank are then unknown.
bool has_unmeasured_memory(const Machine& machine);

}  // namespace whichgpu
