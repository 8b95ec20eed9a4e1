#pragma once

#include "fronts/api/named_options.hpp"

namespace whichgpu {

/// Reads `like`, `expect_gpus` and `expect_nics`. Throws Error.
HealthOptions health_options(const NamedOptions& given);

}  // namespace whichgpu
