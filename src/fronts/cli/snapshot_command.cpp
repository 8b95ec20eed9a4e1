#include "fronts/cli/common_options.hpp"
#include "report/text/terminal.hpp"

namespace whichgpu::cli {
namespace {

int run_snapshot(const Arguments& arguments) {
  DiscoverOptions discovery = wanted_discovery(arguments, Depth::runtime);
  discovery.signals = Signals::thorough;
  const Machine machine = discover(discovery);
  const SnapshotOptions options = snapshot_options(arguments);
  const std::string output = arguments.value("output").value_or("-");
  if (output == "-") {
    print(snapshot_json(machine, options));
  } else {
    save_snapshot(machine, text_path(output), options);
  }
  return exit_yes;
}

}  // namespace

Command snapshot_command() {
  return {"snapshot", "The machine as a file that every command can replay",
          with_machine_parameters(
              {{"-o,--output", "FILE", "Write FILE atomically; for a folder, HOST.json inside it"},
               {"--identify-host", "", "Keep the names of the host, the user and the processes"},
               {"--json", "", "Changes nothing: a snapshot is JSON"}}),
          run_snapshot};
}

}  // namespace whichgpu::cli
