#include <algorithm>

#include "answers/judge/inventory.hpp"
#include "answers/judge/profiles.hpp"
#include "base/os/files.hpp"
#include "base/os/system.hpp"
#include "base/text/escape.hpp"
#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "fronts/api/check.hpp"
#include "software/survey.hpp"
#include "whichgpu/error.hpp"
#include "whichgpu/requirements.hpp"

namespace whichgpu {
namespace {

bool is_path_target(std::string_view target) {
  return target.find_first_of(os::is_windows ? "/\\." : "/.") != std::string_view::npos;
}

Requirements profile_in_file(std::string_view path) {
  return parse_profile(os::read_file(text_path(path), most_profile_bytes), path);
}

std::string searched_sites(Survey& survey) {
  std::vector<std::string> sites;
  for (const auto& site : survey.installation().environment.sites) sites.push_back(path_text(site));
  return sites.empty() ? "no Python environment was found" : "searched " + join(sites, ", ");
}

std::string builtin_profile_names() {
  std::vector<std::string> names;
  for (const Requirements& profile : builtin_profiles()) names.push_back(profile.target);
  return join(names, ", ");
}

Requirements forced_profile(std::string_view name) {
  if (auto profile = find_builtin_profile(name)) return *profile;
  if (is_path_target(name)) return profile_in_file(name);
  throw Error(ErrorKind::not_found, formatted("{} is no built-in profile ({})", in_quotes(name),
                                              builtin_profile_names()));
}

Requirements forced_package(std::string_view name, const TargetOptions& options) {
  Survey survey(options, toolchains());
  if (const Inventory* package = name.empty() ? nullptr : survey.package(name)) {
    return requirements_of(*package, formatted("package:{}", name), options);
  }
  throw Error(ErrorKind::not_found, formatted("no Python package {} is installed ({})",
                                              in_quotes(name), searched_sites(survey)));
}

/// A name may have a dot and yet be no file: `python3.12`, `ruamel.yaml`, a profile's version.
bool names_a_file(std::string_view target) {
  std::error_code absent;
  return is_path_target(target) &&
         (text_path(target).has_parent_path() ||
          std::filesystem::exists(std::filesystem::symlink_status(text_path(target), absent)));
}

}  // namespace

Requirements resolve_target(std::string_view target, const TargetOptions& options) {
  if (target.empty()) throw Error(ErrorKind::invalid_argument, "the target is empty");
  if (target.starts_with("profile:")) return forced_profile(target.substr(8));
  if (target.starts_with("package:")) return forced_package(target.substr(8), options);
  if (is_requirement(target)) {
    return resolve_packages({std::string(target)}, {}, options).targets.front();
  }
  Survey survey(options, toolchains());
  if (!names_a_file(target)) {
    if (auto profile = find_builtin_profile(target)) return *profile;
    const Inventory* found = survey.package(target);
    if (found == nullptr) found = survey.program(target);
    if (found != nullptr) return requirements_of(*found, target, options);
  }
  if (lower(target).ends_with(".json")) return profile_in_file(target);
  if (is_path_target(target)) {
    return requirements_of(survey.file(text_path(target)), target, options);
  }
  const bool is_here = is_file(text_path(target)) || is_folder(text_path(target));
  throw Error(ErrorKind::not_found,
              formatted("{} is no built-in profile ({}), installed Python package ({}) or program "
                        "on PATH; write {}",
                        in_quotes(target), builtin_profile_names(), searched_sites(survey),
                        is_here ? formatted("./{} for the one in this folder", target)
                                : "a file's path with a slash"));
}

EnvironmentTargets resolve_environment(const TargetOptions& options) {
  Survey survey(options, toolchains());
  const Installation& installation = survey.installation();
  const PythonEnvironment& environment = installation.environment;
  if (environment.sites.empty() && installation.conda.empty()) {
    throw Error(
        ErrorKind::not_found,
        "no Python or conda environment was found; activate one, name its interpreter, or "
        "name a profile, file, package or program to check; --list-profiles names the profiles");
  }
  EnvironmentTargets found{
      path_text(environment.prefix.empty() ? environment.sites.front() : environment.prefix)};
  for (const Inventory* package : survey.environment()) {
    const auto& through = package->through;
    const bool is_for_cpu = is_cpu_build(*package);
    const auto on_cpu = [](const Inventory* one) { return is_cpu_build(*one); };
    if (!is_for_cpu && !package->uses_gpu() && !through.empty() &&
        std::ranges::all_of(through, on_cpu)) {
      continue;
    }
    // One that has replaced a GPU build is a fault, and no choice.
    (is_for_cpu && package->overlaps.empty() ? found.cpu_builds : found.targets)
        .push_back(requirements_of(*package, package->provenance->name, options));
  }
  return found;
}

}  // namespace whichgpu
