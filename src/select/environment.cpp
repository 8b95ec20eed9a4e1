#include <algorithm>

#include "model/vendors.hpp"
#include "text/strings.hpp"
#include "whichgpu/select.hpp"

namespace whichgpu {

std::map<std::string, std::string> selecting_environment(const Machine& /*machine*/,
                                                         const std::vector<Device>& devices) {
  std::vector<std::string> uuids;
  for (const Device& device : devices) {
    if (!device.uuid || !is_nvidia(device)) return {};
    uuids.push_back(device.uuid->to_string());
  }
  if (uuids.empty()) return {};
  return {{"CUDA_VISIBLE_DEVICES", join(uuids, ",")}};
}

}  // namespace whichgpu
