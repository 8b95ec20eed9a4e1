#include "answers/select/ranking.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "model/vendors.hpp"

namespace whichgpu {
namespace {

/// Lower is better.
using Merit = std::array<std::int64_t, 3>;

std::int64_t most(const std::optional<std::uint64_t>& amount) {
  return -static_cast<std::int64_t>(amount.value_or(0));
}

/// A figure that some candidate lacks is left out for all, so that unknown does not mean worst.
template <typename Fact>
bool all_know(const std::vector<Candidate>& candidates, int tier, Policy policy,
              Fact Device::*fact) {
  return std::ranges::all_of(candidates, [&](const Candidate& candidate) {
    return tier_of(candidate, policy) != tier || (candidate.device->*fact).has_value();
  });
}

}  // namespace

int tier_of(const Candidate& candidate, Policy policy) {
  const Device& device = *candidate.device;
  // Until a driver says which it is, memory of its own is the best sign of a discrete GPU.
  int placement = device.integrated == false || device.memory_bytes ? 0 : 1;
  if (device.integrated == true) placement = 2;
  const bool slice = is_slice(device) && policy == Policy::performance;
  return (candidate.taken ? 12 : 0) + 4 * placement + (candidate.partial ? 2 : 0) + (slice ? 1 : 0);
}

void rank(std::vector<Candidate>& candidates, Policy policy) {
  std::map<int, std::pair<bool, bool>> known_by_tier;
  for (const Candidate& candidate : candidates) {
    const int tier = tier_of(candidate, policy);
    if (known_by_tier.contains(tier)) continue;
    known_by_tier[tier] = {all_know(candidates, tier, policy, &Device::memory_bandwidth),
                           all_know(candidates, tier, policy, &Device::power_limit_watts)};
  }
  std::ranges::stable_sort(candidates, {}, [&](const Candidate& candidate) {
    const Device& device = *candidate.device;
    const int tier = tier_of(candidate, policy);
    const auto [bandwidth_known, power_known] = known_by_tier.at(tier);
    const auto capability = device.compute_capability.value_or(ComputeCapability{});
    Merit merit{bandwidth_known ? most(device.memory_bandwidth) : 0, most(device.memory_bytes),
                -(10 * std::int64_t{capability.major} + capability.minor)};
    if (policy == Policy::efficiency) {
      merit = {power_known ? *device.power_limit_watts : 0, -most(device.memory_bytes), 0};
    } else if (policy == Policy::free_memory) {
      merit = {most(device.free_memory_bytes), 0, 0};
    }
    return std::tuple(tier, merit, candidate.narrow, device.pci_address);
  });
}

}  // namespace whichgpu
