// Windows cannot replace a process with another, so plans can be made here but not carried out.
#include "base/os/launch.hpp"

namespace whichgpu::os {

std::vector<int> allowed_cpus() { return {}; }
std::vector<int> allowed_memory_nodes() { return {}; }
bool has_memory_policy() { return false; }

std::vector<int> cpus_of_setter(const std::map<std::string, std::string>& /*variables*/) {
  return {};
}

std::error_code set_cpu_affinity(const std::vector<int>& /*cpus*/) {
  return std::make_error_code(std::errc::not_supported);
}

std::error_code set_memory_policy(const std::vector<int>& /*nodes*/, bool /*strict*/) {
  return std::make_error_code(std::errc::not_supported);
}

std::error_code replace_process(const std::vector<std::string>& /*command_line*/,
                                const std::map<std::string, std::string>& /*variables*/) {
  return std::make_error_code(std::errc::not_supported);
}

}  // namespace whichgpu::os
