#include "software/link/conflicts.hpp"

#include <algorithm>

#include "base/text/strings.hpp"

namespace whichgpu {
namespace {

using Kind = Conflict::Kind;

bool is_in_namespaces(std::string_view symbol, const Names& starts) {
  if (symbol.starts_with("_Z")) {
    symbol.remove_prefix(std::min(symbol.find_first_not_of("_ZNKRTVISO"), symbol.size()));
  }
  return std::ranges::any_of(starts,
                             [&](const std::string& one) { return symbol.starts_with(one); });
}

/// Looks for a symbol of the framework's that the extension needs and nothing in its process has.
void compare_symbols(const LinkedPackage& linked, const LinkedPackage& framework,
                     const BinaryCache& cache, Conflict& conflict) {
  const Provides& provides = framework.data().provides;
  std::map<std::string, Names, std::less<>> undefined;  // With the files that need each.
  std::map<std::string, std::set<std::string>> families;
  conflict.is_bound = false;
  for (const LoadTree& tree : linked.dependencies->trees) {
    if (!tree.missing.empty()) continue;
    families[name_without_numbers(tree.root)].insert(tree.root);
    cache.visit_symbols(tree.root, Symbols::required, [&](std::string_view symbol) {
      if (!is_in_namespaces(symbol, provides.symbols)) return;
      undefined[std::string(symbol)].push_back(tree.root);
      conflict.is_bound |= symbol.starts_with("_Z");
    });
  }
  for (const auto& object : linked.dependencies->python->objects()) {
    const std::string& file = object->binary->file;
    const bool may_define = fits_any(short_name(file), provides.libraries) ||
                            framework.dependencies->python->find(object->binary) == nullptr;
    if (undefined.empty() || !may_define) continue;
    cache.visit_symbols(file, Symbols::defined, [&](std::string_view symbol) {
      if (const auto found = undefined.find(symbol); found != undefined.end()) {
        undefined.erase(found);
      }
    });
  }
  // Of the builds of one library for several versions, as torchcodec has, one that loads is enough.
  for (const auto& [symbol, users] : undefined) {
    for (const std::string& user : users) {
      std::set<std::string>& sound = families[name_without_numbers(user)];
      sound.erase(user);
      if (sound.empty() && !conflict.lost_symbol) conflict.lost_symbol.emplace(user, symbol);
    }
  }
}

/// The same for a build of the catalogue, whose symbols were compared when it was read. Returns
/// false if they were not compared with that release's.
bool recall_symbols(const FrameworkLinks& links, const Package& framework, Conflict& conflict) {
  conflict.is_bound = links.bound;
  if (release_meets(framework.version(), links.loads_with)) return true;
  const auto lacked = std::ranges::find_if(links.lacks, [&](const LackedSymbol& one) {
    return release_meets(framework.version(), one.versions);
  });
  if (lacked != links.lacks.end()) conflict.lost_symbol.emplace(lacked->file, lacked->symbol);
  return conflict.lost_symbol.has_value();
}

class ConflictFinder {
 public:
  ConflictFinder(const LinkedPackage& linked, PackageSet& set) : linked_(linked), set_(set) {}

  std::vector<Conflict> run() {
    compare_parts();
    for (const ConflictRule& rule : linked_.data().conflicts) {
      if (!rule.needs.empty()) apply(rule);
    }
    for (const LinkedPackage* framework : linked_.uses) {
      if (framework->data().is_framework()) compare_release(*framework);
    }
    for (const ConflictRule& rule : linked_.data().conflicts) {
      if (rule.same_toolkit) apply(rule);
    }
    if (!set_.environment) compare_requirements();
    return std::move(found_);
  }

 private:
  /// The first of the parts that the data lists sets the version. The catalogue lacks jaxlib, so
  /// there the package's own requirement on each part does.
  void compare_parts() {
    const Names& patterns = linked_.data().provides.parts;
    const Names leads = patterns.empty() ? Names() : set_.names_like(patterns.front());
    const Package* lead = leads.empty() ? nullptr : set_.find(leads.front());
    for (const Package* part : linked_.parts) {
      if (!fits_any(part->name, patterns)) continue;
      const auto& declared = own_.metadata.requirements;
      const auto required = std::ranges::find(declared, part->name, &PipRequirement::name);
      if (lead != nullptr && !release_meets(part->version(), "==" + release_of(lead->version()))) {
        found_.push_back({Kind::part, part, lead, "==" + part->version()});
      } else if (lead == nullptr && required != declared.end() &&
                 !meets_specifier(part->version(), required->specifier)) {
        found_.push_back({Kind::part, &own_, part, required->specifier});
      }
    }
  }

  void apply(const ConflictRule& rule) {
    const Package* other =
        release_meets(own_.version(), rule.versions) ? set_.find(rule.package) : nullptr;
    if (other == nullptr || other->origin == PackageOrigin::unknown) return;
    if (!release_meets(other->version(), rule.needs)) {
      found_.push_back({Kind::known_break, &own_, other, rule.needs});
    }
    if (!rule.same_toolkit || !other->toolkit) return;
    const auto major = linked_.toolkit_major(*other->toolkit->toolkit);
    const bool has_minors = own_.toolkit && own_.toolkit->minor && other->toolkit->minor;
    if (major && (major != other->toolkit->major ||
                  (rule.same_toolkit == ToolkitMatch::minor && has_minors &&
                   own_.toolkit->minor != other->toolkit->minor))) {
      found_.push_back({Kind::toolkit, &own_, other});
    }
  }

  void compare_release(const LinkedPackage& framework) {
    const Package& other = *framework.package;
    Conflict conflict{.kind = Kind::release, .user = &own_, .other = &other, .is_bound = true};
    // Where a marker could not be settled, each case has its own requirement, and one is enough.
    for (const PipRequirement& required : own_.requirements) {
      if (!fits_any(required.name, other.rules->names)) continue;
      conflict.specifier =
          meets_specifier(other.version(), required.specifier) ? "" : required.specifier;
      if (conflict.specifier.empty()) break;
    }
    conflict.stops_install = !conflict.specifier.empty() && !set_.environment && !set_.is_locked;
    const FrameworkLinks& measured = own_.build.links;
    const bool is_measured =
        !measured.loads_with.empty() && fits_any(measured.package, other.rules->names);
    // A package that only calls the framework's Python mostly works beyond what it asks for.
    const bool links = is_measured || linked_.links_to(*other.rules);
    // Where no symbol can be read, the requirement is all that there is to go by.
    const bool is_extension =
        links || (!pinned_version(conflict.specifier).empty() && !linked_.binaries.empty());
    if (is_measured) {
      const bool has_range = std::ranges::any_of(own_.requirements, [&](const PipRequirement& one) {
        return one.name == other.name && !one.specifier.empty();
      });
      // With neither symbols nor a requirement to go by, there is only a doubt.
      if (!recall_symbols(measured, other, conflict) && !has_range) {
        conflict.specifier = measured.loads_with;
        conflict.is_bound = false;
      }
    } else if (links && linked_.dependencies && linked_.dependencies->python &&
               framework.dependencies && !linked_.dependencies->trees.empty() &&
               !set_.environment->system.platform().is_windows()) {
      compare_symbols(linked_, framework, set_.environment->binaries, conflict);
    }
    const auto is_known_break = [&](const Conflict& one) {
      return one.kind == Kind::known_break && one.other == &other;
    };
    conflict.costs_features = conflict.lost_symbol && !conflict.stops_install &&
                              linked_.serves_features(conflict.lost_symbol->first) &&
                              std::ranges::none_of(found_, is_known_break);
    // A symbol that is lost is better evidence than the package's data.
    if (conflict.lost_symbol) {
      std::erase_if(found_, is_known_break);
    }
    if (conflict.lost_symbol ||
        (!conflict.specifier.empty() && (is_extension || conflict.stops_install))) {
      found_.push_back(std::move(conflict));
    }
    if (is_measured) compare_toolkit(other);
  }

  /// An extension finds the vendor's libraries only among those that its framework has loaded. For
  /// one that is installed, the loader shows that.
  void compare_toolkit(const Package& framework) {
    const auto is_of_other_toolkit = [&](const std::string& file) {
      const auto library = vendor_library_of(file, framework.toolkit->major);
      // Several toolkits share some names, and the data does not say which names CUDA 10 has.
      const Toolkit& toolkit = *framework.toolkit->toolkit;
      return library && library->release != nullptr &&
             vendor_library(toolkit, toolkit.libraries.front().name, framework.toolkit->major) &&
             library->toolkit == framework.toolkit->toolkit &&
             library->release->toolkit != framework.toolkit->major &&
             std::ranges::none_of(linked_.binaries,
                                  [&](const Binary& one) { return short_name(one.file) == file; });
    };
    for (const Binary& binary : linked_.binaries) {
      if (!framework.toolkit || linked_.is_optional(binary.file)) continue;
      const auto file = std::ranges::find_if(binary.gpu_libraries, is_of_other_toolkit);
      if (file != binary.gpu_libraries.end()) {
        return found_.push_back({.kind = Kind::toolkit,
                                 .user = &own_,
                                 .other = &framework,
                                 .name = *file,
                                 .file = binary.file,
                                 .costs_features = linked_.serves_features(binary.file)});
      }
    }
  }

  /// An installer takes a lock file as it is, and installs nothing that the file lacks.
  [[nodiscard]] bool holds_in_lock(const Conflict& conflict) const {
    const auto is_listed = [&](const std::string& name) {
      return !set_.assumed.contains(name) && (set_.has(name) || set_.demands->contains(name));
    };
    return !conflict.stops_install && is_listed(conflict.name) && is_listed(conflict.other_name);
  }

  /// The user's list counts as one more package, which requires all that it names.
  void compare_requirements() {
    Package list{PackageOrigin::unknown};
    for (const auto& [name, demand] : *set_.demands) {
      const auto bears_on = [&](const Package* part) {
        return std::ranges::count(part->requirements, name, &PipRequirement::name) != 0;
      };
      if (std::ranges::any_of(linked_.parts, bears_on) ||
          (demand.is_wanted && (may_clash(name) || fits_any(name, linked_.data().names)))) {
        list.requirements.push_back(
            {name, demand.specifier.substr(demand.specifier.starts_with(',') ? 1 : 0)});
      }
    }
    std::vector<const Package*> others = set_.all();
    // The package that pins a library says more than the release of the library that it brings.
    std::ranges::stable_partition(others,
                                  [](const Package* one) { return !is_vendor_package(one->name); });
    others.push_back(&list);
    for (const Package* part : linked_.parts) {
      for (const Package* other : others) {
        const bool is_settled = std::ranges::count(linked_.parts, other) != 0 ||
                                std::ranges::count(found_, other, &Conflict::other) != 0;
        auto conflict = is_settled ? std::nullopt : install_conflict(*part, *other);
        if (!conflict || (set_.is_locked && !holds_in_lock(*conflict))) continue;
        if (other == &list) conflict->other = nullptr;
        return found_.push_back(std::move(*conflict));
      }
    }
  }

  const LinkedPackage& linked_;
  PackageSet& set_;
  const Package& own_ = *linked_.package;
  std::vector<Conflict> found_;
};

/// onnxruntime and onnxruntime-gpu install the same files, and so do cuDNN's wheels for two
/// toolkits.
bool overwrite_each_other(const std::string& first, const std::string& second,
                          const PackageRules& data) {
  const bool are_twins = first != second && data.is_framework() && data.provides.parts.empty() &&
                         fits_any(first, data.names) && fits_any(second, data.names);
  return are_twins || wheels_clash(first, second);
}

}  // namespace

std::optional<Conflict> install_conflict(const Package& user, const Package& other) {
  for (const PipRequirement& ours : user.requirements) {
    Conflict conflict{.kind = Kind::pins, .user = &user, .other = &other, .stops_install = true};
    std::tie(conflict.name, conflict.specifier) = std::tie(ours.name, ours.specifier);
    if (ours.name == other.name && !meets_specifier(other.version(), ours.specifier)) {
      return conflict;
    }
    for (const PipRequirement& theirs : other.requirements) {
      if (ours.name != theirs.name || ours.specifier == theirs.specifier ||
          can_be_met(ours.specifier + ',' + theirs.specifier)) {
        continue;
      }
      conflict.other_specifier = theirs.specifier;
      return conflict;
    }
  }
  Names ours{user.name};
  Names theirs{other.name};
  for (const PipRequirement& one : user.requirements) {
    if (may_clash(one.name)) ours.push_back(one.name);
  }
  for (const PipRequirement& one : other.requirements) theirs.push_back(one.name);
  for (const std::string& first : ours) {
    for (const std::string& second : theirs) {
      if (overwrite_each_other(first, second, *user.rules)) {
        return Conflict{Kind::same_files, &user, &other, "", first, second};
      }
    }
  }
  return std::nullopt;
}

std::vector<Conflict> find_conflicts(const LinkedPackage& linked, PackageSet& set) {
  return ConflictFinder(linked, set).run();
}

}  // namespace whichgpu
