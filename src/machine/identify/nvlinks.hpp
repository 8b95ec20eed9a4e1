#pragma once

#include "machine/snapshot/snapshot.hpp"

namespace whichgpu {

/// Each is empty unless NVML was asked about the GPUs' links.
std::optional<int> nvlink_count(const Device& device, const Snapshot& snapshot);
std::optional<int> nvswitch_link_count(const Device& device, const Snapshot& snapshot);

/// One GPU's links, looked up once for questions about many pairs.
class NvlinkPorts {
 public:
  NvlinkPorts() = default;
  NvlinkPorts(const Device& device, const Snapshot& snapshot);

  /// Those that end at the other GPU itself.
  [[nodiscard]] std::optional<int> direct_links_to(const NvlinkPorts& other) const;
  /// With those through NVSwitches.
  [[nodiscard]] std::optional<int> links_to(const NvlinkPorts& other) const;

 private:
  std::optional<PciAddress> address_;
  const NvmlDevice* record_ = nullptr;
  int to_switches_ = 0;
};

/// A warning, if the machine has several NVIDIA GPUs and one's NVLinks are unknown. Whatever is
/// then said or chosen rests on PCIe alone.
std::optional<std::string> unread_nvlinks(const Machine& machine);

/// Those on the PCI bus, which a B200's are not.
std::ptrdiff_t nvswitch_count(const Snapshot& snapshot);

}  // namespace whichgpu
