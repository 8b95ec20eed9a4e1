#include "placement/rank_devices.hpp"

#include <algorithm>

#include "placement/launchers.hpp"
#include "snapshot/snapshot.hpp"
#include "text/format.hpp"
#include "text/strings.hpp"
#include "whichgpu/error.hpp"

namespace whichgpu {
namespace {

bool is_among(const Device& device, const std::vector<Device>& devices) {
  return std::ranges::find(devices, device.id, &Device::id) != devices.end();
}

template <typename Test>
void hide_devices(Machine& machine, Test should_hide) {
  for (Device& device : machine.devices) {
    if (should_hide(device)) device.availability = Availability::hidden;
  }
}

Selection select_count(const Machine& machine, SelectOptions options, std::optional<int> count) {
  options.count = count;
  options.for_several_processes = true;
  return select(machine, options);
}

bool has_mask(const Machine& machine) {
  return std::ranges::any_of(snapshot_of(machine).environment, [](const auto& variable) {
    return variable.first.ends_with("_VISIBLE_DEVICES") && !variable.first.starts_with("NVIDIA_");
  });
}

/// As many groups of `each` as there are ranks, or as can be made. The ranks talk to each other, so
/// their GPUs together are a best-connected set, and so is each group within that.
std::vector<std::vector<Device>> divide(Machine machine, const SelectOptions& options,
                                        std::vector<Device> pool, int each,
                                        std::optional<int> ranks) {
  if (const std::int64_t needed = std::int64_t{each} * ranks.value_or(0);
      needed > 0 && needed < std::ssize(pool)) {
    Selection together = select_count(machine, options, static_cast<int>(needed));
    // There is none if no one process could use them all, as with MIG instances of one GPU.
    if (!together.devices.empty()) pool = std::move(together.devices);
  }
  hide_devices(machine, [&](const Device& device) { return !is_among(device, pool); });
  std::vector<std::vector<Device>> groups;
  while (!ranks || std::ssize(groups) < *ranks) {
    std::vector<Device> group = select_count(machine, options, each).devices;
    if (group.empty()) break;
    hide_devices(machine, [&](const Device& device) { return is_among(device, group); });
    groups.push_back(std::move(group));
  }
  return groups;
}

Error too_many_ranks(const LocalRank& rank, int each, std::size_t usable) {
  const std::string ranks =
      rank.size ? counted(*rank.size, "rank") : formatted("at least {} ranks", rank.rank + 1);
  return {ErrorKind::invalid_argument,
          formatted("{} on this host need {} each, but only {} can be used; start fewer ranks, or "
                    "give --share to let ranks share GPUs",
                    ranks, counted(each, "GPU"), counted(usable, "GPU"))};
}

std::vector<Device> all_ranks_devices(Machine machine,
                                      const std::vector<std::vector<Device>>& groups) {
  std::vector<Device> all;
  for (const auto& group : groups) all.insert(all.end(), group.begin(), group.end());
  hide_devices(machine, [&](const Device& device) { return !is_among(device, all); });
  if (select_count(machine, {}, static_cast<int>(all.size())).devices.empty()) {
    throw Error(ErrorKind::invalid_argument,
                "--keep-visible cannot work here: one process cannot use all of the ranks' MIG "
                "instances, so each rank must use its device 0");
  }
  return all;
}

}  // namespace

Assignment assign_to_rank(const Machine& machine, const PlacementOptions& options,
                          const LocalRank& rank, const Launch& launch) {
  if (options.select.policy == Policy::free_memory) {
    throw Error(ErrorKind::invalid_argument,
                "--per-rank cannot use the free-memory policy: free memory changes as ranks start, "
                "so they would disagree about who has which GPU");
  }
  // Asked first, so that a request which not even one rank could have is refused with reasons.
  if (Selection one = select(machine, options.select); one.devices.empty()) {
    return {{}, {}, std::move(one.passed_over)};
  }
  const Selection eligible = select_count(machine, options.select, std::nullopt);
  const std::size_t usable = eligible.devices.size();
  const int each =
      options.select.count.value_or(std::max(1, static_cast<int>(usable) / rank.size.value_or(1)));

  if (rank.launcher == "slurm" && has_mask(machine)) {
    const std::size_t visible = select_count(machine, {}, std::nullopt).devices.size();
    if (slurm_masks_each_task(launch, visible, each)) {
      if (usable < visible) return {{}, {}, eligible.passed_over};
      return {eligible.devices};
    }
  }
  if (!options.select.count && !rank.size) {
    throw Error(ErrorKind::invalid_argument,
                "--count all needs the number of ranks on this host, which the launcher has not "
                "given; give the count for each rank");
  }

  const auto groups = divide(machine, options.select, eligible.devices, each, rank.size);
  const auto enough = static_cast<std::size_t>(rank.size.value_or(rank.rank + 1));
  if (groups.empty() || (groups.size() < enough && !options.share)) {
    throw too_many_ranks(rank, each, usable);
  }
  const std::vector<Device>& own = groups[rank.rank % groups.size()];
  return {own, options.keep_visible ? all_ranks_devices(machine, groups) : own};
}

}  // namespace whichgpu
