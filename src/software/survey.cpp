#include "software/survey.hpp"

#include <algorithm>

#include "base/os/system.hpp"
#include "base/text/strings.hpp"
#include "software/package.hpp"
#include "software/vicinity.hpp"

namespace whichgpu {
namespace {

namespace fs = std::filesystem;

/// An extension module, or a library beside a package's `__init__.py`, which loads it by its path.
bool is_loaded_by_python(const Binary& binary) {
  return is_extension_module(binary) ||
         ((binary.file.ends_with(".so") || binary.file.ends_with(".dll")) &&
          is_file(text_path(binary.file).parent_path() / "__init__.py"));
}

bool does_gpu_work(const Inventory& inventory) {
  return inventory.has_kernels() || inventory.unread_build() != nullptr ||
         inventory.facts->compiler || inventory.facts->framework;
}

/// Whether it is no Python package, and depends on a package that is named for a runtime.
bool is_gpu_program(const CondaPackage& package, const Toolchains& toolchains) {
  const std::string record = text_of_file(package.record);
  return !contains(record, "site-packages/") &&
         std::ranges::any_of(toolchains, [&](const Toolchain* one) {
           return one->role_of != nullptr && contains(record, '"' + lower(one->runtime) + '-');
         });
}

/// Adds `other` if it does GPU work itself, after those that it works through.
void work_through(Inventory& inventory, const Inventory& other) {
  std::vector workers = other.through;
  if (does_gpu_work(other)) workers.push_back(&other);
  for (const Inventory* worker : workers) {
    const auto is_same = [&](const Inventory* one) {
      return one == worker || (one->facts == worker->facts && !one->facts->parts.empty());
    };
    if (worker != &inventory && std::ranges::none_of(inventory.through, is_same)) {
      inventory.through.push_back(worker);
    }
  }
}

}  // namespace

const Installation& Survey::installation() {
  if (!installation_) installation_.emplace(python_environment(options_.python));
  return *installation_;
}

Process Survey::interpreter_with_imports(const Inventory& inventory, const Inventory* lender) {
  for (const std::string& name : inventory.facts->imports) {
    const Distribution* imported = installation().distributions.named(name);
    if (lender == nullptr && imported != nullptr) lender = &distribution(*imported);
  }
  if (lender != nullptr && lender->dependencies) return *lender->dependencies->python;
  if (!interpreter_) {
    // Its run path counts for every library that it comes to load, which conda relies on.
    interpreter_ = new_process(cache_, toolchains_, true);
    interpreter_->load(real_path(installation().environment.interpreter));
  }
  return *interpreter_;
}

void Survey::follow_libraries(Inventory& inventory, bool in_python,
                              std::optional<int> named_toolkit) {
  if (!options_.follow_libraries) return;
  const auto lender = std::ranges::find_if(inventory.through, [](const Inventory* one) {
    return !one->facts->lends.empty() && one->dependencies;
  });
  const bool borrows = in_python && lender != inventory.through.end();
  LoadingContext context{installation(),
                         cache_,
                         toolchains_,
                         *inventory.facts,
                         inventory.metadata.version,
                         {},
                         borrows,
                         options_.for_another_machine && !inventory.is_installed,
                         named_toolkit};
  if (in_python) context.python = interpreter_with_imports(inventory, borrows ? *lender : nullptr);
  inventory.dependencies = follow_dependencies(inventory.contents.binaries, context);
  look_around(inventory,
              {inventory, cache_, !options_.for_another_machine, installation().environment.prefix},
              toolchains_);
  if (auto mismatch = borrows ? mismatch_with(inventory, **lender) : std::nullopt) {
    inventory.mismatches.push_back(std::move(*mismatch));
  }
}

/// Those that its data names, those that it requires, and those whose libraries it links.
void Survey::find_frameworks(Inventory& inventory, const std::vector<const Distribution*>& parts) {
  const Distributions& installed = installation().distributions;
  const PackageFacts& facts = *inventory.facts;
  std::vector choices = facts.through;
  const auto chosen = facts.through_variable.empty()
                          ? std::nullopt
                          : os::environment_variable(facts.through_variable);
  if (chosen && std::ranges::count(choices, *chosen) != 0) choices = {*chosen};
  for (const std::string& name : choices) {
    if (const Distribution* found = installation().distribution_called(name)) {
      return work_through(inventory, distribution(*found));
    }
  }
  if (!facts.compiler) inventory.absent_frameworks = choices;
  if (facts.framework) return;
  for (const Distribution& other : installed.all()) {
    const PackageFacts& theirs = facts_of_package(other.name);
    if (!theirs.framework || std::ranges::count(parts, &other) != 0) continue;
    const auto requires_it = [&](const Requirement& one) {
      return one.name == other.name && one.extra.empty();
    };
    if (links_to(inventory, theirs) ||
        std::ranges::any_of(inventory.metadata.requirements, requires_it)) {
      work_through(inventory, distribution(other));
    }
  }
}

/// For a package with no GPU code of its own.
void Survey::follow_requirements(Inventory& inventory, bool of_extras) {
  for (const Requirement& required : inventory.metadata.requirements) {
    const Distribution* other = installation().distributions.named(required.name);
    const PackageFacts& facts = facts_of_package(required.name);
    if (other == nullptr || required.extra.empty() == of_extras || facts.incidental ||
        is_vendor_package(toolchains_, required.name) || (of_extras && !facts.framework)) {
      continue;
    }
    work_through(inventory, distribution(*other));
    if (of_extras) return;
  }
}

Inventory& Survey::distribution(const Distribution& main) {
  if (const auto known = packages_.find(&main); known != packages_.end()) return *known->second;
  const auto parts = parts_of(main, installation(), toolchains_);
  Inventory& inventory =
      inventories_.emplace_back(read_package(parts, installation(), cache_, toolchains_));
  packages_[&main] = &inventory;  // From here on, a package that requires it in turn finds it.
  find_frameworks(inventory, parts);
  if (!inventory.through.empty()) {
    pick_library(inventory, *inventory.through.front());
  }
  // Its compiler gives way to that of a package that replaces its GPU half.
  if (inventory.facts->compiler && !inventory.facts->through.empty() &&
      !inventory.through.empty()) {
    inventory.facts = &facts_of_package("");
    inventory.contents.binaries.clear();
  }
  follow_libraries(inventory, true, toolkit_in_names(parts, toolchains_));
  if (!does_gpu_work(inventory) && inventory.facts->through.empty()) {
    follow_requirements(inventory, false);
  }
  // A CPU build beside a GPU one is there for some small job of its own.
  const auto is_cpu_build = [&](const Inventory* one) {
    const bool is_cpu_twin = !one->overlaps.empty() && !one->overlaps.front().of_library &&
                             !names_gpu_back_end(toolchains_, one->provenance->name);
    return is_cpu_twin || (!one->uses_gpu() && one->unread_build() == nullptr);
  };
  const auto is_needless = [&](const Inventory* one) {
    return is_cpu_build(one) && !links_to(inventory, *one->facts);
  };
  const bool has_own_work = does_gpu_work(inventory) && inventory.facts->through.empty();
  if (has_own_work || !std::ranges::all_of(inventory.through, is_cpu_build)) {
    std::erase_if(inventory.through, is_needless);
  }
  return inventory;
}

Inventory& Survey::conda_package(const CondaPackage& package) {
  Inventory& inventory =
      inventories_.emplace_back(read_package(package, installation(), cache_, toolchains_));
  follow_libraries(inventory, false);
  return inventory;
}

void Survey::search_constants(Inventory& inventory) const {
  if (inventory.uses_gpu() || !inventory.through.empty() || inventory.facts->has_cpu_builds ||
      contains(inventory.metadata.version, "+cpu")) {
    return;
  }
  if (inventory.contents.has_wheel) {
    inventory.searched =
        read_contents(text_path(inventory.source), {toolchains_, true}, options_.progress).binaries;
    return;
  }
  for (const Binary& binary : inventory.contents.binaries) {
    if (auto read = read_binary_file(text_path(binary.file), {toolchains_, true})) {
      inventory.searched.push_back(std::move(*read));
    }
  }
}

Inventory& Survey::file(const fs::path& path) {
  Inventory& inventory = inventories_.emplace_back(
      Inventory{.source = path_text(path),
                .contents = read_contents(path, {toolchains_}, options_.progress)});
  inventory.metadata = parse_package_metadata(inventory.contents.metadata);
  if (!inventory.metadata.name.empty()) {
    inventory.facts = &facts_of_package(inventory.metadata.name);
    inventory.provenance =
        std::make_shared<Provenance>(Provenance{normalised_package_name(inventory.metadata.name),
                                                inventory.metadata.version, inventory.facts});
  }
  sort_out_contents(inventory, toolchains_);
  if (inventory.contents.has_wheel) {
    // What it will load depends on where it is installed.
    look_around(inventory, {inventory, cache_, false, {}}, toolchains_);
  } else if (options_.follow_libraries) {
    const auto around = environment_around(path);
    if (around && !installation_) installation_.emplace(*around);
    inventory.is_installed = around.has_value();
    const bool in_python = (around && contains(path_text(real_path(path)), "-packages")) ||
                           std::ranges::any_of(inventory.contents.binaries, is_loaded_by_python);
    if (const CondaPackage* owner = around ? installation().conda_owner_of(path) : nullptr) {
      inventory.provenance = installation().provenance_of(*owner);
    }
    if (in_python && (around || !options_.for_another_machine)) find_frameworks(inventory, {});
    follow_libraries(inventory, in_python);
  }
  search_constants(inventory);
  return inventory;
}

const Inventory* Survey::package(std::string_view name) {
  Inventory* inventory = nullptr;
  const bool is_vendors_folder =
      std::ranges::count(toolchains_, name, &Toolchain::wheel_folder) != 0;
  if (const Distribution* found =
          is_vendors_folder ? nullptr : installation().distribution_called(name)) {
    inventory = &distribution(*found);
    if (inventory->through.empty() && inventory->contents.binaries.empty()) {
      follow_requirements(*inventory, true);
    }
  } else if (const CondaPackage* package = installation().conda_package_called(name)) {
    inventory = &conda_package(*package);
    // One that only gathers others, or names a script, says less than a program of its name.
    if (inventory->contents.binaries.empty() && find_program(name)) return nullptr;
  } else {
    std::string module(name);
    std::ranges::replace(module, '-', '_');
    const auto start = find_file_in(installation().environment.sites, module + "/__init__.py");
    if (!start) return nullptr;
    inventory = &file(start->parent_path());
    inventory->kind = TargetKind::package;
    return inventory;
  }
  search_constants(*inventory);
  return inventory;
}

const Inventory* Survey::program(std::string_view name) {
  const auto path = find_program(name);
  if (!path) return nullptr;
  const bool is_script = Region(*open_regular_file(*path), "").read_up_to(0, 2) == "#!";
  Inventory& inventory =
      is_script
          ? inventories_.emplace_back(Inventory{.source = path_text(*path), .is_script = true})
          : file(*path);
  inventory.kind = TargetKind::program;
  return &inventory;
}

std::vector<const Inventory*> Survey::environment() {
  const Installation& installed = installation();
  std::set<const Distribution*> covered;
  for (const Distribution& one : installed.distributions.all()) {
    const auto parts = parts_of(one, installed, toolchains_);
    if (!covered.contains(&one)) covered.insert(parts.begin() + 1, parts.end());
  }
  std::vector<const Inventory*> found;
  std::set<std::string> loaded;
  for (const Distribution& one : installed.distributions.all()) {
    if (covered.contains(&one) || is_vendor_package(toolchains_, one.name) ||
        facts_of_package(one.name).incidental) {
      continue;
    }
    const Inventory& inventory = distribution(one);
    if (!does_gpu_work(inventory) && inventory.through.empty()) continue;
    found.push_back(&inventory);
    for (const Binary& binary : inventory.contents.binaries) loaded.insert(binary.file);
    for (const Binary& binary :
         inventory.dependencies ? inventory.dependencies->libraries : std::vector<Binary>()) {
      loaded.insert(binary.file);
    }
  }
  for (const CondaPackage& package : installed.conda) {
    if (is_vendor_package(toolchains_, package.name) || !is_gpu_program(package, toolchains_)) {
      continue;
    }
    const Inventory& inventory = conda_package(package);
    const auto is_loaded = [&](const Binary& binary) { return loaded.contains(binary.file); };
    if (inventory.has_kernels() && std::ranges::none_of(inventory.contents.binaries, is_loaded)) {
      found.push_back(&inventory);
    }
  }
  return found;
}

}  // namespace whichgpu
