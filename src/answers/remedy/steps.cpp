#include "answers/remedy/steps.hpp"

#include <algorithm>

#include "base/text/strings.hpp"

namespace whichgpu {
namespace {

class ChangeSteps {
 public:
  explicit ChangeSteps(Search& search) : search_(search) {}

  Steps run(const Found& found) {
    for (const Choice& choice : found.all()) {
      add(choice, search_.trial(choice, found.all()).linked());
    }
    for (const PipRequirement& one : more_) {
      const auto is_same = [&](const Wheel& wheel) {
        return wheel.required.to_string() == one.to_string();
      };
      if (std::ranges::none_of(install_.wheels, is_same)) install_.wheels.push_back({one});
    }
    Steps steps;
    // What a list asks for may not be installed yet. Only a package of another name must go then.
    if (!goals_.installation->is_real && !goals_.installer.project) {
      std::erase_if(removal_.items, [&](const std::string& name) {
        return is_vendor_package(name) ||
               std::ranges::count(install_.wheels, name,
                                  [](const Wheel& one) { return one.required.name; }) != 0;
      });
    }
    if (!removal_.items.empty()) steps.push_back(removal_);
    if (!install_.wheels.empty()) steps.push_back(install_);
    if (!steps.empty() && !path_.items.empty()) steps.push_back(path_);
    return steps;
  }

 private:
  /// A package that only had to be considered needs none of the extras that bring its libraries.
  [[nodiscard]] bool is_there(const LinkedPackage& build) const {
    const auto has_extras = [&](const Package* part) {
      return std::ranges::all_of(part->requirements, [&](const PipRequirement& one) {
        return one.extra.empty() || goals_.installation->find(one.name) != nullptr;
      });
    };
    return goals_.installation->is_real && search_.beside().has(build) &&
           (is_unasked(build) || std::ranges::all_of(build.parts, has_extras));
  }

  [[nodiscard]] bool is_unasked(const LinkedPackage& build) const {
    return goals_.nearest.contains(family_name(build.package->name));
  }

  void add(const Choice& choice, const LinkedPackage& build) {
    if (is_there(build) && is_unasked(build)) return;
    const Pins& pins = search_.beside().pins();
    const Dependencies& libraries = *build.dependencies;
    for (const VendorLibrary& library : libraries.left_to_system) {
      const PipRequirement wheel = wheel_of(library);
      if (!pins.is_met(wheel)) more_.push_back(wheel);
    }
    for (const auto* some : {&libraries.off_path, &libraries.left_to_system}) {
      for (const VendorLibrary& library :
           goals_.installer.site.empty() ? decltype(libraries.off_path)() : *some) {
        add_once(path_.items,
                 path_text(goals_.installer.site /
                           text_path(library.folder(goals_.installer.where.platform))));
      }
    }
    if (is_there(build)) return;
    const BuildFacts& facts = choice.build->facts();
    PipRequirement required = exact_requirement(choice);
    required.specifier = "==" + goals_.version_to_ask(*build.package);
    install_.wheels.push_back({required, facts.index, facts.variant, facts.python});
    for (const std::string& name : search_.beside().in_the_way_of(build)) {
      add_once(removal_.items, name);
    }
    for (const Package* part : build.parts) {
      for (const PipRequirement& one : part->requirements) {
        // A list is resolved as a whole, and so keeps its own pins.
        const bool is_chosen =
            !goals_.installation->is_real ||
            (!goals_.members_for(one.name).empty() && !search_.beside().stays(one.name));
        if (auto constraint = is_chosen ? std::nullopt : pins.constraint_on(one)) {
          more_.push_back(std::move(*constraint));
        }
        clear_overwritten(one.name);
      }
    }
  }

  /// An installer takes a wheel for whole though another toolkit's has overwritten its files.
  void clear_overwritten(const std::string& wheel) {
    if (!may_clash(wheel) || goals_.installation->find(wheel) == nullptr) return;
    for (const auto& member : goals_.installation->members) {
      if (wheels_clash(wheel, member.first)) add_once(removal_.items, wheel);
    }
  }

  Search& search_;
  const Goals& goals_ = search_.goals();
  Step removal_{Step::Action::uninstall, goals_.installer};
  Step install_{Step::Action::install, goals_.installer};
  Step path_{Step::Action::add_to_library_path, goals_.installer};
  std::vector<PipRequirement> more_;
};

}  // namespace

PipRequirement exact_requirement(const Choice& choice) {
  return {.name = std::string(choice.build->package),
          .specifier = "==" + choice.build->full_version(),
          .extras = choice.extras};
}

Steps change_steps(Search& search, const Found& found) { return ChangeSteps(search).run(found); }

Steps conda_steps(const std::string& package, const Installer& installer,
                  const std::vector<Machine>& machines) {
  for (const CondaBuild& build : conda_builds()) {
    const auto serves = [&](const Device& device) {
      const auto& driver = runtime_of(device).gate.driver;
      const auto level = driver ? driver->toolkit_level(device) : std::nullopt;
      const auto& gpu = device.compute_capability;
      return driver &&
             (!gpu || (*gpu >= build.oldest_gpu && *gpu <= build.newest_gpu.value_or(*gpu))) &&
             (!level || build.toolkit.major_number() <= level->major_number());
    };
    const auto serves_all = [&](const Machine& one) {
      return std::ranges::all_of(one.devices, serves);
    };
    if (build.package == package && std::ranges::all_of(machines, serves_all)) {
      return {{Step::Action::install, installer, {}, build.packages, build.toolkit.to_string()}};
    }
  }
  return {};
}

}  // namespace whichgpu
