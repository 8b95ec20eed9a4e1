#include "machine/identify/nvlinks.hpp"

#include <algorithm>

#include "machine/snapshot/nvidia_codes.hpp"

namespace whichgpu {
namespace {

/// Null unless NVML was asked about its links.
const NvmlDevice* record_with_links(const Device& device, const Snapshot& snapshot) {
  const NvmlDevice* record = snapshot.nvml_device(device);
  return record != nullptr && !record->lost && snapshot.files.topology ? record : nullptr;
}

template <typename Test>
std::optional<int> count_nvlinks(const NvmlDevice* record, Test leads_there) {
  if (record == nullptr) return std::nullopt;
  int count = 0;
  for (const NvLinks& bundle : record->nvlinks) {
    if (leads_there(bundle)) count += std::clamp(bundle.count, 0, 1000);
  }
  return count;
}

}  // namespace

std::optional<int> nvlink_count(const Device& device, const Snapshot& snapshot) {
  return count_nvlinks(record_with_links(device, snapshot),
                       [](const NvLinks& /*bundle*/) { return true; });
}

std::optional<int> nvswitch_link_count(const Device& device, const Snapshot& snapshot) {
  return count_nvlinks(record_with_links(device, snapshot), [&](const NvLinks& bundle) {
    // A driver too old to give a peer's type gives the address of a switch that the host can see.
    const PciFunction* peer = snapshot.pci_function(bundle.peer);
    return bundle.to_switch || (peer != nullptr && peer->pci_class == pci_class_other_bridge);
  });
}

NvlinkPorts::NvlinkPorts(const Device& device, const Snapshot& snapshot)
    : address_(device.pci_address),
      record_(record_with_links(device, snapshot)),
      to_switches_(nvswitch_link_count(device, snapshot).value_or(0)) {}

std::optional<int> NvlinkPorts::direct_links_to(const NvlinkPorts& other) const {
  return count_nvlinks(
      record_, [&](const NvLinks& bundle) { return bundle.peer && bundle.peer == other.address_; });
}

std::optional<int> NvlinkPorts::links_to(const NvlinkPorts& other) const {
  const auto out = direct_links_to(other);
  const auto back = other.direct_links_to(*this);
  if (!out || !back) {
    const auto seen = out ? out : back;
    return seen > 0 ? seen : std::nullopt;
  }
  return std::max(*out, *back) + std::min(to_switches_, other.to_switches_);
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
