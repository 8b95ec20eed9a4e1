#include "fronts/cli/common_options.hpp"
#include "report/text/results.hpp"

namespace whichgpu::cli {
namespace {

int run_list(const Arguments& arguments) {
  DiscoverOptions options = wanted_discovery(arguments, std::nullopt);
  options.topology = false;
  options.signals = Signals::none;
  const auto key = arguments.value("DEVICE");
  if (key && !options.depth && lower(trim(*key)).starts_with("vulkan"))
    options.depth = Depth::runtime;
  Machine machine = discover(options);
  int status = exit_yes;
  if (key) {
    machine.ignored.clear();
    try {
      machine.devices = {find_device(machine, *key)};
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::not_found) throw;
      print_error(error.what());
      machine.devices.clear();
      status = exit_no;
    }
  }
  if (arguments.has("json")) {
    print(as_json(machine));
  } else if (status == exit_yes) {
    print_machine(machine);
    if (key) print_evidence(machine.devices.front());
  }
  return status;
}

}  // namespace

Command list_command() {
  return {
      "list", "Each device, and its number in each API",
      with_machine_parameters(
          {{"DEVICE", "", "Only this one: a UUID, PCI address, /dev/nvidia2, cuda:1, nvml:0, ..."},
           json_parameter()}),
      run_list};
}

}  // namespace whichgpu::cli
