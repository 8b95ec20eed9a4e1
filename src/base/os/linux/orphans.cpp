#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/os/child_process.hpp"
#include "base/os/linux/descriptor.hpp"
#include "base/text/strings.hpp"

namespace whichgpu::os {
namespace {

/// Programs that are made to be a first process. A shell is not among them: it collects every
/// child, but an entry script goes on to become some other program.
constexpr auto init_programs = std::to_array<std::string_view>(
    {"systemd", "init", "openrc-init", "runit", "s6-svscan", "tini", "tini-static", "docker-init",
     "podman-init", "catatonit", "dumb-init", "pause", "sinit", "appinit"});

bool is_in_hosts_pid_namespace() {
  constexpr ino_t first_namespace = 0xEFFFFFFC;  // The kernel's PROC_PID_INIT_INO.
  struct stat facts {};
  return ::stat("/proc/self/ns/pid", &facts) == 0 && facts.st_ino == first_namespace;
}

bool first_process_collects() {
  // After `unshare --pid` alone, /proc still shows the processes outside.
  std::error_code ignored;
  if (std::filesystem::read_symlink("/proc/self", ignored) != std::to_string(::getpid())) {
    return false;
  }
  const Descriptor file(::open("/proc/1/status", O_RDONLY | O_CLOEXEC));
  std::string status;
  read_some(file.get(), status);
  const auto ignored_signals =
      parse_integer<std::uint64_t>(field_of(status, "SigIgn", ':').value_or(""), 16);
  // The kernel itself collects the children of a process that ignores SIGCHLD.
  return (ignored_signals.value_or(0) >> (SIGCHLD - 1U) & 1U) != 0 ||
         std::ranges::count(init_programs, field_of(status, "Name", ':').value_or("")) != 0;
}

}  // namespace

bool orphans_are_collected() {
  // A namespace ends with its first process, and leaves nothing.
  return ::getpid() == 1 || is_in_hosts_pid_namespace() || first_process_collects();
}

}  // namespace whichgpu::os
