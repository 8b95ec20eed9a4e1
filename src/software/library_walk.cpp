#include "software/library_walk.hpp"

#include <algorithm>

#include "base/text/strings.hpp"

namespace whichgpu {
namespace {

namespace fs = std::filesystem;

std::optional<std::pair<std::string, std::string>> lost_symbol(
    const fs::path& loaded, const fs::path& installed, const std::vector<std::string>& users) {
  std::set<std::string, std::less<>> lost;
  visit_symbols(path_text(installed), Symbols::defined, [&](auto name) { lost.emplace(name); });
  visit_symbols(path_text(loaded), Symbols::defined,
                [&](auto name) { lost.erase(std::string(name)); });
  std::optional<std::pair<std::string, std::string>> found;
  for (const std::string& user : lost.empty() ? std::vector<std::string>() : users) {
    visit_symbols(user, Symbols::required, [&](std::string_view name) {
      if (!found && lost.contains(name)) found.emplace(user, name);
    });
  }
  return found;
}

}  // namespace

LibraryWalk::LibraryWalk(const std::vector<Binary>& own, const LoadingContext& context,
                         Dependencies& result)
    : own_(own),
      context_(context),
      result_(result),
      vendor_folders_(context.installation.vendor_folders(context.toolchains)) {
  for (const Binary& binary : own) {
    if (binary.linked) count_as_own(context.cache.read(text_path(binary.file)));
  }
}

/// A library that the loader misses, from where it will have been loaded beforehand.
const LoadedObject* LibraryWalk::preloaded_copy(Process& process, const std::string& name) {
  for (const Binary& binary : own_) {
    if (short_name(binary.file) == name) return process.load(text_path(binary.file));
  }
  if (!context_.python || context_.travels) return nullptr;
  auto path = find_file_in(vendor_folders_, name);
  if (path) result_.preloaded.emplace(name, *path);
  if (!path && !package_folders_) package_folders_ = context_.installation.package_folders();
  if (!path) path = find_file_in(*package_folders_, name);
  return path ? process.load(*path) : nullptr;
}

std::vector<std::pair<std::string, const LoadedObject*>> LibraryWalk::needs_of(
    Process& process, const LoadedObject& object) {
  std::vector<std::pair<std::string, const LoadedObject*>> needs;
  for (auto [name, found] : object.needs) {
    if (found == nullptr) found = process.find(name);
    needs.emplace_back(name, found != nullptr ? found : preloaded_copy(process, name));
  }
  const std::string& file = object.binary->file;
  for (const Toolchain* toolchain : context_.toolchains) {
    if (toolchain->parts_of == nullptr) continue;
    for (const std::string& part : toolchain->parts_of(file)) {
      const LoadedObject* found = process.open(part, object);
      // Not every release has every part.
      if (found != nullptr || !texts_in_file(file, part.substr(0, part.find('.'))).empty()) {
        needs.emplace_back(part, found);
      }
    }
  }
  return needs;
}

void LibraryWalk::grow(LoadTree& tree, Process& process, const LoadedObject& start) {
  std::vector members{&start};
  std::map<std::string, const LoadedObject*> found;
  std::map<std::string, std::string> missing;
  for (std::size_t next = 0; next < members.size(); ++next) {
    const Binary& binary = *members[next]->binary;
    tree.members.push_back(binary.file);
    if (context_.borrows && context_.python->find(&binary) != nullptr) continue;
    if (known_.insert(&binary).second) result_.libraries.push_back(binary);
    if (binary.loader.names_audit_library) {
      result_.unlisted[binary.file] = "it names an audit library, which may load any other";
    }
    for (const auto& [name, library] : needs_of(process, *members[next])) {
      const bool is_brought = library != nullptr && (library->found_by == FoundBy::run_path ||
                                                     library->found_by == FoundBy::path);
      if (is_system_library(name) && (library != nullptr || context_.travels)) continue;
      if (context_.travels && !is_brought) {
        result_.left_unread = binary.file;
      } else if (library == nullptr) {
        missing.emplace(name, binary.file);
      } else if (std::ranges::count(members, library) == 0) {
        members.push_back(library);
        found.emplace(name, library);
      }
    }
  }
  for (const auto& [name, library] : found) compare_with_wheel(name, *library, members);
  for (const auto& [name, needed_by] : missing) add_missing(tree, name, needed_by);
}

void LibraryWalk::add_missing(LoadTree& tree, const std::string& name,
                              const std::string& needed_by) const {
  auto installed = find_file_in(vendor_folders_, name);
  for (const Toolchain* toolchain : context_.toolchains) {
    for (const std::string_view place : toolchain->toolkit_places) {
      if (!installed) installed = find_file_in(context_.installation.paths_at(place), name);
    }
  }
  tree.missing.emplace(
      name, MissingLibrary{needed_by, installed,
                           vendor_library(context_.toolchains, name, result_.toolkit_major),
                           package_with_cpu_half(tree, name)});
}

void LibraryWalk::compare_with_wheel(const std::string& name, const LoadedObject& library,
                                     const std::vector<const LoadedObject*>& members) {
  if (!context_.python || !compared_.insert(library.binary).second) return;
  const auto installed = find_file_in(vendor_folders_, name);
  std::error_code unreadable;
  if (!installed || contains(library.binary->file, "-packages") ||
      fs::file_size(*installed, unreadable) == fs::file_size(library.path, unreadable)) {
    return;
  }
  std::vector<std::string> users;
  for (const LoadedObject* member : members) {
    if (member->needs.contains(name)) users.push_back(member->binary->file);
  }
  Shadowing found{library.path, library.found_by, *installed,
                  lost_symbol(library.path, *installed, users)};
  // One that is loaded by its neighbour has the same cause.
  const auto is_neighbour = [&](const Shadowing& one) {
    return one.installed.parent_path() == installed->parent_path();
  };
  if (found.lost_symbol || std::ranges::none_of(result_.shadowings, is_neighbour)) {
    result_.shadowings.push_back(std::move(found));
  }
}

std::optional<std::string> LibraryWalk::package_with_cpu_half(const LoadTree& tree,
                                                              const std::string& missing) const {
  std::string other_half = missing;
  for (const Toolchain* toolchain : context_.toolchains) {
    const std::string mark = '_' + lower(toolchain->runtime);
    if (contains(other_half, mark)) other_half.erase(other_half.find(mark), mark.size());
  }
  for (const std::string& library : tree.members) {
    const fs::path folder = text_path(library).parent_path();
    if (short_name(library) != other_half || is_file(folder / text_path(missing))) continue;
    for (const fs::path& site : context_.installation.environment.sites) {
      const fs::path inside = folder.lexically_relative(real_path(site));
      if (!inside.empty() && *inside.begin() != ".." && inside != ".") {
        return path_text(*inside.begin());
      }
    }
  }
  return std::nullopt;
}

}  // namespace whichgpu
