// What a search is for, and how it has a set of packages judged.
#pragma once

#include "answers/judge/judge.hpp"
#include "software/link/installation.hpp"
#include "software/packages/catalogued.hpp"

namespace whichgpu {

/// A package among others, and what the gate says of it on every device.
struct Trial {
  std::shared_ptr<const Target> target;
  std::vector<Judgement> judgements;

  [[nodiscard]] const LinkedPackage& linked() const { return *target->software->root; }
};

/// The trials of builds by themselves, which the many searches of one plan would otherwise repeat.
struct KnownTrials {
  std::vector<Machine> machines;                             ///< Their judgements point into these.
  std::map<std::pair<const Build*, Names>, Trial> by_build;  ///< With its extras.
};

/// All that a set of builds must meet.
struct Goals {
  std::vector<PipRequirement> packages;
  /// Each with only the devices that count. With no device, what holds on any GPU is judged.
  std::vector<Machine> machines;
  Installer installer;
  bool pypi_only = false;
  std::shared_ptr<const Installation> installation = std::make_shared<Installation>();

  // These name members of `installation`, or packages that are sought.
  std::set<std::string> nearest;      ///< Sought near the installed build, and not at their newest.
  std::set<std::string> must_change;  ///< The installed build will not do, whatever its name says.
  std::set<std::string> excused;      ///< They fail already, and may go on failing.
  /// Warnings that a build must not have, each by its code and the name of its file.
  std::set<std::pair<std::string_view, std::string>> unwanted;
  /// Otherwise a catalogued build is judged only until one device refuses it.
  bool wants_reasons = true;
  /// By the devices that count. Null unless they are kept.
  std::shared_ptr<std::map<Names, KnownTrials>> known_trials;

  [[nodiscard]] const Runtime& runtime() const;
  /// The members that a build of that package would replace, the one of its own name first.
  [[nodiscard]] std::vector<const Member*> members_for(const std::string& package) const;
  /// The version by which an installer finds that catalogued build.
  [[nodiscard]] std::string version_to_ask(const Package& build) const;
  /// The set must have a package of that name.
  [[nodiscard]] Trial trial(PackageSet set, const std::string& name) const;
  /// That of a build with no framework. `make_set` is called only if the trial is not known.
  [[nodiscard]] Trial trial_alone(const Choice& choice,
                                  const std::function<PackageSet()>& make_set) const;
};

/// The names under which the catalogue has a package for that runtime. Empty if it lacks the
/// package.
std::vector<PipRequirement> ways_to_install(const PipRequirement& wanted,
                                            const Catalogue& catalogue,
                                            const Runtime& runtime = runtime_of(default_api));

/// The name that stands for every build of a package: `cupy` for cupy-cuda12x.
std::string family_name(const std::string& package);

/// The GPUs of the first runtime whose code is judged, one of each kind. An integrated GPU counts
/// only alone.
Machine gpus_that_count(const Machine& machine);

}  // namespace whichgpu
