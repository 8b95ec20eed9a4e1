// Where a job should run: its GPUs, and the CPUs, memory and NICs beside them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "whichgpu/export.h"
#include "whichgpu/select.hpp"
#include "whichgpu/topology.hpp"

namespace whichgpu {

/// What a process was started with. A placement stays inside it.
struct Launch {
  /// Only the launchers' variables and UCX_NET_DEVICES are looked at.
  std::map<std::string, std::string> environment;
  std::vector<int> allowed_cpus;          ///< Any when empty.
  std::vector<int> allowed_memory_nodes;  ///< Any when empty.
  bool has_memory_policy = false;         ///< As under `numactl`. It is then left alone.
  /// Its launcher gave it fewer CPUs than the launcher has, and so other ranks got others.
  bool bound_by_launcher = false;
};

/// The calling thread's.
WHICHGPU_API Launch current_launch();

enum class MemoryPolicy {
  preferred,  ///< The nodes beside the GPU first, and others when those are full.
  bind,       ///< Only the nodes beside the GPU.
  none,
};

struct PlacementOptions {
  SelectOptions select;  ///< With `per_rank`, its count is for each rank; `all` divides evenly.
  /// Gives each local rank of Open MPI, MPICH, Slurm or torchrun GPUs of its own.
  bool per_rank = false;
  bool share = false;  ///< With more ranks than GPUs, deals them out in turn.
  /// Leaves every rank's GPUs visible, in the order of the ranks, for `set_device(LOCAL_RANK)`.
  bool keep_visible = false;
  bool bind_cpus = true;
  MemoryPolicy memory_policy = MemoryPolicy::preferred;
  NicLevel nic_level = NicLevel::active;
};

struct LocalRank {
  std::string launcher;  ///< `torchrun`, `openmpi`, `mpich`, `mvapich`, `pals` or `slurm`.
  int rank = 0;
  std::optional<int> size;  ///< The number of ranks on this host.
};

struct Placement {
  std::vector<Device> devices;          ///< Empty if the request cannot be met in full.
  std::vector<PassedOver> passed_over;  ///< Why, if `devices` is empty.
  std::optional<LocalRank> local_rank;
  std::map<std::string, std::string> environment;  ///< The variables to set.
  /// False if no variable can name `devices`, so that a job would see other GPUs too.
  bool enforceable = true;
  std::vector<int> cpus;  ///< Empty to leave the affinity as it is.
  MemoryPolicy memory_policy = MemoryPolicy::none;
  std::vector<int> memory_nodes;
  std::vector<std::string> nics;
  std::vector<std::string> warnings;
};

/// Plans, and changes nothing. Every rank of a host gets the same answer about who has which GPU,
/// whichever asks first. Throws Error if there is no rank to read, if ranks cannot be given GPUs of
/// their own, or if Slurm has allocated only some of the GPUs and no mask says which.
WHICHGPU_API Placement place(const Machine& machine, const PlacementOptions& options = {},
                             const Launch& launch = current_launch());

/// What `whichgpu run --dry-run --json` prints.
WHICHGPU_API std::string as_json(const Placement& placement);

WHICHGPU_API std::string_view to_string(MemoryPolicy policy);

}  // namespace whichgpu
