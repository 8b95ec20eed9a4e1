#include "answers/suggest/replacements.hpp"

#include <algorithm>

#include "answers/judge/inventory.hpp"
#include "answers/suggest/commands.hpp"
#include "base/text/strings.hpp"
#include "runtimes/runtime.hpp"

namespace whichgpu {
namespace {

/// Whether the user's releases each ask for one version of the framework, and so must change too.
bool pins(const Provenance& user, const Provenance& framework, const Catalogue& catalogue) {
  const std::vector<const Build*> builds = catalogue.builds_of(user.name);
  const auto required =
      builds.empty() ? std::nullopt : framework_of(*builds.front(), framework.installer.where);
  return required && required->name == framework.name &&
         !pinned_version(required->specifier).empty();
}

}  // namespace

Commands Replacements::commands(const Provenance& package, const Device& device,
                                std::string_view file) {
  // One environment has the builds of one runtime.
  const Runtime& runtime = runtime_of(device);
  const std::vector<Device> counted = gpus_that_count(machine_).devices;
  if (package.is_editable || counted.empty() || &runtime_of(counted.front()) != &runtime) return {};
  if (package.installer.tool == Installer::Tool::conda) {
    const auto level_of = runtime.gate.toolkit_level;
    return level_of != nullptr
               ? package.other_conda_build(device.compute_capability, level_of(device))
               : Commands();
  }
  const auto helps = [&](const Replacement& one) {
    return !one.commands.empty() && std::ranges::none_of(one.gaps, [&](const Finding& gap) {
      return !file.empty() && contains(gap.summary + join(gap.evidence, " "), file);
    });
  };
  if (const Replacement& for_all = known(package, nullptr); helps(for_all)) return for_all.commands;
  if (machine_.devices.size() == 1) return {};
  const Replacement& for_one = known(package, &device);
  return helps(for_one) ? for_one.commands : Commands();
}

const Replacements::Replacement& Replacements::known(const Provenance& package,
                                                     const Device* only) {
  const auto [entry, is_new] = known_.try_emplace({package.name, only != nullptr ? only->id : ""});
  if (is_new) entry->second = search(package, only);
  return entry->second;
}

Replacements::Replacement Replacements::search(const Provenance& package,
                                               const Device* only) const {
  const Catalogue catalogue(package.installer.where.platform);
  const BuildNotes& notes = *target_.build;
  Demands demands{{}, {gpus_that_count(machine_)}, package.installer, notes.pypi_only};
  if (only != nullptr) demands.machines.front().devices = {*only};
  // Any of a framework's distributions may take its place.
  const PackageFacts& facts = *package.facts;
  demands.packages.push_back({facts.framework ? facts.names.front() : package.name});
  if (ways_to_install(demands.packages.front(), catalogue).empty()) return {};
  PackageNames companions = package.companions;
  if (notes.package && std::ranges::count(companions, notes.package->name) == 0 &&
      pins(*notes.package, package, catalogue)) {
    companions.push_back(notes.package->name);
  }
  PackageNames uncatalogued;
  for (const std::string& name : companions) {
    if (catalogue.has_package(name)) {
      demands.packages.push_back({name});
    } else {
      uncatalogued.push_back(name);
    }
  }
  Search search(catalogue, std::move(demands));
  const auto found = search.run();
  if (!found) return {};

  Replacement replacement;
  if (PackageNames removed = package.parts; !removed.empty()) {
    std::ranges::copy(package.companions, std::back_inserter(removed));
    replacement.commands.push_back(package.installer.uninstall(removed));
  }
  std::ranges::move(install_commands(*found, package.installer, uncatalogued),
                    std::back_inserter(replacement.commands));
  std::vector<Choice> all = found->builds;
  std::ranges::copy(found->pins, std::back_inserter(all));
  for (const Verdict& verdict : search.verdicts(all.front(), all)) {
    std::ranges::copy_if(verdict.findings, std::back_inserter(replacement.gaps),
                         [](const Finding& one) { return one.code == "no-device-code"; });
  }
  return replacement;
}

}  // namespace whichgpu
