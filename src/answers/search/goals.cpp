#include "answers/search/goals.hpp"

#include <algorithm>

#include "base/text/strings.hpp"
#include "software/link/linker.hpp"

namespace whichgpu {
namespace {

Trial trial_on(const std::vector<Machine>& machines, PackageSet set, const std::string& name,
               bool until_refused) {
  const auto linker = std::make_shared<Linker>(std::move(set), TargetOptions(), Toolchains());
  const LinkedPackage& linked = linker->link(name);
  Trial result{std::make_shared<Target>(bare_target(
      linked.package->title(), std::make_shared<TargetSoftware>(assess({linker, &linked}))))};
  for (const Machine& machine : machines) {
    const Judge judge(machine, JudgeMode::candidate);
    for (const Device& device : machine.devices) {
      const Judgement& one = result.judgements.emplace_back(judge(*result.target, device));
      if (until_refused && one.verdict == Compatibility::incompatible) return result;
    }
  }
  if (machines.empty()) result.judgements.push_back(judge_anywhere(*result.target));
  return result;
}

}  // namespace

const Runtime& Goals::runtime() const {
  return machines.empty() ? runtime_of(default_api) : runtime_of(machines.front().devices.front());
}

std::vector<const Member*> Goals::members_for(const std::string& package) const {
  std::vector<const Member*> found;
  for (const auto& [name, member] : installation->members) {
    if (name == package) {
      found.insert(found.begin(), &member);
    } else if (!name.empty() && fits_any(name, rules_of(package).names)) {
      found.push_back(&member);
    }
  }
  return found;
}

// Not every wheel for ARM64 has its variant in its version.
std::string Goals::version_to_ask(const Package& build) const {
  const std::string& version = build.version();
  return installer.where.platform.processor == "ARM64" ? version.substr(0, version.find('+'))
                                                       : version;
}

Trial Goals::trial(PackageSet set, const std::string& name) const {
  return trial_on(machines, std::move(set), name, false);
}

Trial Goals::trial_alone(const Choice& choice, const std::function<PackageSet()>& make_set) const {
  const std::string name(choice.build->package);
  if (!known_trials) return trial_on(machines, make_set(), name, !wants_reasons);
  Names devices;
  for (const Machine& machine : machines) {
    for (const Device& one : machine.devices) {
      devices.push_back(one.id + ' ' + one.driver_version.value_or(Version()).to_string());
    }
  }
  const auto [entry, is_new] = known_trials->try_emplace(devices);
  KnownTrials& known = entry->second;
  if (is_new) known.machines = machines;
  Trial& trial = known.by_build[{choice.build, choice.extras}];
  if (!trial.target) trial = trial_on(known.machines, make_set(), name, !wants_reasons);
  return trial;
}

std::string family_name(const std::string& package) {
  const PackageRules& rules = rules_of(package);
  return rules.is_framework() || rules.provides.cpu_builds ? rules.names.front() : package;
}

std::vector<PipRequirement> ways_to_install(const PipRequirement& wanted,
                                            const Catalogue& catalogue, const Runtime& runtime) {
  PipRequirement plain = wanted;
  for (const PackageRules& data : all_package_rules()) {
    if (data.is_framework() && data.install.conda == wanted.name) plain.name = data.names.front();
  }
  const bool is_catalogued = catalogue.has_package(plain.name);
  std::vector<PipRequirement> ways;
  for (const std::string& text : rules_of(plain.name).install.requirements) {
    const auto is_named_for_other = [&](const Toolkit& one) {
      return one.runtime != runtime.name && contains(text, one.tags.back());
    };
    if (std::ranges::any_of(toolkits(), is_named_for_other)) continue;
    PipRequirement way = parse_requirement(text).value();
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
    if (!runtime.gate.files || !chosen.devices.empty()) continue;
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

}  // namespace whichgpu
