#include "answers/search/pins.hpp"

#include <algorithm>
#include <ranges>

#include "base/text/strings.hpp"

namespace whichgpu {

Pins::Pins(const Installation& installation, const std::set<std::string>& leaving) {
  for (const auto& [name, member] : installation.members) {
    if (leaving.contains(name)) continue;
    versions_[name] = member.version;
    for (const Pin& pin : member.pins) {
      // The command that replaces a project's dependency rewrites the project's file too.
      if (member.source != Member::Source::project || !leaving.contains(pin.wanted.name)) {
        pins_.emplace(pin.wanted.name, Blocker{Blocker::Kind::pin, name, member.title, pin});
      }
    }
  }
}

void Pins::add(const Package& package) {
  versions_[package.name] = package.version();
  for (const PipRequirement& required : package.requirements) {
    pins_.emplace(
        required.name,
        Blocker{
            Blocker::Kind::pin, package.name, package.title(), {Pin::Kind::required, required}});
    if (std::string version = pinned_version(required.specifier);
        !version.empty() && !is_met(required)) {
      versions_[required.name] = std::move(version);
    }
  }
}

void Pins::remove(const std::string& name) {
  versions_.erase(name);
  std::erase_if(pins_, [&](const auto& entry) { return entry.second.member == name; });
}

void Pins::choose_extras(const PipRequirement& wanted) {
  if (wanted.extras.empty()) return;
  std::erase_if(pins_, [&](const auto& entry) {
    const Pin& pin = entry.second.pin;
    return entry.second.member == wanted.name && pin.kind == Pin::Kind::loaded &&
           !pin.wanted.extra.empty() && std::ranges::count(wanted.extras, pin.wanted.extra) == 0;
  });
}

std::string Pins::version_of(const std::string& name) const {
  const auto found = versions_.find(name);
  return found != versions_.end() ? found->second : "";
}

bool Pins::is_met(const PipRequirement& wanted) const {
  return versions_.contains(wanted.name) &&
         meets_specifier(versions_.at(wanted.name), wanted.specifier);
}

std::optional<Blocker> Pins::against(const PipRequirement& wanted, const std::string& rival) const {
  if (is_met(wanted)) return std::nullopt;
  std::string all = wanted.specifier;
  const auto [first, last] = pins_.equal_range(wanted.name);
  for (const Blocker& one : std::ranges::subrange(first, last) | std::views::values) {
    all += ',' + one.pin.wanted.specifier;
    if (!can_be_met(all)) return Blocker{one.kind, one.member, one.title, one.pin, rival};
  }
  if (!may_clash(wanted.name)) return std::nullopt;
  for (const auto& [name, one] : pins_) {
    if (wheels_clash(wanted.name, name)) {
      return Blocker{Blocker::Kind::overwritten, one.member, one.title, one.pin, rival};
    }
  }
  return std::nullopt;
}

std::optional<Blocker> Pins::against_removing(const std::string& name,
                                              const std::string& rival) const {
  const auto found = pins_.find(name);
  if (found == pins_.end()) return std::nullopt;
  const Blocker& one = found->second;
  return Blocker{Blocker::Kind::removed, one.member, one.title, one.pin, rival};
}

std::optional<PipRequirement> Pins::constraint_on(const PipRequirement& wanted) const {
  if (is_met(wanted) || !pinned_version(wanted.specifier).empty()) return std::nullopt;
  Names clauses;
  const auto [first, last] = pins_.equal_range(wanted.name);
  for (const Blocker& one : std::ranges::subrange(first, last) | std::views::values) {
    // An installer takes the newest release that it may, so a lower bound takes care of itself.
    for (const std::string_view clause : split(one.pin.wanted.specifier, ',')) {
      const std::string text(trim(clause));
      const bool is_implied = text.starts_with('<') && !text.starts_with("<=") &&
                              !can_be_met(wanted.specifier + ",>=" + text.substr(1));
      if (!text.empty() && !text.starts_with('>') && !is_implied) add_once(clauses, text);
    }
  }
  if (clauses.empty()) return std::nullopt;
  return PipRequirement{wanted.name, join(clauses, ",")};
}

}  // namespace whichgpu
