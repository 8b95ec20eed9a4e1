#include "whichgpu/diagnose.hpp"

#include <algorithm>
#include <deque>

#include "answers/diagnose/obstacles.hpp"

namespace whichgpu {

// These concern the whole machine. Their findings go with the first runtime's.
void examine_hardware(Examination& exam);
void confirm_hardware(Examination& exam);
void examine_windows_adapters(Examination& exam);
void examine_gpu_health(Examination& exam);
void examine_probes(Examination& exam);
void examine_port_health(Examination& exam);

std::vector<CheckResult> device_checks(const Machine& machine);

namespace {

void walk_layers(std::deque<Examination>& exams) {
  const auto examine = [&](Layers::Step Layers::*layer) {
    for (Examination& exam : exams) {
      if (const Layers::Step step = exam.runtime.layers.*layer) step(exam);
    }
  };
  examine(&Layers::tenancy);
  examine_hardware(exams.front());
  examine(&Layers::hardware);
  confirm_hardware(exams.front());
  examine_windows_adapters(exams.front());
  examine(&Layers::kernel_driver);
  examine(&Layers::container);
  examine(&Layers::device_nodes);
  examine(&Layers::libraries);
  examine(&Layers::caller);
  examine(&Layers::visibility);
  examine(&Layers::modes);
  examine_gpu_health(exams.front());
  examine(&Layers::confinement);
  examine_probes(exams.front());
  examine(&Layers::start);
  examine(&Layers::launch);
  examine_port_health(exams.front());
}

std::pair<Diagnosis, Obstacles> examine_machine(const Machine& machine) {
  CaseFile file{machine, seems_in_container(machine)};
  std::deque<Examination> exams;
  for (const Runtime& runtime : runtimes()) exams.emplace_back(file, runtime);
  walk_layers(exams);

  Diagnosis whole;
  for (Examination& exam : exams) {
    std::ranges::move(exam.diagnosis.findings, std::back_inserter(whole.findings));
    std::ranges::move(exam.diagnosis.confirmations, std::back_inserter(whole.confirmations));
    whole.conclusive = whole.conclusive && exam.diagnosis.conclusive;
  }
  std::ranges::stable_sort(whole.findings, {}, &Finding::severity);
  return {std::move(whole), std::move(file.obstacles)};
}

}  // namespace

Diagnosis diagnose(const Machine& machine) {
  Diagnosis diagnosis = examine_machine(machine).first;
  diagnosis.checks = device_checks(machine);
  return diagnosis;
}

Obstacles find_obstacles(const Machine& machine) {
  Obstacles obstacles = examine_machine(machine).second;
  for (const Device& device : machine.devices) {
    if (device.availability == Availability::partitioned) {
      obstacles.emplace(
          device.id, Obstacle{make_finding("mig-partitioned", Severity::error,
                                           "it is partitioned, so only its parts can be used", {},
                                           "Choose one of the parts that `whichgpu list` shows."),
                              Stops::everything});
    } else if (device.availability == Availability::hidden ||
               device.availability == Availability::unreachable) {
      obstacles.emplace(device.id, Obstacle{make_finding("device-hidden", Severity::error,
                                                         "this process cannot reach it", {},
                                                         "Run `whichgpu doctor`.")});
    }
  }
  return obstacles;
}

}  // namespace whichgpu
