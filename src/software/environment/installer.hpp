// The tool that changes an environment's packages.
#pragma once

#include <memory>

#include "software/environment/distributions.hpp"
#include "software/environment/python_layout.hpp"
#include "software/lists/project_file.hpp"
#include "software/pip/markers.hpp"

namespace whichgpu {

/// A tool keeps the environment equal to this project's lock file, and would undo any other change.
struct Project {
  enum class Manager { uv, poetry, pixi };

  Manager manager;
  FilePath manifest;
  bool is_current = false;  ///< The tool finds the project from the working folder.
  ProjectFile file;
  /// Those of uv's variables that are set, and add an index to each command.
  std::vector<std::string> index_variables;
};

/// The virtual environment that must be made first, since pip refuses to change the Python itself.
struct NewEnvironment {
  FilePath folder;  ///< Relative to the working folder.
  FilePath python;
  bool lacks_ensurepip = false;  ///< Debian packs that part of `venv` apart.
};

struct Installer {
  enum class Tool { pip, uv, conda };

  Tool tool = Tool::pip;
  std::string conda_program;
  /// The interpreter, or conda's prefix. Empty if the plain command reaches the environment.
  FilePath environment;
  WheelPlatform where;
  bool is_for_host = true;  ///< The tool runs on the platform of `where`.
  FilePath site;            ///< Where wheels go. Empty if that is not known.
  std::shared_ptr<const Project> project;
  std::optional<NewEnvironment> new_environment;
  bool skips_user_site = false;           ///< The environment's Python is started with `-s`.
  bool lacks_pip = false;                 ///< Another Python's pip has to install into it.
  std::shared_ptr<const System> foreign;  ///< As `PythonLayout::foreign`.

  /// The path as the tool's own system spells it.
  [[nodiscard]] std::string name_of(const FilePath& path) const;
  [[nodiscard]] bool is_conda() const { return tool == Tool::conda; }
  [[nodiscard]] bool is_managed_by(Project::Manager manager) const {
    return project && project->manager == manager;
  }
};

/// The tool that changes the project in `folder`. It is `active` if that is the project's own, or
/// if the folder has no pyproject.toml.
Installer installer_of_project(const System& system, Project::Manager manager,
                               const FilePath& folder, const Installer& active);

/// The tool that would install a wheel for that Python.
Installer find_wheel_installer(const System& system, const PythonLayout& python,
                               const Distributions& installed);

}  // namespace whichgpu
