#pragma once

#include "machine/identify/numa_layout.hpp"
#include "whichgpu/topology.hpp"

namespace whichgpu {

/// `topology` without the paths, whose number grows with the square of the machine's size.
Topology surroundings(const Machine& machine, const TopologyOptions& options = {});

/// The names of those that tie for the shortest path.
std::vector<std::string> nearest_nics(const std::vector<Nic>& nics, const Attachment& from,
                                      const NumaLayout& numa);

}  // namespace whichgpu
