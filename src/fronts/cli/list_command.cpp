#include "fronts/cli/common_options.hpp"
#include "model/vendors.hpp"
#include "report/schedulers/schedulers.hpp"
#include "report/text/results.hpp"

namespace whichgpu::cli {
namespace {

enum class ListFormat { table, gres, labels };
constexpr auto enum_names(ListFormat /*tag*/) { return std::array{"table", "gres", "labels"}; }

/// A file that lacks a GPU takes it from the cluster, so a script must be able to tell.
int list_for_scheduler(const Arguments& arguments, ListFormat format) {
  if (arguments.has("DEVICE")) {
    throw Error(ErrorKind::invalid_argument, "--format describes the whole node; leave out DEVICE");
  }
  DiscoverOptions options = wanted_discovery(arguments, Depth::management);
  if (arguments.has("from") && !arguments.has("depth")) options.depth.reset();
  options.signals = Signals::none;
  const Machine machine = discover(options);
  const NodeResources node = node_resources(machine);
  print(format == ListFormat::gres ? gres_text(node) : labels_text(node));
  print_warnings(node.gaps);
  if (format == ListFormat::labels) return node.gaps.empty() ? exit_yes : exit_unknown;
  for (const Device& device : node.without_files) {
    print_error(
        formatted("warning: {} is left out, as its node under /dev is unknown", describe(device)));
  }
  return node.gaps.empty() && node.without_files.empty() ? exit_yes : exit_unknown;
}

int run_list(const Arguments& arguments) {
  refuse_both(arguments, "json", "format");
  const auto format = arguments.choice<ListFormat>("format", "format").value_or(ListFormat::table);
  if (format != ListFormat::table) return list_for_scheduler(arguments, format);
  DiscoverOptions options = wanted_discovery(arguments, std::nullopt);
  options.topology = false;
  options.signals = Signals::none;
  const auto key = arguments.value("DEVICE");
  if (key && !options.depth && lower(trim(*key)).starts_with("vulkan")) {
    options.depth = Depth::runtime;
  }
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
           {"--format", "table|gres|labels", "Also Slurm's gres.conf, or Kubernetes' labels"},
           json_parameter()}),
      run_list};
}

}  // namespace whichgpu::cli
