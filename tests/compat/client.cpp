// A C++20 program written for release 1.0. It runs in its own folder.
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
    std::cout << "device " << device.id << ' ' << to_string(device.kind) << ' ' << device.vendor
              << ' ' << *device.name << "\n  " << device.pci_address->to_string() << ' '
              << device.compute_capability->to_string() << ' ' << device.driver_version->to_string()
              << ' ' << to_string(device.availability) << ' ' << *device.memory_bytes
              << " cuda:" << *device.index.cuda << " nvml:" << *device.index.nvml << '\n';
  }
  std::cout << "cuda:0 is " << find_device(machine, "cuda:0").uuid->to_string() << '\n';
  try {
    find_device(machine, "cuda:7");
    expect(false, "no Error");
  } catch (const Error& error) {
    expect(error.kind() == ErrorKind::not_found, "the Error's kind");
  }
  expect(as_json(machine).starts_with('{'), "the machine's JSON");
}

void check(const Machine& machine, const char* target, Require require) {
  const Requirements requirements = resolve_target(target, {.follow_libraries = false});
  const std::vector<Verdict> verdicts = judge(machine, requirements);
  std::cout << "check " << target << ' ' << to_string(answer(machine, verdicts, require)) << '\n';
  for (const Verdict& verdict : verdicts) {
    std::cout << "  " << to_string(verdict.verdict) << ' ' << verdict.reasons_bitmask;
    if (!verdict.usable()) {
      const Finding& first = verdict.findings.at(0);
      std::cout << ' ' << verdict.error_code << ' ' << to_string(first.severity) << ' '
                << first.code;
    }
    std::cout << '\n';
  }
  expect(as_json({requirements}, verdicts).starts_with('{'), "the verdicts' JSON");
}

void pick(const Machine& machine) {
  const Selection selection = select(machine, {.requirements = resolve_target("tensorrt-rtx"),
                                               .count = 1,
                                               .min_memory_bytes = *parse_size("8GiB"),
                                               .policy = Policy::performance});
  std::cout << "pick " << *selection.devices.at(0).name
            << "\n  CUDA_VISIBLE_DEVICES=" << selection.environment.at("CUDA_VISIBLE_DEVICES")
            << '\n';
  expect(selection.passed_over.at(0).device == machine.devices.at(1).id, "the other device");
}

}  // namespace

int main(int argc, char** argv) try {
  expect(argc == 2 && version().starts_with("1."), "the version");
  const Machine machine = discover(
      {.depth = Depth::runtime, .timeout = std::chrono::seconds(5), .from = "machine.json"});
  list(machine);
  for (const Finding& finding : diagnose(machine).findings) {
    if (finding.code == "order-differs") std::cout << "finding " << finding.code << '\n';
  }
  check(machine, "tensorrt-rtx", Require::any);
  check(with_driver(machine, Version(550, 54)), "cuda13", Require::any);
  check(hypothetical_machine({.gpus = {{8, 9}, *ComputeCapability::parse("sm_120")},
                              .driver = Version::parse("560.35"),
                              .os = OperatingSystem::linux_native}),
        "tensorrt-rtx", Require::all);
  pick(machine);
  expect(topology(machine, {.nic_level = NicLevel::present}).paths.at(0).type == PathType::phb,
         "the path");
  expect(inspect("kernel.ptx").targets.at(0).target == "compute_89", "the PTX");
  expect(snapshot_json(machine, {.identify_host = false}).starts_with('{'), "the snapshot");
  save_snapshot(machine, argv[1]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "failed: " << error.what() << '\n';
  return 1;
}
