#pragma once

#include <vector>

#include "whichgpu/select.hpp"

namespace whichgpu {

struct Candidate {
  const Device* device;
  bool partial = false;  ///< The target lacks some code for it.
  bool taken = false;    ///< It allows one process, and has one.
  bool narrow = false;   ///< Its PCIe link is not whole.
};

/// 0 for a discrete GPU that is fully served; higher for a taken, integrated, partly served or MIG
/// one. No policy and no link puts a device ahead of one of a lower tier.
int tier_of(const Candidate& candidate, Policy policy);

/// Best first.
void rank(std::vector<Candidate>& candidates, Policy policy);

/// `count` of `ranked`, which is best first and has at least that many, in the same order.
/// NVLink or XGMI counts most, then the better model of GPU, then a whole PCIe link, then the
/// shorter path. Under any policy but `performance`, links decide only among GPUs that the policy
/// finds much alike.
std::vector<const Device*> best_connected_set(const Machine& machine,
                                              const std::vector<Candidate>& ranked,
                                              std::size_t count, Policy policy);

}  // namespace whichgpu
