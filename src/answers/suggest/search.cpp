#include "answers/suggest/search.hpp"

#include <algorithm>

#include "answers/judge/inventory.hpp"
#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "model/finding_codes.hpp"

namespace whichgpu {
namespace {

bool is_newer(const Choice& a, const Choice& b) {
  return PackageVersion::parse(a.build->version) > PackageVersion::parse(b.build->version);
}

bool is_wanted(const Build& build, const std::string& specifier) {
  const auto pin = PackageVersion::parse(pinned_version(specifier));
  if (!pin) return meets_specifier(build.version, specifier);
  return pin->is_release(*PackageVersion::parse(build.version)) &&
         (pin->local.empty() || pin->local == build.facts().variant);
}

/// The weightiest finding of the verdicts that are worse than `worst`: a certain one before a
/// doubt, and one that no driver mends before one that a driver would.
std::optional<Finding> objection(const std::vector<Verdict>& verdicts, Compatibility worst) {
  const auto weight = [](const Finding& one) {
    const bool is_error = one.severity == Severity::error;
    return std::tuple(is_error, is_error && find_finding_code(one.code)->reason != reason_driver,
                      one.code == "undetermined");
  };
  std::optional<Finding> weightiest;
  for (const Verdict& verdict : verdicts) {
    if (verdict.verdict <= worst) continue;
    for (const Finding& one : verdict.findings) {
      if (weightiest && weight(one) <= weight(*weightiest)) continue;
      weightiest = one;
      weightiest->device = verdict.device;
    }
  }
  return weightiest;
}

/// The parts that hold its code are not in the catalogue, so it is no build to speak of.
bool lacks_its_code(const CatalogueNotes& notes) {
  return !notes.lacking.empty() && !notes.toolkit_major;
}

Finding conflict_finding(std::string summary) {
  return make_finding("conflicting-packages", Severity::error, std::move(summary), {}, "");
}

std::optional<Finding> conflict_of_requirements(const CatalogueNotes& first,
                                                const CatalogueNotes& second) {
  const Build& own = *first.builds.front();
  const Build& other = *second.builds.front();
  for (const Requirement& ours : first.requirements) {
    if (ours.name == other.package && !meets_specifier(other.version, ours.specifier)) {
      return conflict_finding(formatted("{} needs {}", own.title(), ours.to_string()));
    }
    for (const Requirement& theirs : second.requirements) {
      if (ours.name != theirs.name || can_be_met(ours.specifier + ',' + theirs.specifier)) continue;
      return conflict_finding(formatted("{} needs {}{}, and {} needs {}{}", own.title(), ours.name,
                                        ours.specifier, other.title(), theirs.name,
                                        theirs.specifier));
    }
  }
  return std::nullopt;
}

/// For two toolkits, some of a vendor's wheels install the same files.
std::optional<Finding> conflict_of_toolkits(const CatalogueNotes& first,
                                            const CatalogueNotes& second) {
  if (!first.toolkit_major || !second.toolkit_major ||
      first.toolkit_major == second.toolkit_major) {
    return std::nullopt;
  }
  return conflict_finding(formatted("{} is for CUDA {}, and {} for CUDA {}",
                                    first.builds.front()->title(), *first.toolkit_major,
                                    second.builds.front()->title(), *second.toolkit_major));
}

}  // namespace

std::vector<Requirement> ways_to_install(const Requirement& wanted, const Catalogue& catalogue,
                                         const Runtime& runtime) {
  const auto& all = all_package_facts();
  const auto by_conda_name = std::ranges::find_if(
      all, [&](const PackageFacts& one) { return one.framework && one.conda_name == wanted.name; });
  Requirement plain = wanted;
  if (by_conda_name != all.end()) plain.name = by_conda_name->names.front();
  const bool is_catalogued = catalogue.has_package(plain.name);
  std::vector<Requirement> ways;
  for (const std::string& text : facts_of_package(plain.name).installed_as) {
    const auto is_named_for_other = [&](const Toolchain* one) {
      return one != &runtime.toolchain && !one->version_tags.empty() &&
             contains(text, one->version_tags.back());
    };
    if (std::ranges::any_of(toolchains(), is_named_for_other)) continue;
    Requirement way = parse_requirement(text).value();
    way.specifier = plain.specifier;
    if (!is_catalogued || (way.name == plain.name && plain.extras.empty())) {
      ways.push_back(std::move(way));
    }
  }
  if (ways.empty() && is_catalogued) ways.push_back(plain);
  return ways;
}

Machine gpus_that_count(const Machine& machine) {
  Machine chosen = machine;
  chosen.devices.clear();
  for (const Runtime& runtime : runtimes()) {
    if (runtime.gate.judge_file == nullptr || !chosen.devices.empty()) continue;
    for (const Device& device : machine.devices) {
      const auto is_alike = [&](const Device& one) {
        return one.compute_capability == device.compute_capability &&
               one.gfx_target == device.gfx_target && one.name == device.name;
      };
      if (&runtime_of(device) == &runtime && std::ranges::none_of(chosen.devices, is_alike)) {
        chosen.devices.push_back(device);
      }
    }
  }
  const auto is_integrated = [](const Device& one) { return one.integrated == true; };
  if (!std::ranges::all_of(chosen.devices, is_integrated)) {
    std::erase_if(chosen.devices, is_integrated);
  }
  return chosen;
}

Search::Candidates& Search::candidates_for(const Requirement& wanted) {
  const auto [found, is_new] = candidates_.try_emplace(wanted.to_string());
  Candidates& candidates = found->second;
  if (!is_new) return candidates;
  const Runtime& runtime = runtime_of(demands_.machines.front().devices.front());
  for (const Requirement& way : ways_to_install(wanted, catalogue_, runtime)) {
    for (const Build* build : catalogue_.builds_of(way.name)) {
      if (is_wanted(*build, way.specifier) && (!demands_.pypi_only || build->is_on_pypi())) {
        candidates.push_back({{build, way.extras}});
      }
    }
  }
  std::ranges::stable_sort(candidates, is_newer, &Candidate::choice);
  return candidates;
}

std::vector<Verdict> Search::verdicts(const Inventory& inventory) const {
  const Requirements needs = requirements_of(inventory, title_of(inventory), {});
  std::vector<Verdict> all;
  for (const Machine& machine : demands_.machines) {
    std::ranges::move(judge_on_trial(machine, needs), std::back_inserter(all));
  }
  return all;
}

std::vector<Verdict> Search::verdicts(const Choice& choice,
                                      const std::vector<Choice>& among) const {
  Plan plan(catalogue_, demands_.installer, toolchains());
  plan.chosen = among;
  return verdicts(plan.inventory_of(choice));
}

void Search::examine(Candidate& candidate) const {
  if (candidate.notes) return;
  const Build& build = *candidate.choice.build;
  std::erase_if(candidate.choice.extras,
                [&](const std::string& extra) { return !build.has_extra(extra); });
  Plan plan(catalogue_, demands_.installer, toolchains());
  const Inventory& inventory = plan.inventory_of(candidate.choice, false);
  candidate.notes = inventory.catalogued;
  // What a vendor's library lacks is lost to every package that uses it.
  const bool is_library = is_vendor_package(toolchains(), build.package);
  candidate.fault = objection(verdicts(inventory),
                              is_library ? Compatibility::compatible : Compatibility::partial);
}

const std::optional<Finding>& Search::conflict(const Candidate& first, const Candidate& second) {
  const auto [entry, is_new] = conflicts_.try_emplace(std::minmax({&first, &second}));
  std::optional<Finding>& found = entry->second;
  if (!is_new) return found;
  for (const auto& [one, other] : {std::pair(&first, &second), std::pair(&second, &first)}) {
    if (!found) found = conflict_of_requirements(*one->notes, *other->notes);
    if (!found) found = conflict_of_toolkits(*one->notes, *other->notes);
    const auto framework = framework_of(*one->choice.build, demands_.installer.where);
    if (found || !framework || framework->name != other->choice.build->package) continue;
    const Build& own = *one->choice.build;
    const Build& base = *other->choice.build;
    // One command takes both from one index.
    const bool goes_with_it =
        std::ranges::count(facts_of_package(base.package).installed_with, own.package) != 0;
    if (goes_with_it && own.facts().index != base.facts().index) {
      found =
          conflict_finding(formatted("{} is not on the index of {}", own.title(), base.title()));
    } else {
      found =
          objection(verdicts(one->choice, {one->choice, other->choice}), Compatibility::partial);
    }
  }
  return found;
}

std::optional<Finding> Search::obstacle(const Candidate& candidate, std::size_t taken_count) {
  std::optional<Finding> reason = candidate.fault;
  for (std::size_t at = 0; at < taken_count && !reason; ++at) {
    reason = conflict(candidate, *taken_[at]);
  }
  return reason;
}

bool Search::fits(Candidate& candidate, std::size_t goal) {
  examine(candidate);
  if (lacks_its_code(*candidate.notes)) return false;
  const std::optional<Finding> reason = obstacle(candidate, taken_.size());
  std::vector<Rejection>& noted = rejections_[goal];
  if (reason && std::ranges::count(noted, candidate.choice.build, &Rejection::build) == 0) {
    noted.push_back({candidate.choice.build, *reason});
  }
  return !reason;
}

bool Search::extend(std::vector<Requirement> goals) {
  const std::size_t goal = taken_.size();
  if (goal == goals.size()) return true;
  rejections_.resize(std::max(rejections_.size(), goals.size()));
  // Looking ahead keeps a dead end at the last package from being met for every choice before it.
  for (std::size_t later = goal + 1; later < goals.size(); ++later) {
    const auto is_open = [&](Candidate& one) { return fits(one, later); };
    if (std::ranges::none_of(candidates_for(goals[later]), is_open)) return false;
  }
  for (Candidate& candidate : candidates_for(goals[goal])) {
    if (!fits(candidate, goal)) continue;
    std::vector<Requirement> next = goals;
    const auto framework = framework_of(*candidate.choice.build, demands_.installer.where);
    const auto names_it = [&](const Requirement& one) {
      return ways_to_install(one, catalogue_).front().name == framework->name;
    };
    if (framework && std::ranges::none_of(goals, names_it)) next.push_back({framework->name});
    taken_.push_back(&candidate);
    if (extend(std::move(next))) return true;
    taken_.pop_back();
  }
  return false;
}

std::vector<Choice> Search::library_pins(const std::vector<Choice>& builds) const {
  std::vector<Choice> all = builds;
  const auto gaps = [&](const std::vector<Choice>& among) {
    std::ptrdiff_t count = 0;
    for (const Choice& build : builds) {
      for (const Verdict& verdict : verdicts(build, among)) {
        count += std::ranges::count_if(verdict.findings, [](const Finding& one) {
          return one.severity == Severity::error ||
                 (one.severity == Severity::warning && one.code == "no-device-code");
        });
      }
    }
    return count;
  };
  Plan plan(catalogue_, demands_.installer, toolchains());
  for (const Choice& build : builds) {
    plan.chosen = all;
    for (const Build* newest : plan.inventory_of(build).catalogued->assumed) {
      std::ptrdiff_t fewest = gaps(all);
      const Build* best = nullptr;
      for (const Build* older : catalogue_.builds_of(newest->package)) {
        const auto allows = [&](const Candidate* user) {
          return !conflict_of_requirements(*user->notes, {.builds = {older}});
        };
        if (fewest == 0 || !std::ranges::all_of(taken_, allows)) continue;
        std::vector<Choice> with = all;
        with.push_back({older});
        if (const std::ptrdiff_t left = gaps(with); left < fewest) {
          std::tie(fewest, best) = std::pair(left, older);
        }
      }
      if (best != nullptr) all.push_back({best});
    }
  }
  return {all.begin() + static_cast<std::ptrdiff_t>(builds.size()), all.end()};
}

std::optional<Rejection> Search::rejection_of_newest(std::size_t goal) {
  const Candidate& taken = *taken_[goal];
  // A release may have several builds. The one that came nearest shows the real obstacle.
  const auto nearness = [&](const Candidate& one) {
    return std::pair(!one.fault, one.notes->toolkit_major == taken.notes->toolkit_major);
  };
  const Candidate* nearest = nullptr;
  for (const Candidate& one : candidates_for(demands_.packages[goal])) {
    const std::string_view version = one.choice.build->version;
    if (version == taken.choice.build->version) break;
    if (nearest != nullptr && version != nearest->choice.build->version) break;
    if (lacks_its_code(*one.notes)) continue;
    if (nearest == nullptr || nearness(one) > nearness(*nearest)) nearest = &one;
  }
  if (nearest == nullptr) return std::nullopt;
  const std::optional<Finding> reason = obstacle(*nearest, goal);
  const Build* build = nearest->choice.build;
  return Rejection{build, reason.value_or(conflict_finding("no build of the other packages fits " +
                                                           build->title()))};
}

std::optional<Found> Search::run() {
  if (!extend(demands_.packages)) return std::nullopt;
  Found found;
  for (const Candidate* one : taken_) found.builds.push_back(one->choice);
  found.pins = library_pins(found.builds);
  return found;
}

}  // namespace whichgpu
