// The machines that a question is about: one, or one for each of several drivers.
#pragma once

#include <vector>

#include "fronts/api/named_options.hpp"

namespace whichgpu {

/// Reads `gpu`, `os`, `driver` and `cuda`. Without `gpu`, the machine is what `discovery` finds.
/// There is at least one, and all have the same devices in the same order.
std::vector<Machine> machines_in_question(const NamedOptions& given,
                                          const DiscoverOptions& discovery);

/// `machine` with each of `drivers`; as it is, if there are none or it has no use for them.
std::vector<Machine> with_each_driver(const Machine& machine, const std::vector<Version>& drivers);

}  // namespace whichgpu
