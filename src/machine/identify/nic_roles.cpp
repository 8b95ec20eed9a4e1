#include "machine/identify/nic_roles.hpp"

#include <algorithm>
#include <set>

namespace whichgpu {
namespace {

/// A B200 or B300, on a board whose switches are not on the PCI bus. A GB200's are in other trays.
bool has_unseen_switches(const Device& gpu) {
  if (!is_nvidia(gpu) || gpu.name.value_or("").starts_with("NVIDIA GB")) return false;
  if (gpu.compute_capability) return gpu.compute_capability->major == 10;
  const unsigned chip = gpu.product_id.value_or(0) >> 8U;
  return chip == 0x29 || chip == 0x31;
}

struct NicCard {
  int infiniband_functions = 0;
  bool is_marked = false;
  bool is_unread = true;
};

}  // namespace

std::vector<NicRole> nic_roles(const Machine& machine) {
  const auto& facts = snapshot_of(machine).files.topology;
  if (!facts) return {};
  std::set<PciAddress> listed;
  std::map<PciAddress, NicCard> cards;
  for (const NicFacts& nic : facts->nics) {
    if (!nic.pci || !listed.insert(nic.pci->address).second || nic.physical_function) continue;
    NicCard& card = cards[nic.slot()];
    card.infiniband_functions += nic.is_infiniband() ? 1 : 0;
    card.is_marked = card.is_marked || nic.manages_switches == true;
    card.is_unread = card.is_unread && !nic.manages_switches;
  }
  const bool may_have_one = std::ranges::any_of(machine.devices, has_unseen_switches);
  std::vector<NicRole> roles;
  for (const NicFacts& nic : facts->nics) {
    NicRole& role = roles.emplace_back(NicRole::network);
    if (nic.physical_function) {
      if (listed.contains(*nic.physical_function)) role = NicRole::virtual_function;
    } else if (nic.pci) {
      const NicCard& card = cards[nic.slot()];
      if (card.is_marked || (may_have_one && card.is_unread && card.infiniband_functions == 4)) {
        role = NicRole::switch_management;
      }
    }
  }
  return roles;
}

}  // namespace whichgpu
