#include "answers/remedy/direct_steps.hpp"

#include <algorithm>

#include "answers/judge/loading.hpp"
#include "answers/judge/packaging.hpp"
#include "base/text/format.hpp"
#include "base/text/strings.hpp"

namespace whichgpu {
namespace {

using Action = Step::Action;

/// `requirements` are written as both pip and conda take them.
Step install_step(const Installer& installer, const Names& requirements) {
  Step step{Action::install, installer};
  if (installer.is_conda()) step.items = requirements;
  for (const std::string& text : installer.is_conda() ? Names() : requirements) {
    const auto required = parse_requirement(text);
    if (required) step.wheels.push_back({*required});
  }
  return step;
}

/// What brings the package's libraries for that toolkit. Empty if it has no such extra.
std::string extra_for(const Package& package, int major) {
  std::string extra = package.rules->install.libraries;
  return contains(extra, "{}") ? extra.replace(extra.find("{}"), 2, std::to_string(major)) : extra;
}

Step install_libraries(const Package& package, const std::vector<VendorLibrary>& libraries) {
  const int major = libraries.front().release->toolkit;
  const bool is_conda = package.installer.is_conda();
  if (const std::string extra = extra_for(package, major); !is_conda && !extra.empty()) {
    return install_step(package.installer, {extra});
  }
  Names names;
  for (const VendorLibrary& one : libraries) {
    add_once(names, is_conda ? one.row->conda : one.release->wheel);
  }
  if (is_conda) {
    names.push_back(formatted("{}={}", libraries.front().toolkit->wheels->conda_pin, major));
  }
  return install_step(package.installer, names);
}

/// Visits a problem's cause.
struct DirectSteps {
  const Problem& problem;
  const TargetSoftware& software;
  const Installation& installation;
  const Catalogue& catalogue;
  const LinkedPackage& linked = *problem.package;
  const Package& package = *linked.package;

  [[nodiscard]] Steps step(Action action, Names items) const {
    return {{action, package.installer, {}, std::move(items)}};
  }

  /// What gives back the build that is installed. Empty if it is not known where that came from.
  [[nodiscard]] std::optional<Wheel> same_wheel(const Member* member) const {
    if (member == nullptr || !member->is_replaceable()) return std::nullopt;
    Wheel wheel{{member->name, "==" + member->version}};
    for (const Build* build : catalogue.builds_of(member->name)) {
      if (member->label().empty() && build->full_version() == member->version) return wheel;
      if (build->is_on_pypi() || build->facts().variant != member->label()) continue;
      return Wheel{wheel.required, build->facts().index, member->label()};
    }
    return member->label().empty() && !member->was_compiled_here ? std::optional(wheel)
                                                                 : std::nullopt;
  }

  [[nodiscard]] std::optional<VendorLibrary> wheel_with(const AbsentTool& absent) const {
    if (absent.rule->comes_with.empty() || package.installer.is_conda()) return std::nullopt;
    const Toolkit& toolkit = *toolkit_of(absent.rule->runtime);
    const auto major = linked.toolkit_major(toolkit);
    return major ? vendor_library(toolkit, absent.rule->comes_with, *major) : std::nullopt;
  }

  /// While libraries are missing, the toolkit's absent tools are no problems of their own.
  void add_tools_wheels(std::vector<VendorLibrary>& libraries) const {
    if (!linked.dependencies) return;
    for (const AbsentTool& absent : linked.dependencies->absent_tools) {
      if (const auto library = wheel_with(absent)) libraries.push_back(*library);
    }
  }

  Steps operator()(const auto& /*other cause*/) const { return {}; }

  /// Adds the installed wheels of a vendor's libraries that the extras of `wanted` have brought.
  /// The package's own extra may name a bundle, such as `cuda-toolkit[nvvm]`, which is followed.
  void add_libraries_of(const PipRequirement& wanted, Names& names) const {
    const Member* member = installation.find(wanted.name);
    if (member == nullptr) return;
    for (const PipRequirement& one : member->declared) {
      if (std::ranges::count(wanted.extras, one.extra) == 0 || !is_library_wheel(one.name) ||
          installation.find(one.name) == nullptr) {
        continue;
      }
      if (one.extras.empty()) {
        add_once(names, one.name);
      } else if (wanted.name == package.name) {
        add_libraries_of(one, names);
      }
    }
  }

  /// Installs the extra that brings a working compiler. If another extra brought the failing one,
  /// its wheels are uninstalled first, or the package would go on loading them. A project then gets
  /// no steps, because its manager would keep both extras.
  [[nodiscard]] Steps change_extra(const DeviceCode& compiler) const {
    const Step install = install_libraries(package, problem.own_copies);
    if (!is_in_site(compiler.file)) return {install};
    Names wheels;
    const std::string present = extra_for(package, compiler.compiler->toolkit->major_number());
    add_libraries_of(parse_requirement(present).value(), wheels);
    if (wheels.empty() || package.installer.project) return {};
    return {step(Action::uninstall, wheels).front(), install};
  }

  // Only a package that looks in the wheels first would pass over the system's copies.
  Steps operator()(const Finding& /*runtime's account*/) const {
    if (problem.own_copies.empty()) return {};
    if (problem.device_code->compiler) return change_extra(*problem.device_code);
    std::vector<VendorLibrary> absent;
    Names folders;
    for (const VendorLibrary& one : problem.own_copies) {
      if (installation.find(wheel_of(one).name) == nullptr) absent.push_back(one);
      add_once(folders, path_text(package.installer.site /
                                  text_path(one.folder(package.installer.where.platform))));
    }
    Steps steps;
    if (!absent.empty()) steps.push_back(install_libraries(package, absent));
    if (!linked.requires_finder() &&
        std::ranges::all_of(linked.rules, [](auto* one) { return one->first.empty(); })) {
      steps.push_back(step(Action::add_to_library_path, folders).front());
    }
    return steps;
  }

  Steps operator()(const Damage& damage) const {
    const std::string& owner = damage.files.front().owner;
    if (const auto spec = installation.conda_specs.find(owner);
        spec != installation.conda_specs.end()) {
      return {
          {Action::reinstall, installation.conda.value_or(package.installer), {}, {spec->second}}};
    }
    const auto member = std::ranges::find(installation.members, owner,
                                          [](const auto& one) { return one.second.title; });
    const auto wheel =
        member != installation.members.end() ? same_wheel(&member->second) : std::nullopt;
    return wheel && !package.installer.is_conda()
               ? Steps{{Action::reinstall, package.installer, {*wheel}}}
               : Steps();
  }

  Steps operator()(const LibrariesLacking& lacking) const {
    Names folders;
    std::vector<VendorLibrary> to_install;
    for (const auto& [name, missing] :
         lacking.with_others.empty() ? lacking.libraries : lacking.with_others) {
      if (missing.cpu_build) return {};
      if (missing.installed) {
        if (!missing.ignores_path) add_once(folders, path_text(missing.installed->parent_path()));
      } else if (missing.from_vendor && missing.from_vendor->release != nullptr &&
                 !package.name.empty()) {
        to_install.push_back(*missing.from_vendor);
        const FilePath folder =
            text_path(missing.from_vendor->folder(package.installer.where.platform));
        if (!finds_wheels(linked) && !missing.ignores_path) {
          add_once(folders, path_text(package.installer.site / folder));
        }
      }
    }
    Steps steps;
    if (!to_install.empty()) {
      add_tools_wheels(to_install);
      steps.push_back(install_libraries(package, to_install));
    }
    if (!folders.empty()) steps.push_back(step(Action::add_to_library_path, folders).front());
    return steps;
  }

  Steps operator()(const Unmet& unmet) const {
    Names names;
    for (const PipRequirement& required : unmet.absent) {
      // PyPI's package of that name may be another's.
      if (!required.url.empty()) return {};
      add_once(names, required.to_string());
    }
    return {install_step(unmet.installer, names)};
  }

  Steps operator()(const OffPath& off_path) const {
    using Kind = OffPath::Kind;
    if (off_path.kind != Kind::in_wheels && off_path.kind != Kind::borrowed) return {};
    if (!path_serves(linked, off_path)) return {};
    Names folders;
    for (const auto& library : off_path.libraries) {
      add_once(folders, path_text(library.second.parent_path()));
    }
    return step(Action::add_to_library_path, folders);
  }

  Steps operator()(const CppRuntimeFault& fault) const {
    if (fault.found_by == FoundBy::system) return step(Action::install_cpp_runtime, {});
    const auto is_condas = [](const auto& one) {
      return one.second.starts_with("vc14_runtime=") || one.second.starts_with("vs2015_runtime=");
    };
    if (!installation.conda || is_in_site(path_text(fault.found)) ||
        std::ranges::none_of(installation.conda_specs, is_condas)) {
      return {};
    }
    return {install_step(*installation.conda, {"vs2015_runtime>=" + fault.toolset.to_string()})};
  }

  Steps operator()(const AbsentTool& absent) const {
    const auto library = wheel_with(absent);
    return library ? Steps{install_libraries(package, {*library})} : Steps();
  }

  Steps operator()(const Shadowing& one) const {
    const bool yields_to_path =
        one.found_by == FoundBy::system || one.found_by == FoundBy::path_variable;
    return yields_to_path
               ? step(Action::add_to_library_path, {path_text(one.installed.parent_path())})
               : step(Action::preload, {path_text(one.installed)});
  }

  // Conda would remove every package that depends on either.
  Steps operator()(const Overlap& overlap) const {
    const auto wheel = same_wheel(installation.find(kept_and_dropped(overlap).first.name));
    if (package.installer.is_conda() || !wheel) return {};
    const auto [first, second] = std::minmax(overlap.own.name, overlap.other.name);
    return {step(Action::uninstall, {first, second}).front(),
            {Action::install, package.installer, {*wheel}}};
  }

  Steps operator()(const Conflict& conflict) const {
    using Kind = Conflict::Kind;
    const Package& user = *conflict.user;
    if (user.origin != PackageOrigin::installed || user.is_editable || user.name.empty()) return {};
    const Package& other = *conflict.other;
    const std::string release = "==" + other.version().substr(0, other.version().find('+'));
    if (conflict.kind == Kind::known_break && !other.rules->is_framework()) {
      return {install_step(other.installer, {other.installer_name() + conflict.specifier})};
    }
    if (conflict.kind == Kind::part && &user == linked.package && &other != linked.package &&
        !user.rules->provides.parts.empty()) {
      return {install_step(other.installer, {other.name + conflict.specifier})};
    }
    if (conflict.kind == Kind::part) {
      Names wanted;
      for (const std::string& part : stale_parts(linked)) wanted.push_back(part + release);
      return {install_step(user.installer, wanted.empty() ? Names{user.name + release} : wanted)};
    }
    // Conda's solver knows which of its builds go together.
    if (conflict.kind != Kind::release || !user.installer.is_conda() ||
        !other.installer.is_conda()) {
      return {};
    }
    return {
        install_step(user.installer, {user.installer_name(), other.installer_name() + release})};
  }

  Steps operator()(Fault fault) const {
    if (fault == Fault::compiler_absent) {
      const Toolkit& toolkit = *toolkit_of(linked.compiler()->runtime);
      const auto library =
          vendor_library(toolkit, linked.compiler()->compiler, toolkit.wheels->usual_major);
      return library ? Steps{install_libraries(package, {*library})} : Steps();
    }
    if (fault == Fault::build_unknown && !software.download.wheels.empty()) {
      Step download = install_step(package.installer, software.download.wheels);
      download.action = Action::download;
      download.label = formatted("./{}-{}", package.name, package.version());
      for (Wheel& wheel : download.wheels) wheel.index = software.download.index;
      return download.wheels.empty() ? Steps() : Steps{download};
    }
    return fault == Fault::libraries_not_brought ? install_extra() : Steps();
  }

  [[nodiscard]] Steps install_extra() const {
    if (!package.build.unresolvable.empty()) return {};  // The installer would refuse the extra.
    for (const std::string& text :
         linked.parts.size() == 1 ? linked.data().install.requirements : Names()) {
      PipRequirement whole = parse_requirement(text).value();
      if (whole.name != package.name || whole.extras.empty() ||
          std::ranges::count(package.metadata.requirements, whole.extras.front(),
                             &PipRequirement::extra) == 0) {
        continue;
      }
      whole.specifier = "==" + package.version();
      return {{Action::install, package.installer, {{whole}}}};
    }
    return {};
  }
};

}  // namespace

std::set<std::string> stale_parts(const LinkedPackage& linked) {
  std::set<std::string> names;
  for (const Conflict& one : linked.conflicts) {
    if (one.kind == Conflict::Kind::part && one.user != linked.package) {
      names.insert(one.user->name);
    }
  }
  return names;
}

Steps direct_steps(const Problem& problem, const TargetSoftware& software,
                   const Installation& installation, const Catalogue& catalogue) {
  return std::visit(DirectSteps{problem, software, installation, catalogue}, problem.cause);
}

}  // namespace whichgpu
