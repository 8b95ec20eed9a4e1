#pragma once

#include "whichgpu/topology.hpp"

namespace whichgpu {

/// `topology` without the paths, whose number grows with the square of the machine's size.
Topology surroundings(const Machine& machine, const TopologyOptions& options = {});

inline bool is_active(const NicPort& port) { return port.state == "ACTIVE"; }

}  // namespace whichgpu
