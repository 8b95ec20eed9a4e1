// The parts that several commands' JSON shares.
#pragma once

#include <vector>

#include "json/json.hpp"
#include "whichgpu/finding.hpp"
#include "whichgpu/machine.hpp"

namespace whichgpu {

Json devices_json(const std::vector<Device>& devices);
Json findings_json(const std::vector<Finding>& findings);

}  // namespace whichgpu
