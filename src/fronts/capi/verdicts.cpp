#include "fronts/api/check.hpp"
#include "fronts/capi/boundary.hpp"
#include "fronts/capi/handles.hpp"

using namespace whichgpu;
using namespace whichgpu::capi;

static_assert(WHICHGPU_REASON_DRIVER == reason_driver && WHICHGPU_REASON_DEVICE == reason_device &&
              WHICHGPU_REASON_MISSING_DEPENDENCY == reason_missing_dependency &&
              WHICHGPU_REASON_UNKNOWN == reason_unknown);

namespace {

/// Of the whole environment, if `target` is null.
whichgpu_verdicts* new_verdicts(const whichgpu_machine* machine, const char* target,
                                const char* const* options) {
  const NamedOptions given =
      read_options(options, {"driver", "cuda", "python", "require", "fail_on"});
  const std::vector<Machine> judged = machines_of(*required(machine, "machine"), given);
  const Require require = required_devices(given, machine->origin, "requirement");
  const FailOn fail_on =
      given.choice<FailOn>("fail_on", "verdict to fail on").value_or(FailOn::incompatible);
  const TargetOptions search = target_options(machine->origin, given);
  Checked checked = check(judged,
                          target != nullptr ? std::vector{resolve_target(target, search)}
                                            : resolve_environment(search).targets,
                          require, fail_on);
  return new whichgpu_verdicts{std::move(checked.targets), checked.answer,
                               std::move(checked.verdicts)};
}

}  // namespace

whichgpu_status whichgpu_judge(const whichgpu_machine* machine, const char* target,
                               const char* const* options, whichgpu_verdicts** verdicts) {
  return produce(verdicts,
                 [&] { return new_verdicts(machine, required(target, "target"), options); });
}

whichgpu_status whichgpu_judge_environment(const whichgpu_machine* machine,
                                           const char* const* options,
                                           whichgpu_verdicts** verdicts) {
  return produce(verdicts, [&] { return new_verdicts(machine, nullptr, options); });
}

void whichgpu_verdicts_free(whichgpu_verdicts* verdicts) { delete verdicts; }

const char* whichgpu_verdicts_answer(const whichgpu_verdicts* verdicts) {
  return verdicts != nullptr ? to_string(verdicts->answer).data() : nullptr;
}

size_t whichgpu_verdicts_count(const whichgpu_verdicts* verdicts) {
  return count_of(verdicts, &whichgpu_verdicts::verdicts);
}

const whichgpu_verdict* whichgpu_verdicts_at(const whichgpu_verdicts* verdicts, size_t position) {
  return item_of(verdicts, &whichgpu_verdicts::verdicts, position);
}

whichgpu_status whichgpu_verdicts_json(const whichgpu_verdicts* verdicts, char** json) {
  return produce_text(json, [&] {
    required(verdicts, "verdicts");
    return as_json(verdicts->targets, verdicts->values, verdicts->answer);
  });
}

const char* whichgpu_verdict_target(const whichgpu_verdict* verdict) {
  return verdict != nullptr ? c_text(verdict->value.target) : nullptr;
}

const char* whichgpu_verdict_device(const whichgpu_verdict* verdict) {
  return verdict != nullptr ? c_text(verdict->value.device) : nullptr;
}

const char* whichgpu_verdict_name(const whichgpu_verdict* verdict) {
  return verdict != nullptr ? c_text(verdict->value.name) : nullptr;
}

const char* whichgpu_verdict_driver_version(const whichgpu_verdict* verdict) {
  return verdict != nullptr ? c_text(verdict->driver_version) : nullptr;
}

const char* whichgpu_verdict_verdict(const whichgpu_verdict* verdict) {
  return verdict != nullptr ? to_string(verdict->value.verdict).data() : nullptr;
}

int whichgpu_verdict_usable(const whichgpu_verdict* verdict) {
  return verdict != nullptr && verdict->value.usable() ? 1 : 0;
}

uint32_t whichgpu_verdict_reasons_bitmask(const whichgpu_verdict* verdict) {
  return verdict != nullptr ? verdict->value.reasons_bitmask : reason_unknown;
}

int whichgpu_verdict_error_code(const whichgpu_verdict* verdict) {
  return verdict != nullptr ? verdict->value.error_code : -1;
}

size_t whichgpu_verdict_finding_count(const whichgpu_verdict* verdict) {
  return count_of(verdict, &whichgpu_verdict::findings);
}

const whichgpu_finding* whichgpu_verdict_finding(const whichgpu_verdict* verdict, size_t position) {
  return item_of(verdict, &whichgpu_verdict::findings, position);
}
