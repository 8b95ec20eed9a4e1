#include "software/platform.hpp"

#include <map>

#include "base/os/system.hpp"
#include "base/text/strings.hpp"

namespace whichgpu {
namespace {

/// The last part of a wheel's tag, such as `manylinux_2_28_aarch64`.
std::optional<Platform> platform_of_tag(std::string_view tag) {
  const std::string processor = processor_named(tag.substr(tag.rfind('_') + 1));
  if (contains(tag, "linux")) return Platform{"Linux", processor};
  if (tag.starts_with("win")) return Platform{"Windows", processor};
  return tag.starts_with("macos") ? std::optional(Platform{"macOS", processor}) : std::nullopt;
}

}  // namespace

Platform this_platform() {
#if defined(__aarch64__) || defined(_M_ARM64)
  constexpr const char* processor = "ARM64";
#elif defined(__powerpc64__)
  constexpr const char* processor = "ppc64le";
#else
  constexpr const char* processor = "x86-64";
#endif
  return {os::is_windows ? "Windows" : "Linux", processor};
}

std::string system_named(OperatingSystem os) {
  return os == OperatingSystem::windows ? "Windows" : "Linux";
}

std::string processor_named(std::string_view name) {
  const std::string text = lower(name);
  if (text == "x86_64" || text == "64" || text == "amd64") return "x86-64";
  if (text == "aarch64" || text == "arm64") return "ARM64";
  return text == "win32" || text == "i686" ? "x86" : text;
}

std::set<Platform> platforms_of(std::string_view wheel_file, const std::vector<Binary>& binaries) {
  std::set<Platform> platforms;
  for (const std::string_view line : split(wheel_file, '\n')) {
    if (!line.starts_with("Tag:")) continue;
    for (const std::string_view tag : split(trim(line.substr(line.rfind('-') + 1)), '.')) {
      if (const auto platform = platform_of_tag(tag)) platforms.insert(*platform);
    }
  }
  if (!platforms.empty()) return platforms;
  // ELF's numbers, then PE's.
  const std::map<std::uint16_t, Platform> machines{{62, {"Linux", "x86-64"}},
                                                   {183, {"Linux", "ARM64"}},
                                                   {21, {"Linux", "ppc64le"}},
                                                   {0x8664, {"Windows", "x86-64"}},
                                                   {0xaa64, {"Windows", "ARM64"}}};
  for (const Binary& binary : binaries) {
    const auto found = machines.find(binary.machine);
    if (binary.linked && found != machines.end()) platforms.insert(found->second);
  }
  return platforms;
}

}  // namespace whichgpu
