// What stands beside the GPUs: NICs, disks and memory.
#pragma once

#include "snapshot/kernel_facts.hpp"

namespace whichgpu {

struct TopologyFacts {
  bool read = false;
  WHICHGPU_FIELDS(read)
};

}  // namespace whichgpu
