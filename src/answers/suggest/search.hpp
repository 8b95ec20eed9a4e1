// Finds the newest builds that pass the gate on every device, and fit each other.
#pragma once

#include <map>
#include <memory>

#include "runtimes/runtime.hpp"
#include "software/catalogue/plan.hpp"
#include "whichgpu/judge.hpp"

namespace whichgpu {

/// All that a set of builds must meet.
struct Demands {
  std::vector<Requirement> packages;
  std::vector<Machine> machines;  ///< Each with only the devices that count.
  Installer installer;
  bool pypi_only = false;
};

/// A build that was passed over, and the first finding against it.
struct Rejection {
  const Build* build;
  Finding reason;
};

struct Found {
  /// One for each of the demanded packages, then for each framework that they need.
  std::vector<Choice> builds;
  std::vector<Choice> pins;  ///< Libraries whose newest release would not do.
};

/// The names under which the catalogue has a package. Empty if it lacks it.
std::vector<Requirement> ways_to_install(const Requirement& wanted, const Catalogue& catalogue,
                                         const Runtime& runtime = runtimes().front());

/// The GPUs of the first runtime whose code is judged, one of each kind. An integrated one counts
/// only alone.
Machine gpus_that_count(const Machine& machine);

class Search {
 public:
  Search(const Catalogue& catalogue, Demands demands)
      : catalogue_(catalogue), demands_(std::move(demands)) {}

  /// The newest build of the first package for which the others have one, and so on.
  std::optional<Found> run();

  /// Of each package in turn, in the order in which they were tried.
  [[nodiscard]] const std::vector<std::vector<Rejection>>& rejections() const {
    return rejections_;
  }

  /// What speaks against the newest release of a demanded package, after a run that has found
  /// builds. Empty if that release was taken.
  std::optional<Rejection> rejection_of_newest(std::size_t goal);

  /// What the gate says of one build among others, on every device.
  [[nodiscard]] std::vector<Verdict> verdicts(const Choice& choice,
                                              const std::vector<Choice>& among) const;

 private:
  struct Candidate {
    Choice choice;
    // The rest is known once it has been examined.
    std::optional<CatalogueNotes> notes;
    std::optional<Finding> fault;
  };
  using Candidates = std::vector<Candidate>;

  Candidates& candidates_for(const Requirement& wanted);
  [[nodiscard]] std::vector<Verdict> verdicts(const Inventory& inventory) const;
  void examine(Candidate& candidate) const;
  const std::optional<Finding>& conflict(const Candidate& first, const Candidate& second);
  /// Its own fault, or else its conflict with one of the first `taken_count` builds taken.
  std::optional<Finding> obstacle(const Candidate& candidate, std::size_t taken_count);
  /// Whether it fits the machines and all that is taken so far.
  bool fits(Candidate& candidate, std::size_t goal);
  bool extend(std::vector<Requirement> goals);
  [[nodiscard]] std::vector<Choice> library_pins(const std::vector<Choice>& builds) const;

  const Catalogue& catalogue_;
  Demands demands_;
  std::map<std::string, Candidates> candidates_;
  std::map<std::pair<const Candidate*, const Candidate*>, std::optional<Finding>> conflicts_;
  std::vector<const Candidate*> taken_;
  std::vector<std::vector<Rejection>> rejections_;
};

}  // namespace whichgpu
