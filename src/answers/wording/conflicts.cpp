#include "answers/wording/conflicts.hpp"

#include <algorithm>

#include "base/text/format.hpp"
#include "base/text/strings.hpp"

namespace whichgpu {
namespace {

Account installed_mismatch(const LinkedPackage& linked, const Conflict& conflict) {
  const std::string& other = conflict.other->installer_name();
  const std::string& version = conflict.other->version();
  const std::string& specifier = conflict.specifier;
  const std::string built =
      conflict.user == linked.package ? linked.package->title() : conflict.user->name;
  Names evidence;
  if (!specifier.empty()) evidence.push_back(formatted("{} needs {}{}", built, other, specifier));
  if (const auto& lost = conflict.lost_symbol) {
    evidence.push_back(formatted("{} needs {}, which the installed {} does not have",
                                 short_name(lost->first), lost->second, other));
  }
  const std::string wanted = specifier.empty()             ? "another " + other
                             : specifier.starts_with("==") ? other + ' ' + specifier.substr(2)
                                                           : other + specifier;
  return {formatted("{} was built for {}, but {} is installed", built, wanted, version), evidence,
          conflict.kind == Conflict::Kind::known_break
              ? formatted("Install {}.", wanted)
              : formatted("Install or build the one that goes with {} {}.", other, version),
          conflict.user == linked.package};
}

}  // namespace

std::string toolkit_text(const ToolkitVersion& version) {
  return version.minor
             ? formatted("{}{}{}", version.toolkit->tags.front(), version.major, *version.minor)
             : formatted("{} {}", version.toolkit->name, version.major);
}

Account account_of_conflict(const LinkedPackage& linked, const Conflict& conflict) {
  using Kind = Conflict::Kind;
  const std::string user = conflict.user->title();
  const std::string other = conflict.other != nullptr ? conflict.other->title() : "the list";
  if (conflict.kind == Kind::same_files) {
    const auto [first, second] = std::minmax(conflict.name, conflict.other_name);
    return {formatted("{} and {} would overwrite each other's files, in an order that is not known",
                      first, second),
            {},
            "Keep one of them; `whichgpu suggest` names builds that fit each other."};
  }
  const auto name_of = [](const Package* one) {
    return one->rules->names.empty() ? one->name : one->rules->names.front();
  };
  Names both{name_of(conflict.user)};
  if (conflict.other != nullptr) add_once(both, name_of(conflict.other));
  const std::string ask =
      formatted("`whichgpu suggest {}` names builds that fit each other.", join(both, " "));
  if (conflict.kind == Kind::pins) {
    const std::string rival =
        conflict.other_specifier.empty()
            ? "not " + conflict.other->version()
            : formatted("and {} needs {}{}", other, conflict.name, conflict.other_specifier);
    return {
        formatted("{} needs {}{}, {}", user, conflict.name, conflict.specifier, rival), {}, ask};
  }
  if (conflict.kind == Kind::toolkit) {
    const ToolkitVersion& theirs = *conflict.other->toolkit;
    const auto ours = conflict.user->toolkit.value_or(
        ToolkitVersion{theirs.toolkit, linked.toolkit_major(*theirs.toolkit).value_or(0)});
    const bool by_library = !conflict.name.empty();
    return {formatted("{} is built for {}, and {} {}, which is built for {}",
                      conflict.costs_features ? "the library of " + user : user, toolkit_text(ours),
                      by_library ? "does not load with" : "refuses", other, toolkit_text(theirs)),
            by_library ? Names{"it links " + conflict.name} : Names(), ask};
  }
  if (conflict.user->origin != PackageOrigin::catalogue) {
    return installed_mismatch(linked, conflict);
  }
  const FrameworkLinks& links = conflict.user->build.links;
  if (const auto& lost = conflict.lost_symbol; lost && conflict.specifier.empty()) {
    return {formatted("{} does not load with {}",
                      conflict.costs_features ? "the library of " + user : user, other),
            {formatted("{} needs {}, which {} does not have", short_name(lost->first), lost->second,
                       other),
             formatted("it finds all its symbols in {}{}", links.package, links.loads_with)},
            ask};
  }
  if (conflict.specifier == links.loads_with && !conflict.stops_install && !conflict.is_bound &&
      !conflict.lost_symbol) {
    return {formatted("{} may not load with {}, whose symbols the catalogue lacks", user, other),
            {formatted("it finds all its symbols in {}{}", links.package, links.loads_with)},
            ask};
  }
  return {formatted("{} needs {}{}, not {}", user, conflict.other->name, conflict.specifier,
                    conflict.other->version()),
          {},
          ask};
}

}  // namespace whichgpu
