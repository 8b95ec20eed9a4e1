#include "software/pip/interpreter.hpp"

#include <algorithm>

#include "base/os/folders.hpp"
#include "base/os/system.hpp"
#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "whichgpu/error.hpp"

namespace whichgpu {
namespace {

namespace fs = std::filesystem;

std::string variable_text(const char* name) { return os::environment_variable(name).value_or(""); }

/// The version that a file of pyenv, asdf or mise asks for; empty if it names none.
std::string version_asked_in(const fs::path& file) {
  std::string text = text_of_file(file);
  std::ranges::replace_if(
      text,
      [](char c) {
        return contains("=\"'[],", {&c, 1});
      },
      ' ');
  const bool names_its_tool = file.filename() != ".python-version" && file.filename() != "version";
  for (const std::string_view line : split(text, '\n')) {
    const auto said = words(line);
    if (said.empty() || said[0].starts_with('#')) continue;
    if (!names_its_tool) return std::string(said[0]);
    if (said.size() > 1 && said[0] == "python") return std::string(said[1]);
  }
  return {};
}

/// `root` holds a manager's `shims`. pyenv keeps `versions` there, and asdf and mise `installs`.
std::string version_in_force(const fs::path& root, bool is_pyenv) {
  using Names = std::vector<const char*>;
  for (const char* name :
       is_pyenv ? Names{"PYENV_VERSION"} : Names{"ASDF_PYTHON_VERSION", "MISE_PYTHON_VERSION"}) {
    const std::string value = variable_text(name);
    if (!value.empty()) return value.substr(0, value.find(':'));
  }
  Folders files;
  for (const fs::path& folder : folder_and_above(".")) {
    for (const char* name :
         is_pyenv ? Names{".python-version"} : Names{"mise.toml", ".mise.toml", ".tool-versions"}) {
      files.push_back(folder / name);
    }
  }
  const fs::path home = text_path(variable_text("HOME"));
  files.push_back(is_pyenv ? root / "version" : home / ".tool-versions");
  if (!is_pyenv) files.push_back(home / ".config/mise/config.toml");
  for (const fs::path& file : files) {
    if (std::string version = version_asked_in(file); !version.empty()) return version;
  }
  return "system";
}

/// Empty if the shim would pass on to the next Python on PATH.
std::optional<fs::path> behind_shim(const fs::path& program) {
  if (program.parent_path().filename() != "shims") return program;
  const fs::path root = program.parent_path().parent_path();
  const bool is_pyenv = !is_folder(root / "installs");
  const fs::path versions = root / (is_pyenv ? "versions" : "installs/python");
  const std::string version = version_in_force(root, is_pyenv);
  if (version == "system") return std::nullopt;
  if (is_folder(versions / text_path(version))) return versions / text_path(version);
  // 3.12 stands for the newest 3.12.x.
  const auto installed = paths_like(versions / text_path(version + ".*"));
  if (installed.empty()) {
    throw Error(ErrorKind::not_found,
                formatted("{} stands for Python {}, which is not in {}; name one with --python",
                          path_text(program), version, path_text(versions)));
  }
  return std::ranges::max(
      installed, {}, [](const fs::path& path) { return std::pair(path.native().size(), path); });
}

std::optional<fs::path> python_on_path(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    for (const fs::path& folder : folders_in_variable("PATH")) {
      const auto program = find_file_in({folder}, name + (os::is_windows ? ".exe" : ""));
      if (auto python = program ? behind_shim(*program) : std::nullopt) return python;
    }
  }
  return std::nullopt;
}

std::optional<fs::path> active_python() {
  fs::path venv = text_path(variable_text("VIRTUAL_ENV"));
  fs::path conda = text_path(variable_text("CONDA_PREFIX"));
  if (is_folder(venv)) return venv;
  // conda activates its base in every shell, which says less than a project's own environment.
  if (is_folder(conda) && variable_text("CONDA_DEFAULT_ENV") != "base") return conda;
  for (const fs::path& folder : folder_and_above(".")) {
    if (is_file(folder / ".venv" / "pyvenv.cfg")) return folder / ".venv";
  }
  return is_folder(conda) ? conda : python_on_path({"python", "python3"});
}

}  // namespace

std::optional<fs::path> chosen_python(const fs::path& given) {
  if (given.empty()) return active_python();
  if (is_folder(given)) return given;
  auto python = is_file(given) ? behind_shim(given) : std::nullopt;
  if (!python && (is_file(given) || !given.has_parent_path())) {
    python = python_on_path({path_text(given.filename())});
  }
  if (python) return python;
  throw Error(ErrorKind::not_found,
              formatted("{}: no such Python interpreter or environment", path_text(given)));
}

}  // namespace whichgpu
