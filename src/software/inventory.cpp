#include "software/inventory.hpp"

#include <algorithm>

#include "base/text/strings.hpp"

namespace whichgpu {
namespace {

bool is_test_data(const Inventory& inventory, const Binary& binary) {
  // An installed package's source is its record, which lies beside its files.
  const std::string root = inventory.kind == TargetKind::package
                               ? path_text(real_path(text_path(inventory.source).parent_path()))
                               : inventory.source;
  if (!binary.file.starts_with(root)) return false;
  const std::string inside = '/' + text_path(binary.file.substr(root.size())).generic_string();
  return contains(inside, "/tests/") || contains(inside, "/test/");
}

/// Object files and loose images beside linked code are left over from the build, and a package
/// never loads them. Its test data does not show what it supports either.
void drop_build_inputs(Inventory& inventory) {
  std::vector<Binary>& binaries = inventory.contents.binaries;
  if (inventory.contents.packaging == Packaging::file) return;
  const auto is_test = [&](const Binary& binary) { return is_test_data(inventory, binary); };
  if (!inventory.metadata.name.empty()) std::erase_if(binaries, is_test);
  const bool has_linked_code = std::ranges::any_of(
      binaries, [](const Binary& binary) { return binary.linked && binary.kernels() != 0; });
  // A package with sources compiles what it lacks, and its loose images only save it some time.
  const auto is_source = [](const std::string& file) { return file.ends_with(".cu"); };
  const bool compiles =
      inventory.facts->compiler || (!inventory.metadata.name.empty() &&
                                    std::ranges::any_of(inventory.contents.other_files, is_source));
  if (has_linked_code || compiles) {
    std::erase_if(binaries, [](const Binary& binary) { return !binary.linked; });
  }
}

bool any_binary(const Inventory& inventory, const std::function<bool(const Binary&)>& test) {
  return std::ranges::any_of(inventory.contents.binaries, test) ||
         (inventory.dependencies && std::ranges::any_of(inventory.dependencies->libraries, test));
}

}  // namespace

bool Inventory::has_kernels() const {
  return any_binary(*this, &Binary::kernels) || (dependencies && !dependencies->compilers.empty());
}

bool Inventory::uses_gpu() const { return any_binary(*this, &Binary::uses_gpu) || facts->compiler; }

const DeviceCode* Inventory::unread_build() const {
  const DeviceCode* found = nullptr;
  any_binary(*this, [&](const Binary& binary) {
    for (const DeviceCode& code : binary.code) {
      if (!code.unread.empty()) found = &code;
    }
    return found != nullptr;
  });
  return found;
}

std::optional<Inventory> part_for_runtime(const Inventory& inventory, const Toolchain& runtime,
                                          const Toolchains& others) {
  const auto is_other = [&](std::string_view name) {
    return std::ranges::count(others, name, &Toolchain::runtime) != 0;
  };
  const auto are_others = [&](const std::set<std::string_view>& names) {
    return !names.contains(runtime.runtime) && std::ranges::any_of(names, is_other);
  };
  Toolchains all = others;
  all.push_back(&runtime);
  const auto is_foreign = [&](const Binary& one) { return are_others(runtimes_of(all, one)); };
  const auto has_foreign_code = [&](const Binary& one) {
    return is_foreign(one) || std::ranges::any_of(one.code, is_other, &DeviceCode::runtime);
  };
  const auto& compiler = inventory.facts->compiler;
  if (!any_binary(inventory, has_foreign_code) && !(compiler && is_other(compiler->runtime))) {
    return std::nullopt;
  }
  Inventory part = inventory;
  const auto narrow = [&](std::vector<Binary>& binaries) {
    std::erase_if(binaries, is_foreign);
    for (Binary& binary : binaries) {
      std::erase_if(binary.code, [&](const DeviceCode& code) { return is_other(code.runtime); });
    }
  };
  narrow(part.contents.binaries);
  if (!part.dependencies) return part;
  Dependencies& followed = *part.dependencies;
  narrow(followed.libraries);
  std::erase_if(followed.trees, [&](const LoadTree& tree) { return are_others(tree.runtimes); });
  // All else concerns the toolchain whose libraries packages are known to open by name.
  if (runtime.library == nullptr) {
    followed = {.libraries = followed.libraries,
                .trees = followed.trees,
                .unlisted = followed.unlisted,
                .left_unread = followed.left_unread};
    if (part.catalogued) part.catalogued->from_system.clear();
  }
  return part;
}

void sort_out_contents(Inventory& inventory, const Toolchains& toolchains) {
  drop_build_inputs(inventory);
  std::vector<Binary>& binaries = inventory.contents.binaries;
  inventory.platforms = platforms_of(inventory.contents.wheel_file, binaries);
  // A vendor's library that a package bundles must not make up for the package's own code.
  const auto is_bundled = [&](const Binary& binary) {
    return library_role(toolchains, binary.file) != LibraryRole::none;
  };
  const auto has_own_kernels = [&](const Binary& one) {
    return !is_bundled(one) && one.kernels() != 0;
  };
  if (std::ranges::none_of(binaries, has_own_kernels) && !inventory.facts->compiler) return;
  for (Binary& binary : binaries) {
    for (DeviceCode& code : binary.code) {
      if (is_bundled(binary)) code.ownership = Ownership::vendors;
    }
  }
}

}  // namespace whichgpu
