// The part of a node's health that `diagnose` and `select` act on.
#pragma once

#include <map>
#include <set>

#include "whichgpu/health.hpp"

namespace whichgpu {

struct GpuFaults {
  /// The errors of each device that must be drained, by its id. A slice has those of its GPU.
  std::map<std::string, std::vector<Finding>> errors;
  std::set<std::string> narrow;  ///< The devices whose PCIe link is not whole.
};

/// A GPU that its driver does not list has none: the diagnosis says why it is out of reach.
GpuFaults gpu_faults(const Machine& machine);

/// The errors of the GPUs that the bus has, and their driver's library has not.
std::vector<Finding> missing_gpus(const Machine& machine);

/// The errors of the RDMA ports.
std::vector<Finding> port_faults(const Machine& machine);

}  // namespace whichgpu
