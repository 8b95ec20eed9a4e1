// Counts containers whose images are told apart by their names.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/device_code.hpp"
#include "software/binary/bytes.hpp"

namespace whichgpu {

/// The names of `ImageKind::other` for code that cannot be read.
inline constexpr std::string_view packed_target = "compressed";
inline constexpr std::string_view unread_target = "unknown";

class GroupCensus {
 public:
  /// Throws Error, naming `file`, for a name that no target could have, and over a limit.
  void add(const Region& file, ContainerGroup group);
  [[nodiscard]] const std::vector<ContainerGroup>& groups() const { return groups_; }

 private:
  std::vector<ContainerGroup> groups_;
  std::map<std::string, std::size_t> places_;
  std::size_t images_ = 0;
};

/// One container, with one image of which nothing is known but why.
ContainerGroup unread_container(std::string_view why);

/// The offset of the first byte from `offset` on that is not zero, or the end.
std::uint64_t skip_zeros(const Region& section, std::uint64_t offset);

}  // namespace whichgpu
