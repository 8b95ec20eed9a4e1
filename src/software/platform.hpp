// The system and processor that software is built for.
#pragma once

#include <set>
#include <string>

#include "software/binary/binary.hpp"

namespace whichgpu {

struct Platform {
  std::string system;     ///< `Linux`, `Windows` or `macOS`.
  std::string processor;  ///< `x86-64`, `ARM64`, ...
  [[nodiscard]] std::string to_string() const { return system + " on " + processor; }
  friend auto operator<=>(const Platform&, const Platform&) = default;
};

Platform this_platform();

/// WSL2 is Linux.
std::string system_named(OperatingSystem os);

/// By any of the names that kernels and wheels have for it.
std::string processor_named(std::string_view name);

/// Those of a wheel's WHEEL file, else those of its linked binaries. Empty if it runs anywhere.
std::set<Platform> platforms_of(std::string_view wheel_file, const std::vector<Binary>& binaries);

}  // namespace whichgpu
