#include "answers/judge/building.hpp"

#include <algorithm>

#include "answers/judge/build_rules.hpp"

namespace whichgpu {
namespace {

FindingCode code_of(BuildFaultKind kind) {
  using enum BuildFaultKind;
  switch (kind) {
    case no_toolkit:
    case no_profile:
    case parts_absent:
    case file_absent:
    case no_host:
    case host_lacks_cxx: return "compiler-missing";
    case toolkit_unread:
    case host_unread:
    case other_runtime: return "undetermined";
    case gpu_unknown:
    case list_misses_gpu:
    case framework_lacks_gpu: return "no-device-code";
    case gpu_too_old: return "architecture-unsupported";
    case driver_too_old: return "driver-too-old";
    case ptx_too_new:
    case default_needs_jit: return "ptx-too-new";
    default: return "compiler-mismatch";
  }
}

/// What a fault costs depends on how much of the package is compiled.
void add_faults(const BuildFaults& faults, const LinkedPackage& linked, LoadNeed need,
                Problems& problems) {
  const BuildUse& use = *linked.build;
  const bool is_package = use.setup.request.is_at_run_time;
  for (const BuildFault& fault : faults) {
    const FaultWeight weight = weight_of(fault, use.setup);
    // A package's framework is judged by its own code.
    if (is_package &&
        (weight == FaultWeight::note || fault.kind == BuildFaultKind::framework_lacks_gpu)) {
      continue;
    }
    Problem problem{code_of(fault.kind), Severity::warning, fault, &linked};
    if (need == LoadNeed::optional) {
      problem.severity = Severity::note;
      // One reason is enough for what may never be compiled.
      if (weight == FaultWeight::fatal) return problems.push_back(std::move(problem));
      continue;
    }
    const bool stops_import = use.is_asked_at_import && fault.kind == BuildFaultKind::no_toolkit;
    if (weight == FaultWeight::fatal && (need == LoadNeed::required || stops_import)) {
      problem.severity = Severity::error;
    } else if (weight == FaultWeight::fatal || weight == FaultWeight::partial) {
      problem.loss = Loss::features;
    } else if (weight == FaultWeight::note) {
      problem.severity = Severity::note;
    }
    problem.casts_doubt = weight == FaultWeight::doubt;
    // Another system's variables choose its tools, and cannot be seen.
    if (linked.package->installer.foreign && problem.severity != Severity::note) {
      problem.put_out_of_sight();
    }
    problems.push_back(std::move(problem));
  }
}

/// Whether a small kernel would fail by it.
bool shows_in_compile(const Problem& problem) {
  using enum BuildFaultKind;
  const auto* fault = std::get_if<BuildFault>(&problem.cause);
  if (fault == nullptr || fault->is_of_cxx) return false;
  const bool has_framework = problem.package->build->setup.request.framework != nullptr;
  if (fault->kind == file_absent) return !has_framework && !fault->files.front()->library.empty();
  constexpr std::array shown{toolkit_unread,     no_profile,    parts_absent, old_assembler,
                             parts_differ,       no_host,       host_unread,  host_lacks_cxx,
                             host_too_new,       glibc_too_new, gpu_unknown,  standard_unknown,
                             list_beyond_toolkit};
  return std::ranges::count(shown, fault->kind) != 0;
}

}  // namespace

Problems building_problems(const LinkedPackage& linked) {
  Problems problems;
  if (linked.build) {
    add_faults(build_faults(linked.build->setup), linked, linked.build->need, problems);
  }
  return problems;
}

Problems building_problems_on(const JudgeContext& context, const RuntimeView& view) {
  Problems problems;
  const Runtime& runtime = runtime_of(context.device);
  for (const PackageCode& package : view.packages) {
    const LinkedPackage& linked = *package.package;
    if (!linked.build || runtime.name != compiler_rules().runtime) continue;
    const BuildUse& use = *linked.build;
    if (auto doubt = runtime.gate.files->unknown_architecture(context.device)) {
      return use.rule != nullptr || use.source.empty() ? Problems{problem_of(std::move(*doubt))}
                                                       : Problems();
    }
    const LoadNeed most = package.is_extra ? LoadNeed::features : LoadNeed::required;
    if (use.rule != nullptr && context.device.compute_capability < use.rule->oldest_gpu) {
      add_faults({{BuildFaultKind::gpu_too_old}}, linked, most, problems);
      continue;
    }
    const BuildFaults faults = build_faults_on(use.setup, context.device, context.hypothetical);
    add_faults(faults, linked, std::max(use.need, most), problems);
    const ToolkitInstall* toolkit = use.setup.toolkit;
    if (use.need != LoadNeed::required || !faults.empty() || toolkit == nullptr ||
        !toolkit->version) {
      continue;
    }
    const Version level(toolkit->version->major_number(), 0);
    if (auto finding = runtime.gate.driver->driver_needed(context, level)) {
      problems.push_back(problem_of(std::move(*finding)));
    }
  }
  return problems;
}

std::optional<Proof> weigh_compile(const TrialOutcome& outcome, const LinkedPackage& root,
                                   Problems& problems) {
  if (outcome.stage == TrialStage::done) {
    std::erase_if(problems, shows_in_compile);
    return Proof::compiled;
  }
  const auto cause = std::ranges::min_element(problems, {}, [](const Problem& one) {
    return std::pair(!shows_in_compile(one), one.severity);
  });
  if (!outcome.timed_out && cause != problems.end() && shows_in_compile(*cause) &&
      cause->code != "undetermined") {
    cause->confirmed_by = &outcome;
    // A small kernel is compiled before it is linked, and some builds need only that.
    if (cause->loss != Loss::features) cause->severity = Severity::error;
    cause->casts_doubt = false;
    return std::nullopt;
  }
  problems.insert(problems.begin(),
                  {.code = "trial-failed",
                   .severity = outcome.timed_out ? Severity::warning : Severity::error,
                   .cause = TrialFailure{&outcome},
                   .package = &root,
                   .casts_doubt = outcome.timed_out});
  return std::nullopt;
}

}  // namespace whichgpu
