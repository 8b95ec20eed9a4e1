#include <cerrno>
#include <utility>

#include "runtimes/device_faults.hpp"
#include "runtimes/process_limits.hpp"

namespace whichgpu {
namespace {

Finding probe_finding(const Examination& exam, const ProbeFailure& failure, Severity severity) {
  return failure.kind == ProbeFailure::Kind::not_started ? helper_not_started(failure)
                                                         : driver_failure(exam, failure, severity);
}

/// The limit that kept a helper from starting, else `otherwise`.
Finding with_cause(const Examination& exam, const ProbeFailure& failure, const Finding& otherwise) {
  const int number = failure.start_errno.value_or(0);
  if (number != EMFILE && number != EAGAIN) return otherwise;
  return limit_finding(exam, number == EMFILE ? Limit::open_files : Limit::processes,
                       Severity::warning, failure.detail);
}

/// Whether a runtime that a probe starts is to blame, or pays, for that failure.
bool falls_on(Examination& exam, const ProbeFailure& failure) {
  if (exam.failure_cause() != nullptr) return true;  // A broken driver may well hang or crash.
  if (failure.source != exam.runtime.startup->source) return false;
  const Finding finding = probe_finding(exam, failure, Severity::error);
  if (exam.in_doubt()) {
    exam.lose_all(finding);
    return true;
  }
  const auto gpus = exam.suspects();
  for (const Device* gpu : gpus) exam.lose(*gpu, finding);
  return !gpus.empty();
}

}  // namespace

void examine_probes(Examination& exam) {
  bool helper_reported = false;
  for (const ProbeFailure& failure : exam.snapshot.failures) {
    // The launch layer knows which device hung, and a trial's death is evidence of another fault.
    if (failure.depth == Depth::launch || failure.source == system_trials_name) continue;
    const Finding warning = probe_finding(exam, failure, Severity::warning);
    const bool ran = failure.kind != ProbeFailure::Kind::not_started;
    bool explained = !ran && std::exchange(helper_reported, true);
    for (const Runtime& runtime : runtimes()) {
      if (!runtime.startup) continue;
      Examination& own = exam.of(runtime);
      if (ran) {
        explained = falls_on(own, failure) || explained;
      } else {
        for (const Device* gpu : own.suspects()) own.set_aside(*gpu, warning, Stops::compute);
      }
    }
    if (!ran) exam.diagnosis.conclusive = false;
    if (!explained) exam.report(with_cause(exam, failure, warning));
  }
}

}  // namespace whichgpu
