// What a launcher does to its own process before it becomes another program.
#pragma once

#include <map>
#include <string>
#include <system_error>
#include <vector>

namespace whichgpu::os {

/// What the calling thread may use. Each is empty if the system will not say.
std::vector<int> allowed_cpus();
std::vector<int> allowed_memory_nodes();
bool has_memory_policy();

/// The CPUs of the process that set `variables`: the nearest ancestor that did not start with all
/// of them, and so is no mere wrapper. Empty if it cannot be found.
std::vector<int> cpus_of_setter(const std::map<std::string, std::string>& variables);

/// Both last through `replace_process`. With `strict`, memory never comes from other nodes.
std::error_code set_cpu_affinity(const std::vector<int>& cpus);
std::error_code set_memory_policy(const std::vector<int>& nodes, bool strict);

/// Becomes the program that `command_line` names, found on PATH, with `variables` added to the
/// environment. No shell is involved, even for a file that is no program. Returns only on failure.
std::error_code replace_process(const std::vector<std::string>& command_line,
                                const std::map<std::string, std::string>& variables);

}  // namespace whichgpu::os
