// The vendors' toolkits: what their libraries and packages are called, and where those lie. Each
// file of toolkits/ is one record, and schemas/toolkit.schema.json describes the keys.
#pragma once

#include "model/platform.hpp"
#include "software/data/package_rules.hpp"

namespace whichgpu {

struct LibraryRelease {
  int toolkit = 0;
  std::string so;
  std::string dll;
  std::string wheel;
  std::string folder;
  WHICHGPU_FIELDS(toolkit, so, dll, wheel, folder)
};

struct ToolkitLibrary {
  std::string name;
  Names stems;
  std::string conda;
  std::string serves;
  Names brings;
  Names parts;
  std::string builtins;
  std::string dll_builtins;
  std::vector<LibraryRelease> releases;
  WHICHGPU_FIELDS(name, stems, conda, serves, brings, parts, builtins, dll_builtins, releases)
};

/// Only for a vendor that publishes its libraries as wheels, as NVIDIA does.
struct VendorWheels {
  std::string folder;
  Names places;
  std::string bundle;
  std::string finder;
  std::map<std::string, std::string> modules;
  std::string conda_pin;
  int usual_major = 0;
  std::string name_start;
  Names clashing;
  WHICHGPU_FIELDS(folder, places, bundle, finder, modules, conda_pin, usual_major, name_start,
                  clashing)
};

struct Toolkit {
  std::string runtime;
  std::string name;
  std::string source;
  Names tags;
  Names driver;
  Names core;
  Names add_ons;
  Names packages;
  Names gateways;
  Names places;
  std::optional<std::string> other_indexes;
  std::optional<std::string> compiler_banner;
  Names cpu_build_signs;
  Names driver_errors;
  Names error_words;
  std::optional<VendorWheels> wheels;
  std::vector<ToolkitLibrary> libraries;
  WHICHGPU_FIELDS(runtime, name, source, tags, driver, core, add_ons, packages, gateways, places,
                  other_indexes, compiler_banner, cpu_build_signs, driver_errors, error_words,
                  wheels, libraries)
};

const std::vector<Toolkit>& toolkits();
/// Null for a runtime that has no toolkit, such as that of Vulkan.
const Toolkit* toolkit_of(std::string_view runtime);

enum class LibraryRole { none, driver, core, add_on };

/// A library's name without `lib`, its version, its word size and the hash that wheel tools add:
/// `name` for libname.so.12, libname-9335f6a2.so.12 and name64_12.dll. Empty for any other file.
std::string library_stem(std::string_view file);
/// The toolkit that a library belongs to, and its role there.
std::pair<const Toolkit*, LibraryRole> classify_library(std::string_view file);
inline LibraryRole library_role(std::string_view file) { return classify_library(file).second; }
/// A C or C++ runtime, or another part of the system that holds no GPU code.
bool is_system_library(std::string_view file);

/// One of a vendor's libraries, as one major version of its toolkit has it.
struct VendorLibrary {
  const Toolkit* toolkit;
  const ToolkitLibrary* row;
  const LibraryRelease* release;  ///< Null unless the toolkit has `wheels`.

  [[nodiscard]] const std::string& file(const Platform& platform) const {
    return platform.is_windows() ? release->dll : release->so;
  }
  /// Where its wheel puts it, under site-packages.
  [[nodiscard]] std::string folder(const Platform& platform) const;
};

/// By the name that package data uses. Empty if the data lacks that library for that major.
std::optional<VendorLibrary> vendor_library(const Toolkit& toolkit, std::string_view name,
                                            int major);
/// The library that a file is, or is a part of. Where majors share a file's name, `major` is taken.
std::optional<VendorLibrary> vendor_library_of(std::string_view file, std::optional<int> major);

struct ToolkitVersion {
  const Toolkit* toolkit;
  int major = 0;  ///< 0 if the tag has no number.
  std::optional<int> minor;
};

/// Reads a tag such as `cu128`, `cu12`, `cuda12x`, `rocm6.4` or `xpu`. Empty for any other word.
std::optional<ToolkitVersion> toolkit_of_tag(std::string_view tag);
/// Whether a word of the name after the first is `gpu`, `directml` or a toolkit's tag.
bool is_gpu_variant(std::string_view package);
/// Whether a package, by pip's or conda's name, is a part of a toolkit and only serves others.
bool is_vendor_package(std::string_view package);
/// What Python imports of a vendor's wheel, as a path under site-packages. Empty for a wheel of
/// libraries, and for any other package.
std::string vendor_module(const std::string& package);
inline bool is_library_wheel(const std::string& package) {
  return is_vendor_package(package) && vendor_module(package).empty();
}
/// Whether a folder of site-packages is the one that a vendor's wheels share, and so no package's.
bool is_wheel_folder(std::string_view name);
/// Whether the two are one library's wheels for different toolkits, which install the same files.
bool wheels_clash(std::string_view first, std::string_view second);
/// Whether the package is a wheel for which `wheels_clash` can hold.
bool may_clash(std::string_view package);

}  // namespace whichgpu
