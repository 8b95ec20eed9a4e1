#include "answers/remedy/checked_steps.hpp"

#include <algorithm>

#include "answers/judge/packaging.hpp"
#include "base/text/strings.hpp"
#include "whichgpu/error.hpp"

namespace whichgpu {
namespace {

class StepCheck {
 public:
  StepCheck(Pins pins, const Goals& goals, const Catalogue& catalogue)
      : pins_(std::move(pins)), goals_(goals), catalogue_(catalogue) {}

  std::optional<Blocker> check(Step& step, const Problem& problem) {
    for (Wheel& wheel : step.wheels) {
      // To add an extra, Poetry would take the package's newest release.
      if (const std::string version = pins_.version_of(wheel.required.name);
          step.installer.is_managed_by(Project::Manager::poetry) &&
          wheel.required.specifier.empty() && !version.empty()) {
        wheel.required.specifier = "==" + version;
      }
      pins_.choose_extras(wheel.required);
      if (auto blocker = follow(wheel.required, wheel.required.to_string())) return blocker;
    }
    // What the catalogue lacks may require another release of the framework.
    const Member* user = goals_.installation->find(problem.package->package->name);
    if (user != nullptr && std::holds_alternative<Unmet>(problem.cause)) {
      for (const std::string& name : user->frameworks) {
        more_.push_back({name, "==" + pins_.version_of(name)});
      }
    }
    for (PipRequirement& one : more_) {
      const auto same = std::ranges::find(step.wheels, one.name,
                                          [](const Wheel& wheel) { return wheel.required.name; });
      if (same == step.wheels.end()) {
        step.wheels.push_back({std::move(one)});
      } else if (std::string& own = same->required.specifier; !contains(own, one.specifier)) {
        own += (own.empty() ? "" : ",") + one.specifier;
      }
    }
    return std::nullopt;
  }

 private:
  /// An extra of an installed package is followed, since its metadata is at hand.
  std::optional<Blocker> follow(const PipRequirement& wanted, const std::string& rival) {
    if (!seen_.insert(wanted.to_string()).second) return std::nullopt;
    if (auto blocker = pins_.against(wanted, rival)) return blocker;
    const Member* member = goals_.installation->find(wanted.name);
    if (!pins_.is_met(wanted)) {
      if (member != nullptr && !member->parts.empty() && !member->is_replaceable()) {
        return Blocker{Blocker::Kind::own_build, member->name, member->title, {}, rival};
      }
      if (auto constraint = pins_.constraint_on(wanted)) more_.push_back(std::move(*constraint));
      pin_library(wanted);
      if (auto blocker = member == nullptr ? follow_known_breaks(wanted, rival) : std::nullopt) {
        return blocker;
      }
    }
    if (member == nullptr || wanted.extras.empty()) return std::nullopt;
    for (const PipRequirement& required : member->declared) {
      if (required.extra.empty() || !holds(required, wanted.extras)) continue;
      if (auto blocker = follow(required, rival)) return blocker;
    }
    return std::nullopt;
  }

  /// numba-cuda fails beside a NumPy that its metadata allows. The release that would be installed
  /// is not known, so each of its data's demands is met.
  std::optional<Blocker> follow_known_breaks(const PipRequirement& wanted,
                                             const std::string& rival) {
    for (const ConflictRule& rule : rules_of(wanted.name).conflicts) {
      const PipRequirement needed{rule.package, rule.needs};
      if (rule.needs.empty() || catalogue_.has_package(wanted.name) || pins_.is_met(needed) ||
          pins_.version_of(needed.name).empty() || rules_of(needed.name).is_framework()) {
        continue;
      }
      if (auto blocker = follow(needed, rival)) return blocker;
      more_.push_back(needed);
    }
    return std::nullopt;
  }

  [[nodiscard]] bool holds(const PipRequirement& required, const Names& extras) const {
    try {
      return evaluate_marker(required.marker, goals_.installer.where, {extras}) != Truth::no;
    } catch (const Error&) {
      return true;
    }
  }

  /// The newest release of a vendor's library may have dropped one of the GPUs.
  void pin_library(const PipRequirement& wanted) {
    if (!is_vendor_package(wanted.name) || !catalogue_.has_package(wanted.name) ||
        !pinned_version(wanted.specifier).empty()) {
      return;
    }
    Search search(catalogue_, {{wanted}, goals_.machines, goals_.installer});
    const auto found = search.run();
    if (found && !search.rejections().front().empty()) {
      more_.push_back(exact_requirement(found->builds.front()));
    }
  }

  Pins pins_;
  const Goals& goals_;
  const Catalogue& catalogue_;
  std::set<std::string> seen_;
  std::vector<PipRequirement> more_;
};

/// If another package requires the CPU twin, it stays, and the GPU build's files are put back over
/// it. Two packages that each need their own toolkit's wheel cannot both be served.
Share checked_overlap(Steps steps, const Problem& problem, const Overlap& overlap,
                      const Pins& pins) {
  const auto& [kept, dropped] = kept_and_dropped(overlap);
  auto blocker = pins.against_removing(dropped.name, kept.name);
  if (!blocker || blocker->member.empty()) return {std::move(steps)};
  if (overlap.of_library || !problem.is_error()) return {{}, std::move(blocker)};
  steps.back().action = Step::Action::reinstall;
  return {{steps.back()}};
}

/// A package's old extra brought `wheels`, and `wanted` asks for its new extra. Empty if no other
/// package needs any of those wheels.
std::optional<Blocker> against_removal(const Names& wheels, const PipRequirement& wanted,
                                       Pins pins) {
  pins.choose_extras(wanted);
  for (const std::string& wheel : wheels) pins.remove(wheel);
  for (const std::string& wheel : wheels) {
    if (auto blocker = pins.against_removing(wheel, wanted.to_string())) return blocker;
  }
  return std::nullopt;
}

}  // namespace

Share checked_steps(Steps steps, const Problem& problem, const Pins& pins, const Goals& goals,
                    const Catalogue& catalogue) {
  if (const auto* overlap = std::get_if<Overlap>(&problem.cause);
      overlap != nullptr && !steps.empty()) {
    return checked_overlap(std::move(steps), problem, *overlap, pins);
  }
  for (Step& step : steps) {
    if (step.action != Step::Action::install || step.installer.is_conda()) continue;
    if (auto blocker = StepCheck(pins, goals, catalogue).check(step, problem)) {
      return {{}, std::move(blocker)};
    }
  }
  if (!steps.empty() && steps.front().action == Step::Action::uninstall) {
    if (auto blocker =
            against_removal(steps.front().items, steps.back().wheels.front().required, pins)) {
      return {{}, std::move(blocker)};
    }
  }
  return {std::move(steps)};
}

}  // namespace whichgpu
