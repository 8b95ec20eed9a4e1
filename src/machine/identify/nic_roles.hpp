// Which RDMA devices are the host's way to other hosts.
#pragma once

#include "machine/snapshot/snapshot.hpp"
#include "whichgpu/topology.hpp"

namespace whichgpu {

/// One for each of the snapshot's NICs, in their order. A management card is known by its VPD.
/// Only root can read that, so for others it is four InfiniBand functions in one slot of a host
/// with such GPUs.
std::vector<NicRole> nic_roles(const Machine& machine);

}  // namespace whichgpu
