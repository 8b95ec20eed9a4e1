// What each launcher tells a process through its environment.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "whichgpu/placement.hpp"

namespace whichgpu {

inline constexpr const char* ucx_nic_variable = "UCX_NET_DEVICES";
inline constexpr const char* nccl_nic_variable = "NCCL_IB_HCA";

/// Every variable that a placement depends on.
std::vector<std::string> launch_variables();

/// From the innermost launcher, if several are nested. Throws Error if there is none, or if its
/// numbers are malformed.
LocalRank local_rank(const Launch& launch);

/// Whether Slurm has given this task a mask of its own, which shows `visible` GPUs. If not, the
/// mask is the whole job's and is still to be divided.
bool slurm_masks_each_task(const Launch& launch, std::size_t visible, std::size_t wanted);

}  // namespace whichgpu
