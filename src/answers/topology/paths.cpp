#include "answers/topology/paths.hpp"

#include <algorithm>

namespace whichgpu {

Attachment attachment_of(const PciFunction& function) {
  const PcieLink link = function.link.value_or(PcieLink());
  return {function.address, function.numa_node, function.root_bus, function.bridges,
          Pcie{link.speed, link.max_speed, link.width, link.max_width, function.uplink_width,
               function.uplink_max_width}};
}

Attachment attachment_of(const Device& device, const Snapshot& snapshot) {
  const PciFunction* function = snapshot.pci_function(device.pci_address);
  Attachment attachment = function != nullptr ? attachment_of(*function) : Attachment();
  attachment.pci_address = device.pci_address;
  attachment.numa_node = device.numa_node;
  return attachment;
}

std::optional<PathType> path_type(const Attachment& a, const Attachment& b,
                                  const NumaLayout& numa) {
  if (!a.root_bus || !b.root_bus) return std::nullopt;
  if (a.root_bus != b.root_bus) {
    if (a.numa_node && b.numa_node) {
      return a.numa_node == b.numa_node ? PathType::node : PathType::sys;
    }
    return numa.is_single_node() ? std::optional(PathType::node) : std::nullopt;
  }
  const auto [rest_of_a, rest_of_b] = std::ranges::mismatch(a.bridges, b.bridges);
  if (rest_of_a == a.bridges.begin()) {
    const auto slot_of = [](const PciAddress& at) {
      return std::tuple(at.domain, at.bus, at.device);
    };
    const bool one_card = a.pci_address && b.pci_address && a.bridges == b.bridges &&
                          slot_of(*a.pci_address) == slot_of(*b.pci_address);
    return one_card ? PathType::pix : PathType::phb;
  }
  // Each of a switch's downstream ports is a bridge of its own.
  const bool one_switch = a.bridges.end() - rest_of_a <= 1 && b.bridges.end() - rest_of_b <= 1;
  return one_switch ? PathType::pix : PathType::pxb;
}

int path_length(const Attachment& a, const Attachment& b, const NumaLayout& numa) {
  constexpr int step = 100;
  const auto type = path_type(a, b, numa);
  if (!a.root_bus || !b.root_bus) return longest_pcie_path;
  if (!type) return step * static_cast<int>(PathType::sys);  // It is NODE or SYS.
  const int length = step * static_cast<int>(*type);
  if (type != PathType::sys) return length;
  constexpr int usual_remote_distance = 20;
  return length + numa.distance(a.numa_node, b.numa_node).value_or(usual_remote_distance);
}

}  // namespace whichgpu
