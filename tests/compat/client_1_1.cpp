// A C++20 program written for release 1.1. It runs in its own folder.
#include <whichgpu/whichgpu.hpp>

#include <iostream>
#include <stdexcept>

namespace {

using namespace whichgpu;

void expect(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

void list(const Machine& machine) {
  for (const Device& device : machine.devices) {
    const auto peer = device.peer_access.find(machine.devices.at(0).id);
    std::cout << "device " << device.pci_address->to_string() << " free "
              << *device.free_memory_bytes << " unified " << *device.unified_memory
              << "\n  capability " << device.compute_capability->major << ' '
              << device.compute_capability->minor << " multiprocessors " << *device.multiprocessors
              << " virtual " << *device.virtual_memory << " reaches the first "
              << (peer != device.peer_access.end() ? static_cast<int>(peer->second) : -1) << '\n';
  }
}

void packages(const Machine& machine) {
  const TargetOptions where{
      .for_another_machine = true, .processor = "x86_64", .python_version = "3.12"};
  const std::vector<Verdict> verdicts = judge(machine, resolve_target("torch==2.7.1", where));
  std::cout << "check " << to_string(answer(machine, verdicts, Require::any)) << ' '
            << *verdicts.at(0).name << ' ' << verdicts.at(0).driver_version->to_string() << '\n';
  const Suggestions found = suggest(std::vector{machine}, {"torch==2.7.1"}, where);
  expect(found.suggestions.at(0).version.starts_with("2.7.1"), "the suggestion");
}

void plan(const Machine& machine) {
  const Placement placement =
      place(machine, {.per_rank = true, .memory_policy = MemoryPolicy::bind},
            {.environment = current_launch().environment});
  std::cout << "place rank " << placement.local_rank->rank << " of " << *placement.local_rank->size
            << " on " << placement.devices.at(0).pci_address->to_string() << "\n  cpus";
  for (const int cpu : placement.cpus) std::cout << ' ' << cpu;
  std::cout << " memory " << to_string(placement.memory_policy) << ' '
            << placement.memory_nodes.at(0)
            << "\n  CUDA_VISIBLE_DEVICES=" << placement.environment.at("CUDA_VISIBLE_DEVICES")
            << '\n';
}

void compare() {
  const Comparison comparison = diff({"machine_1_1.json", "machine.json", "kernel.ptx"});
  expect(comparison.unreadable.at(0).file == "kernel.ptx", "the unreadable file");
  const MachineGroup& group = comparison.groups.at(1);
  for (const Difference& difference : group.differences) {
    if (difference.property != "driver_version") continue;
    std::cout << "diff " << group.machines.at(0) << ' ' << difference.subject << ' '
              << *difference.expected << ' ' << *difference.found << '\n';
  }
}

}  // namespace

int main() try {
  const Monitor monitor({.from = "machine_1_1.json", .signals = Signals::all, .ranking = true});
  const Machine machine = monitor.refresh();
  list(machine);
  const CheckResult check = diagnose(machine).checks.at(0);
  std::cout << "doctor " << check.name << ' ' << to_string(check.status) << '\n';
  const auto report = health(machine, {.expected_gpus = 4});
  std::cout << "health " << report.fit() << ' ' << report.findings.at(0).code << '\n';
  packages(machine);
  const Selection selection = select(machine, {.policy = Policy::free_memory,
                                               .min_free_memory_bytes = *parse_size("20GiB"),
                                               .by = MaskForm::index});
  std::cout << "pick " << selection.devices.at(0).pci_address->to_string() << '\n';
  plan(machine);
  compare();
  return 0;
} catch (const std::exception& error) {
  std::cerr << "failed: " << error.what() << '\n';
  return 1;
}
