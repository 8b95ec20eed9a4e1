#pragma once

#include "machine/snapshot/snapshot.hpp"

namespace whichgpu {

/// Says which devices can use each other's memory. They must have their ids.
void describe_peer_access(const Snapshot& snapshot, std::vector<Device>& devices);

}  // namespace whichgpu
