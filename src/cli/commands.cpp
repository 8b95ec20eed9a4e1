#include "cli/command.hpp"

namespace whichgpu::cli {

Command list_command();
Command snapshot_command();

std::vector<Command> all_commands() {
  return {
      list_command(),
      snapshot_command(),
  };
}

}  // namespace whichgpu::cli
