// Versions, compute capabilities and sizes, read as people type them.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "whichgpu/export.h"

namespace whichgpu {

/// Up to four dotted numbers, compared as numbers: 570.124 > 570.26, and 570 == 570.00.
class WHICHGPU_API Version {
 public:
  Version() = default;
  Version(int major, int minor);

  /// Also takes a leading `v` or `R`, as in `R570`.
  static std::optional<Version> parse(std::string_view text);
  /// The digits as they were given, leading zeros included.
  [[nodiscard]] const std::string& to_string() const { return text_; }
  [[nodiscard]] int major_number() const { return parts_[0]; }
  [[nodiscard]] int minor_number() const { return parts_[1]; }
  friend bool operator==(const Version& a, const Version& b) { return a.parts_ == b.parts_; }
  friend auto operator<=>(const Version& a, const Version& b) { return a.parts_ <=> b.parts_; }

 private:
  std::array<int, 4> parts_{};
  std::string text_ = "0";
};

struct WHICHGPU_API ComputeCapability {
  int major = 0;
  int minor = 0;

  /// Takes `8.9`, `89`, `sm_89`, `sm89` and `compute_89` in any letter case. An `a` or `f` suffix
  /// describes code and not a device, so it is dropped.
  static std::optional<ComputeCapability> parse(std::string_view text);
  /// `8.9`.
  [[nodiscard]] std::string to_string() const;
  friend auto operator<=>(const ComputeCapability&, const ComputeCapability&) = default;
};

/// Bytes in `24GiB`, `24 GB`, `24g` or `1.5T`. A unit with an `i` is a power of 1024, and one
/// without a power of 1000, so that a card sold as 24 GB, which reports 23.99 GiB, has `24G`.
/// A number with no unit is refused, unless it is 0: it could mean bytes, MiB or GiB.
WHICHGPU_API std::optional<std::uint64_t> parse_size(std::string_view text);

}  // namespace whichgpu
