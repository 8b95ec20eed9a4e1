// The libraries that a package loads: those that it links, and those that it opens by name.
#pragma once

#include "software/packages/package.hpp"

namespace whichgpu {

/// What installs the library's wheel. The library must have a `release`.
inline PipRequirement wheel_of(const VendorLibrary& library) {
  return parse_requirement(library.release->wheel).value();
}

struct MissingLibrary {
  std::string needed_by;
  std::optional<FilePath> installed;  ///< In a vendor's wheel or toolkit, off the loader's path.
  std::optional<VendorLibrary> from_vendor;
  /// The package of which a CPU build is installed: torch has libtorch.so, but no libtorch_cuda.so.
  std::optional<std::string> cpu_build;
  std::optional<DamagedFile> damaged;  ///< It was installed, and is no longer whole.
  bool ignores_path = false;           ///< It is looked for by Python's search on Windows.
};
using MissingLibraries = std::map<std::string, MissingLibrary>;

/// A file, and a symbol that it needs and does not get.
using LostSymbol = std::pair<std::string, std::string>;

/// A library that is found outside the Python environment, ahead of pip's copy.
struct Shadowing {
  FilePath loaded;
  FoundBy found_by;
  FilePath installed;
  std::optional<LostSymbol> lost_symbol;  ///< Only pip's copy has it.
};

/// Some files, and all that they load.
struct LoadTree {
  std::string root;
  std::size_t kernels = 0;
  Names members;
  MissingLibraries missing;
  std::set<std::string_view> runtimes;  ///< Those of its root.
  bool is_needed = false;  ///< It lacks a library, and is always imported or is the main program.
};

/// Something that a compiler needs, and does not get.
struct AbsentTool {
  const LoadRule* rule;
  std::string chosen;  ///< What the rule's variable names, or the folder that cannot be written.
};

/// The Visual C++ runtime that the file `user` would get is absent, or older than its toolset.
struct CppRuntimeFault {
  /// In rising order of harm. `much_older` is from before a change that has broken many programs.
  enum class Kind { older, much_older, crashes, lacks_symbol, absent };

  Kind kind;
  std::string user;
  Names libraries;
  FilePath found;
  FoundBy found_by = FoundBy::system;
  Version version;
  Version toolset;
  std::string symbol;
  bool is_needed = false;  ///< The package cannot do without `user`.

  [[nodiscard]] bool stops_loading() const { return kind >= Kind::crashes; }
};

struct Dependencies {
  std::vector<Binary> libraries;  ///< Without the driver's, the system's and the package's own.
  std::vector<DeviceCode> compilers;

  // What a loader shows.
  std::vector<LoadTree> trees;  ///< One for each of its own files and backends that matter.
  LoadTree required;            ///< The vendor's libraries that it must open by name.
  LoadTree for_features;        ///< Without one of these, only what that library serves is lost.
  LoadTree mentioned;           ///< Its constants name these, and no more is known.
  bool lacks_compiler = false;
  std::vector<AbsentTool> absent_tools;
  FilePaths tool_files;             ///< The toolkit's tools that were found.
  bool has_backend_folder = false;  ///< Its GPU builds have backends, as llama.cpp's do.
  /// By the name without a version under which it opens each: a library that may be of another
  /// toolkit than its own.
  std::map<std::string, FilePath> unversioned;
  /// Libraries that lie only in a package which it does not require, off its run path.
  std::map<std::string, FilePath> borrowed;
  Names audited;            ///< Files that name an audit library, which may load any other.
  std::string left_unread;  ///< A file for another machine that needs more than it brings along.
  std::vector<Shadowing> shadowings;
  /// Libraries in a vendor's wheels, which are found only if something loads them first.
  std::map<std::string, FilePath> preloaded;
  /// What is not found may lie in a folder, or behind a variable, that cannot be seen from here.
  bool is_partly_seen = false;
  // Only Windows' loader shows these.
  LoadTree delayed;  ///< The GPU's libraries that its files load at their first call to each.
  std::map<std::string, FilePath> if_added;      ///< Python finds these if their folder is added.
  std::map<std::string, FilePath> if_activated;  ///< These need conda's activation.
  std::optional<CppRuntimeFault> cpp_runtime;
  std::optional<Process> python;  ///< Once the package is imported.

  // What requirements show, of a package that is not installed.
  std::vector<const Package*> wheels;         ///< Those that hold `libraries`.
  std::vector<VendorLibrary> left_to_system;  ///< It needs these, and nothing would install them.
  std::vector<VendorLibrary> off_path;        ///< These would be installed where it does not look.
};

}  // namespace whichgpu
