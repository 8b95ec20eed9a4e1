#pragma once

#include "machine/probe/linux/system_files.hpp"

namespace whichgpu {

/// One function's NUMA node, link and place in the tree.
/// A sleeping device is not woken, and so has no link.
PciFunction read_pci_place(const SystemFiles& files, const PciAddress& address);
/// The same, for the function behind an `entry` of /sys/class. Empty if that is not on PCI.
std::optional<PciFunction> read_place_behind(const SystemFiles& files, const std::string& entry);
/// A function's place, and its ids, driver and CPUs.
PciFunction read_pci_function(const SystemFiles& files, const PciAddress& address);

/// From a function's `own` folder. Empty if it has none, or is asleep.
std::optional<PcieLink> read_link_if_awake(const SystemFiles& own);

/// Whether runtime power management has suspended it.
bool is_asleep(const SystemFiles& files, const PciAddress& address);

/// The PCI function nearest to the end of a sysfs path, if the path passes through one.
std::optional<PciAddress> last_pci_address(std::string_view path);

}  // namespace whichgpu
