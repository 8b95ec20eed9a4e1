// What each launcher tells a process through its environment.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "whichgpu/placement.hpp"

namespace whichgpu {

inline constexpr const char* ucx_nic_variable = "UCX_NET_DEVICES";

/// Every variable that a placement depends on.
std::vector<std::string> launch_variables();

/// Those of the launch's variables that give some launcher's local rank.
std::map<std::string, std::string> rank_variables(const Launch& launch);

/// For a plan on another machine, about whose CPUs and GPUs our own limits say nothing.
Launch launch_elsewhere(const Launch& launch);

/// From the innermost launcher, if several are nested. Throws Error if there is none, or if its
/// numbers are malformed.
LocalRank local_rank(const Launch& launch);

/// What a rank can use, by a mask or by a cgroup.
struct RankView {
  std::size_t visible = 0;
  bool has_mask = false;
  std::optional<std::string> cuda_mask;
};

enum class MaskScope {
  all_ranks,     ///< It is still to be divided.
  some_ranks,    ///< `--gpu-bind=closest`: the ranks on one socket have the same.
  this_rank,     ///< The launcher chose these GPUs for this rank.
  presumed_own,  ///< It is one rank's share, but nothing says who set it.
};

/// `wanted` is the count of GPUs for each rank, if one was given.
MaskScope mask_scope(const Launch& launch, const LocalRank& rank, const RankView& view,
                     std::optional<int> wanted);

/// How many of this host's GPUs Slurm has given to the step, or else to the job.
std::optional<std::size_t> slurm_gpu_count(const Launch& launch);

/// Whether the rank sees fewer GPUs than its job has on this host.
bool sees_only_part(const Launch& launch, const RankView& view);

/// The variable which shows that this rank's torchrun is not the first on the host, or null.
const char* later_torchrun_variable(const Launch& launch);

}  // namespace whichgpu
