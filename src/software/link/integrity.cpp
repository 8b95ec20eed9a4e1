#include "software/link/integrity.hpp"

#include <algorithm>

#include "base/text/strings.hpp"
#include "software/link/symbol_versions.hpp"

namespace whichgpu {
namespace {

/// The dotted name of a file, by its path in site-packages.
std::string module_at(const std::string& path) {
  std::string module = path.substr(0, path.find('.'));
  std::ranges::replace(module, '/', '.');
  return module;
}

class IntegrityCheck {
 public:
  IntegrityCheck(LinkedPackage& linked, Environment& environment)
      : linked_(linked), environment_(environment) {}

  void run() {
    for (const Package* part : linked_.parts) {
      find_damage(*part, environment_.distributions.named(part->name));
    }
    check_program();
    find_cpu_setting();
    if (linked_.dependencies && linked_.package->runs_in_python) find_imported_trees();
    if (linked_.dependencies && linked_.dependencies->python) find_absent_symbol();
    if (linked_.dependencies && !linked_.absent_symbol) {
      linked_.absent_symbol = find_absent_version(linked_, environment_.binaries);
    }
  }

 private:
  /// Whether something shows that the package cannot do without that file.
  [[nodiscard]] bool is_essential(const DamagedFile& file, const Distribution* installed) const {
    if (file.kind == DamagedFile::Kind::unreadable) return false;
    const std::string name = path_text(file.path.filename());
    const auto links_it = [&](const Binary& one) {
      return (one.is_extension_module() || one.uses_gpu()) && !linked_.is_optional(one.file) &&
             std::ranges::count(one.needed, name) != 0;
    };
    if (std::ranges::any_of(linked_.binaries, links_it)) return true;
    if (is_named_for_a_runtime(name) && std::ranges::none_of(linked_.binaries, &Binary::kernels)) {
      return true;
    }
    const bool is_only_library =
        file.path.parent_path().filename() == "lib" && linked_.binaries.empty();
    if (installed == nullptr || is_only_library) return is_only_library;
    const std::string inside = file.path.lexically_relative(installed->site()).generic_string();
    const std::string top = inside.substr(0, inside.find('/'));
    if (is_top_module(inside)) return module_name(installed->name).starts_with(lower(top));
    if (environment_.modules_of(*installed).imports_at_start(module_at(inside))) return true;
    // The largest of its own libraries holds its main work, unless that is one build of several.
    const auto own_size = [](const auto& one) {
      return is_library_name(one.first) && !contains(one.first, ".libs/") ? one.second.value_or(0)
                                                                          : 0;
    };
    const auto is_other_build = [&](const Binary& one) {
      return name_without_numbers(one.file) == name_without_numbers(name);
    };
    const auto largest = std::ranges::max_element(installed->files(), {}, own_size);
    return largest != installed->files().end() && largest->first == inside &&
           std::ranges::none_of(linked_.binaries, is_other_build);
  }

  void find_damage(const Package& part, const Distribution* installed) {
    Damage damage;
    for (const DamagedFile& file : part.damaged) {
      if (linked_.is_optional(path_text(file.path))) continue;
      const bool is_first_fatal = !damage.is_fatal && is_essential(file, installed);
      damage.files.insert(is_first_fatal ? damage.files.begin() : damage.files.end(), file);
      damage.is_fatal |= is_first_fatal;
    }
    if (!damage.files.empty()) linked_.damage.push_back(std::move(damage));
  }

  /// The program for which a conda package is named.
  void check_program() {
    const Package& package = *linked_.package;
    const CondaPackage* record = !package.runs_in_python && package.kind == TargetKind::package
                                     ? environment_.conda_package_called(package.name)
                                     : nullptr;
    const std::string file = "bin/" + package.name;
    if (record == nullptr ||
        std::ranges::count(environment_.conda_record(*record).files, file) == 0) {
      return;
    }
    if (linked_.dependencies) {
      for (LoadTree& tree : linked_.dependencies->trees) {
        tree.is_needed |= !tree.missing.empty() && tree.root.ends_with('/' + file);
      }
    }
    DamagedFile damaged{DamagedFile::Kind::gone, environment_.python.prefix / text_path(file),
                        package.title()};
    if (system_.is_file(damaged.path)) {
      if (environment_.binaries.read(damaged.path) != nullptr) return;
      damaged.kind = DamagedFile::Kind::cut;
      damaged.detail = environment_.binaries.failure_of(damaged.path);
      if (damaged.detail.empty()) return;  // It is a script.
    }
    linked_.damage.insert(linked_.damage.begin(), Damage{{damaged}, true});
  }

  void find_imported_trees() {
    const Distribution* installed = environment_.distributions.named(linked_.package->name);
    if (installed == nullptr || linked_.package->kind != TargetKind::package) return;
    for (LoadTree& tree : linked_.dependencies->trees) {
      if (tree.missing.empty()) continue;
      const std::string inside =
          text_path(tree.root).lexically_relative(installed->site()).generic_string();
      tree.is_needed = environment_.modules_of(*installed).imports_at_start(module_at(inside)) &&
                       !inside.starts_with('.');
    }
  }

  void find_cpu_setting() {
    for (const ConflictRule& rule : linked_.data().conflicts) {
      if (rule.variable.empty() || !release_meets(linked_.package->version(), rule.versions)) {
        continue;
      }
      const std::string value = system_.variable(rule.variable);
      if (fits_any(lower(value), rule.values)) linked_.cpu_setting = {rule.variable, value};
    }
  }

  /// Python binds every symbol on import. A vendor's library starts its symbols as its name starts
  /// (ncclAllReduce, __nvJitLinkAddData), and another package's library names its C++ namespace
  /// so. Only such symbols are looked for.
  void find_absent_symbol() {
    const Dependencies& followed = *linked_.dependencies;
    const auto main = std::ranges::max_element(followed.trees, {}, &LoadTree::kernels);
    if (main == followed.trees.end() || main->kernels == 0 || !main->missing.empty() ||
        std::ranges::any_of(followed.shadowings,
                            [](auto& one) { return one.lost_symbol.has_value(); })) {
      return;
    }
    std::map<std::string, AbsentSymbol, std::less<>> wanted;
    std::vector<const LoadedObject*> providers;
    for (const auto& object : followed.python->objects()) {
      if (std::ranges::count(main->members, object->binary->file) != 0) {
        add_wanted(*object->binary, wanted, providers);
      }
    }
    // Any other library of the process may have the symbol too, but is read only if need be.
    for (const auto& object : followed.python->objects()) add_once(providers, object.get());
    for (const LoadedObject* provider : providers) {
      if (wanted.empty()) return;
      cache_.visit_symbols(provider->binary->file, Symbols::defined, [&](std::string_view symbol) {
        if (const auto found = wanted.find(symbol); found != wanted.end()) wanted.erase(found);
      });
    }
    if (!wanted.empty()) linked_.absent_symbol = wanted.begin()->second;
  }

  [[nodiscard]] bool is_own(const std::string& file) const {
    return std::ranges::count(linked_.binaries, file, &Binary::file) != 0;
  }

  /// A framework's symbols are compared elsewhere.
  [[nodiscard]] bool is_other_packages(const Binary& library) const {
    return is_in_site(library.file) && !is_own(library.file) &&
           std::ranges::none_of(all_package_rules(), [&](const PackageRules& data) {
             return fits_any(short_name(library.file), data.provides.libraries);
           });
  }

  void add_wanted(const Binary& user, std::map<std::string, AbsentSymbol, std::less<>>& wanted,
                  std::vector<const LoadedObject*>& providers) const {
    std::map<std::string, const LoadedObject*> by_start;
    for (const std::string& name : user.gpu_libraries) {
      const LoadedObject* library = linked_.dependencies->python->find(name);
      if (library == nullptr || !name.starts_with("lib")) continue;
      by_start.emplace(name.substr(3, name.find_first_of(".-") - 3), library);
      add_once(providers, library);
    }
    for (const std::string& name : is_own(user.file) ? user.needed : Names()) {
      const LoadedObject* library = linked_.dependencies->python->find(name);
      if (library == nullptr || !is_other_packages(*library->binary)) continue;
      const std::string stem = library_stem(name);
      by_start.emplace(std::to_string(stem.size()) + stem, library);
      add_once(providers, library);
    }
    if (by_start.empty()) return;
    cache_.visit_symbols(user.file, Symbols::required, [&](std::string_view symbol) {
      // _ZN3rmm, _ZNK3rmm and _ZTIN3rmm all name something in C++'s namespace rmm.
      const std::size_t prefix = symbol.starts_with("_Z")   ? symbol.find_first_not_of("_ZNKTIV")
                                 : symbol.starts_with("__") ? 2
                                                            : 0;
      const std::string_view bare = symbol.substr(std::min(prefix, symbol.size()));
      for (const auto& [start, library] : by_start) {
        if (bare.starts_with(start)) {
          wanted[std::string(symbol)] = {user.file, std::string(symbol), library->path};
        }
      }
    });
  }

  LinkedPackage& linked_;
  Environment& environment_;
  const System& system_ = environment_.system;
  const BinaryCache& cache_ = environment_.binaries;
};

}  // namespace

void check_integrity(LinkedPackage& linked, Environment& environment) {
  IntegrityCheck(linked, environment).run();
}

}  // namespace whichgpu
