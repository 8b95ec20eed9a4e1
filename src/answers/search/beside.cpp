#include "answers/search/beside.hpp"

#include <algorithm>

#include "base/text/format.hpp"
#include "base/text/strings.hpp"

namespace whichgpu {
namespace {

std::set<std::string> members_sought(const Goals& goals) {
  std::set<std::string> names;
  for (const PipRequirement& goal : goals.packages) {
    for (const Member* member : goals.members_for(goal.name)) names.insert(member->name);
  }
  return names;
}

void add_parts_of(const Member& member, PackageSet& set) {
  for (const auto& part : member.parts) set.add(part->name, [part] { return part; });
}

bool is_same_build(const Member* member, const Package& build) {
  if (member == nullptr) return false;
  const auto ours = PackageVersion::parse(member->version);
  const auto theirs = PackageVersion::parse(build.version());
  return ours && theirs && ours->public_version() == theirs->public_version() &&
         (ours->local.empty() ? theirs->local.empty() : member->label() == build.build.variant);
}

Blocker blocker_of(Blocker::Kind kind, const Member& member, const LinkedPackage& build,
                   Pin pin = {}) {
  return {kind, member.name, member.title, std::move(pin), build.package->title()};
}

}  // namespace

Beside::Beside(const Catalogue& catalogue, const Goals& goals)
    : catalogue_(catalogue),
      goals_(goals),
      installation_(*goals.installation),
      leaving_(members_sought(goals)),
      pins_(installation_, leaving_) {}

bool Beside::add_frameworks(PackageSet& set) const {
  bool has_any = false;
  for (const auto& [name, member] : installation_.members) {
    if (member.parts.empty() || !member.parts.front()->rules->is_framework() || !stays(name)) {
      continue;
    }
    add_parts_of(member, set);
    has_any = true;
  }
  return has_any;
}

bool Beside::has(const LinkedPackage& build) const {
  return std::ranges::all_of(build.parts, [&](const Package* part) {
    return is_same_build(installation_.find(part->name), *part);
  });
}

Names Beside::in_the_way_of(const LinkedPackage& build) const {
  const Package& own = *build.package;
  Names names;
  for (const Member* member : goals_.members_for(own.name)) {
    const auto is_required = [&](const Package* part) {
      return part->name == member->name ||
             std::ranges::count(part->requirements, member->name, &PipRequirement::name) != 0;
    };
    const bool is_shared_part =
        fits_any(member->name, own.rules->provides.parts) && !is_gpu_variant(member->name);
    // `==2.6.0` is met by 2.6.0+cpu.
    const bool passes_for_it = member->name == own.name && !is_same_build(member, own) &&
                               meets_specifier(member->version, "==" + goals_.version_to_ask(own));
    if (passes_for_it || (!is_shared_part && std::ranges::none_of(build.parts, is_required))) {
      names.push_back(member->name);
    }
  }
  return names;
}

bool Beside::has_own_error(PackageSet set, const Member& member) const {
  add_parts_of(member, set);
  add_frameworks(set);
  const Trial trial = goals_.trial(std::move(set), member.name);
  return std::ranges::any_of(trial.judgements, [&](const Judgement& judgement) {
    return std::ranges::any_of(judgement.problems, [&](const Problem& one) {
      return one.bars_choice() && (one.package == nullptr || one.package == &trial.linked());
    });
  });
}

bool Beside::is_sound(const Member& member) const {
  return !member.is_broken && (member.parts.empty() || !has_own_error({}, member));
}

std::optional<Blocker> Beside::by_pins(const LinkedPackage& build) const {
  const std::string title = build.package->title();
  for (const Package* part : build.parts) {
    if (auto found = pins_.against({part->name, "==" + part->version()}, title)) return found;
    for (const PipRequirement& required : part->requirements) {
      // An installer may change any other package, but these need a build that has been judged.
      const Member* other = stays(required.name) ? installation_.find(required.name) : nullptr;
      if (other != nullptr && !other->parts.empty() && !pins_.is_met(required) &&
          (!other->is_replaceable() || other->parts.front()->rules->is_framework() ||
           (!other->frameworks.empty() && catalogue_.has_package(other->name)))) {
        return blocker_of(Blocker::Kind::needs_other, *other, build,
                          {Pin::Kind::required, required});
      }
      // The build that is chosen for a package that leaves is held to the pins by itself.
      if (leaving_.contains(required.name)) continue;
      if (auto found = pins_.against(required, title)) return found;
    }
  }
  for (const VendorLibrary& library : build.dependencies->left_to_system) {
    if (auto found = pins_.against(wheel_of(library), title)) {
      return found;
    }
  }
  for (const std::string& name : in_the_way_of(build)) {
    if (auto found =
            name != build.package->name ? pins_.against_removing(name, title) : std::nullopt) {
      return found;
    }
  }
  return std::nullopt;
}

// uv resolves for every Python that the project allows, and refuses a build that drops the oldest.
std::optional<Blocker> Beside::by_project(const LinkedPackage& build) const {
  const Member* project = installation_.find("");
  if (project == nullptr || !goals_.installer.project) return std::nullopt;
  const ProjectFile& file = goals_.installer.project->file;
  if (file.scattered.contains(build.package->name)) {
    return blocker_of(Blocker::Kind::tables, *project, build);
  }
  if (!goals_.installer.is_managed_by(Project::Manager::uv) || file.python.empty()) {
    return std::nullopt;
  }
  for (const std::string_view clause : split(build.package->build.python, ',')) {
    if (clause.starts_with(">=") &&
        can_be_met(formatted("{},<{}", file.python, clause.substr(2)))) {
      return blocker_of(Blocker::Kind::python, *project, build,
                        {Pin::Kind::required, {"python", std::string(clause)}});
    }
  }
  return std::nullopt;
}

std::optional<Blocker> Beside::blocker(const LinkedPackage& build,
                                       const std::function<PackageSet()>& with_build) const {
  const Package& own = *build.package;
  if (installation_.members.empty()) return std::nullopt;
  if (auto found = by_pins(build)) return found;
  if (auto found = has(build) ? std::nullopt : by_project(build)) return found;
  for (const std::string& name : build.absent_frameworks) {
    const Member* framework = stays(name) ? installation_.find(name) : nullptr;
    if (framework == nullptr) continue;
    if (!framework->is_replaceable() &&
        std::ranges::count(rules_of(name).install.companions, own.name) != 0) {
      return blocker_of(Blocker::Kind::other_source, *framework, build);
    }
    if (has_own_error(with_build(), {.name = own.name}) ||
        (!goals_.excused.contains(name) && !is_sound(*framework))) {
      return blocker_of(Blocker::Kind::breaks, *framework, build);
    }
  }
  if (!own.rules->is_framework()) return std::nullopt;
  for (const auto& [name, user] : installation_.members) {
    if (!stays(name) || std::ranges::count(user.frameworks, own.name) == 0 ||
        user.parts.front()->contents.binaries.empty()) {
      continue;
    }
    for (const Pin& pin : user.pins) {
      if (pin.wanted.name == own.name && pin.toolkit_major && own.toolkit &&
          pin.toolkit_major != own.toolkit->major) {
        return blocker_of(Blocker::Kind::pin, user, build, pin);
      }
    }
    if (!goals_.excused.contains(name) && has_own_error(with_build(), user)) {
      return blocker_of(Blocker::Kind::breaks, user, build);
    }
  }
  return std::nullopt;
}

}  // namespace whichgpu
