// Divides the cores that several ranks' GPUs stand beside.
#pragma once

#include "machine/snapshot/snapshot.hpp"

namespace whichgpu {

struct CpuClaim {
  std::vector<int> cpus;  ///< Ascending.
  bool is_own = false;
};

/// The part of `cpus` that falls to this rank's claims. The cores that the same claims want are
/// dealt to them in even runs, each core with all its threads. Where the cores are too few their
/// threads are dealt, and where those are too few they stay shared.
std::vector<int> own_part_of(const std::vector<int>& cpus, const std::vector<CpuClaim>& claims,
                             const Snapshot& snapshot);

}  // namespace whichgpu
