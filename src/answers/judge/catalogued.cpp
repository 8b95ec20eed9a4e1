// What holds on any device for a package that is not installed.
#include <algorithm>

#include "answers/judge/inventory.hpp"
#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "model/finding_codes.hpp"
#include "software/catalogue/catalogue.hpp"

namespace whichgpu {
namespace {

std::optional<Finding> uninstallable_finding(const Build& build, const Destination& where) {
  const BuildFacts& facts = build.facts();
  const auto refusal = [&](const std::string& summary, std::string evidence, std::string fix) {
    return make_finding("wrong-platform", Severity::error, build.title() + ' ' + summary,
                        {std::move(evidence)}, std::move(fix));
  };
  if (!where.python.empty() && !meets_specifier(where.python + ".999", facts.python)) {
    return refusal("has no wheel for Python " + where.python, "it has them for " + facts.python,
                   "Use another Python or another release; --python-version asks about one.");
  }
  if (!where.glibc.empty() && !meets_specifier(where.glibc, ">=" + facts.glibc)) {
    return refusal(formatted("needs glibc {}, and this system has {}", facts.glibc, where.glibc),
                   facts.wheel, "Use an older release, or a container with a newer system.");
  }
  return std::nullopt;
}

Finding system_libraries_finding(const Inventory& inventory) {
  const std::vector<VendorLibrary>& libraries = inventory.catalogued->from_system;
  std::vector<std::string> wheels;
  for (const VendorLibrary& library : libraries) wheels.push_back(library.wheel);
  Fix fix{"Check it once it is installed, to see whether it finds them."};
  const Build& build = *inventory.catalogued->builds.front();
  for (const std::string& text : inventory.facts->installed_as) {
    Requirement whole = parse_requirement(text).value();
    if (whole.name != build.package || whole.extras.empty() ||
        !build.has_extra(whole.extras.front()) || inventory.catalogued->builds.size() > 1) {
      continue;
    }
    whole.specifier = formatted("=={}", build.version);
    fix = {"An extra brings them.", {inventory.provenance->installer.install({whole.to_string()})}};
  }
  return make_finding(
      "library-missing", Severity::warning,
      "it does not bring the GPU's libraries that it needs, and the system's were not judged",
      {"it needs those of " + join(wheels, ", ")}, std::move(fix));
}

Finding mismatch_in_list(const Inventory& inventory, const std::string& summary, bool fails,
                         const Build& other) {
  return make_finding(
      "built-for-other-version", fails ? Severity::error : Severity::warning, summary, {},
      formatted("`whichgpu suggest {} {}` names builds that fit each other.",
                inventory.metadata.name, facts_of_package(other.package).names.front()));
}

}  // namespace

std::vector<Finding> catalogue_findings(const Inventory& inventory, const Toolchain& toolchain) {
  const CatalogueNotes& notes = *inventory.catalogued;
  const Build& own = *notes.builds.front();
  std::vector<Finding> findings;
  for (const Build* build : notes.builds) {
    if (auto finding = uninstallable_finding(*build, inventory.provenance->installer.where)) {
      findings.push_back(std::move(*finding));
      break;
    }
  }
  for (const Requirement& required : notes.requirements) {
    if (std::ranges::count(own.facts().unresolvable, required.name) == 0) continue;
    findings.push_back(
        make_finding("library-missing", Severity::error,
                     formatted("it requires {}, which PyPI does not have", required.to_string()),
                     {}, "Take another release."));
    break;
  }
  for (const auto& [required, other] : notes.unmet) {
    findings.push_back(mismatch_in_list(
        inventory, formatted("it needs {}, not {}", required.to_string(), other->full_version()),
        true, *other));
  }
  if (const Build* other = notes.other_toolkit) {
    findings.push_back(
        mismatch_in_list(inventory,
                         formatted("it is built for {}, and refuses {}, which is built for {}",
                                   own.facts().variant, other->title(), other->facts().variant),
                         true, *other));
  }
  for (const std::string& lacking : notes.lacking) {
    findings.push_back(make_finding(
        "undetermined", Severity::warning,
        formatted("it needs {}, which the catalogue of {} lacks", lacking, catalogue_date()), {},
        "Install it, and check what is installed."));
  }
  if (!notes.from_system.empty()) findings.push_back(system_libraries_finding(inventory));
  if (!notes.off_path.empty()) {
    findings.push_back(make_finding(
        "library-missing", Severity::warning,
        "it finds the GPU's libraries in their wheels only if they are preloaded or on the "
        "loader's path",
        {}, formatted("Call `{}` before any other use of it.", inventory.facts->preloader)));
  }
  if (toolchain.library == nullptr && notes.toolkit_major && inventory.facts->framework) {
    findings.push_back(
        make_finding("driver-needed", Severity::note,
                     formatted("it needs the libraries of {} {}, which were not judged",
                               toolchain.toolkit, *notes.toolkit_major),
                     {}, "Check it once it is installed."));
  }
  if (!own.is_on_pypi()) {
    findings.push_back(make_finding(
        "documented-build", Severity::note,
        formatted("the {} builds are known from their makers' documents, and were not read",
                  own.facts().variant),
        {own.facts().index}, ""));
  }
  return findings;
}

std::string destination_text(const Provenance& package) {
  const Destination& where = package.installer.where;
  return where.platform.to_string() + (where.python.empty() ? "" : " with Python " + where.python);
}

std::string catalogue_description(const Inventory& inventory) {
  const CatalogueNotes& notes = *inventory.catalogued;
  const Build& own = *notes.builds.front();
  std::string text =
      formatted("{} for {}, {}, in the catalogue of {}", variant_of(inventory),
                destination_text(*inventory.provenance), own.facts().basis, catalogue_date());
  for (const Build* build : notes.assumed) text += "; with the newest " + build->title();
  for (const Inventory* framework : inventory.through) text += "; through " + title_of(*framework);
  if (!notes.unpinned_framework.empty()) {
    text += formatted("; without {}, which is not pinned", notes.unpinned_framework);
  }
  return text;
}

std::string variant_of(const Inventory& inventory) {
  const auto& builds = inventory.catalogued->builds;
  const auto with_code =
      std::ranges::find_if(builds, [](const Build* one) { return !one->binaries().empty(); });
  return (with_code != builds.end() ? *with_code : builds.front())->facts().variant;
}

}  // namespace whichgpu
