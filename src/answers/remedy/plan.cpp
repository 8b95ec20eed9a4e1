#include "answers/remedy/plan.hpp"

#include <algorithm>

#include "answers/remedy/direct_steps.hpp"
#include "answers/remedy/from_source.hpp"
#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "software/link/linker.hpp"

namespace whichgpu {
namespace {

bool has_device(const Goals& goals, const Device* device) {
  return device == nullptr || std::ranges::any_of(goals.machines, [&](const Machine& machine) {
           return std::ranges::any_of(
               machine.devices, [&](const Device& one) { return is_same_kind(one, *device); });
         });
}

bool has_gpu_builds(const Catalogue& catalogue, const PackageRules& rules) {
  return std::ranges::any_of(catalogue.packages(), [&](const std::string& name) {
    return fits_any(name, rules.names) &&
           std::ranges::any_of(catalogue.builds_of(name), [&](const Build* one) {
             return !one->binaries().empty() &&
                    meets_specifier(one->version, rules.install.offered);
           });
  });
}

}  // namespace

const LinkedPackage& culprit_of(const Problem& problem) {
  return problem.to_replace != nullptr ? *problem.to_replace : *problem.package;
}

bool is_same_kind(const Device& a, const Device& b) {
  return &runtime_of(a) == &runtime_of(b) && a.compute_capability == b.compute_capability &&
         a.gfx_target == b.gfx_target && a.driver_version == b.driver_version;
}

Plan::Key Plan::key_of(const Problem& problem) {
  const auto* unmet = std::get_if<Unmet>(&problem.cause);
  return {culprit_of(problem).package->name, problem.code.name(), problem.severity,
          unmet != nullptr ? unmet->user : problem.file};
}

bool Plan::counts(const Device* device) const { return has_device(goals_, device); }

// The search has judged each new build, and each package that works through a new framework. Only a
// pin or the catalogue can tell whether an extension loads with another framework.
bool Plan::is_cured_already(const Problem& problem, const LinkedPackage& culprit) const {
  const std::string& name = culprit.package->name;
  if (changed_.contains(family_name(name))) {
    return problem.is_error() || problem.to_replace == nullptr;
  }
  const auto* conflict = std::get_if<Conflict>(&problem.cause);
  const bool shows_in_trial =
      conflict != nullptr ? !conflict->lost_symbol || !conflict->specifier.empty()
                          : problem.is_error() && !std::holds_alternative<Unmet>(problem.cause);
  return shows_in_trial && std::ranges::any_of(culprit.uses, [&](const LinkedPackage* one) {
           return one->data().is_framework() &&
                  changed_.contains(family_name(one->package->name)) &&
                  !change_.search->goals().excused.contains(name);
         });
}

void Plan::consider(const Judgement& judgement, const Problem& problem,
                    const std::function<bool(const Device&)>& refused) {
  const std::vector<Wish> wishes = wishes_for(problem, catalogue_);
  if (wishes.empty() || !counts(judgement.device)) return;
  Decision& decision = decisions_[key_of(problem)];
  if (!decision.replaced.empty()) return;
  const LinkedPackage& culprit = culprit_of(problem);
  const Installer& installer = culprit.package->installer;
  if (!installer.is_conda() && is_cured_already(problem, culprit)) {
    decision = {culprit.package->name};
    to_cure_.push_back(culprit.package->name);
    return;
  }
  if (const std::string& channel = culprit.package->build.channel; channel == pytorch_channel) {
    decision.apart.blocker = {
        Blocker::Kind::closed_channel, culprit.package->installer_name(), "", {}, channel};
    return;
  }
  if (auto own = std::holds_alternative<Conflict>(problem.cause) && problem.is_error()
                     ? from_source(culprit)
                     : std::nullopt) {
    decision = std::move(*own);
    return;
  }
  std::optional<Blocker> first;
  for (const Wish& wish : wishes) {
    const std::pair<std::string, std::string> asked(wish.packages.front().to_string(),
                                                    problem.is_error() ? "" : problem.file);
    decision = refusals_.contains(asked) ? refusals_.at(asked)
               : installer.is_conda()    ? by_conda(wish, installer)
                                         : grant(wish, problem, refused);
    if (decision.replaced.empty()) refusals_.emplace(asked, decision);
    if (!decision.replaced.empty()) return;
    if (!first) first = decision.apart.blocker;
  }
  decision.apart = first ? Share{{}, first} : without_catalogue(judgement, problem);
}

/// A GPU on which the package fails now, and for which it has no build, keeps no other from its
/// cure.
bool Plan::drop_hopeless(Goals& goals, const Wish& wish,
                         const std::function<bool(const Device&)>& refused) const {
  std::size_t dropped = 0;
  for (Machine& machine : goals.machines) {
    Goals alone{wish.packages, {machine}, goals.installer, goals.pypi_only};
    alone.wants_reasons = false;
    alone.known_trials = goals.known_trials;
    dropped += std::erase_if(machine.devices, [&](const Device& device) {
      alone.machines.front().devices = {device};
      const auto& driver = runtime_of(device).gate.driver;
      return refused(device) &&
             ((driver && driver->unserved(device)) || !Search(catalogue_, alone).run());
    });
  }
  std::erase_if(goals.machines, [](const Machine& one) { return one.devices.empty(); });
  return dropped != 0;
}

std::optional<Goals> Plan::goals_with(const Wish& wish, const Problem& problem) const {
  Goals goals = goals_;
  goals.installer = culprit_of(problem).package->installer;
  // `pixi add` can name no index.
  goals.pypi_only |= goals.installer.is_managed_by(Project::Manager::pixi);
  for (const PipRequirement& wanted : wish.packages) {
    if (ways_to_install(wanted, catalogue_, goals.runtime()).empty()) return std::nullopt;
    const auto same = std::ranges::find(goals.packages, wanted.name, &PipRequirement::name);
    if (same == goals.packages.end()) {
      goals.packages.push_back(wanted);
    } else {
      same->specifier += ',' + wanted.specifier;
    }
    if (!goals.members_for(wanted.name).empty()) goals.nearest.insert(wanted.name);
    if (wish.must_change) goals.must_change.insert(wanted.name);
  }
  if (!problem.is_error() && problem.device_code != nullptr) {
    goals.unwanted.emplace(problem.code.name(), short_name(problem.file));
    // An earlier release would mostly lack the feature too, and much else.
    const Package& own = *culprit_of(problem).package;
    const auto sought =
        std::ranges::find(goals.packages, family_name(own.name), &PipRequirement::name);
    if (problem.device_code->ownership == Ownership::own && sought != goals.packages.end()) {
      sought->specifier += ",>=" + release_of(own.version());
    }
  }
  return goals;
}

Plan::Decision Plan::grant(const Wish& wish, const Problem& problem,
                           const std::function<bool(const Device&)>& refused) {
  std::optional<Goals> goals = goals_with(wish, problem);
  if (!goals) return {};
  for (const PipRequirement& wanted : wish.packages) {
    for (const Member* member : goals->members_for(wanted.name)) {
      if (!member->is_replaceable()) {
        return {"", {{}, Blocker{Blocker::Kind::own_build, member->name, member->title}}};
      }
    }
  }
  const auto has_several = [&] {
    return goals->machines.size() > 1 ||
           (!goals->machines.empty() && goals->machines.front().devices.size() > 1);
  };
  Names to_cure = to_cure_;
  to_cure.push_back(culprit_of(problem).package->name);
  Change change = find_change(catalogue_, *goals, to_cure);
  if (!change.found && !change.blocker && has_several() && drop_hopeless(*goals, wish, refused)) {
    if (goals->machines.empty()) return {};
    change = find_change(catalogue_, *goals, to_cure);
  }
  const std::string& name = wish.packages.front().name;
  if (!change.found) {
    if (!change.blocker && has_several() && problem.is_error() && problem.to_replace != nullptr) {
      change.blocker = {Blocker::Kind::other_gpu, "", name};
    }
    return {"", {{}, change.blocker}};
  }
  if (!adopt(std::move(*goals), std::move(change), wish)) return {};
  to_cure_ = std::move(to_cure);
  return {name};
}

// If the catalogue finds no fault with the build that is there, it cannot tell which build has
// none.
bool Plan::adopt(Goals goals, Change change, const Wish& wish) {
  const std::vector<Choice> all = change.found->all();
  std::set<std::string> changed;
  for (const Choice& one : all) {
    if (!change.search->beside().has(change.search->trial(one, all).linked())) {
      changed.insert(family_name(std::string(one.build->package)));
    }
  }
  if (!changed.contains(family_name(wish.packages.front().name))) return false;
  steps_ = change_steps(*change.search, *change.found);
  goals_ = std::move(goals);
  change_ = std::move(change);
  changed_ = std::move(changed);
  return true;
}

/// For an extension that was built for another framework, and of which the catalogue has no builds.
std::optional<Plan::Decision> Plan::from_source(const LinkedPackage& extension) {
  const Package& package = *extension.package;
  if (source_rule_of(package.name) == nullptr || package.is_editable || goals_.machines.empty() ||
      gpu_beyond(*source_rule_of(package.name), goals_) != nullptr) {
    return std::nullopt;
  }
  const PipRequirement wanted{package.name};
  const std::shared_ptr<BuildTools>& tools = extension.linker->build_tools();
  Goals goals = goals_;
  goals.installer = package.installer;
  goals.excused.insert(package.name);
  const auto choice = choose_framework({wanted}, goals, catalogue_, *tools);
  if (!choice) return std::nullopt;
  auto install = install_from_source(wanted, choice->framework, goals, tools);
  if (!install) return std::nullopt;
  if (choice->pin && pinned_version(choice->pin->specifier) !=
                         goals.installation->find(choice->pin->name)->version) {
    ask_for(*choice->pin, goals);
    Change change = find_change(catalogue_, goals, to_cure_);
    if (!change.found || !adopt(std::move(goals), std::move(change), {{*choice->pin}})) {
      return std::nullopt;
    }
  }
  return Decision{package.name, {std::move(install->steps)}, true};
}

// Conda's solver keeps its own packages' requirements true, but knows nothing of pip's.
Plan::Decision Plan::by_conda(const Wish& wish, const Installer& installer) const {
  const std::string& name = wish.packages.front().name;
  Steps steps = goals_.machines.empty() ? Steps() : conda_steps(name, installer, goals_.machines);
  if (steps.empty()) return {};
  for (const auto& [user, member] : goals_.installation->members) {
    for (const Pin& pin :
         member.source == Member::Source::conda ? std::vector<Pin>() : member.pins) {
      if (pin.wanted.name != name || pin.wanted.specifier.empty()) continue;
      if (pin.kind == Pin::Kind::compiled) {
        return {"",
                {{}, Blocker{Blocker::Kind::pin, user, member.title, pin, "conda's other builds"}}};
      }
      const std::string& known_as = rules_of(name).install.conda;
      add_once(steps.front().items, (known_as.empty() ? name : known_as) + pin.wanted.specifier);
    }
  }
  return {name, {std::move(steps)}};
}

Share Plan::without_catalogue(const Judgement& judgement, const Problem& problem) const {
  const Package& package = *culprit_of(problem).package;
  if (problem.code != "cpu-only-build" || judgement.device == nullptr) return {};
  const Platform& platform = goals_.installer.where.platform;
  if (platform.is_windows() && !has_gpu_builds(catalogue_, *package.rules) &&
      has_gpu_builds(Catalogue(Platform{"Linux", platform.processor}), *package.rules)) {
    return {{}, Blocker{Blocker::Kind::linux_only, package.name, package.title()}};
  }
  const auto& settings = package.rules->install.compile_with;
  const auto setting = settings.find(std::string(runtime_of(*judgement.device).name));
  const Member* member = goals_.installation->find(package.name);
  if (setting == settings.end() || member == nullptr || !member->is_replaceable()) return {};
  return {{{Step::Action::compile,
            package.installer,
            {{{package.name, "==" + package.version()}}},
            {setting->second}}}};
}

std::optional<Blocker> Plan::later_python(const Judgement& judgement, const Problem& problem) {
  constexpr int most_minors_ahead = 4;
  const Package& package = *culprit_of(problem).package;
  const auto python = Version::parse(package.installer.where.python);
  if (!python || !problem.is_error() || problem.code != "no-device-code") return std::nullopt;
  const std::string name = family_name(package.name);
  const auto [known, is_new] = later_pythons_.try_emplace({judgement.device, name});
  if (!is_new) return known->second;
  Goals alone{{{name}}, {}, package.installer, goals_.pypi_only};
  alone.wants_reasons = false;
  for (Machine machine : machines_) {
    std::erase_if(machine.devices,
                  [&](const Device& one) { return !is_same_kind(one, *judgement.device); });
    if (!machine.devices.empty()) alone.machines = {std::move(machine)};
  }
  if (alone.machines.empty() || ways_to_install({name}, catalogue_, alone.runtime()).empty()) {
    return std::nullopt;
  }
  for (int ahead = 0; ahead <= most_minors_ahead; ++ahead) {
    const std::string later = formatted("3.{}", python->minor_number() + ahead);
    alone.installer.where.python = later;
    const Catalogue builds(alone.installer.where);
    if (!Search(builds, alone).run()) continue;
    if (ahead != 0) {
      known->second = {Blocker::Kind::old_python, name, "Python " + python->to_string(), {}, later};
    }
    break;
  }
  return known->second;
}

Pins Plan::pins_afterwards(const LinkedPackage& mended) const {
  if (!change_.found) return {*goals_.installation, stale_parts(mended)};
  Pins pins = change_.search->beside().pins();
  for (const Choice& choice : change_.found->all()) {
    const Trial trial = change_.search->trial(choice, change_.found->all());
    for (const Package* part : trial.linked().parts) pins.add(*part);
  }
  return pins;
}

std::string Plan::replaced_for(const Judgement& judgement, const Problem& problem) const {
  const auto found = decisions_.find(key_of(problem));
  return found != decisions_.end() && counts(judgement.device) ? found->second.replaced : "";
}

Share Plan::share_of(const Judgement& judgement, const Problem& problem) {
  const bool has_wish = !wishes_for(problem, catalogue_).empty();
  const bool is_granted = !replaced_for(judgement, problem).empty();
  const auto* unmet = std::get_if<Unmet>(&problem.cause);
  if (has_wish && (!is_granted || unmet == nullptr)) {
    const auto found = decisions_.find(key_of(problem));
    Share share =
        found != decisions_.end() && counts(judgement.device) ? found->second.apart : Share();
    if (!is_granted && share.steps.empty() &&
        (!share.blocker || share.blocker->kind == Blocker::Kind::other_gpu)) {
      if (auto blocker = later_python(judgement, problem)) share.blocker = std::move(blocker);
    }
    if (is_granted && (share.steps.empty() || found->second.follows_change)) {
      share.steps.insert(share.steps.begin(), steps_.begin(), steps_.end());
    }
    return share;
  }
  if (problem.package == nullptr) return {};
  Steps steps =
      direct_steps(problem, *judgement.target->software, *goals_.installation, catalogue_);
  if (steps.empty() || steps.front().action == Step::Action::download) return {steps};
  // A new build comes whole, and with what it requires.
  const Package& package = *problem.package->package;
  if (changed_.contains(family_name(package.name)) && counts(judgement.device)) return {steps_};
  if (unmet != nullptr) {
    std::erase_if(steps.front().wheels, [&](const Wheel& one) {
      return changed_.contains(family_name(one.required.name));
    });
    if (steps.front().wheels.empty() && steps.front().items.empty()) return {steps_};
  }
  Share share = checked_steps(std::move(steps), problem, pins_afterwards(*problem.package), goals_,
                              catalogue_);
  // The command names the framework as the plan leaves it.
  if (unmet != nullptr && !share.steps.empty()) {
    share.steps.insert(share.steps.begin(), steps_.begin(), steps_.end());
  }
  return share;
}

}  // namespace whichgpu
