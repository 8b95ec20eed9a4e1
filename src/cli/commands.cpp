#include "cli/command.hpp"

namespace whichgpu::cli {

Command list_command();
Command doctor_command();
Command check_command();
Command pick_command();
Command snapshot_command();

std::vector<Command> all_commands() {
  return {
      list_command(), doctor_command(), check_command(), pick_command(), snapshot_command(),
  };
}

}  // namespace whichgpu::cli
