// The faults of a node's health that would stop a job, as a layer of the diagnosis.
#include "answers/health/faults.hpp"
#include "model/vendors.hpp"
#include "runtimes/examination.hpp"

namespace whichgpu {

void examine_gpu_health(Examination& exam) {
  const GpuFaults faults = gpu_faults(exam.machine);
  for (const Device& device : exam.machine.devices) {
    Examination& own = exam.of(runtime_of(device));
    // One that its runtime has lost too is explained by that runtime's layers.
    if (const auto lost = faults.missing.find(device.id);
        lost != faults.missing.end() && own.lists(device)) {
      Finding finding = lost->second;
      finding.severity = Severity::warning;
      own.report(std::move(finding), &device);
    }
    const auto errors = faults.errors.find(device.id);
    if (errors == faults.errors.end() || is_slice(device) || exam.is_lost(device)) continue;
    for (Finding finding : errors->second) {
      // A job starts without its links, and an Xid may have been dealt with.
      const bool unusable = finding.code == "memory-errors" || finding.code == "reset-required" ||
                            (finding.code == "fabric-not-ready" && !own.lists(device));
      // The runtime would hand a job this GPU like any other, unless a mask hides it.
      if (device.availability == Availability::hidden) finding.severity = Severity::warning;
      if (unusable) {
        own.lose(device, std::move(finding));
      } else {
        own.report(std::move(finding), &device);
      }
    }
  }
}

/// Only a job of several nodes needs them.
void examine_port_health(Examination& exam) {
  for (Finding& finding : port_faults(exam.machine)) {
    finding.severity = Severity::warning;
    exam.report(std::move(finding));
  }
}

}  // namespace whichgpu
