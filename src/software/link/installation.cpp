#include "software/link/installation.hpp"

#include <algorithm>

#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "software/data/list_data.hpp"
#include "software/link/linker.hpp"
#include "software/packages/installed.hpp"
#include "whichgpu/error.hpp"

namespace whichgpu {
namespace {

/// `==2.6.*` for 2.6.0. A framework keeps its C++ interface within such a series.
std::string series_of(const std::string& version) {
  auto numbers = PackageVersion::parse(version).value_or(PackageVersion()).release;
  numbers.resize(2);
  return formatted("=={}.{}.*", numbers[0], numbers[1]);
}

class InstallationReader {
 public:
  explicit InstallationReader(Linker& linker) : linker_(linker) {}

  Installation run() {
    result_.is_real = environment_ != nullptr;
    if (environment_ != nullptr) {
      add_installed();
    } else {
      add_listed();
    }
    for (auto& [name, member] : result_.members) {
      try {
        const bool is_unread = std::ranges::count(member.pins, Pin::Kind::unread, &Pin::kind) != 0;
        if (linker_.set.has(name) && !is_vendor_package(name) && !is_unread) add_gpu_facts(member);
      } catch (const Error&) {
        member.is_broken = true;
      }
      std::erase_if(member.pins, [&](const Pin& pin) {
        const Member* other = result_.find(pin.wanted.name);
        return other == nullptr ? pin.kind != Pin::Kind::required
                                : !meets_specifier(other->version, pin.wanted.specifier);
      });
    }
    return std::move(result_);
  }

 private:
  Member& add(const std::string& name, const PackageMetadata& metadata,
              const std::vector<PipRequirement>& holding) {
    Member& member = result_.members[name] = {.name = name,
                                              .version = metadata.version,
                                              .title = metadata.name + ' ' + metadata.version,
                                              .declared = metadata.requirements};
    for (const PipRequirement& required : holding) {
      member.pins.push_back({Pin::Kind::required, required});
    }
    for (const ConflictRule& rule : rules_of(name).conflicts) {
      if (!rule.needs.empty() && release_meets(member.version, rule.versions)) {
        member.pins.push_back({Pin::Kind::required, {rule.package, rule.needs}});
      }
    }
    return member;
  }

  /// The member that stands for a project's file or for a list.
  void add_file(const std::string& title, const std::vector<PipRequirement>& asked) {
    Member& file = add("", {}, asked);
    file.title = title;
    file.source = Member::Source::project;
  }

  void add_project(const Project& project) {
    std::vector<PipRequirement> asked;
    for (const auto& dependency : project.file.dependencies) asked.push_back(dependency.required);
    add_file(path_text(project.manifest.filename()), asked);
  }

  void add_installed() {
    const Installer& installer = environment_->wheel_installer();
    for (const Distribution& one : environment_->distributions.all()) {
      // A project is installed among its dependencies, with requirements that a plan may rewrite.
      if (installer.project && one.name == installer.project->file.name) continue;
      Member& member =
          add(one.name, one.metadata(), requirements_that_hold(one.metadata(), installer.where));
      const std::string label = member.label();
      const bool is_index_label =
          label.empty() || label == "cpu" || (toolkit_of_tag(label) && !contains(label, "git"));
      if (!is_index_label || one.system.is_file(one.folder / "direct_url.json")) {
        member.source = Member::Source::own;
      }
      member.was_compiled_here = contains(one.system.text_of(one.folder / "WHEEL"), "-linux_");
      if (!environment_->installer_of(one).is_conda()) continue;
      member.source = Member::Source::conda;
      if (const CondaPackage* owner = environment_->conda_owner_of(one)) {
        result_.conda_specs[member.title] = spec_of(*owner);
      }
    }
    for (const CondaPackage& one : environment_->conda) {
      result_.conda_specs.emplace(one.name + ' ' + one.version, spec_of(one));
    }
    if (!environment_->conda.empty()) result_.conda = environment_->conda_installer();
    if (installer.project) add_project(*installer.project);
  }

  static std::string spec_of(const CondaPackage& package) {
    return package.name + '=' + package.version + '=' + package.build;
  }

  void add_listed() {
    for (const Package* one : linker_.set.all()) {
      const bool is_cpu_edition =
          one->origin == PackageOrigin::unknown && one->build.variant == "cpu";
      if (is_cpu_edition) add(one->name, one->metadata, {});
      if (one->origin != PackageOrigin::catalogue || linker_.set.assumed.contains(one->name)) {
        continue;
      }
      Member& member = add(one->name, one->metadata, one->requirements);
      if (one->installer.is_conda()) member.source = Member::Source::conda;
      if (one->installer.project && result_.find("") == nullptr) {
        add_project(*one->installer.project);
      }
    }
    if (result_.find("") == nullptr && !linker_.set.is_locked) add_pins_of_list();
    for (const auto* table : {&listed_names().held_by, &listed_names().held_by_old}) {
      for (const auto& [framework, holders] : *table) {
        if (const Member* held = result_.find(framework)) add_unread_holders(*held, holders);
      }
    }
  }

  /// What the list asks of packages that the plan does not choose, such as numpy. A list that pins
  /// a vendor's libraries was written by a tool, which will write it again.
  void add_pins_of_list() {
    std::vector<PipRequirement> asked;
    for (const auto& [name, demand] : *linker_.set.demands) {
      if (is_vendor_package(name) && !pinned_version(demand.specifier).empty()) return;
      if (demand.specifier.size() > 1 && rules_of(name).names.empty() &&
          !is_known_gpu_package(name)) {
        asked.push_back({name, demand.specifier.substr(demand.specifier.starts_with(',') ? 1 : 0)});
      }
    }
    if (!asked.empty()) add_file("the list", asked);
  }

  /// Holds the framework at its release for each of `holders` that the list pins or bounds and the
  /// catalogue lacks. A holder with no upper bound could follow the framework to a later release.
  void add_unread_holders(const Member& framework, const Names& holders) {
    for (const auto& [name, demand] : *linker_.set.demands) {
      const std::string version = pinned_version(demand.specifier);
      const bool is_bounded = !version.empty() || !can_be_met(demand.specifier + ",>=9999");
      // A label such as `+pt113cu117` names the framework that an extension was compiled for.
      const bool holds = fits_any(name, holders) ||
                         (contains(version, "+") && name.starts_with(framework.name + '-'));
      if (!demand.is_wanted || !is_bounded || !holds || result_.find(name) != nullptr) {
        continue;
      }
      result_.members[name] = {
          .name = name,
          .version = version,
          .title = std::string(trim(name + ' ' + version)),
          .pins = {{Pin::Kind::unread, {framework.name, "==" + release_of(framework.version)}}}};
    }
  }

  void add_gpu_facts(Member& member) {
    const LinkedPackage& linked = linker_.link(member.name);
    if (!does_gpu_work(linked) && linked.uses.empty() && !linked.is_cpu_build()) return;
    if (linked.package->is_editable) member.source = Member::Source::own;
    for (const Package* part : linked.parts) {
      const auto copy = std::make_shared<Package>(*part);
      copy->origin = PackageOrigin::catalogue;
      member.parts.push_back(copy);
      for (const PipRequirement& required : part->metadata.requirements) {
        if (!required.extra.empty() && is_vendor_package(required.name)) {
          member.pins.push_back({Pin::Kind::loaded, required});
        }
      }
    }
    member.is_broken = std::ranges::any_of(linked.conflicts, [](const Conflict& one) {
      return one.lost_symbol || one.kind == Conflict::Kind::toolkit || one.stops_install ||
             (one.kind == Conflict::Kind::release &&
              !can_be_met(one.specifier + ',' + series_of(one.other->version())));
    });
    for (const LinkedPackage* other : linked.uses) {
      if (other->data().is_framework()) member.frameworks.push_back(other->package->name);
    }
    if (environment_ != nullptr) add_implied_pins(linked, member);
  }

  static void add_implied_pins(const LinkedPackage& linked, Member& member) {
    for (const LinkedPackage* other : member.is_broken ? decltype(linked.uses)() : linked.uses) {
      if (!linked.links_to(other->data())) continue;
      const auto& toolkit = other->package->toolkit;
      member.pins.push_back(
          {Pin::Kind::compiled,
           {other->package->name, series_of(other->package->version())},
           toolkit && linked.reaches_gpu() ? std::optional(toolkit->major) : std::nullopt});
    }
    if (!linked.dependencies || !member.frameworks.empty()) return;
    for (const Toolkit& toolkit : toolkits()) {
      const auto major = toolkit.wheels ? linked.toolkit_major(toolkit) : std::nullopt;
      for (const Binary& binary : linked.dependencies->libraries) {
        const auto library = major ? vendor_library_of(binary.file, major) : std::nullopt;
        if (library && library->release != nullptr) {
          member.pins.push_back({Pin::Kind::loaded, wheel_of(*library)});
        }
      }
    }
  }

  Linker& linker_;
  Environment* environment_ = linker_.set.environment.get();
  Installation result_;
};

}  // namespace

Installation read_installation(Linker& linker) { return InstallationReader(linker).run(); }

}  // namespace whichgpu
