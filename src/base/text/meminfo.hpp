#pragma once

#include "base/text/strings.hpp"

namespace whichgpu {

/// From a line such as `Node 0 MemTotal:  197764348 kB`.
inline std::optional<std::uint64_t> meminfo_bytes(std::string_view meminfo, std::string_view key) {
  const auto start = meminfo.find(key);
  if (start == std::string_view::npos) return std::nullopt;
  const auto rest = words(meminfo.substr(start + key.size(), 40));
  const auto kibibytes = parse_integer<std::uint64_t>(rest.empty() ? "" : rest.front());
  return kibibytes && *kibibytes < 1ULL << 43U ? std::optional(*kibibytes * 1024) : std::nullopt;
}

}  // namespace whichgpu
