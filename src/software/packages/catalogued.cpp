#include "software/packages/catalogued.hpp"

#include <algorithm>
#include <utility>

#include "base/text/strings.hpp"

namespace whichgpu {
namespace {

/// As `jaxlib==0.4.20+cuda12.cudnn89`, from before JAX had plugins.
bool has_gpu_label(const PipRequirement& required) { return contains(required.specifier, "+cu"); }

}  // namespace

Installer as_conda(const Installer& installer) {
  return {.tool = Installer::Tool::conda, .conda_program = "conda", .where = installer.where};
}

const std::shared_ptr<const Package>& CataloguedPackages::read(const Choice& choice) {
  std::shared_ptr<const Package>& known = read_[{choice.build, choice.extras}];
  if (known) return known;
  const Build& build = *choice.build;
  const std::string name(build.package);
  Package package{PackageOrigin::catalogue,
                  name,
                  build.facts().index.empty() ? build.facts().wheel : build.facts().index,
                  {name, build.full_version(), build.requirements()},
                  installer_};
  if (!build.facts().channel.empty()) package.installer = as_conda(installer_);
  if (package.source.empty()) package.source = "conda's channel " + build.facts().channel;
  package.requirements = build.requirements_for(installer_.where, choice.extras);
  package.contents = {.packaging = Packaging::wheel, .binaries = build.binaries()};
  if (build.platform != "any") package.platforms = {installer_.where.platform};
  package.toolkit = build.toolkit();
  package.build = build.facts();
  return known = std::make_shared<Package>(std::move(package));
}

/// What the builds and the list ask of the catalogue's packages, and of parts that it lacks.
std::map<std::string, CataloguedPackages::Wanted> CataloguedPackages::wanted_by(
    const std::vector<Choice>& chosen, const Demands& demands) {
  std::map<std::string, Wanted> all;
  for (const Choice& choice : chosen) {
    const Package& user = *read(choice);
    const auto is_gpu_part = [&](const PipRequirement& one) {
      return fits_any(one.name, user.rules->provides.parts) &&
             (is_gpu_variant(one.name) || has_gpu_label(one));
    };
    for (const PipRequirement& required : user.requirements) {
      if (!catalogue_.has_package(required.name) && !is_gpu_part(required)) continue;
      Wanted& wanted = all.try_emplace(required.name, Wanted{.user = choice.build}).first->second;
      wanted.specifier += ',' + required.specifier;
      for (const std::string& extra : required.extras) add_once(wanted.extras, extra);
    }
    // A lock file has no extras, and lists the parts that they brought.
    for (const PipRequirement& declared : user.metadata.requirements) {
      const auto demand = demands.find(declared.name);
      if (demand == demands.end() || !demand->second.is_wanted || !is_gpu_part(declared)) continue;
      if (!has_gpu_label(declared)) {
        all.try_emplace(declared.name, Wanted{declared.specifier});
      } else if (demand->second.is_unknown) {
        all.try_emplace(declared.name);
      }
    }
  }
  for (const std::string& name : catalogue_.packages()) {
    const auto demand = demands.find(name);
    if (demand != demands.end() && demand->second.is_wanted) all.try_emplace(name);
  }
  for (auto& [name, wanted] : all) {
    if (demands.contains(name)) wanted.specifier.insert(0, demands.at(name).specifier + ',');
  }
  return all;
}

const Build* CataloguedPackages::resolve(const std::string& name, const Wanted& wanted) const {
  if (const auto pin = PackageVersion::parse(pinned_version(wanted.specifier))) {
    // An extension from PyTorch's index gets its framework from there too.
    const bool shares_index = pin->local.empty() && wanted.user != nullptr &&
                              !wanted.user->is_on_pypi() && rules_of(name).is_framework();
    return catalogue_.find(name, *pin, shares_index ? wanted.user->facts().variant : pin->local);
  }
  for (const Build* build : catalogue_.builds_of(name)) {
    if (meets_specifier(build->version, wanted.specifier) && build->is_on_pypi()) return build;
  }
  return nullptr;
}

PackageSet CataloguedPackages::set_of(std::vector<Choice> chosen, bool with_frameworks,
                                      std::shared_ptr<const Demands> demands) {
  PackageSet set;
  const auto add = [&](const std::shared_ptr<const Package>& package) {
    set.add(package->name, [package] { return package; });
  };
  std::set<std::string_view> names;
  std::erase_if(chosen,
                [&](const Choice& one) { return !names.insert(one.build->package).second; });
  // Pins go first, because what they require narrows the ranges.
  for (bool takes_ranges = false, changed = true; changed || !takes_ranges;) {
    takes_ranges = !std::exchange(changed, false);
    for (const auto& [name, wanted] : wanted_by(chosen, *demands)) {
      const auto taken =
          std::ranges::find(chosen, name, [](auto& one) { return one.build->package; });
      if (taken != chosen.end()) {
        for (const std::string& extra : wanted.extras) changed |= add_once(taken->extras, extra);
        continue;
      }
      const std::string pin = pinned_version(wanted.specifier);
      const PackageRules& rules = rules_of(name);
      const bool is_framework = rules.is_framework() && !fits_any(name, rules.provides.parts);
      const bool is_unknown = demands->contains(name) && demands->at(name).is_unknown;
      if (set.has(name) || (is_framework && !with_frameworks) ||
          (pin.empty() && !is_unknown && (is_framework || !takes_ranges || changed))) {
        continue;
      }
      changed = true;
      if (const Build* build = is_unknown ? nullptr : resolve(name, wanted)) {
        chosen.push_back({build, wanted.extras});
        if (pin.empty()) set.assumed.insert(name);
      } else {
        add(std::make_shared<Package>(unknown(name, pin, "")));
      }
    }
  }
  for (const Choice& choice : chosen) add(read(choice));
  set.demands = std::move(demands);
  return set;
}

}  // namespace whichgpu
