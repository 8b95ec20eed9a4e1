#include "software/pip/environment.hpp"

#include <algorithm>

#include "base/os/system.hpp"
#include "base/text/strings.hpp"
#include "software/pip/interpreter.hpp"

namespace whichgpu {
namespace {

namespace fs = std::filesystem;

fs::path prefix_above(const fs::path& folder) {
  const bool is_inner = folder.filename() == "bin" || folder.filename() == "Scripts";
  return is_inner ? folder.parent_path() : folder;
}

/// A virtual environment's interpreter is a link out of it, so links are followed one at a time.
fs::path prefix_of_interpreter(fs::path interpreter) {
  for (std::error_code no_link;;) {
    fs::path prefix = prefix_above(real_path(interpreter.parent_path()));
    const fs::path next = fs::read_symlink(interpreter, no_link);
    if (no_link || is_file(prefix / "pyvenv.cfg")) return prefix;
    interpreter = interpreter.parent_path() / next;
  }
}

/// `python3.12`: the name of the interpreter's folder under lib/.
std::string python_folder_name(const fs::path& prefix, const fs::path& interpreter) {
  std::string real = path_text(real_path(interpreter).filename());
  if (real.starts_with("python3.") && is_folder(prefix / "lib" / text_path(real))) return real;
  std::string newest;
  for (const fs::path& entry : entries_of(prefix / "lib")) {
    const std::string name = path_text(entry.filename());
    if (name.starts_with("python3.") && name.size() >= newest.size()) newest = name;
  }
  return newest;
}

void add_prefix_sites(Folders& folders, const fs::path& prefix, const fs::path& version) {
  // Debian calls them dist-packages, and Fedora keeps compiled packages under lib64.
  for (const fs::path& base : {prefix / "local", prefix}) {
    for (const char* lib : {"lib64", "lib"}) {
      folders.push_back(base / lib / version / "site-packages");
      folders.push_back(base / lib / version / "dist-packages");
    }
  }
  folders.push_back(prefix / "lib" / "python3" / "dist-packages");
  folders.push_back(prefix / "Lib" / "site-packages");
}

void add_user_site(Folders& folders, const fs::path& prefix, const fs::path& version) {
  const auto variable = [](const char* name) {
    return text_path(os::environment_variable(name).value_or(""));
  };
  if (!variable("PYTHONNOUSERSITE").empty()) return;
  fs::path base = variable("PYTHONUSERBASE");
  if (base.empty()) {
    base = os::is_windows ? variable("APPDATA") / "Python" : variable("HOME") / ".local";
  }
  // On Windows the prefix is named as the user's folder is: Python312.
  folders.push_back((os::is_windows ? base / prefix.filename() : base / "lib" / version) /
                    "site-packages");
}

/// Drops what is absent or repeated, and adds the folders that `.pth` files name.
Folders existing_sites(const Folders& candidates) {
  Folders folders;
  const auto add = [&](const fs::path& folder) {
    const bool is_new = is_folder(folder) && std::ranges::count(folders, real_path(folder)) == 0;
    if (is_new) folders.push_back(real_path(folder));
    return is_new;
  };
  for (const fs::path& site : candidates) {
    if (!add(site)) continue;
    for (const fs::path& entry : entries_of(site)) {
      if (entry.extension() != ".pth") continue;
      // PyTorch's checkpoints have this extension too.
      std::error_code unreadable;
      if (fs::file_size(entry, unreadable) > 1 << 16) continue;
      const std::string text = text_of_file(entry);
      for (const std::string_view line : split(text, '\n')) {
        if (!trim(line).empty() && !line.starts_with("import ")) add(site / text_path(trim(line)));
      }
    }
  }
  return folders;
}

fs::path interpreter_in(const fs::path& prefix) {
  for (const char* name : {"bin/python", "bin/python3", "Scripts/python.exe", "python.exe"}) {
    if (is_file(prefix / name)) return prefix / name;
  }
  return {};
}

/// By its folder under lib/, else by pyvenv.cfg, else by Windows' python312.dll.
std::string python_version(const fs::path& prefix, std::string_view folder,
                           std::string_view settings) {
  const auto minor_after = [](std::string_view text, std::string_view start) {
    if (!text.starts_with(start)) return std::optional<int>();
    text.remove_prefix(start.size());
    return parse_integer<int>(text.substr(0, text.find_first_not_of("0123456789")));
  };
  auto minor = minor_after(folder, "python3.");
  for (const char* key : {"version", "version_info"}) {
    if (!minor) minor = minor_after(field_of(settings, key, '=').value_or(""), "3.");
  }
  for (const fs::path& library : minor ? Folders() : paths_like(prefix / "python3*.dll")) {
    minor = std::max(minor, minor_after(path_text(library.filename()), "python3"));
  }
  return minor ? "3." + std::to_string(*minor) : "";
}

bool is_active(const fs::path& prefix) {
  for (const char* name : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    const std::string active = os::environment_variable(name).value_or("");
    if (!active.empty()) return real_path(text_path(active)) == prefix;
  }
  const auto pip = find_program("pip");
  return pip && prefix_above(real_path(pip->parent_path())) == prefix;
}

}  // namespace

PythonEnvironment python_environment(const fs::path& python) {
  const auto chosen = chosen_python(python);
  Folders candidates = folders_in_variable("PYTHONPATH");
  if (!chosen) return {.sites = existing_sites(candidates)};

  const bool is_prefix = is_folder(*chosen);
  const fs::path prefix =
      is_prefix ? prefix_above(real_path(*chosen)) : prefix_of_interpreter(fs::absolute(*chosen));
  const fs::path version =
      text_path(python_folder_name(prefix, is_prefix ? prefix / "bin" / "python3" : *chosen));
  const std::string settings = text_of_file(prefix / "pyvenv.cfg");
  if (!settings.empty()) add_prefix_sites(candidates, prefix, version);
  if (settings.empty() ||
      lower(field_of(settings, "include-system-site-packages", '=').value_or("")) == "true") {
    const auto home = field_of(settings, "home", '=');
    const fs::path base = home ? prefix_above(real_path(text_path(*home))) : prefix;
    add_user_site(candidates, base, version);
    add_prefix_sites(candidates, base, version);
  }
  PythonEnvironment environment{prefix, is_prefix ? interpreter_in(prefix) : fs::absolute(*chosen),
                                existing_sites(candidates)};
  Folders own;
  add_prefix_sites(own, prefix, version);
  if (const auto site = std::ranges::find_if(own, is_folder); site != own.end()) {
    environment.own_site = real_path(*site);
  }
  environment.is_active = is_active(prefix);
  environment.version = python_version(prefix, path_text(version), settings);
  environment.is_isolated = !settings.empty() || is_folder(prefix / "conda-meta");
  environment.is_uvs = field_of(settings, "uv", '=').has_value();
  return environment;
}

}  // namespace whichgpu
