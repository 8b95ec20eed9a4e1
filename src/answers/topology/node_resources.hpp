// A node's GPUs as a scheduler counts them.
#pragma once

#include "whichgpu/topology.hpp"

namespace whichgpu {

/// What one job can be given: a whole GPU, a MIG instance or a partition.
struct GpuResource {
  Device device;
  std::vector<std::string> files;
  /// Logical numbers, socket by socket, of the whole sockets that it is near. Empty if unknown.
  std::vector<int> cores;
  /// The direct links to each resource, and -1 for itself. Empty unless all are known.
  std::vector<int> links;
};

struct NodeResources {
  /// The whole GPUs that the node computes on, whatever a mask hides: no display's beside them.
  std::vector<DeviceTopology> gpus;
  /// In the order of the numbers that a mask gives them: by PCI address, or in KFD's order.
  std::vector<GpuResource> resources;
  std::vector<Device> without_files;  ///< What would be among `resources` if it had a node.
  std::vector<Nic> nics;              ///< Those that carry jobs' traffic.
  bool has_xgmi = false;              ///< Every GPU has such links.
  std::vector<std::string> gaps;      ///< Why the rest may be wrong: a driver that gave no answer.
};

NodeResources node_resources(const Machine& machine);

}  // namespace whichgpu
