// The questions about packages that are not installed.
#include <algorithm>

#include "answers/judge/listed.hpp"
#include "answers/suggest/suggestions.hpp"
#include "base/text/escape.hpp"
#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "fronts/api/check.hpp"
#include "runtimes/runtime.hpp"
#include "whichgpu/error.hpp"

namespace whichgpu {
namespace {

Requirement typed_requirement(const std::string& text) {
  auto required = parse_requirement(text);
  if (required && required->url.empty() && required->marker.empty()) return *required;
  throw Error(
      ErrorKind::invalid_argument,
      formatted(
          "{} is not a package and a version; write torch, torch==2.7.1 or 'jax[cuda12]==0.6.2'",
          in_quotes(text)));
}

}  // namespace

ListedTargets resolve_packages(const std::vector<std::string>& requirements,
                               const std::vector<std::filesystem::path>& files,
                               const TargetOptions& options) {
  const Installer installer = install_site(options, toolchains()).installer;
  std::vector<std::string> extras;
  for (const std::string& some : options.extras) {
    for (const std::string_view extra : split(some, ',')) {
      extras.push_back(normalised_package_name(trim(extra)));
    }
  }
  PackageList list;
  for (const std::string& text : requirements) list.packages.push_back({typed_requirement(text)});
  for (const auto& file : files) read_package_list(file, {installer.where, extras}, list);
  return listed_targets(list, installer, options);
}

Suggestions suggest(const std::vector<Machine>& machines, const std::vector<std::string>& packages,
                    const TargetOptions& options) {
  if (machines.empty() || packages.empty()) {
    throw Error(ErrorKind::invalid_argument,
                machines.empty() ? "no machine is given" : "name a package, such as torch");
  }
  std::vector<Requirement> wanted;
  for (const std::string& text : packages) {
    const Requirement one = typed_requirement(text);
    const auto same = std::ranges::find(wanted, one.name, &Requirement::name);
    if (same == wanted.end()) {
      wanted.push_back(one);
    } else if (!one.specifier.empty()) {
      same->specifier += (same->specifier.empty() ? "" : ",") + one.specifier;
    }
  }
  const TargetOptions there = for_machine(options, machines.front());
  return suggestions_for(machines, wanted, install_site(there, toolchains()), options.pypi_only);
}

Suggestions suggest(const Machine& machine, const std::vector<std::string>& packages,
                    const TargetOptions& options) {
  return suggest(std::vector{machine}, packages, options);
}

}  // namespace whichgpu
