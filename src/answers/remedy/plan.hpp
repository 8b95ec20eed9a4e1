// The one plan for an environment. It grows by one problem at a time, and each time the builds for
// all its problems are sought and judged together.
#pragma once

#include "answers/remedy/checked_steps.hpp"
#include "answers/remedy/wishes.hpp"
#include "answers/search/change.hpp"

namespace whichgpu {

/// The package that would have to change. The problem must be about some package.
const LinkedPackage& culprit_of(const Problem& problem);
/// Whether the same builds fit both.
bool is_same_kind(const Device& a, const Device& b);

class Plan {
 public:
  /// `start` has the installation and the GPUs, and no package to seek.
  explicit Plan(Goals start) : goals_(std::move(start)), catalogue_(goals_.installer.where) {}

  /// Takes on a problem, if that costs none of the earlier problems its cure. `refused` tells
  /// whether the package at fault fails on a device as things are.
  void consider(const Judgement& judgement, const Problem& problem,
                const std::function<bool(const Device&)>& refused);

  /// The problem's share of the plan, once every problem has been considered.
  Share share_of(const Judgement& judgement, const Problem& problem);
  /// The package of which the plan installs another build for that problem. Empty if there is none.
  [[nodiscard]] std::string replaced_for(const Judgement& judgement, const Problem& problem) const;

 private:
  /// Problems of one package that have the same code, severity and file get the same answer.
  using Key = std::tuple<std::string, std::string_view, Severity, std::string>;
  struct Decision {
    std::string replaced;         ///< Empty if the problem was not taken on.
    Share apart;                  ///< Steps that are not the search's, or why there are none.
    bool follows_change = false;  ///< Those steps come after the search's.
  };

  static Key key_of(const Problem& problem);
  [[nodiscard]] bool counts(const Device* device) const;
  [[nodiscard]] bool is_cured_already(const Problem& problem, const LinkedPackage& culprit) const;
  /// The goals so far, and the wish. Empty if the catalogue cannot serve the wish.
  [[nodiscard]] std::optional<Goals> goals_with(const Wish& wish, const Problem& problem) const;
  Decision grant(const Wish& wish, const Problem& problem,
                 const std::function<bool(const Device&)>& refused);
  /// Makes the change the plan, unless it leaves the wish's package as it is.
  bool adopt(Goals goals, Change change, const Wish& wish);
  bool drop_hopeless(Goals& goals, const Wish& wish,
                     const std::function<bool(const Device&)>& refused) const;
  std::optional<Decision> from_source(const LinkedPackage& extension);
  [[nodiscard]] Decision by_conda(const Wish& wish, const Installer& installer) const;
  [[nodiscard]] Share without_catalogue(const Judgement& judgement, const Problem& problem) const;
  /// Set if the package has a build for the judgement's GPU, but only for a later Python.
  std::optional<Blocker> later_python(const Judgement& judgement, const Problem& problem);
  [[nodiscard]] Pins pins_afterwards(const LinkedPackage& mended) const;

  Goals goals_;
  const std::vector<Machine> machines_ = goals_.machines;  ///< With the GPUs that it gives up.
  Catalogue catalogue_;
  Names to_cure_;
  Change change_;
  Steps steps_;                    ///< Those of `change_`.
  std::set<std::string> changed_;  ///< The family of each package that they install.
  std::map<Key, Decision> decisions_;
  std::map<std::pair<const Device*, std::string>, std::optional<Blocker>> later_pythons_;
  /// The wishes that could not be granted, by their first package and the warning that they refuse.
  std::map<std::pair<std::string, std::string>, Decision> refusals_;
};

}  // namespace whichgpu
