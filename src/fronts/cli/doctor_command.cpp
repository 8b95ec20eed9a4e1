#include "fronts/cli/common_options.hpp"
#include "machine/snapshot/snapshot.hpp"
#include "report/markdown/markdown_report.hpp"
#include "report/text/results.hpp"

namespace whichgpu::cli {
namespace {

/// A bug report is read by strangers, as a snapshot is.
Machine without_identity(Machine machine) {
  auto snapshot = std::make_shared<Snapshot>(snapshot_of(machine));
  snapshot->remove_identity();
  machine.snapshot = std::move(snapshot);
  return machine;
}

int run_doctor(const Arguments& arguments) {
  refuse_both(arguments, "markdown", "json");
  const Severity least_failing = failing_severity(arguments);
  DiscoverOptions options = wanted_discovery(arguments, Depth::launch);
  options.vulkan = false;
  Machine machine = discover(options);
  if (arguments.has("markdown")) machine = without_identity(machine);
  const Diagnosis diagnosis = diagnose(machine);
  if (arguments.has("json")) {
    print(as_json(diagnosis));
  } else if (arguments.has("markdown")) {
    print(markdown_report(machine, diagnosis));
  } else {
    print_diagnosis(machine, diagnosis);
  }
  return status_of(diagnosis.findings, least_failing, diagnosis.conclusive);
}

}  // namespace

Command doctor_command() {
  return {"doctor", "What is wrong here, the evidence, and the fix",
          with_machine_parameters({fail_on_parameter(),
                                   {"--markdown", "", "Print a block to paste into a bug report"},
                                   json_parameter()}),
          run_doctor};
}

}  // namespace whichgpu::cli
