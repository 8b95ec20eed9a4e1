#pragma once

#include <string>
#include <vector>

#include "whichgpu/export.h"
#include "whichgpu/finding.hpp"
#include "whichgpu/machine.hpp"

namespace whichgpu {

/// A layer between the hardware and the runtime that was seen to work.
struct Confirmation {
  std::string layer;
  std::string summary;
};

struct Diagnosis {
  std::vector<Finding> findings;  ///< Root cause first. The symptoms of a cause are left out.
  std::vector<Confirmation> confirmations;
  /// False if a source that could have shown a fault was not asked, although it should have been.
  bool conclusive = true;
};

/// Names the first layer, from the hardware up, at which each GPU is lost. It sees most in a
/// machine discovered at depth `runtime`.
WHICHGPU_API Diagnosis diagnose(const Machine& machine);

}  // namespace whichgpu
