#include "software/environment/installer.hpp"

#include <algorithm>

#include "base/text/strings.hpp"

namespace whichgpu {
namespace {

using Manager = Project::Manager;

/// The nearest folder at or above the working folder that has one of the files.
FilePath nearest_with(const System& system, std::initializer_list<const char*> files) {
  for (const FilePath& folder : system.folder_and_above(".")) {
    if (std::ranges::any_of(files, [&](const char* one) { return system.is_file(folder / one); })) {
      return system.real_path(folder);
    }
  }
  return {};
}

/// Poetry mostly keeps its environments elsewhere, and signs what it installs.
bool is_poetrys(const Distributions& installed) {
  return std::ranges::any_of(installed.all(), [](const Distribution& one) {
    return one.installer().starts_with("Poetry");
  });
}

std::optional<std::pair<Manager, FilePath>> project_around(const System& system,
                                                           const FilePath& prefix,
                                                           const Distributions& installed) {
  const FilePath above = prefix.parent_path();
  if (above.filename() == "envs" && above.parent_path().filename() == ".pixi") {
    return std::pair(Manager::pixi, above.parent_path().parent_path());
  }
  if (prefix.filename() == ".venv") {
    const bool has_poetry_lock = system.is_file(above / "poetry.lock");
    if (system.is_file(above / "uv.lock") && !(has_poetry_lock && is_poetrys(installed))) {
      return std::pair(Manager::uv, above);
    }
    if (has_poetry_lock) return std::pair(Manager::poetry, above);
  }
  const std::string named = system.variable("UV_PROJECT_ENVIRONMENT");
  if (const FilePath folder = named.empty() ? FilePath() : nearest_with(system, {"uv.lock"});
      !folder.empty() && system.real_path(folder / text_path(named)) == prefix) {
    return std::pair(Manager::uv, folder);
  }
  if (const FilePath folder = nearest_with(system, {"poetry.lock"});
      !folder.empty() && is_poetrys(installed)) {
    return std::pair(Manager::poetry, folder);
  }
  return std::nullopt;
}

std::shared_ptr<const Project> project_in(const System& system, Manager manager,
                                          const FilePath& folder) {
  const bool has_own_file = manager == Manager::pixi && system.is_file(folder / "pixi.toml");
  const FilePath manifest = folder / (has_own_file ? "pixi.toml" : "pyproject.toml");
  if (!system.is_file(manifest)) return nullptr;
  std::vector<std::string> variables{"UV_DEFAULT_INDEX", "UV_INDEX"};
  std::erase_if(variables, [&](const std::string& name) { return system.variable(name).empty(); });
  return std::make_shared<Project>(
      Project{manager, manifest, nearest_with(system, {"pyproject.toml", "pixi.toml"}) == folder,
              read_project_file(system.text_of(manifest)), variables});
}

std::shared_ptr<const Project> project_of(const System& system, const FilePath& prefix,
                                          const Distributions& installed) {
  const auto found = prefix.empty() ? std::nullopt : project_around(system, prefix, installed);
  return found ? project_in(system, found->first, found->second) : nullptr;
}

// PEP 668. pip and uv both obey the marker, unless a variable tells them not to.
std::optional<NewEnvironment> needed_environment(const System& system, const PythonLayout& python) {
  const auto is_overridden = [&](const char* name) {
    return is_among(lower(system.variable(name)), "1 true yes on");
  };
  if (python.is_isolated || is_overridden("PIP_BREAK_SYSTEM_PACKAGES")) return std::nullopt;
  for (const char* lib : {"lib", "lib64"}) {
    const FilePath standard = python.prefix / lib / text_path("python" + python.version);
    if (!system.is_file(standard / "EXTERNALLY-MANAGED")) continue;
    return NewEnvironment{system.is_folder(".venv") ? "gpu-venv" : ".venv", python.interpreter,
                          system.is_file(standard / "os.py") &&
                              !system.is_folder(standard / "ensurepip") &&
                              system.is_file("/etc/debian_version")};
  }
  return std::nullopt;
}

}  // namespace

std::string Installer::name_of(const FilePath& path) const {
  if (foreign) return foreign->name_of(path);
  return path_text(FilePath(path).make_preferred());
}

Installer installer_of_project(const System& system, Manager manager, const FilePath& folder,
                               const Installer& active) {
  const auto project = project_in(system, manager, system.real_path(system.absolute(folder / ".")));
  if (!project || (active.project && active.project->manifest == project->manifest)) return active;
  return {.tool = manager == Manager::uv ? Installer::Tool::uv : Installer::Tool::pip,
          .where = active.where,
          .is_for_host = active.is_for_host,
          .project = project};
}

Installer find_wheel_installer(const System& system, const PythonLayout& python,
                               const Distributions& installed) {
  Installer installer{
      .tool = python.is_uvs ? Installer::Tool::uv : Installer::Tool::pip,
      .environment = python.is_active ? FilePath() : python.interpreter,
      .where = {system.platform(), python.version, system.glibc_version(), python.is_free_threaded},
      .site = python.own_site,
      .project = project_of(system, python.prefix, installed),
      .new_environment = needed_environment(system, python),
      .skips_user_site = python.skips_user_site,
      .lacks_pip = python.is_embedded && installed.named("pip") == nullptr,
      .foreign = python.foreign};
  if (installer.new_environment) {
    installer.environment.clear();
    installer.site = system.absolute(installer.new_environment->folder) / "lib" /
                     text_path("python" + python.version) / "site-packages";
  }
  return installer;
}

}  // namespace whichgpu
