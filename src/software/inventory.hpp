// What a target is made of, and where its needs resolve. Facts only: `judge` weighs them.
#pragma once

#include "software/contents.hpp"
#include "software/dependencies.hpp"
#include "software/platform.hpp"

namespace whichgpu {

/// A package that was built for another version of one that it works with.
struct Mismatch {
  std::shared_ptr<const Provenance> built;
  std::shared_ptr<const Provenance> installed;
  std::string specifier;  ///< What it asks for, if that is not met.
  /// A file of it, and a symbol that the installed version does not have.
  std::optional<std::pair<std::string, std::string>> lost_symbol;
  bool is_bound = false;        ///< It uses an interface that changes from one version to the next.
  bool is_part = false;         ///< They are parts of one package, which share a version.
  bool is_known_break = false;  ///< No build of it works with that version.
};

class Build;

/// Of a package that is not installed, and is known from the catalogue.
struct CatalogueNotes {
  std::vector<const Build*> builds;       ///< Its own, then those of its parts and its libraries.
  std::vector<const Build*> assumed;      ///< Those of them that nothing pins, and are the newest.
  std::vector<Requirement> requirements;  ///< What it and its parts ask of other packages.
  std::vector<std::string> lacking;       ///< Those that the catalogue cannot answer.
  std::vector<std::pair<Requirement, const Build*>> unmet;  ///< With what is to be installed.
  std::optional<int> toolkit_major;
  const Build* other_toolkit = nullptr;  ///< Its framework, if it would refuse that one's toolkit.
  std::string unpinned_framework;        ///< It was judged without this one.
  std::vector<VendorLibrary> from_system;  ///< It needs these, and nothing would install them.
  std::vector<VendorLibrary> off_path;     ///< These would be installed where it does not look.
};

struct Inventory {
  TargetKind kind = TargetKind::file;
  std::string source;
  bool is_script = false;
  Contents contents;  ///< Without what is left over from its build.
  std::set<Platform> platforms;
  PackageMetadata metadata;
  const PackageFacts* facts = &facts_of_package("");
  std::shared_ptr<const Provenance> provenance;  ///< Null unless it came as a package.
  bool is_installed = false;

  std::vector<Overlap> overlaps;
  std::vector<std::filesystem::path> gone;  ///< Recorded files that are not there.
  bool importable = true;
  std::vector<Mismatch> mismatches;
  /// How it picks a library, and by which version of the toolkit, if it has none for that.
  std::optional<std::pair<const Picking*, std::string>> unpicked;

  std::optional<Dependencies> dependencies;  ///< Empty if its libraries were not followed.
  /// The packages that do GPU work for it, at any remove.
  std::vector<const Inventory*> through;
  /// Those that could, if it needs one of them and none is installed.
  std::vector<std::string> absent_frameworks;
  /// Its binaries with their constants searched, if nothing else shows any use of a GPU.
  std::vector<Binary> searched;
  std::optional<CatalogueNotes> catalogued;

  /// Whether it, or a library that it loads, has kernels or a compiler for them.
  [[nodiscard]] bool has_kernels() const;
  /// Code of a kind that we do not read. Null if it has none.
  [[nodiscard]] const DeviceCode* unread_build() const;
  [[nodiscard]] bool uses_gpu() const;
};

/// What is left of it without the files that only other runtimes than `runtime` would load. Empty
/// if it has none. `others` are those runtimes.
std::optional<Inventory> part_for_runtime(const Inventory& inventory, const Toolchain& runtime,
                                          const Toolchains& others);

/// Drops what is left over from the build, and tells bundled libraries from its own.
void sort_out_contents(Inventory& inventory, const Toolchains& toolchains);

}  // namespace whichgpu
