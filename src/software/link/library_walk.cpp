#include "software/link/library_walk.hpp"

#include <algorithm>

#include "base/text/strings.hpp"
#include "software/data/windows_libraries.hpp"
#include "software/link/dll_loading.hpp"

namespace whichgpu {
namespace {

std::optional<LostSymbol> lost_symbol(const BinaryCache& cache, const FilePath& loaded,
                                      const FilePath& installed, const Names& users) {
  std::set<std::string, std::less<>> lost;
  cache.visit_symbols(path_text(installed), Symbols::defined,
                      [&](auto name) { lost.emplace(name); });
  cache.visit_symbols(path_text(loaded), Symbols::defined,
                      [&](auto name) { lost.erase(std::string(name)); });
  std::optional<LostSymbol> found;
  for (const std::string& user : lost.empty() ? Names() : users) {
    cache.visit_symbols(user, Symbols::required, [&](std::string_view name) {
      if (!found && lost.contains(name)) found.emplace(user, name);
    });
  }
  return found;
}

}  // namespace

LibraryWalk::LibraryWalk(const LinkedPackage& package, const LoadContext& load_context)
    : linked(package), context(load_context) {
  for (const Binary& binary : linked.binaries) {
    if (binary.linked) count_as_own(cache.read(text_path(binary.file)));
  }
  result.is_partly_seen = may_lie_out_of_sight(linked, cache.system);
}

std::optional<int> LibraryWalk::major_for(const std::string& name) const {
  const Toolkit* toolkit = classify_library(name).first;
  const auto major = toolkit != nullptr ? linked.toolkit_major(*toolkit) : std::nullopt;
  return major || linked.opens.empty() ? major : linked.opens.front().first.release->toolkit;
}

std::optional<FilePath> LibraryWalk::find_in_toolkits(const std::string& name) {
  constexpr std::string_view mark = "{major}";
  const auto major = major_for(name);
  for (const Toolkit& toolkit : toolkits()) {
    Names places = toolkit.places;
    for (std::string& place : places) {
      if (const std::size_t at = place.find(mark); at != std::string::npos) {
        place.replace(at, mark.size(), major ? std::to_string(*major) : "*");
      }
    }
    if (auto path = context.environment.find_file(places, name)) return path;
  }
  return std::nullopt;
}

std::optional<FilePath> LibraryWalk::own_file_called(const std::string& name) const {
  for (const Binary& binary : linked.binaries) {
    const std::string own = short_name(binary.file);
    if (is_windows() ? lower(own) == lower(name) : own == name) return text_path(binary.file);
  }
  // A wheel can hold no link, so it may have libname.so.1 only as libname.so.1.7.1.
  const auto versioned = std::ranges::find_if(linked.binaries, [&](const Binary& one) {
    return one.loader.soname == name && short_name(one.file).starts_with(name + '.');
  });
  if (versioned != linked.binaries.end()) return text_path(versioned->file);
  return std::nullopt;
}

bool LibraryWalk::may_extend_search() {
  if (!may_extend_search_) {
    may_extend_search_ = !is_windows() || context.python == nullptr ||
                         may_extend_dll_search(linked, context.environment);
  }
  return *may_extend_search_;
}

const LoadedObject* LibraryWalk::dll_within_reach(Process& process, const std::string& name,
                                                  DllSearch search) {
  if (!is_windows() || context.python == nullptr || process.broken.contains(name)) return nullptr;
  const InstallRule& install = linked.data().install;
  auto path = context.environment.find_file(install.preload_from, name);
  if (!path && !install.preload.empty()) path = find_in_wheels(name);
  if (path) {
    result.preloaded.emplace(name, *path);
  } else if (search == DllSearch::python && may_extend_search()) {
    path = cache.system.find_file(cache.system.folders_in("PATH"), name);
    if (!path) path = find_in_toolkits(name);
    if (path) result.if_added.emplace(name, *path);
  }
  return path ? process.load(*path, DllSearch::python) : nullptr;
}

std::optional<FilePath> LibraryWalk::find_in_wheels(const std::string& name) {
  for (const Toolkit& toolkit : toolkits()) {
    if (!toolkit.wheels) continue;
    if (auto path = context.environment.find_file(toolkit.wheels->places, name)) return path;
  }
  return std::nullopt;
}

/// Whether the package works through that distribution, or requires it at any remove. Its Python
/// can then be trusted to load the distribution's libraries first.
bool LibraryWalk::may_load_from(const Distribution& other) {
  const Distributions& installed = context.environment.distributions;
  Names waiting;
  if (related_.empty()) {
    for (const LinkedPackage* worker : linked.uses) waiting.push_back(worker->package->name);
    for (const Package* part : linked.parts) {
      waiting.push_back(part->name);
      for (const PipRequirement& one : part->metadata.requirements) waiting.push_back(one.name);
    }
  }
  for (std::size_t next = 0; next < waiting.size(); ++next) {
    const Distribution* found = installed.named(waiting[next]);
    if (found == nullptr || !related_.insert(found).second) continue;
    for (const PipRequirement& one : found->metadata().requirements) {
      if (one.extra.empty()) waiting.push_back(one.name);
    }
  }
  return related_.contains(&other);
}

/// A library that the loader misses, from where it will have been loaded beforehand.
const LoadedObject* LibraryWalk::preloaded_copy(Process& process, const std::string& name,
                                                DllSearch search) {
  if (const auto own = own_file_called(name); own && may_extend_search()) {
    return process.load(*own, search);
  }
  if (context.python == nullptr || context.for_other_machine || process.broken.contains(name)) {
    return nullptr;
  }
  auto path = may_extend_search() ? find_in_wheels(name) : std::nullopt;
  if (path) result.preloaded.emplace(name, *path);
  for (const auto& [owner, file] : context.environment.distributions.libraries_called(name)) {
    const bool is_passive =
        is_windows() && (is_vendor_package(owner->name) || own_file_called(name));
    if (!path && !is_passive && may_load_from(*owner)) path = owner->site() / text_path(file);
  }
  if (const LoadedObject* found = path ? nullptr : dll_within_reach(process, name, search)) {
    return found;
  }
  if (!path && !own_file_called(name)) {
    path = context.environment.find_file({"{site}/*/lib", "{site}/*/lib64", "{site}/*"}, name);
    // A file that is named by its path has no requirements to go by.
    if (path && linked.package->kind == TargetKind::package) result.borrowed.emplace(name, *path);
  }
  return path ? process.load(*path, DllSearch::python) : nullptr;
}

std::vector<std::pair<std::string, const LoadedObject*>> LibraryWalk::needs_of(
    Process& process, const LoadedObject& object) {
  std::vector<std::pair<std::string, const LoadedObject*>> needs;
  for (auto [name, found] : object.needs) {
    if (is_cpp_runtime(name)) continue;  // It has a check of its own.
    if (found == nullptr) found = process.find(name);
    if (found == nullptr) found = preloaded_copy(process, name, object.load.search);
    needs.emplace_back(name, found);
  }
  // cuDNN's front library has no GPU code, and opens its parts by name.
  const std::string& file = object.binary->file;
  const auto library = vendor_library_of(file, std::nullopt);
  if (!library || library_stem(file) != library->row->stems.front()) return needs;
  const std::string& stem = library->row->stems.front();
  for (const std::string& part : library->row->parts) {
    std::string name = library->file(cache.system.platform());
    name.replace(name.find(stem), stem.size(), part);
    const LoadedObject* found = process.open(name, object);
    // On Windows it does not look beside itself. Whoever loads it by its path loads those too.
    if (found == nullptr && is_windows() && object.found_by == FoundBy::path) {
      found = process.load(object.path.parent_path() / text_path(name), DllSearch::python);
    }
    if (found == nullptr) found = dll_within_reach(process, name, DllSearch::standard);
    // Not every release has every part.
    if (found != nullptr || !cache.texts_in(file, name.substr(0, name.find('.'))).empty()) {
      needs.emplace_back(name, found);
    }
  }
  return needs;
}

// The helper that a delay-loaded import calls uses plain LoadLibrary. A package with a copy of its
// own replaces that helper, or loads the copy first.
void LibraryWalk::add_delayed(Process& process, const LoadedObject& object,
                              std::vector<const LoadedObject*>& members) {
  for (const std::string& name : object.binary->loader.delayed) {
    const LibraryRole role = library_role(name);
    const bool is_for_gpu = role != LibraryRole::none || library_stem(name) == "directml";
    if (!is_for_gpu || role == LibraryRole::driver || context.for_other_machine) continue;
    const auto own = own_file_called(name);
    const LoadedObject* found =
        own ? process.load(*own, DllSearch::altered) : process.open(name, object);
    if (found == nullptr) found = preloaded_copy(process, name, DllSearch::standard);
    if (found != nullptr) {
      add_once(members, found);
    } else {
      add_missing(result.delayed, name, object.binary->file);
    }
  }
}

bool LibraryWalk::is_of_system(const std::string& name, const LoadedObject* library) const {
  if (is_system_library(name) && (library != nullptr || context.for_other_machine)) return true;
  return is_windows() && library != nullptr && library->found_by == FoundBy::system &&
         library_role(name) == LibraryRole::none && library->binary->code.empty();
}

void LibraryWalk::grow(LoadTree& tree, Process& process, const LoadedObject& start) {
  std::vector members{&start};
  std::map<std::string, const LoadedObject*> found;
  std::map<std::string, const LoadedObject*> missing;
  for (std::size_t next = 0; next < members.size(); ++next) {
    const Binary& binary = *members[next]->binary;
    tree.members.push_back(binary.file);
    if (context.uses_framework_libs && context.python->find(&binary) != nullptr) continue;
    if (known_.insert(&binary).second) result.libraries.push_back(binary);
    if (binary.loader.names_audit_library) add_once(result.audited, binary.file);
    if (members[next]->found_by == FoundBy::activation) {
      result.if_activated.emplace(short_name(binary.file), members[next]->path);
    }
    add_delayed(process, *members[next], members);
    for (const auto& [name, library] : needs_of(process, *members[next])) {
      const bool is_brought = library != nullptr && (library->found_by == FoundBy::run_path ||
                                                     library->found_by == FoundBy::path);
      if (is_of_system(name, library)) continue;
      if (context.for_other_machine && !is_brought) {
        result.left_unread = binary.file;
      } else if (library == nullptr) {
        missing.emplace(name, members[next]);
      } else if (add_once(members, library)) {
        found.emplace(name, library);
      }
    }
  }
  for (const auto& [name, library] : found) compare_with_wheel(name, *library, members);
  for (const auto& [name, user] : missing) {
    add_missing(tree, name, user->binary->file,
                user->needs.contains(name) ? user->load.search : DllSearch::standard);
    auto& damaged = tree.missing.at(name).damaged;
    if (!damaged && process.broken.contains(name)) {
      damaged = damage_of(process.broken.at(name), std::nullopt, cache);
    }
  }
}

void LibraryWalk::add_missing(LoadTree& tree, const std::string& name, const std::string& needed_by,
                              DllSearch search) {
  const bool ignores_path = is_windows() && search == DllSearch::python;
  auto installed = ignores_path ? own_file_called(name) : std::nullopt;
  if (!installed) installed = find_in_wheels(name);
  if (!installed && ignores_path) {
    installed = cache.system.find_file(cache.system.folders_in("PATH"), name);
  }
  if (!installed) installed = find_in_toolkits(name);
  tree.missing.emplace(
      name, MissingLibrary{needed_by, installed, vendor_library_of(name, major_for(name)),
                           cpu_build_in(tree, name), context.environment.damaged_library(name),
                           ignores_path});
}

void LibraryWalk::compare_with_wheel(const std::string& name, const LoadedObject& library,
                                     const std::vector<const LoadedObject*>& members) {
  if (context.python == nullptr || !compared_.insert(library.binary).second ||
      is_in_site(library.binary->file) ||
      (is_windows() && library.found_by != FoundBy::path_variable)) {
    return;
  }
  const auto installed = find_in_wheels(name);
  if (!installed || cache.system.size_of(*installed) == cache.system.size_of(library.path)) return;
  Names users;
  for (const LoadedObject* member : members) {
    if (member->needs.contains(name)) users.push_back(member->binary->file);
  }
  Shadowing found{library.path, library.found_by, *installed,
                  lost_symbol(cache, library.path, *installed, users)};
  // A library that is loaded by its neighbour has the same cause.
  const auto is_neighbour = [&](const Shadowing& one) {
    return one.installed.parent_path() == installed->parent_path();
  };
  if (found.lost_symbol || std::ranges::none_of(result.shadowings, is_neighbour)) {
    result.shadowings.push_back(std::move(found));
  }
}

/// The package that has libNAME.so, where libNAME_cuda.so is the library that is missing.
std::optional<std::string> LibraryWalk::cpu_build_in(const LoadTree& tree,
                                                     const std::string& missing) const {
  std::string cpu_name = missing;
  for (const Toolkit& toolkit : toolkits()) {
    const std::string mark = '_' + lower(toolkit.runtime);
    if (contains(cpu_name, mark)) cpu_name.erase(cpu_name.find(mark), mark.size());
  }
  for (const std::string& library : tree.members) {
    const FilePath folder = text_path(library).parent_path();
    if (short_name(library) != cpu_name || cache.system.is_file(folder / text_path(missing))) {
      continue;
    }
    for (const FilePath& site : context.environment.python.sites) {
      const FilePath inside = folder.lexically_relative(cache.system.real_path(site));
      if (!inside.empty() && *inside.begin() != ".." && inside != ".") {
        return path_text(*inside.begin());
      }
    }
  }
  return std::nullopt;
}

}  // namespace whichgpu
