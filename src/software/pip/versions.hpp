// Versions of Python packages, and the specifiers that ask for them.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace whichgpu {

struct PackageVersion {
  std::vector<int> release;  ///< Without zeros at its end, so that 2.7 is 2.7.0.
  std::string suffix;        ///< `rc1`, `post1` or `dev20250101`.
  std::string local;         ///< What follows a `+`.

  static std::optional<PackageVersion> parse(std::string_view text);
  /// Whether they are one release, whatever their local parts.
  [[nodiscard]] bool is_release(const PackageVersion& other) const {
    return release == other.release && suffix == other.suffix;
  }
  /// Right for final releases and those that follow them.
  friend auto operator<=>(const PackageVersion&, const PackageVersion&) = default;
};

/// Whether `version` meets a list such as `>=2.4,<3`. Only the release's numbers count, and a
/// clause that cannot be read is met.
bool meets_specifier(std::string_view version, std::string_view specifier);

/// Whether any version could meet it.
bool can_be_met(std::string_view specifier);

/// The one version that it allows, as it is written; empty if it allows several.
std::string pinned_version(std::string_view specifier);

}  // namespace whichgpu
