#include "whichgpu/judge.hpp"

#include <algorithm>

#include "answers/diagnose/obstacles.hpp"
#include "answers/judge/inventory.hpp"
#include "answers/suggest/replacements.hpp"
#include "base/text/format.hpp"
#include "model/finding_codes.hpp"
#include "model/vendors.hpp"

namespace whichgpu {

JudgeRule judge_device_code;

namespace {

std::optional<Misfit> misfit_of(const Requirements& needs, const Device& device) {
  const Runtime& wanted = runtime_of(needs.api);
  if (device.kind == DeviceKind::npu) return Misfit{"an NPU", "a GPU"};
  if (wanted.vendor_id && (!needs.build || needs.build->shows_vendor) &&
      wanted.vendor_id != device.vendor_id) {
    std::string vendors(wanted.vendor);
    for (std::size_t i = 1; needs.build && i < needs.build->parts.size(); ++i) {
      vendors += formatted(" or {}", runtime_of(needs.build->parts[i].api).vendor);
    }
    return Misfit{"a GPU from " + device.vendor, "one from " + vendors};
  }
  return wanted.gate.misfit != nullptr ? wanted.gate.misfit(device) : std::nullopt;
}

/// The whole answer, if the target has a build for this device whose code is not read. What its
/// other files lack says nothing about such a device.
std::optional<Finding> unjudged_build(const Requirements& needs, const Runtime& runtime) {
  if (!needs.device_code || !runtime_of(needs.api).vendor_id) return std::nullopt;
  for (const DeviceCode& code : *needs.device_code) {
    const bool is_for_any_vendor =
        !runtime_named(code.runtime).vendor_id && runtime.api != needs.api;
    if (code.unread.empty() || code.is_extra ||
        (code.runtime != runtime.name && !is_for_any_vendor)) {
      continue;
    }
    return make_finding("undetermined", Severity::warning,
                        formatted("{} has a build for {}, whose code whichgpu does not judge",
                                  needs.target, code.unread),
                        {code.file}, "See which of that vendor's GPUs the build supports.");
  }
  return std::nullopt;
}

/// The evidence and the advice for a build that has no GPU code, or another vendor's.
void offer_other_build(const JudgedCase& judged, std::vector<Finding>& findings) {
  const Requirements& needs = judged.requirements;
  const Runtime& own = runtime_of(judged.device);
  const Runtime& wanted = runtime_of(needs.api);
  if (!needs.build) return;
  for (Finding& finding : findings) {
    const bool is_other_vendors =
        finding.code == "architecture-unsupported" && wanted.vendor_id && &wanted != &own;
    if (!is_other_vendors && finding.code != "cpu-only-build") continue;
    const auto code = std::ranges::max_element(*needs.device_code, {}, [](const DeviceCode& one) {
      return std::pair(one.ownership == Ownership::own, kernel_containers(one));
    });
    if (is_other_vendors && code != needs.device_code->end() && needs.build->parts.empty()) {
      finding.summary += formatted(", as it is built for {}", wanted.toolchain.toolkit);
      finding.evidence.push_back(code->file);
    }
    if (own.toolchain.toolkit.empty()) continue;
    set_fix(finding, {formatted("{} a build with {} support.",
                                is_other_vendors ? "Use another device, or" : "Install or make",
                                own.toolchain.toolkit)});
    const auto& package = is_other_vendors ? needs.build->other_vendors : needs.build->to_replace;
    const Commands commands = package ? judged.other_build(*package, "") : Commands();
    if (commands.empty()) continue;
    set_fix(finding, {formatted("Install a build of {} for this GPU.", package->name), commands});
  }
}

/// A program that has a back end for any vendor's GPU may turn to it.
void allow_for_other_back_end(const Requirements& needs, std::vector<Finding>& findings) {
  const auto is_refusal = [](const Finding& one) {
    return one.code == "no-device-code" && one.severity == Severity::error;
  };
  if (!needs.device_code || std::ranges::none_of(findings, is_refusal)) return;
  const auto other = std::ranges::find_if(*needs.device_code, [](const DeviceCode& code) {
    return !code.family.empty() && !runtime_named(code.runtime).vendor_id;
  });
  if (other == needs.device_code->end()) return;
  for (Finding& finding : findings) {
    if (is_refusal(finding)) finding.severity = Severity::warning;
  }
  findings.push_back(
      make_finding("undetermined", Severity::warning,
                   formatted("{} may use its back end for {}, whose code whichgpu does not judge",
                             needs.target, other->unread),
                   {other->file}, ""));
}

/// Of the findings about the driver's version, the last of the gravest speaks for all: a file's
/// advice takes account of the GPU's own needs, which come before it.
void settle_driver(std::vector<Finding>& findings) {
  const auto is_about_driver = [](const Finding& one) {
    return one.code == "driver-too-old" || one.code == "ptx-too-new" || one.code == "driver-needed";
  };
  std::optional<Fix> fix;
  for (const Finding& finding : findings) {
    if (is_about_driver(finding) && finding.severity == Severity::error) fix = fix_of(finding);
  }
  if (!fix) return;
  std::erase_if(findings, [&](const Finding& one) {
    return is_about_driver(one) && one.severity != Severity::error;
  });
  for (Finding& finding : findings) {
    if (is_about_driver(finding)) set_fix(finding, *fix);
  }
}

std::vector<Finding> gather_findings(const JudgedCase& judged, const Obstacle* obstacle) {
  const Requirements& needs = judged.requirements;
  const Runtime& own = runtime_of(judged.device);
  const Runtime& wanted = runtime_of(needs.api);
  if (auto doubt = unjudged_build(needs, own)) return {std::move(*doubt)};

  std::vector<Finding> findings;
  const auto misfit = misfit_of(needs, judged.device);
  if (misfit) {
    findings.push_back(
        make_finding("architecture-unsupported", Severity::error,
                     formatted("this is {}; {} needs {}", misfit->is, needs.target, misfit->needs),
                     {}, "Use another device, or a runtime made for this one."));
  } else {
    for (JudgeRule* rule : {own.gate.judge_profile, judge_device_code,
                            judged.supposed_driver ? own.gate.judge_supposed_driver : nullptr}) {
      if (rule != nullptr) rule(judged, findings);
    }
  }
  allow_for_other_back_end(needs, findings);
  settle_driver(findings);
  // Another vendor's libraries would be of no use here, so no one is told to install them.
  std::ranges::copy_if(needs.findings, std::back_inserter(findings), [&](const Finding& one) {
    return !misfit || !needs.build ||
           (one.code != "library-missing" && one.code != "driver-needed");
  });
  offer_other_build(judged, findings);
  const auto gets_past = wanted.gate.gets_past;
  if (obstacle != nullptr && !misfit && !(gets_past && gets_past(*obstacle, judged.device))) {
    findings.push_back(obstacle->finding);
  }
  return findings;
}

std::uint32_t reason_bits(const Finding& finding) {
  const FindingCodeRow* row = find_finding_code(finding.code);
  return row != nullptr ? row->reason : reason_unknown;
}

void decide(Verdict& verdict, bool has_gaps) {
  std::vector<Finding>& findings = verdict.findings;
  const auto is_doubt = [](const Finding& finding) {
    return reason_bits(finding) == reason_unknown;
  };
  const auto is_gap = [](const Finding& finding) {
    return finding.code == "no-device-code" && finding.severity == Severity::warning;
  };
  for (const Finding& finding : findings) {
    if (finding.severity == Severity::error && !is_doubt(finding)) {
      verdict.reasons_bitmask |= reason_bits(finding);
    }
  }
  if (verdict.reasons_bitmask != 0) {
    verdict.verdict = Compatibility::incompatible;
    std::erase_if(findings, [](const Finding& finding) { return finding.code == "undetermined"; });
  } else if (std::ranges::any_of(findings, is_doubt)) {
    verdict.verdict = Compatibility::unknown;
    verdict.reasons_bitmask = reason_unknown;
  } else {
    verdict.verdict = has_gaps || std::ranges::any_of(findings, is_gap) ? Compatibility::partial
                                                                        : Compatibility::compatible;
  }

  std::ranges::stable_sort(findings, {}, &Finding::severity);
  const auto repeats = [](const Finding& a, const Finding& b) { return a.summary == b.summary; };
  findings.erase(std::unique(findings.begin(), findings.end(), repeats), findings.end());
  for (Finding& finding : findings) finding.device = verdict.device;
  const FindingCodeRow* first =
      findings.empty() ? nullptr : find_finding_code(findings.front().code);
  verdict.error_code = first != nullptr ? first->number : 0;
}

enum class Occasion { as_it_is, each_alone, trial };

std::vector<Verdict> verdicts_for(const Machine& machine, const Requirements& requirements,
                                  Occasion occasion) {
  const bool is_trial = occasion == Occasion::trial;
  const Snapshot& snapshot = snapshot_of(machine);
  const bool hypothetical = is_trial || is_hypothetical(machine);
  const auto obstacles = hypothetical ? Obstacles() : find_obstacles(machine);
  const auto foreign = platform_finding(requirements, snapshot.host.os, snapshot.assumed_os);
  Replacements replacements(machine, requirements);
  std::vector<Verdict> verdicts;
  for (const Device& device : machine.devices) {
    const auto obstacle = obstacles.find(device.id);
    Verdict& verdict =
        verdicts.emplace_back(Verdict{requirements.target, device.id, device.pci_address,
                                      device.uuid, device.compute_capability});
    verdict.name = device.name;
    verdict.driver_version = device.driver_version;
    const auto see = runtime_of(device).gate.as_programs_see;
    const Device seen = see != nullptr ? see(device, snapshot) : device;
    const auto other_build = [&](const Provenance& package, std::string_view file) {
      return is_trial ? Commands() : replacements.commands(package, seen, file);
    };
    const std::optional<Requirements> part = part_for_device(requirements, device);
    const Requirements& needs = part ? *part : requirements;
    const Machine* in_sight = occasion == Occasion::as_it_is && !hypothetical ? &machine : nullptr;
    verdict.findings =
        gather_findings({needs, seen, snapshot.host.os, snapshot.environment, hypothetical,
                         snapshot.supposed_driver, snapshot, in_sight, other_build},
                        obstacle != obstacles.end() ? &obstacle->second : nullptr);
    if (foreign) {
      verdict.findings.insert(verdict.findings.begin(), *foreign);
    }
    decide(verdict, needs.build && needs.build->has_gaps);
  }
  return verdicts;
}

}  // namespace

std::vector<Verdict> judge(const Machine& machine, const Requirements& requirements) {
  return verdicts_for(machine, requirements, Occasion::as_it_is);
}

std::vector<Verdict> judge_each_alone(const Machine& machine, const Requirements& requirements) {
  return verdicts_for(machine, requirements, Occasion::each_alone);
}

std::vector<Verdict> judge_on_trial(const Machine& machine, const Requirements& requirements) {
  return verdicts_for(machine, requirements, Occasion::trial);
}

Answer answer(const Machine& machine, const std::vector<Verdict>& verdicts, Require require) {
  return answer(machine, verdicts, require, FailOn::incompatible);
}

Answer answer(const Machine& machine, const std::vector<Verdict>& verdicts, Require require,
              FailOn fail_on) {
  std::size_t usable = 0;
  std::size_t unknown = 0;
  std::size_t refused = 0;
  for (const Verdict& verdict : verdicts) {
    const auto is_part_of_it = [&](const Device& device) {
      return is_slice(device) && device.pci_address == verdict.pci_address;
    };
    const bool partitioned =
        std::ranges::count(verdict.findings, "mig-partitioned", &Finding::code) != 0;
    if (partitioned && std::ranges::any_of(machine.devices, is_part_of_it)) continue;
    const bool passes = fail_on == FailOn::partial ? verdict.verdict == Compatibility::compatible
                                                   : verdict.usable();
    ++(passes ? usable : verdict.verdict == Compatibility::unknown ? unknown : refused);
  }
  if (verdicts.empty()) return machine.warnings.empty() ? Answer::no : Answer::unknown;
  if (require == Require::any && usable != 0) return Answer::yes;
  if (require == Require::all && refused != 0) return Answer::no;
  if (unknown != 0) return Answer::unknown;
  return usable != 0 ? Answer::yes : Answer::no;
}

}  // namespace whichgpu
