
#include <algorithm>

#include "answers/select/cheapest_subset.hpp"
#include "answers/select/ranking.hpp"
#include "answers/topology/paths.hpp"
#include "machine/identify/nvlinks.hpp"
#include "machine/identify/xgmi.hpp"

namespace whichgpu {
namespace {

// The places in a Cost, weightiest first.
enum CostPlace : std::size_t {
  requested_merit,  ///< A policy that the user asked for outweighs every link.
  unlinked_pairs,   ///< Pairs that only PCIe joins.
  fewer_nvlinks,
  performance_merit,  ///< A shorter PCIe path never makes up for a slower GPU.
  narrow_links,
  pcie_distance,
  rank_order,
};

bool within_a_tenth(std::optional<std::uint64_t> a, std::optional<std::uint64_t> b) {
  if (!a || !b) return a == b;
  return std::max(*a, *b) - std::min(*a, *b) <= std::max(*a, *b) / 10;
}

/// Whether `policy` has too little to choose between the two for it to matter.
bool are_alike(const Device& a, const Device& b, Policy policy) {
  if (policy == Policy::free_memory) {
    return within_a_tenth(a.free_memory_bytes, b.free_memory_bytes);
  }
  if (policy == Policy::efficiency && a.power_limit_watts != b.power_limit_watts) return false;
  return a.compute_capability == b.compute_capability && a.gfx_target == b.gfx_target &&
         within_a_tenth(a.memory_bandwidth, b.memory_bandwidth) &&
         within_a_tenth(a.memory_bytes, b.memory_bytes);
}

SubsetCosts costs_of(const Machine& machine, const std::vector<Candidate>& ranked, Policy policy) {
  const Snapshot& snapshot = snapshot_of(machine);
  const NumaLayout numa(machine);
  const XgmiFabric fabric(snapshot);
  std::vector<Attachment> places;
  std::vector<NvlinkPorts> ports;
  SubsetCosts costs(ranked.size(), std::vector<Cost>(ranked.size()));
  for (std::size_t i = 0; i < ranked.size(); ++i) {
    const Device& device = *ranked[i].device;
    places.push_back(attachment_of(device, snapshot));
    ports.emplace_back(device, snapshot);
    const auto first_alike = std::ranges::find_if(
        ranked, [&](const Candidate& other) { return are_alike(*other.device, device, policy); });
    costs[i][i][policy == Policy::performance ? performance_merit : requested_merit] =
        first_alike - ranked.begin();
    costs[i][i][narrow_links] = ranked[i].narrow ? 1 : 0;
    costs[i][i][rank_order] = static_cast<std::int64_t>(i);
    for (std::size_t j = 0; j < i; ++j) {
      const Device& other = *ranked[j].device;
      const bool one_card = device.pci_address && device.pci_address == other.pci_address;
      if (one_card) continue;
      const int nvlinks = ports[i].links_to(ports[j]).value_or(0);
      Cost& cost = costs[i][j];
      cost[unlinked_pairs] = nvlinks > 0 || fabric.joins(device, other) == true ? 0 : 1;
      cost[fewer_nvlinks] = -nvlinks;
      cost[pcie_distance] = 1 + path_length(places[i], places[j], numa);
      costs[j][i] = cost;
    }
  }
  return costs;
}

}  // namespace

std::vector<const Device*> best_connected_set(const Machine& machine,
                                              const std::vector<Candidate>& ranked,
                                              std::size_t count, Policy policy) {
  std::vector<const Device*> chosen;
  if (count < 2 || count == ranked.size()) {
    for (std::size_t i = 0; i < count; ++i) chosen.push_back(ranked[i].device);
    return chosen;
  }
  // The work grows with the square of the candidates, and no one host has more GPUs than this.
  const std::size_t considered = std::min(ranked.size(), std::max<std::size_t>(128, 2 * count));
  const std::vector<Candidate> best(ranked.begin(),
                                    ranked.begin() + static_cast<std::ptrdiff_t>(considered));
  for (const std::size_t index : cheapest_subset(costs_of(machine, best, policy), count)) {
    chosen.push_back(ranked[index].device);
  }
  return chosen;
}

}  // namespace whichgpu
