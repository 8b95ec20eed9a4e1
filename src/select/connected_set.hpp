#pragma once

#include <cstddef>
#include <vector>

#include "whichgpu/machine.hpp"

namespace whichgpu {

/// `count` of `ranked`, which is best first and has at least that many, in the same order.
std::vector<const Device*> best_connected_set(const Machine& machine,
                                              const std::vector<const Device*>& ranked,
                                              std::size_t count);

}  // namespace whichgpu
