#include "machine/probe/linux/gpu_links.hpp"

#include <algorithm>

#include "machine/probe/linux/pci_bus.hpp"
#include "model/vendors.hpp"

namespace whichgpu {
namespace {

/// Intel's cards and newer AMD ones hold a PCIe switch. The GPU's own link is then inside the card,
/// and reads as full width on AMD's and as Gen1 x1 on Intel's. The link to the slot is that of the
/// card's outermost bridge. Returns how many of the bridges are the card's.
std::size_t take_link_of_card(const SystemFiles& files, PciFunction& gpu) {
  // Intel also makes root ports and Thunderbolt switches, so just the two nearest can be a card's.
  const bool intel_card = gpu.vendor_id == vendor_intel && gpu.bridges.size() >= 3;
  if (!intel_card && gpu.vendor_id != vendor_amd) return 0;
  const std::size_t most = intel_card ? 2 : gpu.bridges.size();
  std::size_t taken = 0;
  for (auto bridge = gpu.bridges.rbegin(); taken < most; ++bridge, ++taken) {
    const PciFunction above = read_pci_function(files, *bridge);
    if (above.vendor_id != gpu.vendor_id) break;
    gpu.link = above.link;
  }
  return taken;
}

}  // namespace

void read_links_above(const SystemFiles& files, PciFunction& gpu) {
  // Without a link it may be asleep, and so may its bridges.
  if (!gpu.link) return;
  const std::size_t outside = gpu.bridges.size() - take_link_of_card(files, gpu);
  // A virtual machine has an Intel card without its switch.
  if (gpu.vendor_id == vendor_intel && gpu.link && gpu.link->max_width == 1) gpu.link.reset();
  // Each switch adds an upstream and a downstream port after the root port.
  for (std::size_t upstream = 1; upstream < outside; upstream += 2) {
    const auto link = read_pci_place(files, gpu.bridges[upstream]).link;
    if (!link || !link->width || (gpu.uplink_width && gpu.uplink_width <= link->width)) continue;
    gpu.uplink_width = link->width;
    gpu.uplink_max_width = link->max_width;
    if (link->width < link->max_width) {
      const auto port = read_pci_place(files, gpu.bridges[upstream - 1]).link;
      if (port && port->max_width) {
        gpu.uplink_max_width = std::min(port->max_width, link->max_width);
      }
    }
  }
}

}  // namespace whichgpu
