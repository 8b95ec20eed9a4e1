#pragma once

#include <vector>

#include "diff/inventory.hpp"
#include "whichgpu/diff.hpp"

namespace whichgpu {

/// A part whose traits are held once for the whole cluster, so that equal traits have one address.
struct SharedPart {
  PartKind kind;
  std::string place;
  std::string label;
  const Traits* traits;
  std::map<std::string, std::string> finding_summaries;
};

/// Parts are paired by place, and those left over by likeness: a cloud gives the same hardware
/// other PCI addresses in each virtual machine.
std::vector<Difference> differences(const std::vector<SharedPart>& reference,
                                    const std::vector<SharedPart>& machine);

}  // namespace whichgpu
