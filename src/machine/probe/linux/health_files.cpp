// The host's part of the health facts: its age and kind, and what its jobs would inherit.
#include "machine/probe/linux/health_files.hpp"

#include <sys/resource.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <ctime>

#include "base/os/system.hpp"

namespace whichgpu {
namespace {

/// On the clock of the kernel's log. /proc/uptime also counts sleep, and a container may fake it.
Counter read_uptime(const ProbeRequest& request, const SystemFiles& files) {
  if (timespec now{}; request.root.empty() && ::clock_gettime(CLOCK_MONOTONIC, &now) == 0) {
    return static_cast<std::uint64_t>(now.tv_sec);
  }
  const std::string text = files.text("/proc/uptime").value_or("");
  return parse_integer<std::uint32_t>(text.substr(0, text.find_first_of(". ")));
}

bool is_laptop(const SystemFiles& files) {
  // SMBIOS's portable, laptop, notebook, sub-notebook, tablet, convertible and detachable.
  constexpr std::array portable{8, 9, 10, 14, 30, 31, 32};
  const int chassis = files.number("/sys/class/dmi/id/chassis_type").value_or(0);
  return std::ranges::count(portable, chassis) != 0 || files.exists("/sys/class/power_supply/BAT0");
}

/// From a line such as `Max stack size  8388608  unlimited  bytes`. Empty if there is no limit.
template <typename Resource>
Counter read_soft_limit(std::string_view table, std::string_view name, Resource resource) {
  std::uint64_t soft = RLIM_INFINITY;
  if (const auto at = table.find(name); at != std::string_view::npos) {
    const auto columns = words(table.substr(at + name.size(), 40));
    if (!columns.empty()) soft = parse_integer<std::uint64_t>(columns[0]).value_or(soft);
  } else if (rlimit limit{}; ::getrlimit(resource, &limit) == 0) {
    soft = limit.rlim_cur;
  }
  return soft <= largest_counter ? Counter(soft) : std::nullopt;
}

JobLimits read_job_limits(const SystemFiles& files) {
  constexpr std::uint64_t cap_ipc_lock = 1U << 14U;
  const std::string table = files.text("/proc/self/limits").value_or("");
  const auto capabilities = field_of(files.text("/proc/self/status").value_or(""), "CapEff", ':');
  // slurmd sets the first for a prolog or an epilog, and only the second for its health check.
  const bool in_script =
      os::environment_variable("SLURM_SCRIPT_CONTEXT") ||
      (os::environment_variable("SLURMD_NODENAME") && !os::environment_variable("SLURM_JOB_ID"));
  return {
      read_soft_limit(table, "Max locked memory", RLIMIT_MEMLOCK),
      (parse_integer<std::uint64_t>(capabilities.value_or(""), 16).value_or(0) & cap_ipc_lock) != 0,
      !read_soft_limit(table, "Max stack size", RLIMIT_STACK), in_script};
}

void read_shared_memory(const SystemFiles& files, HealthFiles& facts) {
  struct statvfs space {};
  // A tmpfs with no limit has no blocks.
  if (::statvfs(files.locate("/dev/shm").c_str(), &space) != 0 || space.f_blocks == 0) return;
  const auto bytes = [&](std::uint64_t blocks) {
    return std::min<std::uint64_t>(blocks * space.f_frsize, largest_counter);
  };
  facts.shared_memory_bytes = bytes(space.f_blocks);
  facts.free_shared_memory_bytes = bytes(space.f_bavail);
}

}  // namespace

Counter read_counter(const SystemFiles& files, const std::string& path) {
  const auto value = files.number<std::uint64_t>(path);
  return value <= largest_counter ? value : std::nullopt;
}

void read_health_files(const ProbeRequest& request, Snapshot& snapshot) {
  if (request.signals == Signals::none) return;
  const SystemFiles files(request);
  const bool whole_node = request.signals >= Signals::all && snapshot.files.topology;
  HealthFiles& facts = snapshot.files.health.emplace();
  facts.uptime_seconds = read_uptime(request, files);
  facts.laptop = is_laptop(files);
  read_virtualization(request, snapshot);
  if (files.exists("/proc/cpuinfo")) {
    facts.x86 = field_of(files.bytes("/proc/cpuinfo", 8192).value_or(""), "flags", ':').has_value();
  }
  facts.pci = read_pci_health(files, snapshot, whole_node);
  const auto is_nvidias = [](const PciFunction& one) { return one.vendor_id == vendor_nvidia; };
  if (snapshot.files.nvidia.loaded == true ||
      (snapshot.files.pci && std::ranges::any_of(*snapshot.files.pci, is_nvidias))) {
    facts.nvidia = read_nvidia_health(request, facts.uptime_seconds);
  }
  if (!whole_node) return;
  facts.nics = read_nic_health(request, *snapshot.files.topology);
  if (request.captured) return;
  facts.limits = read_job_limits(files);
  read_shared_memory(files, facts);
}

}  // namespace whichgpu
