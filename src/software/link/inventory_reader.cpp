#include "software/link/inventory_reader.hpp"

#include <algorithm>

#include "base/text/strings.hpp"
#include "software/link/compiles.hpp"
#include "software/packages/installed.hpp"
#include "software/system/foreign.hpp"

namespace whichgpu {
namespace {

/// The system whose loader applies to the package, if all of it is for another kind than `system`.
std::shared_ptr<const System> foreign_system_of(const Package& package, const System& system) {
  std::optional<Platform> other;
  for (const Binary& binary : package.contents.binaries) {
    const auto platform = binary.platform();
    if (platform && platform->system == system.platform().system) return nullptr;
    if (platform && platform->processor == system.platform().processor) other = platform;
  }
  return other ? foreign_system(system, *other, text_path(package.source)) : nullptr;
}

}  // namespace

const std::shared_ptr<Linker>& InventoryReader::linker_for(PythonLayout python) {
  FilePaths key = python.sites;
  key.push_back(python.prefix);
  if (python.foreign) key.emplace_back(python.foreign->platform().system);
  std::shared_ptr<Linker>& linker = linkers_[key];
  if (!linker) {
    auto environment = std::make_shared<Environment>(system_, std::move(python), toolchains_);
    linker =
        std::make_shared<Linker>(installed_packages(std::move(environment)), options_, toolchains_);
  }
  return linker;
}

const std::shared_ptr<Linker>& InventoryReader::chosen_linker() {
  if (!chosen_) chosen_ = linker_for(python_layout(system_, options_.python));
  return chosen_;
}

LinkedPointer InventoryReader::examined(const std::shared_ptr<Linker>& linker,
                                        LinkedPackage& linked, bool is_named) const {
  linker->examine(linked, system_, is_named);
  return {linker, &linked};
}

LinkedPointer InventoryReader::file(const FilePath& path, TargetKind kind) {
  Package package = read_file_package(system_, path, {toolchains_}, options_.progress);
  package.kind = kind;
  auto linker = std::make_shared<Linker>(PackageSet(), options_, toolchains_);
  if (!package.contents.has_wheel && options_.follow_libraries) {
    const auto around = layout_around(system_, path);
    PythonLayout layout = around.value_or(PythonLayout());
    if (layout.prefix.empty()) layout.foreign = foreign_system_of(package, system_);
    // The chosen Python's libraries are of no use to a file of another system.
    const System& own = layout.foreign ? *layout.foreign : system_;
    const bool takes_chosen = !around && environment().system.platform() == own.platform();
    linker = takes_chosen ? chosen_linker() : linker_for(layout);
    Environment& environment = *linker->set.environment;
    package.installer.where.platform = environment.system.platform();
    package.installer.foreign = environment.python.foreign;
    if (around) package.origin = PackageOrigin::installed;
    package.runs_in_python |= around && is_in_site(path_text(system_.real_path(path)));
    if (const CondaPackage* owner = around ? environment.conda_owner_of(path) : nullptr) {
      package.name = owner->name;
      package.installer = environment.conda_installer();
    }
  }
  return examined(linker, linker->link_outsider(std::move(package)));
}

LinkedPointer InventoryReader::package(std::string_view name) {
  const std::shared_ptr<Linker>& linker = chosen_linker();
  if (const Distribution* found =
          is_wheel_folder(name) ? nullptr : environment().distribution_called(name)) {
    return examined(linker, linker->link(found->name));
  }
  if (const CondaPackage* record = environment().conda_package_called(name)) {
    LinkedPackage& linked = linker->link_outsider(read_conda_package(environment(), *record));
    // A package that only gathers others, or holds a script, says less than a program of its name.
    if (linked.binaries.empty() && system_.find_program(name)) return nullptr;
    return examined(linker, linked);
  }
  const std::string module = module_name(std::string(name));
  const auto start = system_.find_file(environment().python.sites, module + "/__init__.py");
  return start ? file(start->parent_path(), TargetKind::package) : nullptr;
}

LinkedPointer InventoryReader::program(std::string_view name) {
  const auto path = system_.find_program(name);
  if (!path) return nullptr;
  if (Region(*system_.open(*path), "").read_up_to(0, 2) != "#!") {
    return file(*path, TargetKind::program);
  }
  const auto linker = std::make_shared<Linker>(PackageSet(), options_, toolchains_);
  return {linker, &linker->link_outsider({.origin = PackageOrigin::file,
                                          .source = path_text(*path),
                                          .kind = TargetKind::program,
                                          .is_script = true})};
}

std::vector<LinkedPointer> InventoryReader::builds(std::string_view name) {
  const std::shared_ptr<Linker>& linker = chosen_linker();
  std::vector<LinkedPointer> found;
  for (const Builder* builder : builders_called(name, *linker)) {
    found.emplace_back(linker, &link_build(*linker, *builder));
  }
  return found;
}

std::vector<LinkedPointer> InventoryReader::gpu_packages() {
  const std::shared_ptr<Linker>& linker = chosen_linker();
  const Names names = linker->set.names_like("*");
  std::set<std::string> parts;
  for (const std::string& name : names) {
    for (const std::string& part : parts.contains(name) ? Names() : linker->parts_of(name)) {
      parts.insert(part);
    }
  }
  std::vector<LinkedPointer> found;
  std::set<std::string> loaded;
  for (const std::string& name : names) {
    if (parts.contains(name) || is_vendor_package(name) ||
        rules_of(name).provides.role == PackageRole::incidental) {
      continue;
    }
    LinkedPackage& linked = linker->link(name);
    // A package that has lost its GPU code is still known by what it requires.
    const bool had_gpu_code =
        !linked.package->damaged.empty() &&
        (is_gpu_variant(name) || std::ranges::any_of(linked.package->requirements,
                                                     is_vendor_package, &PipRequirement::name));
    // Its framework is gone, and so is no longer among those that it works through.
    const bool is_stranded = !linked.absent_frameworks.empty() && linked.reaches_gpu();
    const bool is_plugin = std::ranges::any_of(all_package_rules(), [&](const PackageRules& one) {
      return !one.provides.plugins.empty() && fits_any(name, {one.provides.plugins});
    });
    if (!does_gpu_work(linked) && linked.uses.empty() && !had_gpu_code && !is_stranded &&
        !is_plugin) {
      continue;
    }
    found.push_back(examined(linker, linked, false));
    for (const DeviceCode* code : linked.code) loaded.insert(code->file);
  }
  for (const CondaPackage& record : environment().conda) {
    if (is_vendor_package(record.name) || !is_conda_gpu_package(system_, record) ||
        contains(system_.text_of(record.record), "site-packages/")) {
      continue;
    }
    LinkedPackage& linked = linker->link_outsider(read_conda_package(environment(), record));
    const auto is_loaded = [&](const Binary& binary) { return loaded.contains(binary.file); };
    if (linked.has_kernels() && std::ranges::none_of(linked.binaries, is_loaded)) {
      found.push_back(examined(linker, linked, false));
    }
  }
  return found;
}

}  // namespace whichgpu
