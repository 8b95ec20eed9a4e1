#pragma once

#include "machine/snapshot/snapshot.hpp"

namespace whichgpu {

/// Each is empty unless NVML was asked about the GPUs' links.
std::optional<int> nvlink_count(const Device& device, const Snapshot& snapshot);
std::optional<int> nvswitch_link_count(const Device& device, const Snapshot& snapshot);
std::optional<int> nvlinks_between(const Device& a, const Device& b, const Snapshot& snapshot);

/// A warning, if the machine has several NVIDIA GPUs and one's NVLinks are unknown. Whatever is
/// then said or chosen rests on PCIe alone.
std::optional<std::string> unread_nvlinks(const Machine& machine);

/// Those on the PCI bus, which a B200's are not.
std::ptrdiff_t nvswitch_count(const Snapshot& snapshot);

}  // namespace whichgpu
