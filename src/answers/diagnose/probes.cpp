#include "answers/diagnose/probes.hpp"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "runtimes/common/doctor/device_faults.hpp"
#include "runtimes/common/doctor/process_limits.hpp"

namespace whichgpu {
namespace {

Finding probe_finding(const DoctorContext& doctor, const ProbeFailure& failure, Severity severity) {
  return failure.kind == ProbeFailure::Kind::not_started
             ? helper_not_started(failure)
             : driver_failure(doctor, failure, severity);
}

/// The limit that kept a helper from starting, else `otherwise`.
Finding with_cause(const DoctorContext& doctor, const ProbeFailure& failure,
                   const Finding& otherwise) {
  const int number = failure.start_errno.value_or(0);
  if (number != EMFILE && number != EAGAIN) return otherwise;
  return limit_finding(doctor, number == EMFILE ? Limit::open_files : Limit::processes,
                       Severity::warning, failure.detail);
}

/// Beside a runtime that is started too, Vulkan gets so little time that other jobs on the GPU can
/// make it miss that.
bool is_slow_vulkan(const DoctorContext& doctor, const ProbeFailure& failure) {
  const auto is_started = [](const Device& one) { return runtime_of(one).startup.has_value(); };
  return failure.source == "vulkan" && failure.kind == ProbeFailure::Kind::timeout &&
         std::ranges::any_of(doctor.machine.devices, is_started);
}

/// Whether the failure is explained by, or costs devices of, a runtime that a probe starts.
bool falls_on(DoctorContext& doctor, const ProbeFailure& failure) {
  if (doctor.failure_cause() != nullptr) return true;  // A broken driver may well hang or crash.
  if (failure.source != doctor.runtime.startup->source) return false;
  const Finding finding = probe_finding(doctor, failure, Severity::error);
  if (doctor.in_doubt()) {
    doctor.lose_all(finding);
    return true;
  }
  const auto gpus = doctor.suspects();
  for (const Device* gpu : gpus) doctor.lose(*gpu, finding);
  return !gpus.empty();
}

}  // namespace

void examine_probes(DoctorContext& doctor) {
  bool helper_reported = false;
  for (const ProbeFailure& failure : doctor.snapshot.failures) {
    // The launch layer knows which device hung, and a trial's death is evidence of another fault.
    if (failure.depth == Depth::launch || failure.source == system_trials_name) continue;
    if (is_slow_vulkan(doctor, failure)) {
      doctor.report(make_finding("probe-timeout", Severity::note,
                                 "Vulkan was slow to answer, so its numbers are not known",
                                 {describe(failure)},
                                 {"This is usual on a busy GPU, and affects no other runtime."}));
      continue;
    }
    const Finding warning = probe_finding(doctor, failure, Severity::warning);
    const bool ran = failure.kind != ProbeFailure::Kind::not_started;
    bool explained = !ran && std::exchange(helper_reported, true);
    for (const Runtime& runtime : runtimes()) {
      if (!runtime.startup) continue;
      DoctorContext& own = doctor.of(runtime);
      if (ran) {
        explained = falls_on(own, failure) || explained;
      } else {
        for (const Device* gpu : own.suspects()) own.set_aside(*gpu, warning, Stops::compute);
      }
    }
    if (!ran) doctor.diagnosis.conclusive = false;
    if (!explained) doctor.report(with_cause(doctor, failure, warning));
  }
}

}  // namespace whichgpu
