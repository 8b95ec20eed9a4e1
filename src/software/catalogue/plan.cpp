#include "software/catalogue/plan.hpp"

#include <algorithm>

#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "software/package.hpp"

namespace whichgpu {
namespace {

void add_binaries(std::vector<Binary>& binaries, const Build& build) {
  std::ranges::copy(build.binaries(), std::back_inserter(binaries));
}

/// The vendor's libraries that its files link or that it is known to open, the main ones first.
std::vector<VendorLibrary> libraries_used(const Inventory& inventory, const Toolchain& toolchain,
                                          int major) {
  std::vector<VendorLibrary> used;
  const auto add = [&](const std::optional<VendorLibrary>& library) {
    if (library && std::ranges::count(used, library->wheel, &VendorLibrary::wheel) == 0) {
      used.push_back(*library);
    }
  };
  const auto& opens = inventory.facts->opens;
  const auto opening = std::ranges::find_if(opens, [&](const Opening& one) {
    return meets_specifier(inventory.metadata.version, one.versions);
  });
  if (opening != opens.end()) {
    for (const auto* names : {&opening->needed, &opening->wanted}) {
      for (const std::string& name : *names) add(toolchain.library(name, major));
    }
  }
  const auto& binaries = inventory.contents.binaries;
  for (const Binary& binary : binaries) {
    if (fits_any(short_name(binary.file), inventory.facts->optional_files)) continue;
    for (const std::string& file : binary.gpu_libraries) {
      const auto is_it = [&](const Binary& one) { return short_name(one.file) == file; };
      if (std::ranges::none_of(binaries, is_it)) add(toolchain.library_of_file(file, major));
    }
  }
  return used;
}

/// An extension refuses a framework that was built with another toolkit.
bool toolkits_differ(const Inventory& extension, const Build& own, const Build& framework) {
  if (!own.toolkit_major() || !framework.toolkit_major()) return false;
  const std::string& strict = extension.facts->same_toolkit_minor;
  return !strict.empty() && meets_specifier(own.version, strict)
             ? own.facts().toolkit != framework.facts().toolkit
             : own.toolkit_major() != framework.toolkit_major();
}

}  // namespace

std::optional<Requirement> framework_of(const Build& build, const Destination& where) {
  const PackageFacts& facts = facts_of_package(build.package);
  if (facts.framework) return std::nullopt;
  for (const Requirement& required : build.requirements_for(where, {})) {
    if (facts_of_package(required.name).framework) return required;
  }
  if (facts.through.empty()) return std::nullopt;
  Requirement implied{facts.through.front()};
  for (const Breakage& known : facts.breaks) {
    if (known.package == implied.name && meets_specifier(build.version, known.versions)) {
      implied.specifier = known.needs;
    }
  }
  return implied;
}

std::vector<Requirement> Plan::requirements_of(const Choice& choice) const {
  return choice.build->requirements_for(installer_.where, choice.extras);
}

std::string Plan::all_specifiers(const std::string& package) const {
  std::vector<Requirement> asked = others;
  for (const Choice& choice : chosen) {
    std::ranges::move(requirements_of(choice), std::back_inserter(asked));
  }
  std::string all;
  for (const Requirement& one : asked) {
    if (one.name == package) all += ',' + one.specifier;
  }
  return all;
}

bool Plan::mentions(std::string_view package) const {
  return !all_specifiers(std::string(package)).empty() ||
         std::ranges::any_of(chosen,
                             [&](const Choice& one) { return one.build->package == package; });
}

const Choice* Plan::chosen_for(const Requirement& required, const Build& user) const {
  const auto fitness = [&](const Choice* one) {
    return std::pair(meets_specifier(one->build->version, required.specifier),
                     one->build->facts().variant == user.facts().variant);
  };
  const Choice* best = nullptr;
  for (const Choice& one : chosen) {
    if (one.build->package == required.name && (best == nullptr || fitness(best) < fitness(&one))) {
      best = &one;
    }
  }
  return best;
}

const Build* Plan::resolve(const Requirement& required, const Build& user,
                           CatalogueNotes& notes) const {
  if (const Choice* listed = chosen_for(required, user)) return listed->build;
  const auto other = std::ranges::find(others, required.name, &Requirement::name);
  std::string pin = other != others.end() ? pinned_version(other->specifier) : "";
  if (pin.empty()) pin = pinned_version(required.specifier + all_specifiers(required.name));
  const Build* found = nullptr;
  if (const auto version = PackageVersion::parse(pin)) {
    const bool has_its_index = !user.is_on_pypi() && facts_of_package(required.name).framework;
    found = catalogue_.find(
        required.name, *version,
        has_its_index && version->local.empty() ? user.facts().variant : version->local);
  } else {
    const std::string specifier = required.specifier + all_specifiers(required.name);
    const std::vector<const Build*> builds = catalogue_.builds_of(required.name);
    const auto newest = std::ranges::find_if(builds, [&](const Build* one) {
      return meets_specifier(one->version, specifier) && one->is_on_pypi();
    });
    if (newest != builds.end()) found = notes.assumed.emplace_back(*newest);
  }
  if (found == nullptr) {
    notes.lacking.push_back(required.name + (pin.empty() ? required.specifier : "==" + pin));
  }
  return found;
}

void Plan::add_parts(Inventory& inventory, const Choice& root) const {
  CatalogueNotes& notes = *inventory.catalogued;
  const auto is_part = [&](const std::string& name) {
    return fits_any(name, inventory.facts->parts) &&
           (catalogue_.has_package(name) || names_gpu_back_end(toolchains_, name));
  };
  // A lock file has no extras: it lists the parts that they brought.
  std::vector<Requirement> wanted = requirements_of(root);
  std::vector<Requirement> listed = others;
  for (const Choice& one : chosen) listed.push_back({std::string(one.build->package)});
  for (const Requirement& one :
       is_part(std::string(root.build->package)) ? std::vector<Requirement>() : listed) {
    if (!is_part(one.name)) continue;
    const auto& declared = root.build->requirements();
    const auto found = std::ranges::find(declared, one.name, &Requirement::name);
    wanted.push_back({one.name, found != declared.end() ? found->specifier : ""});
  }
  std::set<std::string> seen{std::string(root.build->package)};
  // Those that a part requires come first, as they are the more exact.
  for (std::size_t at = 0; at < wanted.size(); ++at) {
    const Requirement required = wanted[at];
    if (!is_part(required.name)) {
      notes.requirements.push_back(required);
      continue;
    }
    const Build* part =
        seen.insert(required.name).second ? resolve(required, *root.build, notes) : nullptr;
    if (part == nullptr) continue;
    notes.builds.push_back(part);
    add_binaries(inventory.contents.binaries, *part);
    const std::vector<Requirement> more = requirements_of({part, required.extras});
    wanted.insert(wanted.begin() + static_cast<std::ptrdiff_t>(at) + 1, more.begin(), more.end());
    if (!meets_specifier(part->version, required.specifier)) {
      notes.unmet.emplace_back(required, part);
    }
  }
}

void Plan::add_compiler(Inventory& inventory, const Toolchain& toolchain, int major) const {
  const auto& facts = inventory.facts->compiler;
  const auto library = facts && facts->runtime == toolchain.runtime
                           ? toolchain.library(facts->name, major)
                           : std::nullopt;
  if (!library) return;
  const auto pinned = Version::parse(pinned_version(all_specifiers(library->wheel)));
  const Version toolkit = pinned ? Version(pinned->major_number(), pinned->minor_number())
                                 : toolchain.newest_toolkit(major);
  inventory.dependencies->compilers.push_back(
      {.runtime = toolchain.runtime,
       .file = library->wheel,
       .compiler =
           RunTimeCompiler{toolkit, facts->emits_ptx, facts->can_emit_ptx, facts->oldest_gpu},
       .family = facts->name});
}

void Plan::add_libraries(Inventory& inventory) const {
  CatalogueNotes& notes = *inventory.catalogued;
  const Build& root = *notes.builds.front();
  for (const Build* build : notes.builds) {
    if (!notes.toolkit_major) notes.toolkit_major = build->toolkit_major();
  }
  const auto toolchain =
      std::ranges::find_if(toolchains_, [](auto* one) { return one->library != nullptr; });
  const auto is_for_it = [&](const Binary& one) {
    return runtimes_of(toolchains_, one).contains((*toolchain)->runtime);
  };
  if (!notes.toolkit_major || is_vendor_package(toolchains_, root.package) ||
      std::ranges::none_of(inventory.contents.binaries, is_for_it)) {
    return;
  }
  add_compiler(inventory, **toolchain, *notes.toolkit_major);
  // An extension uses the libraries that its framework has loaded.
  if (framework_of(root, installer_.where)) return;
  const auto& required = notes.requirements;
  bool brings_them = std::ranges::any_of(required, [&](const Requirement& one) {
    return !one.extra.empty() && is_vendor_package(toolchains_, one.name);
  });
  const std::vector<VendorLibrary> used =
      libraries_used(inventory, **toolchain, *notes.toolkit_major);
  for (const VendorLibrary& library : used) {
    const Requirement plain = parse_requirement(library.wheel).value();
    const auto own = std::ranges::find(required, plain.name, &Requirement::name);
    if (own == required.end() && !mentions(plain.name)) continue;
    brings_them = true;
    if (!catalogue_.has_package(plain.name)) continue;
    if (const Build* found = resolve(own != required.end() ? *own : plain, root, notes)) {
      notes.builds.push_back(found);
      add_binaries(inventory.dependencies->libraries, *found);
    }
  }
  if (!brings_them) notes.from_system = used;
  if (brings_them && !inventory.facts->preloader.empty()) notes.off_path = used;
}

void Plan::add_framework(Inventory& inventory) {
  CatalogueNotes& notes = *inventory.catalogued;
  const Build& own = *notes.builds.front();
  const auto required = framework_of(own, installer_.where);
  if (!required) return;
  const auto other = std::ranges::find(others, required->name, &Requirement::name);
  const std::string specifier =
      required->specifier + ',' + (other != others.end() ? other->specifier : "");
  if (chosen_for(*required, own) == nullptr && pinned_version(specifier).empty()) {
    notes.unpinned_framework = required->name;
    return;
  }
  const Build* build = resolve(*required, own, notes);
  if (build == nullptr) return;
  const Choice* listed = chosen_for(*required, own);
  inventory.through.push_back(&inventory_of(listed != nullptr ? *listed : Choice{build}));
  if (!meets_specifier(build->version, required->specifier)) {
    notes.unmet.emplace_back(*required, build);
  } else if (toolkits_differ(inventory, own, *build)) {
    notes.other_toolkit = build;
  }
  pick_library(inventory, *inventory.through.front());
}

const Inventory& Plan::inventory_of(const Choice& choice, bool with_framework) {
  const Build& build = *choice.build;
  const std::string name(build.package);
  auto provenance = std::make_shared<Provenance>(
      Provenance{name, build.full_version(), &facts_of_package(name), installer_});
  std::ranges::copy_if(provenance->facts->installed_with,
                       std::back_inserter(provenance->companions),
                       [&](const std::string& other) { return mentions(other); });
  Inventory& inventory = inventories_.emplace_back(
      Inventory{.kind = TargetKind::package,
                .source = build.is_on_pypi() ? build.facts().wheel : build.facts().index,
                .contents = {.packaging = Packaging::wheel, .binaries = build.binaries()},
                .metadata = {name, build.full_version()},
                .facts = provenance->facts,
                .provenance = provenance,
                .dependencies = Dependencies(),
                .catalogued = CatalogueNotes{.builds = {&build}}});
  if (build.platform != "any") inventory.platforms = {installer_.where.platform};
  add_parts(inventory, choice);
  // The catalogue keeps only the files that use a GPU.
  if (inventory.contents.binaries.empty()) {
    inventory.contents.binaries.push_back({.file = inventory.source});
  }
  add_libraries(inventory);
  if (with_framework) add_framework(inventory);
  return inventory;
}

}  // namespace whichgpu
