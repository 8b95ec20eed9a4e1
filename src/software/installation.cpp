#include "software/installation.hpp"

#include <algorithm>

#include "base/os/system.hpp"
#include "base/text/strings.hpp"

namespace whichgpu {

namespace fs = std::filesystem;

const CondaPackage* Installation::conda_package_called(std::string_view name) const {
  const auto found = std::ranges::find_if(conda, [&](const CondaPackage& one) {
    return normalised_package_name(one.name) == normalised_package_name(name);
  });
  return found != conda.end() ? &*found : nullptr;
}

const CondaPackage* Installation::conda_owner_of(const fs::path& file) const {
  const fs::path inside = real_path(file).lexically_relative(real_path(environment.prefix));
  const auto found = std::ranges::find_if(conda, [&](const CondaPackage& one) {
    return record_mentions(one, '"' + inside.generic_string());
  });
  return found != conda.end() ? &*found : nullptr;
}

const Distribution* Installation::distribution_called(std::string_view name) const {
  if (const Distribution* found = distributions.named(name)) return found;
  if (const CondaPackage* package = conda_package_called(name)) {
    for (const std::string& file : read_conda_record(*package).files) {
      const fs::path folder = text_path(file).parent_path();
      if (folder.extension() != ".dist-info" && folder.extension() != ".egg-info") continue;
      if (const Distribution* found = distributions.named(Distribution(folder).name)) return found;
    }
  }
  std::string module(name);
  std::ranges::replace(module, '-', '_');
  const Distribution* found = distributions.providing(module);
  return found != nullptr ? found : distributions.providing(lower(module));
}

Installer Installation::conda_installer() const {
  return {Installer::Tool::conda, conda_program(environment.prefix),
          environment.is_active ? fs::path() : environment.prefix};
}

Installer Installation::installer_of(const Distribution& package) const {
  const std::string tool = package.installer();
  if (!conda.empty() && tool != "pip" && tool != "uv") return conda_installer();
  Installer installer = wheel_installer();
  if (tool == "uv" || tool == "pip") {
    installer.tool = tool == "uv" ? Installer::Tool::uv : Installer::Tool::pip;
  }
  return installer;
}

Installer Installation::wheel_installer() const {
  return {environment.is_uvs ? Installer::Tool::uv : Installer::Tool::pip,
          "",
          environment.is_active ? fs::path() : environment.interpreter,
          {this_platform(), environment.version, os::c_library_version()}};
}

std::shared_ptr<Provenance> Installation::provenance_of(const Distribution& package) const {
  Provenance made{package.name,
                  package.metadata().version,
                  &facts_of_package(package.name),
                  installer_of(package),
                  {package.name}};
  made.is_editable = !package.files().empty() && !package.unrecorded_places().empty();
  if (made.installer.tool == Installer::Tool::conda && !made.facts->conda_name.empty()) {
    made.name = made.facts->conda_name;
  }
  std::ranges::copy_if(made.facts->installed_with, std::back_inserter(made.companions),
                       [&](const std::string& name) { return distributions.named(name); });
  return std::make_shared<Provenance>(std::move(made));
}

std::shared_ptr<Provenance> Installation::provenance_of(const CondaPackage& package) const {
  const std::string record = path_text(package.record.stem());
  return std::make_shared<Provenance>(Provenance{package.name,
                                                 package.version,
                                                 &facts_of_package(package.name),
                                                 conda_installer(),
                                                 {},
                                                 {},
                                                 false,
                                                 record.substr(record.rfind('-') + 1)});
}

Folders Installation::paths_at(std::string_view place, const fs::path& folder) const {
  const std::size_t end = std::min(place.find('/'), place.size());
  const std::string_view start = place.substr(0, end);
  Folders roots{"/"};
  if (start == "{site}") roots = environment.sites;
  if (start == "{prefix}") roots = {environment.prefix};
  if (start == "{folder}") roots = {folder};
  if (start.starts_with('$')) {
    roots = {text_path(os::environment_variable(std::string(start.substr(1))).value_or(""))};
  }
  Folders paths;
  for (const fs::path& root : roots) {
    if (root.empty()) continue;
    const fs::path pattern = end == place.size() ? root : root / text_path(place.substr(end + 1));
    std::ranges::move(paths_like(pattern.lexically_normal()), std::back_inserter(paths));
  }
  return paths;
}

Folders Installation::vendor_folders(const Toolchains& toolchains) const {
  Folders folders;
  for (const Toolchain* toolchain : toolchains) {
    if (toolchain->wheel_folder.empty()) continue;
    for (const char* inner : {"lib", "bin", "bin/x86_64"}) {
      const std::string place = "{site}/" + std::string(toolchain->wheel_folder) + "/*/" + inner;
      std::ranges::move(paths_at(place), std::back_inserter(folders));
    }
  }
  return folders;
}

Folders Installation::package_folders() const {
  Folders folders;
  for (const char* place : {"{site}/*/lib", "{site}/*/lib64", "{site}/*"}) {
    std::ranges::copy_if(paths_at(place), std::back_inserter(folders), is_folder);
  }
  return folders;
}

std::optional<PythonEnvironment> environment_around(const fs::path& path) {
  fs::path site;
  for (const fs::path& folder : folder_and_above(real_path(path))) {
    if (site.empty() &&
        (folder.filename() == "site-packages" || folder.filename() == "dist-packages")) {
      site = folder;
    }
    if (is_folder(folder / "conda-meta") || (!site.empty() && is_file(folder / "pyvenv.cfg"))) {
      return python_environment(folder);
    }
  }
  return site.empty() ? std::nullopt : std::optional(PythonEnvironment{.sites = {site}});
}

}  // namespace whichgpu
