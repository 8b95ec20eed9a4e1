#include <algorithm>

#include "base/text/meminfo.hpp"
#include "machine/probe/linux/system_files.hpp"

namespace whichgpu {
namespace {

std::optional<std::string> detect_container(const SystemFiles& files) {
  constexpr std::array<std::pair<const char*, const char*>, 5> markers{{
      {"/var/run/secrets/kubernetes.io", "kubernetes"},
      {"/run/.containerenv", "podman"},
      {"/.singularity.d", "apptainer"},
      {"/.dockerenv", "docker"},
      {"/dev/.lxc-boot-id", "lxc"},
  }};
  for (const auto& [path, kind] : markers) {
    if (files.exists(path)) return kind;
  }
  const std::string groups = files.text("/proc/1/cgroup").value_or("");
  if (contains(groups, "kubepods")) return "kubernetes";
  if (contains(groups, "/docker")) return "docker";
  if (files.text("/run/systemd/container").value_or("").starts_with("lxc")) return "lxc";
  return std::nullopt;
}

void read_distribution(const SystemFiles& files, HostFacts& host) {
  std::string release = files.text("/etc/os-release").value_or("");
  std::erase(release, '"');
  const std::string names = field_of(release, "ID", '=').value_or("") + ' ' +
                            field_of(release, "ID_LIKE", '=').value_or("");
  if (!trim(names).empty()) host.distribution = trim(names);
  host.release = field_of(release, "VERSION_ID", '=');
}

}  // namespace

void read_host_memory(const ProbeRequest& request, Snapshot& snapshot) {
  snapshot.host.available_memory_bytes =
      meminfo_bytes(SystemFiles(request).bytes("/proc/meminfo", 256).value_or(""), "MemAvailable:");
}

void read_host(const ProbeRequest& request, Snapshot& snapshot) {
  const SystemFiles files(request);
  HostFacts& host = snapshot.host;
  host.kernel = files.text("/proc/sys/kernel/osrelease");
  read_distribution(files, host);
  host.container = detect_container(files);
  host.has_suspended = files.number("/sys/power/suspend_stats/success") > 0;
  read_host_memory(request, snapshot);
  // A custom kernel may not say "microsoft", and a container may lack /dev/dxg.
  if (contains(lower(host.kernel.value_or("")), "microsoft") || files.exists("/dev/dxg") ||
      (snapshot.files.pci &&
       std::ranges::any_of(*snapshot.files.pci, &PciFunction::is_wsl_adapter))) {
    host.os = OperatingSystem::wsl2;
  }
}

void read_virtualization(const ProbeRequest& request, Snapshot& snapshot) {
  const SystemFiles files(request);
  HostFacts& host = snapshot.host;
  host.confidential_guest = files.exists("/dev/sev-guest") || files.exists("/dev/tdx_guest");
  // The first processor's entry is enough. Only x86 has this flag.
  const auto flags = field_of(files.bytes("/proc/cpuinfo", 8192).value_or(""), "flags", ':');
  if (flags) host.virtual_machine = contains(*flags, "hypervisor");
  if (host.confidential_guest) host.virtual_machine = true;
}

}  // namespace whichgpu
