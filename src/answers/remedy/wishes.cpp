#include "answers/remedy/wishes.hpp"

#include "base/text/strings.hpp"

namespace whichgpu {
namespace {

Wish another_build(const Package& package, bool must_change = false) {
  return {{{family_name(package.name)}}, must_change};
}

/// A vendor's library is replaced by itself if it can be, and otherwise with the package that
/// loads it.
std::vector<Wish> wishes_for_code(const Problem& problem) {
  const Package& package = *problem.to_replace->package;
  if (package.name.empty()) return {};
  const DeviceCode* code = problem.device_code;
  std::vector<Wish> wishes{
      another_build(package, code == nullptr || code->ownership == Ownership::own)};
  const auto library = code != nullptr && code->ownership == Ownership::vendors
                           ? vendor_library_of(code->file, code->toolkit_major)
                           : std::nullopt;
  if (library && library->release != nullptr) {
    wishes.insert(wishes.begin(), {{wheel_of(*library)}});
  }
  return wishes;
}

/// An extension is replaced before its framework, which is only moved to where a pin says.
std::vector<Wish> wishes_for_conflict(const Conflict& conflict) {
  using Kind = Conflict::Kind;
  const Package& user = *conflict.user;
  if (user.origin != PackageOrigin::installed || user.name.empty() || user.installer.is_conda() ||
      conflict.kind == Kind::part || conflict.other == nullptr ||
      !conflict.other->rules->is_framework()) {
    return {};
  }
  std::vector<Wish> wishes{another_build(user)};
  if (conflict.kind == Kind::release && !conflict.specifier.empty() &&
      !conflict.other->installer.is_conda()) {
    wishes.push_back({{{conflict.other->name, conflict.specifier}}});
  }
  return wishes;
}

}  // namespace

std::vector<Wish> wishes_for(const Problem& problem, const Catalogue& catalogue) {
  if (problem.loss == Loss::little) return {};
  if (problem.to_replace != nullptr) return wishes_for_code(problem);
  if (const auto* conflict = std::get_if<Conflict>(&problem.cause)) {
    return wishes_for_conflict(*conflict);
  }
  if (const auto* fault = std::get_if<Fault>(&problem.cause)) {
    if (*fault == Fault::variant_absent) return {another_build(*problem.package->package)};
    if (*fault == Fault::framework_absent) {
      return {{{{problem.package->absent_frameworks.front()}}}};
    }
  }
  const auto* unmet = std::get_if<Unmet>(&problem.cause);
  if (unmet == nullptr || unmet->installer.is_conda()) return {};
  Wish absent;
  for (const PipRequirement& required : unmet->absent) {
    if (required.url.empty() && !fits_any(required.name, problem.package->data().provides.parts) &&
        (rules_of(required.name).is_framework() ||
         (catalogue.has_package(required.name) && pinned_version(required.specifier).empty()))) {
      absent.packages.push_back(required);
    }
  }
  return absent.packages.empty() ? std::vector<Wish>() : std::vector{absent};
}

}  // namespace whichgpu
