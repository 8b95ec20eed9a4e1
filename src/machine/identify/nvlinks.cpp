#include "machine/identify/nvlinks.hpp"

#include <algorithm>

#include "machine/snapshot/nvidia_codes.hpp"

namespace whichgpu {
namespace {

template <typename Test>
std::optional<int> count_nvlinks(const Device& device, const Snapshot& snapshot, Test leads_there) {
  const NvmlDevice* record = snapshot.nvml_device(device);
  if (record == nullptr || record->lost || !snapshot.files.topology) return std::nullopt;
  int count = 0;
  for (const NvLinks& bundle : record->nvlinks) {
    if (leads_there(bundle)) count += std::clamp(bundle.count, 0, 1000);
  }
  return count;
}

std::optional<int> direct_nvlinks(const Device& from, const Device& to, const Snapshot& snapshot) {
  return count_nvlinks(from, snapshot, [&](const NvLinks& bundle) {
    return bundle.peer && bundle.peer == to.pci_address;
  });
}

}  // namespace

std::optional<int> nvlink_count(const Device& device, const Snapshot& snapshot) {
  return count_nvlinks(device, snapshot, [](const NvLinks& /*bundle*/) { return true; });
}

std::optional<int> nvswitch_link_count(const Device& device, const Snapshot& snapshot) {
  return count_nvlinks(device, snapshot, [&](const NvLinks& bundle) {
    // A driver too old to give a peer's type gives the address of a switch that the host can see.
    const PciFunction* peer = snapshot.pci_function(bundle.peer);
    return bundle.to_switch || (peer != nullptr && peer->pci_class == pci_class_other_bridge);
  });
}

std::optional<int> nvlinks_between(const Device& a, const Device& b, const Snapshot& snapshot) {
  const auto out = direct_nvlinks(a, b, snapshot);
  const auto back = direct_nvlinks(b, a, snapshot);
  if (!out || !back) {
    const auto seen = out ? out : back;
    return seen > 0 ? seen : std::nullopt;
  }
  return std::max(*out, *back) +
         std::min(*nvswitch_link_count(a, snapshot), *nvswitch_link_count(b, snapshot));
}

std::ptrdiff_t nvswitch_count(const Snapshot& snapshot) {
  const auto& bus = snapshot.files.pci;
  return bus ? std::ranges::count(*bus, pci_class_other_bridge, &PciFunction::pci_class) : 0;
}

std::optional<std::string> unread_nvlinks(const Machine& machine) {
  const Snapshot& snapshot = snapshot_of(machine);
  int gpus = 0;
  bool unread = false;
  for (const Device& device : machine.devices) {
    if (!is_nvidia(device) || is_slice(device) ||
        device.availability == Availability::unreachable) {
      continue;
    }
    ++gpus;
    unread = unread || !nvlink_count(device, snapshot);
  }
  if (gpus < 2 || !unread) return std::nullopt;
  const auto& nvml = snapshot.management.nvml;
  std::string cause = "NVML gave none";
  if (snapshot.depth == Depth::files || !snapshot.files.topology) {
    cause = "NVML was not asked for them";
  } else if (nvml && nvml->library.error) {
    cause = "NVML could not be loaded";
  } else if (const auto status = snapshot.nvml_init_error()) {
    cause = nvml_start_failure(*status);
  }
  return "NVLinks are unknown, so only PCIe paths count: " + cause;
}

}  // namespace whichgpu
