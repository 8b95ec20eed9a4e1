#include "software/link/linked_package.hpp"

#include <algorithm>

#include "base/text/strings.hpp"

namespace whichgpu {

bool is_native_library(const std::string& package) {
  return package.starts_with("lib") && is_gpu_variant(package);
}

bool is_named_for_a_runtime(const std::string& library) {
  return is_gpu_variant("lib-" + normalised_package_name(library_stem(library)));
}

const LoadRule* LinkedPackage::compiler() const {
  const auto found = std::ranges::find_if(rules, [](auto* one) { return !one->compiler.empty(); });
  return found != rules.end() ? *found : nullptr;
}

bool LinkedPackage::is_optional(const std::string& file) const {
  return std::ranges::count(stray_files, file) != 0 ||
         std::ranges::any_of(rules, [&](const LoadRule* one) {
           return one->need == LoadNeed::optional && !one->pick &&
                  fits_any(short_name(file), one->files);
         });
}

bool LinkedPackage::serves_features(const std::string& file) const {
  return std::ranges::any_of(rules, [&](const LoadRule* one) {
    return one->need == LoadNeed::features && fits_any(short_name(file), one->files);
  });
}

std::optional<int> LinkedPackage::toolkit_major(const Toolkit& toolkit) const {
  std::optional<int> major;
  for (const Package* part : parts) {
    if (part->toolkit && part->toolkit->toolkit == &toolkit) {
      major = std::max(major.value_or(0), part->toolkit->major);
    }
  }
  for (const Binary& binary : binaries) {
    for (const DeviceCode& one : binary.code) {
      if (!major && one.runtime == toolkit.runtime) major = one.toolkit_major;
    }
  }
  return major;
}

bool LinkedPackage::any_binary(const std::function<bool(const Binary&)>& test) const {
  return std::ranges::any_of(binaries, test) ||
         (dependencies && std::ranges::any_of(dependencies->libraries, test));
}

bool LinkedPackage::has_kernels() const {
  return any_binary(&Binary::kernels) || (dependencies && !dependencies->compilers.empty());
}

bool LinkedPackage::reaches_gpu() const {
  return compiler() != nullptr || !data().provides.calls_only.empty() ||
         any_binary([](const Binary& one) { return one.uses_gpu() || one.has_unread_code(); });
}

// The CPU builds of frameworks keep the Python and C++ that would talk to a GPU, and so look as if
// they loaded its runtime later. Their GPU builds always carry code. The catalogue keeps only the
// files that use a GPU.
bool LinkedPackage::is_cpu_build() const {
  const std::string& version = package->version();
  if (contains(version.substr(std::min(version.find('+'), version.size())), "cpu")) return true;
  if (package->origin == PackageOrigin::unknown && package->build.variant == "cpu") return true;
  const bool says_so = package->name.ends_with("-cpu") || contains(package->conda_build, "cpu") ||
                       (!cpu_sign.empty() && !uses.empty());
  const bool is_compiled = !binaries.empty() || package->origin == PackageOrigin::catalogue;
  return (says_so || (data().provides.cpu_builds && is_compiled)) && !reaches_gpu();
}

bool LinkedPackage::names_a_runtime() const {
  return std::ranges::any_of(searched,
                             [](const Binary& one) { return !one.run_time_sign.empty(); });
}

bool LinkedPackage::requires_libraries_of(const Toolkit& toolkit) const {
  const auto holds_library = [&](const PipRequirement& required) {
    if (required.name == toolkit.wheels->bundle) return !required.extras.empty();
    const auto words = split(required.name, '-');
    return (words.size() > 1 && words[0] == toolkit.wheels->folder &&
            is_vendor_package(words[1])) ||
           std::ranges::any_of(toolkit.libraries, [&](const ToolkitLibrary& row) {
             return std::ranges::count(row.releases, required.name, &LibraryRelease::wheel) != 0;
           });
  };
  return toolkit.wheels && std::ranges::any_of(package->requirements, holds_library);
}

bool LinkedPackage::requires_finder() const {
  return std::ranges::any_of(toolkits(), [&](const Toolkit& one) {
    return one.wheels && std::ranges::count(package->requirements, one.wheels->finder,
                                            &PipRequirement::name) != 0;
  });
}

bool LinkedPackage::links_to(const PackageRules& framework) const {
  const auto is_exported = [&](const std::string& name) {
    return fits_any(name, framework.provides.libraries) &&
           std::ranges::none_of(binaries,
                                [&](const Binary& own) { return short_name(own.file) == name; });
  };
  return !framework.provides.libraries.empty() &&
         std::ranges::any_of(binaries, [&](const Binary& binary) {
           return std::ranges::any_of(binary.needed, is_exported);
         });
}

bool LinkedPackage::has_as_extra(const LinkedPackage& other) const {
  if (std::ranges::count(used_in_part, &other) != 0) return true;
  return &other != this && std::ranges::count(needed_at_start, &other) == 0 &&
         !other.data().is_framework() && !is_native_library(other.package->name) &&
         std::ranges::any_of(uses, [](auto* one) { return one->data().is_framework(); });
}

}  // namespace whichgpu
