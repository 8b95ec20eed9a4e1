// What a discovery of this machine asks of its probe.
#pragma once

#include "machine/probe/probe.hpp"
#include "whichgpu/discover.hpp"

namespace whichgpu {

ProbeRequest request_for(const DiscoverOptions& options);
/// The deadline runs from now.
HelperOptions helpers_for(const DiscoverOptions& options);

}  // namespace whichgpu
