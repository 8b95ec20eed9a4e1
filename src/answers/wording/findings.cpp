#include "answers/wording/findings.hpp"

#include <algorithm>

#include "answers/judge/image.hpp"
#include "answers/wording/blockers.hpp"
#include "answers/wording/building.hpp"
#include "answers/wording/causes.hpp"
#include "answers/wording/commands.hpp"
#include "answers/wording/dlls.hpp"
#include "answers/wording/dockerfile.hpp"
#include "answers/wording/trial.hpp"
#include "base/text/format.hpp"
#include "base/text/strings.hpp"

namespace whichgpu {
namespace {

Fix fix_for(const Judgement& judgement, const Cure& cure) {
  const Problem& problem = *cure.problem;
  if (!problem.alternative.empty()) {
    const FilePath other = text_path(problem.alternative);
    const bool is_namesake = short_name(problem.alternative) == short_name(problem.file);
    return {formatted("This matters only if it is loaded in place of {}, which fits.",
                      path_text(is_namesake ? other.parent_path().filename() / other.filename()
                                            : other.filename()))};
  }
  if (problem.loss == Loss::little) return {};
  const ImageFacts* image = image_of(*judgement.target);
  const Names lines = image != nullptr && image->is_image() ? dockerfile_lines(cure.steps, *image)
                                                            : command_lines(cure.steps);
  if (!problem.own_copies.empty() && !lines.empty() && !is_in_site(problem.file)) {
    const VendorLibrary& copy = problem.own_copies.front();
    const std::string user = problem.package->package->name;
    return {formatted("That copy is the system's. Use the one for {} {}, which {}.",
                      copy.toolkit->name, copy.release->toolkit,
                      problem.device_code->compiler ? "works here" : user + " was built with"),
            lines};
  }
  const auto* own = std::get_if<Finding>(&problem.cause);
  Fix fix{account_of(judgement, problem, cure.steps).advice,
          own != nullptr ? own->commands : lines};
  if (own != nullptr && image != nullptr) {
    fix = fix_in_image(std::move(fix), problem.is_of_image, *image);
  }
  const BuildNeed& build = problem.build;
  if (build.older_toolkit) {
    const bool lacks_code = std::ranges::any_of(judgement.problems, [&](const Problem& one) {
      return one.is_error() && one.code == "no-device-code" &&
             one.device_code == problem.device_code;
    });
    if (lacks_code) return {"A newer driver would not be enough. Use another build.", lines};
    // Commands are run in order, so they take one way only: that which needs no root and no reboot.
    if (!lines.empty()) {
      return {fix.words + " Or keep the driver: the commands install a build that it runs.", lines};
    }
    return fix.then({formatted("Or use a build made with {} {} or older.",
                               toolkit_of(problem.device_code->runtime)->name,
                               build.older_toolkit->to_string())});
  }
  if (build.quality.empty()) {
    return cure.replaced.empty() || problem.to_replace == nullptr
               ? fix
               : Fix{formatted("Install a build of {} for this GPU.", cure.replaced), lines};
  }
  const Package& package = *problem.package->package;
  if (package.name.empty() || package.is_editable) {
    return {formatted("Use a build {}, or compile with `{}`.", build.quality, build.compiler_flag)};
  }
  const bool is_library = is_vendor_package(cure.replaced);
  return {formatted("Install a build of {} {}.",
                    is_library ? cure.replaced : package.installer_name(), build.quality),
          lines};
}

/// What the commands do beyond the advice, or why there are none.
std::string word_on_plan(const Cure& cure) {
  if (const auto& blocker = cure.blocker) {
    return formatted("{}{}. {}", blocker->lacks_build() ? "But " : "No command is safe: ",
                     blocker_text(*blocker), blocker_advice(*blocker));
  }
  if (!cure.steps.empty() && cure.steps.back().action == Step::Action::install_outside) {
    if (cure.steps.back().options.compiles) {
      return "Its makers have no wheel that fits, so the commands compile it.";
    }
    return cure.steps.size() == 1
               ? "The command takes its makers' wheel."
               : "The commands take the newest framework for which its makers have a wheel.";
  }
  return !cure.steps.empty() && cure.steps.front().action == Step::Action::compile
             ? "The command compiles it, which needs the toolkit's compiler."
             : "";
}

/// Every doubt names what would settle it. An import settles a doubt about what is loaded, and a
/// package's own trial settles any.
std::string way_to_settle(const Judgement& judgement, const Problem& problem, const Fix& fix) {
  const auto& software = judgement.target->software;
  if (!problem.is_doubt() || !software || problem.code == "no-gpu-use") return {};
  if (const auto* fault = std::get_if<BuildFault>(&problem.cause)) {
    return fault->kind == BuildFaultKind::other_runtime
               ? "Only a build can tell."
               : "`whichgpu check --build --try` compiles a small kernel, and so shows whether it "
                 "works.";
  }
  const LinkedPackage& root = *software->root;
  if (problem.is_out_of_sight) return advice_to_run_there(root.package->installer);
  const bool is_about_loading = problem.casts_doubt ||
                                std::holds_alternative<OffPath>(problem.cause) ||
                                std::holds_alternative<LibrariesLacking>(problem.cause);
  if (!software->is_on_host()) {
    return root.environment != nullptr
               ? "`whichgpu check --try`, run where that software runs, shows whether it works."
           : fix.words.empty() ? "Only running it can tell."
                               : "";
  }
  const bool has_trial = software->runs_here && root.has_trial();
  if (root.environment != nullptr && !root.package->installer.foreign && !software->trials &&
      (is_about_loading || has_trial)) {
    return has_trial ? "`--try` runs it, and shows whether it works."
                     : "`--try` shows whether it can be imported.";
  }
  return fix.words.empty() ? "Only running it can tell." : "";
}

Finding finding_of(const Judgement& judgement, const Problem& problem, Remedy& remedy) {
  const Cure cure = remedy.cure(judgement, problem);
  Account account = account_of(judgement, problem, cure.steps);
  if (problem.is_spared) account.summary += ", so " + loss_text(problem);
  if (problem.is_out_of_sight) account.summary += " (not found from here)";
  // A vendor's library is one cause, whichever packages load it.
  const bool is_shared = problem.device_code != nullptr &&
                         problem.device_code->ownership == Ownership::vendors &&
                         !problem.is_error();
  if (!account.names_package && !is_shared && problem.package != nullptr &&
      problem.package->package->kind == TargetKind::package &&
      !problem.package->package->name.empty()) {
    account.summary.insert(0, problem.package->package->title() + ": ");
  }
  if (const auto& software = judgement.target->software;
      software && software->optional_by != nullptr && problem.loss == Loss::features) {
    account.evidence.push_back(
        formatted("it is installed for {}, and other work goes on without it",
                  software->optional_by->serves));
  }
  if (problem.confirmed_by != nullptr) {
    const Names words = last_words(*problem.confirmed_by);
    if (!words.empty()) {
      account.evidence.insert(account.evidence.begin(), "when tried: " + words.front());
    }
  }
  Fix fix = fix_for(judgement, cure);
  if (const std::string words = word_on_plan(cure); !words.empty()) fix = fix.then({words});
  if (const std::string words = way_to_settle(judgement, problem, fix); !words.empty()) {
    fix = fix.then({words});
  }
  Finding finding = make_finding(problem.code, problem.severity, std::move(account.summary),
                                 std::move(account.evidence), std::move(fix));
  // A caller may have made up a code.
  if (const auto* own = std::get_if<Finding>(&problem.cause);
      own != nullptr && finding.code.empty()) {
    finding.code = own->code;
  }
  if (judgement.device != nullptr) finding.device = judgement.device->id;
  return finding;
}

std::string catalogue_description(const Target& target, const LinkedPackage& linked) {
  std::string text = formatted("{} for {}, {}, in the catalogue of {}",
                               target.variant.empty() ? "a build" : target.variant,
                               destination_text(target), target.basis, catalogue_date());
  for (const Package* one : linked.assumed) text += "; with the newest " + one->title();
  for (const LinkedPackage* one : linked.uses) text += "; through " + one->package->title();
  if (!linked.absent_frameworks.empty()) {
    text += formatted("; without {}, which is not pinned", linked.absent_frameworks.front());
  }
  return text;
}

std::string description_of(const TargetSoftware& software) {
  const LinkedPackage& linked = *software.root;
  if (linked.package->kind == TargetKind::build) return builder_title(linked.build->setup);
  std::size_t files = 0;
  for (const RuntimeView& view : software.views) {
    for (const DeviceCode* code : view.packages.front().files) {
      if (code->ownership == Ownership::own && !code->groups.empty()) ++files;
    }
  }
  Names parts;
  if (!linked.package->metadata.name.empty()) parts.push_back(linked.package->title());
  if (files != 0) parts.push_back("GPU code in " + counted(files, "file"));
  if (const LoadRule* rule = linked.compiler()) {
    parts.push_back("compiles kernels with " + rule->compiler);
  } else if (linked.build && linked.build->rule != nullptr) {
    parts.push_back("compiles kernels with " + compiler_rules().name);
  } else if (software.views.front().by_interface) {
    parts.push_back("through " + linked.interface_use->way->name);
  } else if (files == 0 && linked.uses.empty() && !software.views.front().by_adapter) {
    parts.emplace_back(linked.package->is_script ? "a script" : "no GPU code of its own");
  }
  Names through;
  for (const LinkedPackage* worker : linked.uses) through.push_back(worker->package->title());
  if (!through.empty()) parts.push_back("through " + join(through, " and "));
  return join(parts, ", ");
}

}  // namespace

std::vector<Finding> findings_of(const Judgement& judgement, Remedy& remedy) {
  struct Merged {
    Finding finding;
    const Problem* first;
    Names other_files;
  };
  std::vector<Merged> merged;
  for (const Problem& problem : judgement.problems) {
    Finding finding = finding_of(judgement, problem, remedy);
    const auto same = std::ranges::find_if(merged, [&](const Merged& one) {
      const Problem& first = *one.first;
      return problem.device_code != nullptr && first.device_code != nullptr &&
             first.device_code != problem.device_code &&
             std::tie(first.code, first.severity, first.package, one.finding.commands) ==
                 std::tie(problem.code, problem.severity, problem.package, finding.commands);
    });
    if (same != merged.end()) {
      add_once(same->other_files, short_name(problem.file));
    } else if (merged.empty() || merged.back().finding.summary != finding.summary) {
      merged.push_back({std::move(finding), &problem});
    }
  }
  std::vector<Finding> findings;
  for (Merged& one : merged) {
    if (!one.other_files.empty()) {
      one.finding.evidence.push_back("also: " + some_of(one.other_files, 8));
    }
    findings.push_back(std::move(one.finding));
  }
  return findings;
}

/// Empty for a package whose code lies in one that the catalogue lacks.
std::string variant_of(const LinkedPackage& linked) {
  const auto with_code = std::ranges::find_if(
      linked.parts, [](const Package* one) { return !one->contents.binaries.empty(); });
  if (with_code != linked.parts.end()) return (*with_code)->build.variant;
  return linked.unknown.empty() ? linked.package->build.variant : "";
}

std::string destination_text(const Target& target) {
  const WheelPlatform& where = target.software->root->package->installer.where;
  return where.platform.to_string() +
         (where.python.empty() ? "" : " with Python " + where.python_name());
}

Target described_target(std::string name, TargetSoftware software) {
  const auto shared = std::make_shared<TargetSoftware>(std::move(software));
  Target target = bare_target(std::move(name), shared);
  const LinkedPackage& linked = *shared->root;
  const RuntimeView& view = shared->views.front();
  for (const PackageCode& worker : std::span(view.packages).subspan(1)) {
    target.through.push_back(worker.package->package->installer_name());
  }
  target.tools = tools_of(linked);
  Remedy remedy;
  target.findings = findings_of(judge_anywhere(target), remedy);
  shared->own_findings = target.findings.size();
  if (linked.package->origin == PackageOrigin::unknown) {
    target.catalogue_date = catalogue_date();
    target.source.clear();
    target.description = "not in the catalogue of " + target.catalogue_date;
  } else if (linked.package->origin == PackageOrigin::catalogue) {
    target.catalogue_date = catalogue_date();
    target.variant = variant_of(linked);
    target.basis = linked.package->build.basis;
    target.description = catalogue_description(target, linked);
  } else {
    target.description = description_of(*shared);
  }
  return target;
}

}  // namespace whichgpu
