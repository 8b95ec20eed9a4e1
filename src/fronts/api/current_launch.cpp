#include "answers/placement/launchers.hpp"
#include "base/os/launch.hpp"
#include "base/os/system.hpp"

namespace whichgpu {

Launch current_launch() {
  Launch launch{{}, os::allowed_cpus(), os::allowed_memory_nodes(), os::has_memory_policy()};
  for (const std::string& name : launch_variables()) {
    if (const auto value = os::environment_variable(name)) launch.environment[name] = *value;
  }
  // A wrapper may add to the other variables, but it hands on the rank as it got it.
  if (const auto ranks = rank_variables(launch); !ranks.empty()) {
    launch.bound_by_launcher = os::cpus_of_setter(ranks).size() > launch.allowed_cpus.size();
  }
  return launch;
}

}  // namespace whichgpu
