#include "base/os/launch.hpp"

#include <fcntl.h>
#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>

#include "base/os/linux/descriptor.hpp"
#include "base/os/system.hpp"
#include "base/text/format.hpp"
#include "base/text/strings.hpp"

namespace whichgpu::os {
namespace {

/// A set of CPUs or nodes as the kernel takes it, as large as Linux allows; `cpu_set_t` is not.
class KernelMask {
 public:
  static constexpr int bits = 8192;

  KernelMask() = default;
  explicit KernelMask(const std::vector<int>& members) {
    for (const int member : members) {
      if (member >= 0 && member < bits) words_[member / word_bits] |= 1UL << (member % word_bits);
    }
  }

  unsigned long* data() { return words_.data(); }

  [[nodiscard]] std::vector<int> members() const {
    std::vector<int> found;
    for (int i = 0; i < bits; ++i) {
      if (((words_[i / word_bits] >> (i % word_bits)) & 1U) != 0) found.push_back(i);
    }
    return found;
  }

 private:
  static constexpr int word_bits = sizeof(unsigned long) * CHAR_BIT;
  std::array<unsigned long, bits / word_bits> words_{};
};

constexpr unsigned long kernel_mask_bits = KernelMask::bits;
constexpr int mpol_preferred_many = 5;  // Since Linux 5.15, and so not in older headers.

std::error_code outcome_of(long result) {
  return {result < 0 ? errno : 0, std::generic_category()};
}

std::vector<std::string> places_to_look(const std::string& program) {
  if (program.empty() || contains(program, "/")) return {program};
  const std::string path = environment_variable("PATH").value_or("/bin:/usr/bin");
  std::vector<std::string> files;
  for (const std::string_view folder : split(path, ':')) {
    files.push_back(std::string(folder.empty() ? "." : folder) + '/' + program);
  }
  return files;
}

std::vector<int> cpus_of(pid_t process) {
  KernelMask mask;
  ::syscall(SYS_sched_getaffinity, process, sizeof mask, mask.data());
  return mask.members();
}

/// Empty if it is another user's.
std::string process_file(pid_t process, const char* name) {
  const Descriptor file(
      ::open(formatted("/proc/{}/{}", process, name).c_str(), O_RDONLY | O_CLOEXEC));
  std::string content;
  while (read_some(file.get(), content) > 0) {
  }
  return content;
}

}  // namespace

std::vector<int> allowed_cpus() { return cpus_of(0); }

std::vector<int> cpus_of_setter(const std::map<std::string, std::string>& variables) {
  for (pid_t process = ::getppid(); process > 0;) {
    const std::string started_with = '\0' + process_file(process, "environ");
    const auto is_there = [&](const auto& variable) {
      return contains(started_with, '\0' + variable.first + '=' + variable.second + '\0');
    };
    if (!std::ranges::all_of(variables, is_there)) return cpus_of(process);
    const auto parent = field_of(process_file(process, "status"), "PPid", ':');
    process = parse_integer<pid_t>(parent.value_or("")).value_or(0);
  }
  return {};
}

std::vector<int> allowed_memory_nodes() {
  KernelMask mask;
  ::syscall(SYS_get_mempolicy, nullptr, mask.data(), kernel_mask_bits, nullptr,
            static_cast<unsigned long>(MPOL_F_MEMS_ALLOWED));
  return mask.members();
}

bool has_memory_policy() {
  int mode = MPOL_DEFAULT;
  ::syscall(SYS_get_mempolicy, &mode, nullptr, 0UL, nullptr, 0UL);
  return mode != MPOL_DEFAULT;
}

std::error_code set_cpu_affinity(const std::vector<int>& cpus) {
  KernelMask mask(cpus);
  return outcome_of(::syscall(SYS_sched_setaffinity, 0, sizeof mask, mask.data()));
}

std::error_code set_memory_policy(const std::vector<int>& nodes, bool strict) {
  KernelMask mask(nodes);
  const int preferred = nodes.size() > 1 ? mpol_preferred_many : MPOL_PREFERRED;
  return outcome_of(
      ::syscall(SYS_set_mempolicy, strict ? MPOL_BIND : preferred, mask.data(), kernel_mask_bits));
}

std::error_code replace_process(const std::vector<std::string>& command_line,
                                const std::map<std::string, std::string>& variables) {
  for (const auto& [name, value] : variables) {
    if (::setenv(name.c_str(), value.c_str(), 1) != 0) return outcome_of(-1);
  }
  std::vector<std::string> words = command_line;
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);

  // Not execvp, which hands a file that is no program to /bin/sh.
  int failure = ENOENT;
  for (const std::string& file : places_to_look(command_line.front())) {
    ::execv(file.c_str(), argv.data());
    if (errno == ENOENT || errno == ENOTDIR) continue;
    if (errno != EACCES) return outcome_of(-1);
    // A folder on PATH that we may not enter does not make the program exist.
    if (::access(file.c_str(), F_OK) == 0 || file == command_line.front()) failure = EACCES;
  }
  return {failure, std::generic_category()};
}

}  // namespace whichgpu::os
