#pragma once

#include "whichgpu/placement.hpp"

namespace whichgpu {

/// Devices that bring one share of the CPUs beside them.
struct Claim {
  std::vector<Device> devices;
  bool is_own = false;
};

struct Assignment {
  std::vector<Device> own;
  std::vector<Device> visible;  ///< Empty to leave the mask as it is.
  std::vector<PassedOver> passed_over;
  std::vector<std::string> warnings;
  /// Those of all the host's ranks, in an order that they agree on. Empty if they are unknown.
  std::vector<Claim> claims{};
};

/// One rank's part of a division that depends on nothing which the other ranks change.
Assignment assign_to_rank(const Machine& machine, const PlacementOptions& options,
                          const LocalRank& rank, const Launch& launch);

}  // namespace whichgpu
