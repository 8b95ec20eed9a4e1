#include "placement/launchers.hpp"

#include <array>

#include "text/escape.hpp"
#include "text/format.hpp"
#include "text/strings.hpp"
#include "whichgpu/error.hpp"

namespace whichgpu {
namespace {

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
    {"slurm", "SLURM_LOCALID", nullptr},
});

constexpr const char* slurm_node = "SLURM_NODEID";
constexpr const char* slurm_gpus_per_task = "SLURM_GPUS_PER_TASK";
constexpr const char* slurm_tres_per_task = "SLURM_TRES_PER_TASK";
constexpr const char* slurm_tasks_per_gpu = "SLURM_NTASKS_PER_GPU";
constexpr const char* slurm_gpu_bind = "SLURM_GPU_BIND";
constexpr const char* slurm_tres_bind = "SLURM_TRES_BIND";
constexpr const char* slurm_gpus_on_node = "SLURM_GPUS_ON_NODE";
constexpr const char* slurm_step_gpus = "SLURM_STEP_GPUS";
constexpr std::array slurm_task_counts{"SLURM_STEP_TASKS_PER_NODE", "SLURM_TASKS_PER_NODE"};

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

std::optional<int> slurm_local_size(const Launch& launch) {
  for (const char* name : slurm_task_counts) {
    const std::string_view list = launch_value(launch, name);
    if (!list.empty()) return tasks_on_node(name, list, launch_number(launch, slurm_node));
  }
  return std::nullopt;
}

/// `single:1`, `closest` or `none`, say; empty if GPUs are not mentioned.
std::string_view slurm_binding(const Launch& launch) {
  for (const std::string_view part : split(launch_value(launch, slurm_tres_bind), '+')) {
    if (contains(part, "gpu")) return part;
  }
  return launch_value(launch, slurm_gpu_bind);
}

}  // namespace

std::vector<std::string> launch_variables() {
  std::vector<std::string> names{ucx_nic_variable,    nccl_nic_variable,   slurm_node,
                                 slurm_gpus_per_task, slurm_tres_per_task, slurm_tasks_per_gpu,
                                 slurm_gpu_bind,      slurm_tres_bind,     slurm_gpus_on_node,
                                 slurm_step_gpus};
  names.insert(names.end(), slurm_task_counts.begin(), slurm_task_counts.end());
  for (const Launcher& launcher : launchers) {
    names.emplace_back(launcher.rank_variable);
    if (launcher.size_variable != nullptr) names.emplace_back(launcher.size_variable);
  }
  return names;
}

LocalRank local_rank(const Launch& launch) {
  std::vector<std::string> looked_for;
  for (const Launcher& launcher : launchers) {
    looked_for.emplace_back(launcher.rank_variable);
    const auto rank = launch_number(launch, launcher.rank_variable);
    if (!rank) continue;
    const auto size = launcher.size_variable != nullptr
                          ? launch_number(launch, launcher.size_variable)
                          : slurm_local_size(launch);
    if (size && *rank >= *size) {
      throw Error(ErrorKind::invalid_argument,
                  formatted("{} is {}, but {} gives this host {}", launcher.rank_variable, *rank,
                            launcher.name, counted(*size, "rank")));
    }
    return {launcher.name, *rank, size};
  }
  throw Error(
      ErrorKind::invalid_argument,
      "--per-rank needs a launcher such as mpirun, srun or torchrun; none of these is set: " +
          join(looked_for, ", "));
}

bool slurm_masks_each_task(const Launch& launch, std::size_t visible, std::size_t wanted) {
  const std::string_view binding = slurm_binding(launch);
  if (!binding.empty()) return !binding.ends_with("none");
  // It reads `2` or `h100:2`. Before Slurm 21.08 it did not imply a binding.
  if (const std::string_view each = launch_value(launch, slurm_gpus_per_task); !each.empty()) {
    return visible <= parse_integer<std::size_t>(split(each, ':').back()).value_or(visible);
  }
  if (contains(launch_value(launch, slurm_tres_per_task), "gpu") ||
      !launch_value(launch, slurm_tasks_per_gpu).empty()) {
    return true;
  }
  if (const auto on_node = launch_number(launch, slurm_gpus_on_node)) {
    return visible < static_cast<std::size_t>(*on_node) && visible == wanted;
  }
  const std::string_view step = launch_value(launch, slurm_step_gpus);
  // Where Slurm does not manage GPUs, a site's task prolog sets the mask.
  return visible == wanted && (step.empty() || visible < split(step, ',').size());
}

}  // namespace whichgpu
