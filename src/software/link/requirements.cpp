#include "software/link/requirements.hpp"

#include <algorithm>

#include "base/text/strings.hpp"
#include "software/packages/installed.hpp"

namespace whichgpu {

bool RequirementCheck::has_module(const std::string& name) const {
  return std::ranges::any_of(environment_.python.sites, [&](const FilePath& site) {
    return environment_.system.is_file(site / text_path(name) / "__init__.py") ||
           environment_.system.is_file(site / text_path(name + ".py"));
  });
}

// Any provider of the import name will do. An absent package does not tell its import name, so a
// package of the same family counts if its module has a name of neither: opencv-python-headless has
// cv2, and stands for opencv-python.
bool RequirementCheck::is_provided(const std::string& name) const {
  if (has_module(module_name(name)) || environment_.conda_package_called(name) != nullptr) {
    return true;
  }
  if (const std::string module = vendor_module(name); !module.empty()) return has_module(module);
  const auto ours = split(name, '-');
  const std::string_view family = ours.front();
  if (is_gpu_variant(name) && ours.size() == 2 && has_module(std::string(family))) return true;
  return std::ranges::any_of(environment_.distributions.all(), [&](const Distribution& other) {
    if (!other.name.starts_with(family)) return false;
    const auto theirs = split(other.name, '-');
    const auto is_theirs = [&](std::string_view word) {
      return std::ranges::count(theirs, word) != 0;
    };
    const auto shared = static_cast<std::size_t>(std::ranges::count_if(ours, is_theirs));
    if (shared < std::min<std::size_t>(2, std::min(ours.size(), theirs.size()))) return false;
    const auto has_other_name = [&](const auto& file) {
      const std::string top = lower(file.first.substr(0, file.first.find('/')));
      return is_top_module(file.first) && !contains(top, family) && !is_theirs(top);
    };
    return std::ranges::any_of(other.files(), has_other_name);
  });
}

// A package may put a folder of its own on the path, and a .pth file may put any there.
bool RequirementCheck::can_import(const std::string& module, const Distribution& user) const {
  const System& system = environment_.system;
  const auto names = split(module, '.');
  if (names.empty() || is_standard_module(names.front())) return true;
  // Only within a folder that has no __init__.py must each name be a module.
  std::string path;
  bool is_folder = true;
  for (std::size_t at = 0; at < names.size() && is_folder; ++at) {
    (path += at == 0 ? "" : "/") += names[at];
    is_folder = false;
    for (const FilePath& site : environment_.python.sites) {
      if (system.is_file(site / text_path(path) / "__init__.py") ||
          !system.paths_like(site / text_path(path + ".*")).empty() ||
          !system.paths_like(site / text_path(path) / "__init__.*").empty()) {
        return true;
      }
      is_folder |= system.is_folder(site / text_path(path));
    }
  }
  if (is_folder) return true;
  const auto is_path_file = [](const auto& file) { return file.first.ends_with(".pth"); };
  return std::ranges::any_of(environment_.distributions.all(), [&](const Distribution& one) {
    const bool is_elsewhere = !one.has_record() || std::ranges::any_of(one.files(), is_path_file);
    if (&one != &user && !is_elsewhere) return false;
    const std::string record = system.text_of(one.folder / "RECORD");
    const std::string modules = is_elsewhere ? system.text_of(one.folder / "top_level.txt") : "";
    return contains(record, '/' + path + "/__init__.py") || contains(record, '/' + path + ".py") ||
           std::ranges::count(words(modules), names.front()) != 0 ||
           (is_elsewhere && module_name(one.name) == path);
  });
}

// An absent package does not tell its import name. But if importing the target leads to a package
// that lacks a requirement, and on to a module that is nowhere, then the target cannot start.
void RequirementCheck::find_failing_import(const Chain& chain, Unmet& unmet) {
  Names entries{environment_.modules_of(*chain.front()).main()};
  std::set<std::string> imported;
  for (const Distribution* link : chain) {
    const PythonModules& modules = environment_.modules_of(*link);
    std::erase_if(entries, [&](const std::string& one) { return !modules.has(one); });
    imported = modules.imported_with(std::move(entries));
    entries.assign(imported.begin(), imported.end());
  }
  for (const std::string& module : imported) {
    if (environment_.modules_of(*chain.back()).has(module) || can_import(module, *chain.back())) {
      continue;
    }
    unmet.is_fatal = true;
    std::ranges::stable_partition(
        unmet.absent, [&](const PipRequirement& one) { return module_name(one.name) == module; });
    return;
  }
}

// Conda's record governs its packages, whose pip metadata is often stale.
Unmet RequirementCheck::unmet_by_conda(const Distribution& user) {
  const CondaPackage* owner = environment_.conda_owner_of(user);
  if (owner == nullptr) return {};
  Unmet unmet{owner->name + ' ' + owner->version, environment_.conda_installer()};
  for (const std::string& name : environment_.conda_record(*owner).depends) {
    // Names such as __cuda stand for facts of the machine.
    if (!name.starts_with("__") && !is_vendor_package(name) &&
        environment_.distributions.named(name) == nullptr && !is_provided(name)) {
      unmet.absent.push_back({name});
    }
  }
  return unmet;
}

Unmet RequirementCheck::unmet_by_pip(const Distribution& user, const LinkedPackage& linked,
                                     std::vector<const Distribution*>& present) {
  Unmet unmet{user.metadata().name + ' ' + user.metadata().version,
              environment_.installer_of(user)};
  const bool is_part = std::ranges::count(linked.parts, user.name, &Package::name) != 0;
  for (const PipRequirement& required :
       requirements_that_hold(user.metadata(), unmet.installer.where)) {
    // A vendor's libraries may come from anywhere, and are looked for as the loader does.
    if (is_library_wheel(required.name) ||
        std::ranges::count(linked.absent_frameworks, required.name) != 0) {
      continue;
    }
    if (const Distribution* found = environment_.distributions.named(required.name)) {
      present.push_back(found);
      continue;
    }
    const bool is_plugin = fits_any(required.name, linked.data().provides.parts);
    if (!is_plugin && is_provided(required.name)) continue;
    const bool is_fatal =
        is_plugin ||
        (is_part && environment_.modules_of(user).imports_directly(module_name(required.name)));
    unmet.absent.insert(is_fatal ? unmet.absent.begin() : unmet.absent.end(), required);
    unmet.is_fatal |= is_fatal;
    unmet.lacks_plugin |= is_plugin;
  }
  return unmet;
}

std::vector<Unmet> RequirementCheck::unmet_of(const LinkedPackage& linked) {
  std::vector<const Distribution*> waiting;
  for (const Package* part : linked.parts) {
    const Distribution* installed = environment_.distributions.named(part->name);
    if (installed != nullptr && part->kind == TargetKind::package) waiting.push_back(installed);
  }
  std::vector<Unmet> all;
  std::set<const Distribution*> seen;
  std::vector<std::size_t> required_by(waiting.size(), SIZE_MAX);
  for (std::size_t next = 0; next < waiting.size(); ++next) {
    const Distribution& user = *waiting[next];
    if (complete_.contains(&user) || !seen.insert(&user).second) continue;
    const bool is_condas = environment_.installer_of(user).is_conda();
    if (is_condas && next >= linked.parts.size()) continue;
    Unmet unmet = is_condas ? unmet_by_conda(user) : unmet_by_pip(user, linked, waiting);
    required_by.resize(waiting.size(), next);
    if (unmet.absent.empty()) continue;
    Chain chain;
    for (std::size_t at = next; at != SIZE_MAX; at = required_by[at]) chain.push_back(waiting[at]);
    std::ranges::reverse(chain);
    // Of a long list, as `--no-deps` leaves, the missing module cannot be put down to any one.
    if (!unmet.is_fatal && unmet.absent.size() <= 3) find_failing_import(chain, unmet);
    all.push_back(std::move(unmet));
  }
  if (all.empty() && linked.absent_frameworks.empty()) {
    std::erase_if(seen, [&](auto* one) { return environment_.installer_of(*one).is_conda(); });
    complete_.merge(seen);
  }
  return all;
}

}  // namespace whichgpu
