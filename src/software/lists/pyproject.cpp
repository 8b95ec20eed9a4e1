#include "software/lists/pyproject.hpp"

#include <algorithm>
#include <span>

#include "base/text/strings.hpp"
#include "software/lists/poetry_lock.hpp"
#include "software/lists/poetry_project.hpp"
#include "software/lists/project_requirements.hpp"
#include "software/lists/uv_lock.hpp"
#include "software/lists/uv_project.hpp"
#include "software/pip/versions.hpp"
#include "whichgpu/error.hpp"

namespace whichgpu {
namespace {

using TomlReader = void (*)(const TomlFile& file, ListReading& reading);

/// As `pip install .`. PDM and Rye search their sources side by side, as pip does its indexes.
void read_plain_project(const TomlFile& file, ListReading& reading) {
  Names known = extras_of_project(file);
  std::ranges::copy(groups_of_project(file), std::back_inserter(known));
  reading.refuse_unknown_extras(path_text(file.path()), known);
  std::shared_ptr<PackageSources> sources = reading.list.sources;
  const bool is_pdms = file["tool"]["pdm"]["source"].is_array();
  if (const TomlNode own =
          is_pdms ? file["tool"]["pdm"]["source"] : file["tool"]["rye"]["sources"]) {
    sources = std::make_shared<PackageSources>(PackageSources{is_pdms ? "PDM" : "Rye"});
    for (const TomlNode source : items_in(own)) {
      if (is_among(text_in(source["name"]), "pypi default")) sources->main.reset();
      sources->extras.push_back(file.index_at(source["url"]));
    }
  }
  const Names& chosen = reading.options.extras;
  for (ListedPackage& package : project_requirements(file, chosen, chosen, reading)) {
    package.sources = sources;
    reading.add(std::move(package));
  }
}

/// Whether the locked package is what the project's line asks for.
bool is_locked_as(const ListedPackage& line, const ListedPackage& locked) {
  return locked.required.name == line.required.name && (locked.pythons & line.pythons).any() &&
         meets_specifier(pinned_version(locked.required.specifier), line.required.specifier) &&
         (!line.index || (locked.index && locked.index->variant() == line.index->variant()));
}

/// A lock that no longer meets the project is made again, and keeps the versions that still do.
void read_with_lock(const TomlFile& file, TomlReader read_project, const char* lock_name,
                    TomlReader read_lock, ListReading& reading) {
  PackageList& list = reading.list;
  const auto first = std::ssize(list.packages);
  const std::size_t first_left_out = list.left_out.size();
  read_project(file, reading);
  ListReading locked{reading.system, reading.options};
  const FilePath path = file.folder() / lock_name;
  try {
    const auto lock = TomlFile::read(path, locked);
    if (!lock) return;
    read_lock(*lock, locked);
  } catch (const Error&) {
    return;  // It lacks an extra that the project has gained, or a merge has broken it.
  }
  const std::vector<ListedPackage> lines(list.packages.begin() + first, list.packages.end());
  const auto is_met = [&](const ListedPackage& line) {
    const auto overrides_it = [&](const ListedPackage& other) {
      return other.role == ListedPackage::Role::override &&
             other.required.name == line.required.name;
    };
    return line.role != ListedPackage::Role::wanted || line.is_from_source ||
           (line.pythons & list.pythons).none() || std::ranges::any_of(lines, overrides_it) ||
           std::ranges::any_of(locked.list.packages,
                               [&](const ListedPackage& one) { return is_locked_as(line, one); });
  };
  list.locks.push_back(path_text(path));
  if (std::ranges::all_of(lines, is_met)) {
    list.packages.erase(list.packages.begin() + first, list.packages.end());
    std::ranges::move(locked.list.packages, std::back_inserter(list.packages));
    // The project says better than the lock which extra a package needs.
    std::erase_if(locked.list.left_out, [&](const NotJudged& one) {
      return std::ranges::count(std::span(list.left_out).subspan(first_left_out), one.package,
                                &NotJudged::package) != 0;
    });
    std::ranges::move(locked.list.left_out, std::back_inserter(list.left_out));
    return;
  }
  for (const ListedPackage& line : lines) {
    for (const ListedPackage& one : locked.list.packages) {
      if (!is_locked_as(line, one)) continue;
      list.packages.push_back({.required = one.required,
                               .place = one.place,
                               .role = ListedPackage::Role::preference,
                               .pythons = one.pythons});
    }
  }
}

}  // namespace

void read_pyproject(const TomlFile& file, ListReading& reading) {
  const TomlNode tools = file["tool"];
  const auto has_beside = [&](const char* name) {
    return reading.system.is_file(file.folder() / name);
  };
  const bool is_readable = has_static_requirements(file) ||
                           (!file["project"] && tools["uv"]["workspace"]) ||
                           (!file["project"] && file["dependency-groups"] && !file["build-system"]);
  const bool is_uvs = has_beside("uv.lock") || tools["uv"];
  const bool is_poetrys = tools["poetry"]["dependencies"] || tools["poetry"]["source"] ||
                          tools["poetry"]["group"] || has_beside("poetry.lock");
  if (is_poetrys && !(is_uvs && is_readable)) {
    reading.list.poetry_projects.push_back(file.folder());
    return read_with_lock(file, read_poetry_project, "poetry.lock", read_poetry_lock, reading);
  }
  if (!is_readable) {
    refuse_list(path_text(file.path()),
                file["project"] || file["build-system"]
                    ? "only a build of this project can tell what it requires; run `uv pip compile "
                      "pyproject.toml -o requirements.txt`, and check what that writes"
                    : "it is TOML, but no lock file, and no pyproject.toml that requires anything");
  }
  if (is_uvs || reading.list.sources->is_uvs() || is_in_uv_workspace(file, reading.system)) {
    reading.list.uv_projects.push_back(file.folder());
    return read_with_lock(file, read_uv_project, "uv.lock", read_uv_lock, reading);
  }
  read_plain_project(file, reading);
}

}  // namespace whichgpu
