#include "probe/linux/system_files.hpp"

namespace whichgpu {

void read_topology_files(const ProbeRequest& request, Snapshot& snapshot) {
  if (request.topology) snapshot.files.topology.emplace().read = true;
}

}  // namespace whichgpu
