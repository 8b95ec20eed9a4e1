#include "answers/search/search.hpp"

#include <algorithm>

#include "answers/judge/packaging.hpp"
#include "base/text/strings.hpp"
#include "software/link/conflicts.hpp"

namespace whichgpu {
namespace {

/// The weightiest problem of the verdicts that are worse than `worst`: a certain problem before a
/// doubt, and a problem that no driver mends before one that a driver would.
std::optional<Rejection> objection(const Build* build, const Trial& trial, Compatibility worst) {
  const auto weight = [](const Problem& one) {
    return std::tuple(one.is_error(), one.is_error() && one.code.reason() != reason_driver,
                      one.code == "undetermined");
  };
  std::optional<Rejection> found;
  for (const Judgement& judgement : trial.judgements) {
    for (const Problem& one : judgement.problems) {
      if ((judgement.verdict <= worst && !one.bars_choice()) ||
          (found && weight(one) <= weight(found->problem()))) {
        continue;
      }
      found = {Rejection::Kind::problem,
               build,
               trial.target,
               {judgement.target, judgement.view, judgement.device, {one}}};
    }
  }
  return found;
}

Rejection mismatch(Rejection::Kind kind, const Build* build, const Build* other) {
  return {kind, build, nullptr, {.problems = {{"conflicting-packages", Severity::error}}}, other};
}

PipRequirement exact_version(const Build& build) {
  return {std::string(build.package), "==" + build.full_version()};
}

std::optional<int> toolkit_major_of(const LinkedPackage& linked) {
  const auto part =
      std::ranges::find_if(linked.parts, [](auto* one) { return one->toolkit.has_value(); });
  return part != linked.parts.end() ? std::optional((*part)->toolkit->major) : std::nullopt;
}

/// The parts that hold its code are not in the catalogue, so it is no build to speak of.
bool lacks_its_code(const LinkedPackage& linked) {
  return !linked.unknown.empty() && !toolkit_major_of(linked);
}

}  // namespace

std::vector<Choice> Found::all() const {
  std::vector<Choice> choices = builds;
  choices.insert(choices.end(), pins.begin(), pins.end());
  return choices;
}

std::vector<Search::Candidate>& Search::candidates_for(const PipRequirement& wanted) {
  const auto [found, is_new] = candidates_.try_emplace(wanted.to_string());
  std::vector<Candidate>& candidates = found->second;
  if (!is_new) return candidates;
  for (const PipRequirement& way : ways_to_install(wanted, catalogue_, goals_.runtime())) {
    const std::string& offered = rules_of(way.name).install.offered;
    const bool asks_for_older = !can_be_met(way.specifier + ',' + offered);
    for (const Build* build : catalogue_.builds_of(way.name)) {
      if (!asks_for_older && !meets_specifier(build->version, offered)) continue;
      // PyPI's build stands for the variant that it is, though its version does not say so.
      const std::string version =
          std::string(build->version) +
          (contains(way.specifier, "+") ? '+' + build->facts().variant : "");
      if (meets_specifier(version, way.specifier) && (!goals_.pypi_only || build->is_on_pypi())) {
        candidates.push_back({{build, way.extras}, PackageVersion::parse(build->version).value()});
      }
    }
  }
  put_in_order(candidates, wanted.name);
  return candidates;
}

// Near an installed release are its other builds, then each later series at its last patch, and
// then the earlier releases. Of one release, the variant that the environment has comes first.
void Search::put_in_order(std::vector<Candidate>& candidates, const std::string& package) const {
  const auto members = goals_.members_for(package);
  std::set<std::string> labels;
  for (const auto& [name, member] : goals_.installation->members) {
    if (!member.parts.empty() && !member.label().empty()) labels.insert(member.label());
  }
  std::ranges::stable_partition(candidates, [&](const Candidate& one) {
    const Build& build = *one.choice.build;
    return labels.empty() ? goals_.installation->find(std::string(build.package)) != nullptr
                          : !build.is_on_pypi() && labels.contains(build.facts().variant);
  });
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::version);
  const auto installed = goals_.nearest.contains(package) && !members.empty()
                             ? PackageVersion::parse(release_of(members.front()->version))
                             : std::nullopt;
  if (!installed) return;
  std::ranges::stable_sort(candidates, {}, [&](const Candidate& one) {
    std::vector series = one.version.release;
    series.resize(one.version > *installed ? 2 : 0);
    return std::pair(one.version < *installed, series);
  });
}

PackageSet Search::set_for(const Choice& choice, std::vector<Choice> among, bool with_frameworks) {
  among.insert(among.begin(), choice);
  PackageSet set = reader_.set_of(among, false);
  if (!with_frameworks) return set;
  return beside_.add_frameworks(set) ? set : reader_.set_of(std::move(among), true);
}

Trial Search::trial(const Choice& choice, std::vector<Choice> among, bool with_frameworks) {
  return goals_.trial(set_for(choice, std::move(among), with_frameworks),
                      std::string(choice.build->package));
}

void Search::examine(Candidate& candidate) {
  if (candidate.alone) return;
  const Build* build = candidate.choice.build;
  std::erase_if(candidate.choice.extras,
                [&](const std::string& extra) { return !build->has_extra(extra); });
  candidate.alone =
      goals_.trial_alone(candidate.choice, [&] { return set_for(candidate.choice, {}, false); });
  // What a vendor's library lacks is lost to every package that uses it.
  candidate.fault = objection(
      build, *candidate.alone,
      is_vendor_package(build->package) ? Compatibility::compatible : Compatibility::partial);
  if (candidate.fault) return;
  if (auto blocker = beside_.blocker(candidate.alone->linked(),
                                     [&] { return set_for(candidate.choice, {}, false); })) {
    candidate.fault = mismatch(Rejection::Kind::installation, build, nullptr);
    candidate.fault->blocker = std::move(blocker);
  }
}

bool Search::is_no_better(const Candidate& candidate) const {
  const LinkedPackage& linked = candidate.alone->linked();
  const auto is_unwanted = [&](const Problem& one) {
    return goals_.unwanted.contains({one.code.name(), short_name(one.file)});
  };
  return (goals_.must_change.contains(family_name(linked.package->name)) && beside_.has(linked)) ||
         std::ranges::any_of(candidate.alone->judgements, [&](const Judgement& one) {
           return std::ranges::any_of(one.problems, is_unwanted);
         });
}

/// What the gate would say of `one` beside `other`. Only an extension is judged anew, since the
/// rest can clash by their requirements alone.
std::optional<Rejection> Search::conflict(const Candidate& one, const Candidate& other) {
  const auto [entry, is_new] = conflicts_.try_emplace({&one, &other});
  std::optional<Rejection>& found = entry->second;
  if (!is_new) return found;
  const LinkedPackage& linked = one.alone->linked();
  const Build* own = one.choice.build;
  const Build* base = other.choice.build;
  for (const Package* ours : linked.parts) {
    for (const Package* theirs : other.alone->linked().parts) {
      const auto clash = install_conflict(*ours, *theirs);
      if (!clash) continue;
      const Judgement& judged = one.alone->judgements.front();
      Problem problem = conflict_problem(*clash, linked);
      problem.code = "conflicting-packages";  // What `check` doubts, `suggest` does not offer.
      return found = {Rejection::Kind::problem,
                      own,
                      one.alone->target,
                      {judged.target, judged.view, nullptr, {problem}}};
    }
  }
  if (std::ranges::count(linked.absent_frameworks, base->package) == 0) return found;
  return found = objection(own, trial(one.choice, {other.choice}), Compatibility::partial);
}

std::optional<Rejection> Search::obstacle(const Candidate& candidate, std::size_t taken_count) {
  std::optional<Rejection> reason = candidate.fault;
  const Build* own = candidate.choice.build;
  for (std::size_t at = 0; at < taken_count && !reason; ++at) {
    const Candidate& taken = *taken_[at];
    const Build* other = taken.choice.build;
    const auto ours = toolkit_major_of(candidate.alone->linked());
    const auto theirs = toolkit_major_of(taken.alone->linked());
    const auto goes_with = [](const Build* a, const Build* b) {
      return std::ranges::count(rules_of(a->package).install.companions, b->package) != 0;
    };
    // One command takes a framework and its companions from one index, if it can.
    if (!mixes_toolkits_ && own->facts().index != other->facts().index &&
        (goes_with(own, other) || goes_with(other, own))) {
      reason = mismatch(Rejection::Kind::other_index, own, other);
    }
    if (!reason) reason = conflict(candidate, taken);
    if (!reason) reason = conflict(taken, candidate);
    if (!reason && !mixes_toolkits_ && ours && theirs && ours != theirs) {
      reason = mismatch(Rejection::Kind::other_toolkit, own, other);
    }
  }
  if (reason) reason->build = own;
  return reason;
}

bool Search::fits(Candidate& candidate, std::size_t goal) {
  examine(candidate);
  if (lacks_its_code(candidate.alone->linked()) || is_no_better(candidate)) return false;
  auto reason = obstacle(candidate, taken_.size());
  if (!reason) return true;
  std::vector<Rejection>& noted = rejections_[goal];
  if (std::ranges::count(noted, reason->build, &Rejection::build) == 0) {
    noted.push_back(std::move(*reason));
  }
  return false;
}

bool Search::extend(std::vector<PipRequirement> wanted) {
  const std::size_t goal = taken_.size();
  if (goal == wanted.size()) return true;
  rejections_.resize(std::max(rejections_.size(), wanted.size()));
  // Looking ahead keeps a dead end at the last package from being met for every choice before it.
  for (std::size_t later = goal + 1; later < wanted.size(); ++later) {
    const auto is_open = [&](Candidate& one) { return fits(one, later); };
    if (std::ranges::none_of(candidates_for(wanted[later]), is_open)) return false;
  }
  for (Candidate& candidate : candidates_for(wanted[goal])) {
    if (!fits(candidate, goal)) continue;
    std::vector<PipRequirement> next = wanted;
    const Names& frameworks = candidate.alone->linked().absent_frameworks;
    const auto names_it = [&](const PipRequirement& one) {
      return ways_to_install(one, catalogue_).front().name == frameworks.front();
    };
    const auto stays = [&](const std::string& name) { return beside_.stays(name); };
    if (!frameworks.empty() && std::ranges::none_of(wanted, names_it) &&
        std::ranges::none_of(frameworks, stays)) {
      next.push_back({frameworks.front()});
    }
    taken_.push_back(&candidate);
    if (extend(std::move(next))) return true;
    taken_.pop_back();
  }
  return false;
}

std::vector<Choice> Search::library_pins(const std::vector<Choice>& builds) {
  Found found{builds};
  // An error weighs more than any number of gaps.
  const auto gaps = [&](const std::vector<Choice>& among) {
    std::pair<std::ptrdiff_t, std::ptrdiff_t> count;
    for (const Choice& build : builds) {
      const Trial judged = trial(build, among);
      for (const Judgement& one : judged.judgements) {
        count.first += std::ranges::count_if(one.problems, &Problem::is_error);
        count.second += std::ranges::count(one.problems, Loss::features, &Problem::loss);
      }
    }
    return count;
  };
  for (const Candidate* user : taken_) {
    for (const Package* newest : user->alone->linked().assumed) {
      const std::vector<Choice> before = found.all();
      auto fewest = gaps(before);
      for (const Build* older : catalogue_.builds_of(newest->name)) {
        if (fewest == decltype(fewest)()) break;
        if (beside_.pins().against(exact_version(*older), "")) continue;
        std::vector<Choice> with = before;
        with.push_back({older});
        if (const auto left = gaps(with); left < fewest) {
          fewest = left;
          found.pins.assign(with.begin() + std::ssize(builds), with.end());
        }
      }
    }
  }
  return found.pins;
}

std::optional<Rejection> Search::rejection_of_newest(std::size_t goal) {
  const Candidate& taken = *taken_[goal];
  // A release may have several builds. The build that came nearest shows the real obstacle.
  const auto nearness = [&](const Candidate& one) {
    return std::pair(!one.fault, toolkit_major_of(one.alone->linked()) ==
                                     toolkit_major_of(taken.alone->linked()));
  };
  const Candidate* nearest = nullptr;
  for (const Candidate& one : candidates_for(goals_.packages[goal])) {
    if (one.version == taken.version || (nearest != nullptr && one.version != nearest->version)) {
      break;
    }
    if (lacks_its_code(one.alone->linked())) continue;
    if (nearest == nullptr || nearness(one) > nearness(*nearest)) nearest = &one;
  }
  if (nearest == nullptr) return std::nullopt;
  return obstacle(*nearest, goal)
      .value_or(mismatch(Rejection::Kind::no_partner, nearest->choice.build, nullptr));
}

std::optional<Found> Search::run() {
  if (!extend(goals_.packages)) {
    const auto is_preference = [](const Rejection& one) {
      return one.kind == Rejection::Kind::other_toolkit || one.kind == Rejection::Kind::other_index;
    };
    if (std::ranges::none_of(
            rejections_, [&](auto& some) { return std::ranges::any_of(some, is_preference); })) {
      return std::nullopt;
    }
    mixes_toolkits_ = true;
    rejections_.clear();
    if (!extend(goals_.packages)) return std::nullopt;
  }
  Found found;
  for (const Candidate* one : taken_) found.builds.push_back(one->choice);
  found.pins = library_pins(found.builds);
  return found;
}

}  // namespace whichgpu
