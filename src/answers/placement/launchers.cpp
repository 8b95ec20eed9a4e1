#include "answers/placement/launchers.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "base/text/escape.hpp"
#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "whichgpu/error.hpp"

namespace whichgpu {
namespace {

constexpr const char* slurm_node = "SLURM_NODEID";
constexpr const char* slurm_step_tasks = "SLURM_STEP_TASKS_PER_NODE";
constexpr const char* slurm_job_tasks = "SLURM_TASKS_PER_NODE";
constexpr const char* slurm_gpus_on_node = "SLURM_GPUS_ON_NODE";
constexpr const char* slurm_step_gpus = "SLURM_STEP_GPUS";
constexpr const char* slurm_job_gpus = "SLURM_JOB_GPUS";
constexpr const char* slurm_gpus_per_task = "SLURM_GPUS_PER_TASK";
constexpr const char* slurm_gpu_bind = "SLURM_GPU_BIND";
// The first is the binding that was applied. In Slurm 22.05 nothing else shows srun's own options,
// and SLURM_GPU_BIND is sbatch's even when srun overrides it.
constexpr std::array slurm_tres_binds{"SLURMD_TRES_BIND", "SLURM_TRES_BIND"};
// Job scripts often copy another launcher's rank to LOCAL_RANK. Only torchrun sets this.
constexpr const char* torchrun_id = "TORCHELASTIC_RUN_ID";

struct Launcher {
  const char* name;
  const char* rank_variable;
  const char* size_variable;
};

// Innermost first: torchrun is started by mpirun or srun, and mpirun inside a Slurm job, and each
// passes on the variables of those around it.
constexpr auto launchers = std::to_array<Launcher>({
    {"torchrun", "LOCAL_RANK", "LOCAL_WORLD_SIZE"},
    {"openmpi", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"mpich", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    {"mvapich", "MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
    {"pals", "PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"},
    {"slurm", "SLURM_LOCALID", slurm_step_tasks},
});
constexpr const Launcher& torchrun = launchers.front();
constexpr auto outer_launchers = std::span(launchers).subspan<1>();

/// Empty if it is unset or blank.
std::string_view launch_value(const Launch& launch, const char* name) {
  const auto found = launch.environment.find(name);
  return found != launch.environment.end() ? trim(found->second) : std::string_view();
}

Error malformed(const char* name, std::string_view value, std::string_view expected) {
  return {ErrorKind::invalid_argument,
          formatted("{} is {}, which is not {}", name, in_quotes(value), expected)};
}

std::optional<int> launch_number(const Launch& launch, const char* name) {
  const std::string_view text = launch_value(launch, name);
  if (text.empty()) return std::nullopt;
  const auto number = parse_integer<std::uint16_t>(text);
  if (!number) throw malformed(name, text, "a whole number from 0 to 65535");
  return *number;
}

/// Slurm writes `4(x2),3` for three nodes with 4, 4 and 3 tasks.
std::optional<int> tasks_on_node(const char* name, std::string_view list, std::optional<int> node) {
  const auto runs = split(list, ',');
  if (!node && runs.size() > 1) return std::nullopt;
  int nodes_before = node.value_or(0);
  for (const std::string_view run : runs) {
    const auto open = run.find("(x");
    const auto tasks = parse_integer<std::uint16_t>(run.substr(0, open));
    std::optional<int> nodes = 1;
    if (open != std::string_view::npos) {
      nodes = run.ends_with(')') ? parse_integer<int>(run.substr(open + 2, run.size() - open - 3))
                                 : std::nullopt;
    }
    if (!tasks || nodes < 1) throw malformed(name, list, "a list of task counts such as 4(x2),3");
    if (nodes_before < *nodes) return *tasks;
    nodes_before -= *nodes;
  }
  return std::nullopt;
}

std::optional<int> local_size(const Launch& launch, const Launcher& launcher) {
  const char* name = launcher.size_variable;
  if (name != std::string_view(slurm_step_tasks)) return launch_number(launch, name);
  const std::string_view list = launch_value(launch, name);
  if (list.empty()) return std::nullopt;
  return tasks_on_node(name, list, launch_number(launch, slurm_node));
}

/// A batch script has SLURM_LOCALID=0 and the job's task count, though it is not one of the tasks.
bool is_batch_script(const Launch& launch) {
  return launch_value(launch, slurm_step_tasks).empty() &&
         !launch_value(launch, slurm_job_tasks).empty();
}

std::optional<LocalRank> innermost_rank(const Launch& launch, std::span<const Launcher> among) {
  for (const Launcher& launcher : among) {
    const auto rank = launch_number(launch, launcher.rank_variable);
    if (!rank || (launcher.name == std::string_view("slurm") && is_batch_script(launch))) continue;
    const auto size = local_size(launch, launcher);
    if (size && *rank >= *size) {
      throw Error(ErrorKind::invalid_argument,
                  formatted("{} is {}, but {} gives this host {}", launcher.rank_variable, *rank,
                            launcher.name, counted(*size, "rank")));
    }
    return LocalRank{launcher.name, *rank, size};
  }
  return std::nullopt;
}

std::string_view without_prefix(std::string_view text, std::string_view prefix) {
  return text.starts_with(prefix) ? text.substr(prefix.size()) : text;
}

/// `single:1`, `closest` or `none`, say; empty if GPUs are not mentioned.
std::string slurm_binding(const Launch& launch) {
  const auto plain = [](std::string_view text) {
    return std::string(without_prefix(without_prefix(text, "gpu:"), "verbose,"));
  };
  for (const char* name : slurm_tres_binds) {
    for (const std::string_view part : split(launch_value(launch, name), '+')) {
      const std::string_view resource = without_prefix(part, "gres/");
      if (resource.starts_with("gpu:")) return plain(resource);
    }
  }
  const std::string_view binding = launch_value(launch, slurm_gpu_bind);
  if (!binding.empty()) return plain(binding);
  const std::string_view each = launch_value(launch, slurm_gpus_per_task);
  return each.empty() ? std::string() : formatted("per_task:{}", each);
}

MaskScope slurm_mask_scope(const Launch& launch, const RankView& view, std::optional<int> wanted) {
  const bool is_part = sees_only_part(launch, view);
  if (!view.has_mask && !is_part) return MaskScope::all_ranks;
  const auto own_if = [](bool is_own) {
    return is_own ? MaskScope::this_rank : MaskScope::all_ranks;
  };
  const std::string binding = slurm_binding(launch);
  // A mask with more GPUs than the binding gives was set by something else.
  if (binding.starts_with("per_task:")) {
    const auto each = parse_integer<std::size_t>(split(binding, ':').back());
    return own_if(view.visible <= each.value_or(0));
  }
  if (binding.starts_with("single:")) return own_if(view.visible == 1);
  // Tasks take the list's entries in turn, so with one entry all have the same.
  if (binding.starts_with("map_gpu:") || binding.starts_with("mask_gpu:")) {
    return own_if(contains(binding, ","));
  }
  if (binding == "none" || !is_part) return MaskScope::all_ranks;
  if (binding == "closest") {
    return wanted && std::cmp_less(*wanted, view.visible) ? MaskScope::some_ranks
                                                          : MaskScope::this_rank;
  }
  // A common mask, too, shows fewer GPUs than were allocated once one of them has failed.
  const std::size_t named = view.cuda_mask ? split(*view.cuda_mask, ',').size() : view.visible;
  const bool is_one_share =
      view.has_mask && named == view.visible && std::cmp_equal(wanted.value_or(1), named);
  return is_one_share ? MaskScope::presumed_own : MaskScope::all_ranks;
}

/// `mpiexec -gpus-per-proc N` leaves no trace but the mask, the rank's N consecutive numbers. No
/// two ranks can find the same mask to be theirs.
bool is_hydra_mask(const RankView& view, int rank, int each) {
  if (std::cmp_not_equal(each, view.visible)) return false;
  std::vector<std::string> numbers;
  for (int gpu = 0; gpu < each; ++gpu) numbers.push_back(std::to_string(rank * each + gpu));
  return view.cuda_mask == join(numbers, ",");
}

}  // namespace

std::vector<std::string> launch_variables() {
  std::vector<std::string> names{ucx_nic_variable,    slurm_node,      slurm_job_tasks,
                                 slurm_gpus_on_node,  slurm_step_gpus, slurm_job_gpus,
                                 slurm_gpus_per_task, slurm_gpu_bind,  torchrun_id};
  names.insert(names.end(), slurm_tres_binds.begin(), slurm_tres_binds.end());
  for (const Launcher& launcher : launchers) {
    names.emplace_back(launcher.rank_variable);
    names.emplace_back(launcher.size_variable);
  }
  return names;
}

std::map<std::string, std::string> rank_variables(const Launch& launch) {
  std::map<std::string, std::string> ranks = launch.environment;
  std::erase_if(ranks, [](const auto& variable) {
    return std::ranges::count(launchers, variable.first, &Launcher::rank_variable) == 0;
  });
  return ranks;
}

Launch launch_elsewhere(const Launch& launch) {
  Launch elsewhere{launch.environment};
  for (const char* name :
       {slurm_gpus_on_node, slurm_step_gpus, slurm_job_gpus, slurm_gpus_per_task}) {
    elsewhere.environment.erase(name);
  }
  return elsewhere;
}

LocalRank local_rank(const Launch& launch) {
  const auto inner = innermost_rank(launch, launchers);
  if (!inner) {
    if (is_batch_script(launch)) {
      throw Error(ErrorKind::invalid_argument,
                  "--per-rank needs a launcher, and a batch script is a single process; put srun "
                  "before whichgpu, or leave out --per-rank");
    }
    std::vector<std::string> looked_for;
    for (const Launcher& launcher : launchers) looked_for.emplace_back(launcher.rank_variable);
    throw Error(
        ErrorKind::invalid_argument,
        "--per-rank needs a launcher such as mpirun, srun or torchrun; none of these is set: " +
            join(looked_for, ", "));
  }
  if (inner->launcher != torchrun.name || inner->size) return *inner;

  // LOCAL_RANK without a size is another tool's, or a copy that a script or a container's hook made
  // of some launcher's rank. A copy that all ranks inherit would put them on one GPU.
  const auto outer = innermost_rank(launch, outer_launchers);
  if (!outer || outer->size.value_or(1) == 1) return *inner;
  for (const Launcher& launcher : outer_launchers) {
    if (launch_number(launch, launcher.rank_variable) == inner->rank) return *outer;
  }
  throw Error(ErrorKind::invalid_argument,
              formatted("LOCAL_RANK is {}, but {} calls this local rank {}; unset LOCAL_RANK if it "
                        "was inherited, or set LOCAL_WORLD_SIZE if it is right",
                        inner->rank, outer->launcher, outer->rank));
}

MaskScope mask_scope(const Launch& launch, const LocalRank& rank, const RankView& view,
                     std::optional<int> wanted) {
  if (rank.launcher == "slurm") return slurm_mask_scope(launch, view, wanted);
  if (rank.launcher == "mpich" && is_hydra_mask(view, rank.rank, wanted.value_or(1))) {
    return MaskScope::this_rank;
  }
  return MaskScope::all_ranks;
}

std::optional<std::size_t> slurm_gpu_count(const Launch& launch) {
  if (const auto on_node = launch_number(launch, slurm_gpus_on_node)) return *on_node;
  for (const char* name : {slurm_step_gpus, slurm_job_gpus}) {
    const std::string_view list = launch_value(launch, name);
    if (!list.empty()) return split(list, ',').size();
  }
  return std::nullopt;
}

bool sees_only_part(const Launch& launch, const RankView& view) {
  const auto allocated = slurm_gpu_count(launch);
  // Where Slurm does not manage GPUs, a site's task prolog may set the mask.
  return allocated ? view.visible < *allocated : view.has_mask;
}

const char* later_torchrun_variable(const Launch& launch) {
  if (launch_value(launch, torchrun_id).empty()) return nullptr;
  // The outer count proves nothing: `srun -n 8 --pty bash` gives a shell to task 0 alone.
  for (const Launcher& outer : outer_launchers) {
    if (launch_number(launch, outer.rank_variable) > 0) return outer.rank_variable;
  }
  return nullptr;
}

}  // namespace whichgpu
