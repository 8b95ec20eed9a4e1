// Which of its libraries a package loads, if it has one for each toolkit.
#include <algorithm>

#include "base/os/system.hpp"
#include "base/text/strings.hpp"
#include "software/catalogue/catalogue.hpp"
#include "software/package.hpp"

namespace whichgpu {
namespace {

/// A toolkit's version, whose two parts a library's name has with nothing between them.
struct ToolkitDigits {
  std::string major;
  std::string minor;
};

/// From `12.8`, `6.4.43482-0f2d60242`, or `20250101`, of which only the year counts.
std::optional<ToolkitDigits> toolkit_digits(std::string_view version) {
  const auto parts = split(version, '.');
  if (!parse_integer<int>(parts.front())) return std::nullopt;
  if (parts.size() == 1) return ToolkitDigits{std::string(version.substr(0, 4)), ""};
  return ToolkitDigits{std::string(parts[0]), std::string(parts[1])};
}

/// Empty unless the framework is built for that runtime.
std::optional<ToolkitDigits> toolkit_of_framework(const Inventory& framework,
                                                  const Picking& picks) {
  if (framework.catalogued) {
    const auto is_for_it = [&](const Binary& binary) {
      return std::ranges::count(binary.code, picks.runtime, &DeviceCode::runtime) != 0;
    };
    if (std::ranges::none_of(framework.contents.binaries, is_for_it)) return std::nullopt;
    return toolkit_digits(framework.catalogued->builds.front()->facts().toolkit);
  }
  const auto site = text_path(framework.source).parent_path();
  const std::string text = text_of_file(site / text_path(framework.facts->toolkit_file));
  for (const std::string_view line : split(text, '\n')) {
    const std::size_t quote = line.find_first_of("'\"");
    if (line.substr(0, line.find_first_of(" :=")) != picks.key || quote == std::string_view::npos) {
      continue;
    }
    return toolkit_digits(line.substr(quote + 1, line.find(line[quote], quote + 1) - quote - 1));
  }
  return std::nullopt;
}

/// What its name has after the prefix. Empty for any other file.
std::optional<std::string> version_in_name(const Binary& binary, const Picking& picks) {
  const std::string name = short_name(binary.file);
  if (!name.starts_with(picks.prefix)) return std::nullopt;
  return name.substr(picks.prefix.size(), name.find('.') - picks.prefix.size());
}

/// The newest that is no newer, else the oldest of the same major.
const Binary* nearest_library(const Inventory& inventory, const Picking& picks,
                              const ToolkitDigits& wanted) {
  const int minor = parse_integer<int>(wanted.minor).value_or(0);
  const Binary* nearest = nullptr;
  int least = 0;
  for (const Binary& binary : inventory.contents.binaries) {
    const auto own = number_after(version_in_name(binary, picks).value_or(""), wanted.major);
    if (!own) continue;
    const int distance = *own <= minor ? minor - *own : *own;
    if (nearest == nullptr || distance < least) {
      std::tie(nearest, least) = std::pair(&binary, distance);
    }
  }
  return nearest;
}

void pick_for_toolkit(Inventory& inventory, const Picking& picks, const ToolkitDigits& toolkit) {
  std::vector<Binary>& binaries = inventory.contents.binaries;
  const auto named = [&](const std::string& version) -> const Binary* {
    const auto found = std::ranges::find_if(
        binaries, [&](const Binary& one) { return version_in_name(one, picks) == version; });
    return found != binaries.end() ? &*found : nullptr;
  };
  const std::string forced =
      picks.variable.empty() ? "" : os::environment_variable(picks.variable).value_or("");
  const std::string wanted = forced.empty() ? toolkit.major + toolkit.minor : forced;
  const Binary* picked = named(wanted);
  if (picked == nullptr && picks.optional) {
    picked = named("");
  } else if (picked == nullptr && forced.empty() &&
             meets_specifier(inventory.metadata.version, picks.takes_nearest)) {
    picked = nearest_library(inventory, picks, toolkit);
  }
  if (picked == nullptr && !picks.optional) inventory.unpicked = {&picks, wanted};
  const std::string kept = picked != nullptr ? picked->file : "";
  std::erase_if(binaries, [&](const Binary& binary) {
    return binary.file != kept &&
           std::ranges::any_of(inventory.facts->picks, [&](const Picking& any) {
             return version_in_name(binary, any).has_value();
           });
  });
}

}  // namespace

void pick_library(Inventory& inventory, const Inventory& framework) {
  for (const Picking& picks : inventory.facts->picks) {
    if (const auto toolkit = toolkit_of_framework(framework, picks)) {
      return pick_for_toolkit(inventory, picks, *toolkit);
    }
  }
}

}  // namespace whichgpu
