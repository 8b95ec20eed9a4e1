#include "software/lists/read_lists.hpp"

#include <algorithm>

#include "base/text/strings.hpp"
#include "software/lists/conda_lists.hpp"
#include "software/lists/pip_listing.hpp"
#include "software/lists/pip_settings.hpp"
#include "software/lists/pipfile_lock.hpp"
#include "software/lists/poetry_lock.hpp"
#include "software/lists/pylock.hpp"
#include "software/lists/pyproject.hpp"
#include "software/lists/requirements_file.hpp"
#include "software/lists/uv_lock.hpp"
#include "software/lists/uv_settings.hpp"

namespace whichgpu {
namespace {

/// The kinds that are not read, each with the command that makes a list of it.
void refuse_other_kinds(const FilePath& file) {
  struct OtherKind {
    const char* names;
    const char* command;
  };
  constexpr OtherKind kinds[] = {
      {"setup.py setup.cfg", "uv pip compile setup.py -o requirements.txt"},
      {"*.py", "uv lock --script FILE"},
      {"pipfile", "pipenv lock"},
      {"pdm.lock", "pdm export -f pylock -o pylock.toml"},
      {"pixi.toml pixi.lock", "pixi workspace export conda-environment environment.yml"},
      {"*conda-lock.yml *conda-lock.yaml", "conda-lock render --kind explicit"},
  };
  const std::string name = lower(path_text(file.filename()));
  for (const OtherKind& kind : kinds) {
    for (const std::string_view pattern : words(kind.names)) {
      if (!fits_pattern(name, pattern)) continue;
      refuse_list(path_text(file), std::string("whichgpu does not read this kind of file; run `") +
                                       kind.command + "`, and check what that writes");
    }
  }
}

void read_toml(const TomlFile& file, ListReading& reading) {
  if (file["lock-version"]) return read_pylock(file, reading);
  if (file["metadata"]["content-hash"] || file["metadata"]["lock-version"]) {
    reading.list.poetry_projects.push_back(file.folder());
    return read_poetry_lock(file, reading);
  }
  if (file["version"].is_integer()) {
    if (file.path().filename() == "uv.lock") reading.list.uv_projects.push_back(file.folder());
    return read_uv_lock(file, reading);
  }
  read_pyproject(file, reading);
}

void read_list_file(const FilePath& file, ListReading& reading) {
  refuse_other_kinds(file);
  const std::string text = reading.text_of(file);
  const auto is_toml = [](std::string_view line) {
    return trim(line).starts_with('[') || line.starts_with("lock-version");
  };
  if (read_pip_listing(file, text, reading) || read_conda_list(file, text, reading)) return;
  if (trim(text).starts_with('{')) return read_pipfile_lock(file, text, reading);
  if (file.extension() == ".toml" || std::ranges::any_of(split(text, '\n'), is_toml)) {
    return read_toml(TomlFile(file, text), reading);
  }
  read_requirements_file(file, text, reading);
}

bool chooses_builds(const PackageSources& sources) {
  return std::ranges::any_of(sources.all(), [](const PackageIndex* one) {
    return one->is_setting && one->names_a_build();
  });
}

/// Nothing in a requirements file says which installer is meant. It is pip, unless the environment
/// is uv's, or only uv's settings choose among builds.
void read_settings(ListReading& reading) {
  reading.pip = pip_settings(reading.system, reading.options.prefix);
  PackageSources uv = uv_settings(reading.system, ".", UvCommand::pip);
  for (const PackageSources* sources : {&reading.pip, &uv}) {
    for (const PackageIndex* index : sources->all()) {
      if (index->is_setting) reading.list.mirrors.push_back(index->address);
    }
  }
  const bool is_uv =
      reading.options.prefers_uv || (chooses_builds(uv) && !chooses_builds(reading.pip));
  *reading.list.sources = is_uv ? uv : reading.pip;
}

}  // namespace

PackageList read_lists(const System& system, const Names& typed, const FilePaths& files,
                       const ListOptions& options) {
  ListReading reading{system, options};
  for (const std::string& text : typed) reading.add({typed_requirement(text)});
  if (!files.empty()) read_settings(reading);
  for (const FilePath& file : files) read_list_file(file, reading);
  const auto is_shared = [&](const ListedPackage& one) {
    return one.sources == reading.list.sources;
  };
  if (std::ranges::any_of(reading.list.packages, is_shared)) {
    finish_requirements(reading.list.sources, reading);
  }
  return std::move(reading.list);
}

bool is_named_as_list(const FilePath& file) {
  return fits_any(lower(path_text(file.filename())),
                  {"*.txt", "*.in", "*.lock", "*.toml", "*.yml", "*.yaml", "pipfile", "setup.cfg"});
}

}  // namespace whichgpu
