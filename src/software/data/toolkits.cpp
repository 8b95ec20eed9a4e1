#include "software/data/toolkits.hpp"

#include <algorithm>

#include "base/json/records.hpp"
#include "model/device_code.hpp"
#include "software/data/windows_libraries.hpp"

namespace whichgpu {
namespace {

/// 9 for libcudnn.so.9, libcudnn_ops.so.9.1.0 and cudnn64_9.dll; 120_0 for nvrtc64_120_0.dll.
std::string_view major_in_name(std::string_view file) {
  const std::size_t suffix = file.rfind(".so.");
  file.remove_prefix(suffix != std::string_view::npos ? suffix + 4 : file.rfind("64_") + 1);
  return file.substr(0, file.find_first_of(".-"));
}

const std::string* clash_pattern(std::string_view package) {
  for (const Toolkit& toolkit : toolkits()) {
    if (!toolkit.wheels) continue;
    for (const std::string& pattern : toolkit.wheels->clashing) {
      if (fits_pattern(package, pattern)) return &pattern;
    }
  }
  return nullptr;
}

}  // namespace

const std::vector<Toolkit>& toolkits() {
  static const auto& all = records::read_built_in<Toolkit>({
#include "software/data/toolkits.inc"
  });
  return all;
}

const Toolkit* toolkit_of(std::string_view runtime) {
  const auto found = std::ranges::find(toolkits(), runtime, &Toolkit::runtime);
  return found != toolkits().end() ? &*found : nullptr;
}

std::string library_stem(std::string_view file) {
  const std::string name = lower(short_name(file));
  const bool for_windows = name.ends_with(".dll") || name.ends_with(".lib");
  const bool is_extension_module = contains(name, ".cpython-") || contains(name, ".abi3.");
  if ((!name.starts_with("lib") && !for_windows) || is_extension_module) return {};
  std::string stem = name.substr(0, name.find('.')).substr(name.starts_with("lib") ? 3 : 0);
  const auto drop_endings = [&](char separator, std::string_view digits, std::size_t least) {
    for (auto at = stem.find_last_not_of(digits);
         at != std::string::npos && stem[at] == separator && stem.size() - at > least;
         at = stem.find_last_not_of(digits)) {
      stem.resize(at);
    }
  };
  drop_endings('-', "0123456789abcdef", 8);
  if (for_windows) drop_endings('_', "0123456789", 1);
  if (stem.ends_with("64")) stem.resize(stem.size() - 2);
  return stem;
}

// Whole names, because users name their own libraries after these: libcuda_ops, libnccl_utils.
std::pair<const Toolkit*, LibraryRole> classify_library(std::string_view file) {
  std::string stem = library_stem(file);
  stem.resize(std::min(stem.find("_static"), stem.size()));
  for (const Toolkit& toolkit : toolkits()) {
    if (fits_any(stem, toolkit.driver)) return {&toolkit, LibraryRole::driver};
    if (fits_any(stem, toolkit.core)) return {&toolkit, LibraryRole::core};
    if (fits_any(stem, toolkit.add_ons)) return {&toolkit, LibraryRole::add_on};
  }
  return {nullptr, LibraryRole::none};
}

bool is_system_library(std::string_view file) {
  constexpr std::array stems{"c",      "m",     "dl",       "rt",        "pthread",  "util",
                             "gcc_s",  "c++",   "gomp",     "stdc++",    "atomic",   "mvec",
                             "user32", "z",     "kernel32", "ucrtbase",  "advapi32", "resolv",
                             "omp",    "iomp5", "tbb",      "tbbmalloc", "numa",     "tbb12"};
  constexpr std::array starts{"ld-", "ld64.", "libgcc_s_", "vcruntime", "msvc", "api-", "ext-ms-"};
  const std::string name = lower(short_name(file));
  return std::ranges::count(stems, library_stem(name)) != 0 || is_windows_library(name) ||
         is_cpp_runtime(name) ||
         std::ranges::any_of(starts, [&](const char* start) { return name.starts_with(start); });
}

// The wheels that share a folder named for their toolkit have one more level on Windows.
std::string VendorLibrary::folder(const Platform& platform) const {
  if (!platform.is_windows()) return release->folder + "/lib";
  return release->folder + (toolkit_of_tag(short_name(release->folder)) ? "/bin/x86_64" : "/bin");
}

std::optional<VendorLibrary> vendor_library(const Toolkit& toolkit, std::string_view name,
                                            int major) {
  const auto row = std::ranges::find(toolkit.libraries, name, &ToolkitLibrary::name);
  if (row == toolkit.libraries.end()) return std::nullopt;
  const auto release = std::ranges::find(row->releases, major, &LibraryRelease::toolkit);
  if (release == row->releases.end()) return std::nullopt;
  return VendorLibrary{&toolkit, &*row, &*release};
}

std::optional<VendorLibrary> vendor_library_of(std::string_view file, std::optional<int> major) {
  const Toolkit* toolkit = classify_library(file).first;
  if (toolkit == nullptr) return std::nullopt;
  const std::string stem = library_stem(file);
  std::optional<VendorLibrary> found;
  for (const ToolkitLibrary& row : toolkit->libraries) {
    if (!fits_any(stem, row.stems)) continue;
    if (!toolkit->wheels) return VendorLibrary{toolkit, &row, nullptr};
    for (const LibraryRelease& release : row.releases) {
      const std::string& own = contains(file, ".so") ? release.so : release.dll;
      if (major_in_name(own) == major_in_name(file) && (!found || release.toolkit == major)) {
        found = {toolkit, &row, &release};
      }
    }
  }
  return found;
}

std::optional<ToolkitVersion> toolkit_of_tag(std::string_view tag) {
  const std::string_view letters = tag.substr(0, tag.find_first_of("0123456789"));
  const auto toolkit = std::ranges::find_if(
      toolkits(), [&](const Toolkit& one) { return std::ranges::count(one.tags, letters) != 0; });
  if (toolkit == toolkits().end()) return std::nullopt;
  if (letters == tag) {
    return tag == toolkit->tags.back() ? std::optional(ToolkitVersion{&*toolkit}) : std::nullopt;
  }
  const auto numbers =
      split(tag.substr(letters.size(), tag.find('x', letters.size()) - letters.size()), '.');
  const auto first = parse_integer<int>(numbers.front());
  if (!first || *first > 9999) return std::nullopt;
  if (numbers.size() > 1) return ToolkitVersion{&*toolkit, *first, parse_integer<int>(numbers[1])};
  if (*first < 50) return ToolkitVersion{&*toolkit, *first};
  return ToolkitVersion{&*toolkit, *first / 10, *first % 10};
}

bool is_gpu_variant(std::string_view package) {
  const auto parts = split(package, '-');
  return std::any_of(parts.begin() + 1, parts.end(), [](std::string_view word) {
    return is_among(word, "gpu directml") || toolkit_of_tag(word);
  });
}

// Conda names a library's package as the library: libcublas, rocblas.
bool is_vendor_package(std::string_view package) {
  const std::string_view stem = package.substr(package.starts_with("lib") ? 3 : 0);
  return std::ranges::any_of(toolkits(), [&](const Toolkit& one) {
    return fits_any(package, one.packages) || fits_any(stem, one.core) ||
           fits_any(stem, one.add_ons);
  });
}

std::string vendor_module(const std::string& package) {
  for (const Toolkit& one : toolkits()) {
    if (one.wheels && one.wheels->modules.contains(package)) return one.wheels->modules.at(package);
  }
  return {};
}

bool is_wheel_folder(std::string_view name) {
  return std::ranges::any_of(
      toolkits(), [&](const Toolkit& one) { return one.wheels && one.wheels->folder == name; });
}

bool may_clash(std::string_view package) { return clash_pattern(package) != nullptr; }

bool wheels_clash(std::string_view first, std::string_view second) {
  const std::string* pattern = first != second ? clash_pattern(first) : nullptr;
  return pattern != nullptr && fits_pattern(second, *pattern);
}

}  // namespace whichgpu
