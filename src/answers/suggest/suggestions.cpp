#include "answers/suggest/suggestions.hpp"

#include <algorithm>
#include <utility>

#include "answers/search/change.hpp"
#include "answers/suggest/from_source.hpp"
#include "answers/suggest/left_alone.hpp"
#include "answers/suggest/reasons.hpp"
#include "answers/wording/blockers.hpp"
#include "answers/wording/commands.hpp"
#include "answers/wording/findings.hpp"
#include "base/text/escape.hpp"
#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "model/fix.hpp"
#include "whichgpu/error.hpp"

namespace whichgpu {
namespace {

/// Takes the packages that the catalogue lacks out of `packages`, and says so. Throws Error if none
/// is left where one must be, or for an extra that a package does not have.
std::vector<Finding> pass_over_unknown(std::vector<PipRequirement>& packages,
                                       const Catalogue& catalogue, bool must_leave_one) {
  Names unknown;
  std::erase_if(packages, [&](const PipRequirement& wanted) {
    return ways_to_install(wanted, catalogue).empty() && add_once(unknown, wanted.name);
  });
  if (packages.empty() && must_leave_one) {
    Names names;
    for (const std::string& name : catalogue.packages()) {
      const std::string family = family_name(name);
      add_once(names, contains(family, "*") ? name : family);
    }
    for (const PackageRules& data : all_package_rules()) {
      if (data.install.from_source) names.push_back(data.names.front());
    }
    throw Error(
        ErrorKind::not_found,
        formatted("the catalogue has no package {}; name the framework that it uses, or one of: {}",
                  in_quotes(unknown.front()), join(names, ", ")));
  }
  for (const PipRequirement& wanted : packages) {
    const std::vector<PipRequirement> ways = ways_to_install(wanted, catalogue);
    const std::vector<const Build*> builds = catalogue.builds_of(ways.front().name);
    for (const std::string& extra : builds.empty() ? Names() : wanted.extras) {
      if (std::ranges::any_of(builds, [&](const Build* one) { return one->has_extra(extra); })) {
        continue;
      }
      throw Error(
          ErrorKind::not_found,
          formatted("{} has no extra {} that bears on GPUs; leave it out", wanted.name, extra));
    }
  }
  if (unknown.empty()) return {};
  return {make_finding("not-in-catalogue", Severity::note,
                       "passed over, as the catalogue lacks them: " + join(unknown, ", "), {},
                       {"Install them afterwards, and then run `whichgpu check`."})};
}

/// The answer for builds that were found.
class Proposal {
 public:
  Proposal(Search& search, const Found& found, Suggestions& result)
      : search_(search), found_(found), result_(result) {}

  void run() {
    std::vector<Trial> trials;
    std::vector<Suggestion> unasked;
    for (const Choice& choice : found_.all()) {
      const LinkedPackage& linked =
          trials.emplace_back(search_.trial(choice, found_.all())).linked();
      if (!search_.goals().nearest.contains(family_name(linked.package->name))) {
        result_.suggestions.push_back(suggestion_of(choice, linked));
      } else if (!search_.beside().has(linked)) {
        unasked.push_back(suggestion_of(choice, linked));
      }
    }
    std::ranges::move(unasked, std::back_inserter(result_.suggestions));
    for (std::size_t at = 0; at < found_.builds.size(); ++at) {
      for (const Judgement& judgement : trials[at].judgements) add_findings(judgement);
    }
    for (const Choice& pin : found_.pins) {
      add_finding("pinned-library", Severity::note,
                  pin.build->title() + " is pinned, as later releases do not serve every GPU here",
                  {});
    }
    const Names lines = command_lines(change_steps(search_, found_));
    result_.commands.insert(result_.commands.end(), lines.begin(), lines.end());
    if (lines.empty()) {
      add_finding("already-installed", Severity::note, "these builds are installed already", {});
    }
  }

 private:
  void add_finding(FindingCode code, Severity severity, std::string summary, Fix fix) {
    result_.findings.push_back(
        make_finding(code, severity, std::move(summary), {}, std::move(fix)));
  }

  static Suggestion suggestion_of(const Choice& choice, const LinkedPackage& linked) {
    const Build& build = *choice.build;
    const auto narrowest = std::ranges::find_if(
        linked.parts, [](const Package* one) { return contains(one->build.python, "<"); });
    return {std::string(build.package),
            std::string(build.version),
            variant_of(linked),
            build.facts().basis,
            exact_requirement(choice).to_string(),
            (narrowest != linked.parts.end() ? *narrowest : linked.package)->build.python};
  }

  void add_findings(Judgement judgement) {
    for (Problem& problem : std::exchange(judgement.problems, {})) {
      // An installed framework is judged here without its files' surroundings.
      if (problem.package != nullptr && search_.beside().stays(problem.package->package->name)) {
        continue;
      }
      const auto* fault = std::get_if<Fault>(&problem.cause);
      if (fault != nullptr && *fault == Fault::libraries_not_brought) {
        if (search_.goals().installer.site.empty()) {
          left_to_system_.insert(problem.package->package->title());
        }
      } else if (problem.severity != Severity::note || problem.code == "documented-build" ||
                 problem.code == "driver-needed") {
        // Other advice would be to install another build.
        if (problem.code != "ptx-too-new" && problem.code != "library-missing") {
          problem.loss = Loss::little;
        }
        judgement.problems.push_back(std::move(problem));
      }
    }
    Remedy none;
    std::vector<Finding> findings = findings_of(judgement, none);
    for (const std::string& title : std::exchange(left_to_system_, {})) {
      findings.push_back(make_finding(
          "library-missing", Severity::warning,
          title + " does not look for the GPU's libraries where their wheels put them", {},
          {"Once they are installed, `whichgpu check` gives the command that puts them on the "
           "loader's path."}));
    }
    for (Finding& finding : findings) {
      finding.device.reset();
      if (std::ranges::count(result_.findings, finding.summary, &Finding::summary) == 0) {
        result_.findings.push_back(std::move(finding));
      }
    }
  }

  Search& search_;
  const Found& found_;
  Suggestions& result_;
  std::set<std::string> left_to_system_;
};

void propose(const Catalogue& catalogue, const Goals& goals, Suggestions& result) {
  const Change change = find_change(catalogue, goals);
  if (change.found) {
    std::ranges::move(
        why_not_newer(catalogue, change.search->goals(), *change.search, *change.found),
        std::back_inserter(result.findings));
    return Proposal(*change.search, *change.found, result).run();
  }
  if (change.blocker) {
    return result.findings.push_back(
        make_finding("no-build-fits", Severity::error,
                     "no build fits what is installed: " + blocker_text(*change.blocker), {},
                     {blocker_advice(*change.blocker)}));
  }
  const Goals afresh{goals.packages, goals.machines, goals.installer, goals.pypi_only};
  Search search(catalogue, afresh);
  const bool fits_afresh = search.run().has_value();
  result.findings.push_back(fits_afresh ? make_finding("no-build-fits", Severity::error,
                                                       "no build fits what is installed", {},
                                                       {"Use a new environment."})
                                        : why_nothing_fits(catalogue, afresh, search));
  if (result.findings.back().severity != Severity::error) result.answer = Answer::unknown;
}

}  // namespace

Suggestions suggestions_for(const std::vector<Machine>& machines,
                            std::vector<PipRequirement> packages, const Installer& installer,
                            std::shared_ptr<const Installation> installation,
                            std::shared_ptr<BuildTools> tools, bool pypi_only) {
  const WheelPlatform& where = installer.where;
  const Catalogue catalogue(where);
  SourceSuggestions from_source(packages, std::move(tools));
  std::vector<Finding> notes = pass_over_unknown(packages, catalogue, from_source.is_empty());
  Suggestions result{Answer::unknown, std::string(catalogue_date()), where.platform.to_string(),
                     where.python_name()};
  Goals goals{std::move(packages),
              {},
              installer,
              pypi_only || installer.is_managed_by(Project::Manager::pixi),
              std::move(installation)};
  for (const Machine& machine : machines) {
    if (!goals.machines.emplace_back(gpus_that_count(machine)).devices.empty()) continue;
    const bool is_certain = machine.devices.empty() && machine.warnings.empty();
    if (is_certain) result.answer = Answer::no;
    result.findings = {make_finding(
        is_certain ? FindingCode("no-gpu") : FindingCode("undetermined"),
        is_certain ? Severity::error : Severity::warning,
        machine.devices.empty() ? "no GPU was found"
                                : "the catalogue has no builds for this machine's GPUs",
        machine.warnings,
        {"Name a GPU with --gpu. If one is missing here, `whichgpu doctor` says why."})};
    return result;
  }
  for (const Device& device : goals.machines.front().devices) result.devices.push_back(device.id);
  result.answer = Answer::yes;
  answer_for_builds_left_alone(catalogue, goals, result);
  from_source.choose(catalogue, goals, result);
  if (!goals.packages.empty()) propose(catalogue, goals, result);
  from_source.propose(goals, result);
  std::ranges::move(notes, std::back_inserter(result.findings));
  std::ranges::stable_sort(result.findings, {}, &Finding::severity);
  if (!result.findings.empty() && result.findings.front().severity == Severity::error) {
    result.answer = Answer::no;
    result.commands.clear();
  }
  return result;
}

}  // namespace whichgpu
