#include "fronts/cli/command.hpp"

namespace whichgpu::cli {

Command list_command();
Command doctor_command();
Command health_command();
Command check_command();
Command suggest_command();
Command inspect_command();
Command topo_command();
Command pick_command();
Command run_command();
Command snapshot_command();
Command diff_command();

std::vector<Command> all_commands() {
  return {
      list_command(),    doctor_command(),   health_command(), check_command(),
      suggest_command(), inspect_command(),  topo_command(),   pick_command(),
      run_command(),     snapshot_command(), diff_command(),
  };
}

}  // namespace whichgpu::cli
