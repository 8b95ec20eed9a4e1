#include "software/package.hpp"

#include <algorithm>

#include "base/os/system.hpp"
#include "base/text/strings.hpp"

namespace whichgpu {
namespace {

namespace fs = std::filesystem;

void add_file(Contents& contents, const fs::path& path, BinaryCache& cache) {
  const Binary* binary = may_be_binary(path.generic_string()) ? cache.read(path) : nullptr;
  if (binary == nullptr) {
    contents.other_files.push_back(path_text(path));
  } else if (std::ranges::none_of(contents.binaries,
                                  [&](const Binary& one) { return one.file == binary->file; })) {
    contents.binaries.push_back(*binary);
  }
}

void add_recorded_files(Inventory& inventory, const Distribution& owner, bool reports_gone,
                        BinaryCache& cache, const Toolchains& toolchains) {
  for (const auto& [file, size] : owner.files()) {
    const fs::path path = owner.site() / text_path(file);
    // A vendor's wheels share their folder, so its module is no one's.
    const bool is_module =
        is_top_module(file) && std::ranges::count(toolchains, file.substr(0, file.find('/')),
                                                  &Toolchain::wheel_folder) == 0;
    if (is_file(path)) {
      add_file(inventory.contents, path, cache);
    } else if (reports_gone && (is_library_name(file) || is_module)) {
      if (is_module || contains(file, ".cpython-")) inventory.importable = false;
      inventory.gone.push_back(path);
    }
  }
  for (const fs::path& place : owner.unrecorded_places()) {
    if (!is_folder(place)) add_file(inventory.contents, place, cache);
    for (const fs::path& path : is_folder(place) ? regular_files_under(place) : Folders()) {
      if (may_be_binary(path.generic_string()) || path.extension() == ".cu") {
        add_file(inventory.contents, path, cache);
      }
    }
  }
}

void compare_versions_of_parts(Inventory& inventory, const std::vector<const Distribution*>& parts,
                               const Installation& installation) {
  const auto& patterns = inventory.facts->parts;
  const Distribution* lead =
      patterns.empty() ? nullptr : installation.distributions.named(patterns.front());
  if (lead == nullptr) return;
  const std::string exactly = "==" + lead->metadata().version;
  for (const Distribution* part : parts) {
    if (fits_any(part->name, patterns) && !meets_specifier(part->metadata().version, exactly)) {
      inventory.mismatches.push_back({installation.provenance_of(*part),
                                      installation.provenance_of(*lead),
                                      "==" + part->metadata().version,
                                      {},
                                      true,
                                      true});
    }
  }
}

void find_known_breaks(Inventory& inventory, const Installation& installation) {
  for (const Breakage& known : inventory.facts->breaks) {
    const Distribution* other = installation.distributions.named(known.package);
    if (other != nullptr && meets_specifier(inventory.metadata.version, known.versions) &&
        !meets_specifier(other->metadata().version, known.needs)) {
      inventory.mismatches.push_back({.built = inventory.provenance,
                                      .installed = installation.provenance_of(*other),
                                      .specifier = known.needs,
                                      .is_bound = true,
                                      .is_known_break = true});
    }
  }
}

bool is_in_namespaces(std::string_view symbol, const std::vector<std::string>& starts) {
  if (symbol.starts_with("_Z")) {
    symbol.remove_prefix(std::min(symbol.find_first_not_of("_ZNKRTVISO"), symbol.size()));
  }
  return std::ranges::any_of(starts,
                             [&](const std::string& one) { return symbol.starts_with(one); });
}

/// Markers give each platform its own requirement, so one that is met is enough.
std::string unmet_requirement(const Inventory& inventory, const Inventory& framework) {
  std::string unmet;
  for (const Requirement& required : inventory.metadata.requirements) {
    if (!required.extra.empty() || !fits_any(required.name, framework.facts->names)) continue;
    if (meets_specifier(framework.metadata.version, required.specifier)) return {};
    unmet = required.specifier;
  }
  return unmet;
}

}  // namespace

std::vector<const Distribution*> clashing_wheels(const Distribution& package,
                                                 const Distributions& installed,
                                                 const Toolchains& toolchains) {
  std::vector<const Distribution*> wheels;
  for (const Requirement& required : package.metadata().requirements) {
    const Distribution* wheel = installed.named(required.name);
    const auto clashes = [&](const Toolchain* one) {
      return fits_any(required.name, one->clashing_wheels);
    };
    if (wheel != nullptr && std::ranges::any_of(toolchains, clashes) &&
        std::ranges::count(wheels, wheel) == 0) {
      wheels.push_back(wheel);
    }
  }
  return wheels;
}

std::vector<const Distribution*> parts_of(const Distribution& main,
                                          const Installation& installation,
                                          const Toolchains& toolchains) {
  const PackageFacts& facts = facts_of_package(main.name);
  // A project's compiled half is often named for it, with `lib` after that.
  const std::string project =
      main.name.ends_with("lib") ? main.name.substr(0, main.name.size() - 3) : main.name;
  // A GPU variant is its own answer, and so is a CPU variant, whatever lies beside it.
  const bool takes_plugins = facts.names.empty() && !names_gpu_back_end(toolchains, main.name) &&
                             !main.name.ends_with("-cpu");
  std::vector parts{&main};
  for (const Distribution& other : installation.distributions.all()) {
    const bool is_plugin = takes_plugins && other.name.starts_with(project + '-') &&
                           names_gpu_back_end(toolchains, other.name);
    if (&other != &main && (is_plugin || fits_any(other.name, facts.parts))) {
      parts.push_back(&other);
    }
  }
  return parts;
}

Inventory read_package(const std::vector<const Distribution*>& parts,
                       const Installation& installation, BinaryCache& cache,
                       const Toolchains& toolchains) {
  const Distribution& main = *parts.front();
  const Distributions& installed = installation.distributions;
  const auto provenance = installation.provenance_of(main);
  Inventory inventory{.kind = TargetKind::package,
                      .source = path_text(main.folder),
                      .contents = {.packaging = Packaging::folder},
                      .metadata = main.metadata(),
                      .facts = provenance->facts,
                      .provenance = provenance,
                      .is_installed = true,
                      .overlaps = installed.overlaps_of(main)};
  for (const Overlap& overlap : inventory.overlaps) {
    add_recorded_files(inventory, *installed.named(overlap.other.name), false, cache, toolchains);
    provenance->parts.push_back(overlap.other.name);
  }
  for (const Distribution* part : parts) {
    add_recorded_files(inventory, *part, true, cache, toolchains);
    inventory.contents.wheel_file += text_of_file(part->folder / "WHEEL") + '\n';
    if (part != &main) provenance->parts.push_back(part->name);
    for (const Distribution* wheel : clashing_wheels(*part, installed, toolchains)) {
      provenance->parts.push_back(wheel->name);
      for (Overlap& overlap : installed.overlaps_of(*wheel)) {
        overlap.of_library = true;
        inventory.overlaps.push_back(std::move(overlap));
      }
    }
  }
  compare_versions_of_parts(inventory, parts, installation);
  find_known_breaks(inventory, installation);
  sort_out_contents(inventory, toolchains);
  return inventory;
}

Inventory read_package(const CondaPackage& package, const Installation& installation,
                       BinaryCache& cache, const Toolchains& toolchains) {
  Inventory inventory{.kind = TargetKind::package,
                      .source = path_text(package.record),
                      .contents = {.packaging = Packaging::folder},
                      .metadata = {package.name, package.version},
                      .provenance = installation.provenance_of(package),
                      .is_installed = true};
  for (const std::string& file : read_conda_record(package).files) {
    const fs::path path = installation.environment.prefix / text_path(file);
    if (may_be_binary(file) && is_file(path)) add_file(inventory.contents, path, cache);
  }
  sort_out_contents(inventory, toolchains);
  return inventory;
}

std::optional<int> toolkit_in_names(const std::vector<const Distribution*>& parts,
                                    const Toolchains& toolchains) {
  std::optional<int> newest;
  for (const Distribution* part : parts) {
    for (std::string_view word : split(part->name, '-')) {
      if (word.ends_with('x')) word.remove_suffix(1);
      for (const Toolchain* toolchain : toolchains) {
        for (const std::string_view tag : toolchain->version_tags) {
          const auto number =
              toolchain->library != nullptr ? number_after(word, tag) : std::nullopt;
          if (number) {
            newest = std::max(newest, std::optional(*number >= 50 ? *number / 10 : *number));
          }
        }
      }
    }
  }
  return newest;
}

bool links_to(const Inventory& inventory, const PackageFacts& lender) {
  const auto& binaries = inventory.contents.binaries;
  const auto is_lent = [&](const std::string& name) {
    return fits_any(name, lender.lends) && std::ranges::none_of(binaries, [&](const Binary& own) {
             return short_name(own.file) == name;
           });
  };
  return std::ranges::any_of(
      binaries, [&](const Binary& binary) { return std::ranges::any_of(binary.needed, is_lent); });
}

std::optional<Mismatch> mismatch_with(const Inventory& inventory, const Inventory& framework) {
  const PackageFacts& lender = *framework.facts;
  if (!framework.provenance || !links_to(inventory, lender)) return std::nullopt;
  Mismatch mismatch{inventory.provenance, framework.provenance};
  mismatch.specifier = unmet_requirement(inventory, framework);
  std::map<std::string, std::vector<std::string>, std::less<>> undefined;  // With its users.
  std::map<std::string, std::set<std::string>> families;
  for (const LoadTree& tree : inventory.dependencies->trees) {
    if (!tree.missing.empty()) continue;
    families[name_without_numbers(tree.root)].insert(tree.root);
    visit_symbols(tree.root, Symbols::required, [&](std::string_view symbol) {
      if (!is_in_namespaces(symbol, lender.symbols)) return;
      undefined[std::string(symbol)].push_back(tree.root);
      mismatch.is_bound = mismatch.is_bound || symbol.starts_with("_Z");
    });
  }
  for (const auto& object : inventory.dependencies->python->objects()) {
    const std::string& file = object->binary->file;
    const bool may_define = fits_any(short_name(file), lender.lends) ||
                            framework.dependencies->python->find(object->binary) == nullptr;
    if (undefined.empty() || !may_define) continue;
    visit_symbols(file, Symbols::defined, [&](std::string_view symbol) {
      if (const auto found = undefined.find(symbol); found != undefined.end()) {
        undefined.erase(found);
      }
    });
  }
  // Of the builds of one library for several versions, one that loads is enough.
  for (const auto& [symbol, users] : undefined) {
    for (const std::string& user : users) {
      std::set<std::string>& sound = families[name_without_numbers(user)];
      sound.erase(user);
      if (sound.empty() && !mismatch.lost_symbol) mismatch.lost_symbol.emplace(user, symbol);
    }
  }
  // Where no symbol could be read, the requirement is all that there is to go by.
  if (inventory.dependencies->trees.empty() || os::is_windows) mismatch.is_bound = true;
  return mismatch.lost_symbol || !mismatch.specifier.empty() ? std::optional(mismatch)
                                                             : std::nullopt;
}

}  // namespace whichgpu
