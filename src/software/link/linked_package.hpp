// A package in its set: what it works through, loads, compiles with and clashes with. These are
// facts only, which `judge` weighs.
#pragma once

#include <deque>

#include "software/compiling/build_tools.hpp"
#include "software/data/interfaces.hpp"
#include "software/link/dependencies.hpp"

namespace whichgpu {

struct Conflict {
  enum class Kind {
    release,      ///< `user` was built for another release of its framework.
    part,         ///< The two are parts of one package, which share a version.
    known_break,  ///< No build of `user` works with that version.
    toolkit,      ///< `user` refuses a framework that was built with another toolkit.
    pins,         ///< No version of `name` meets what both ask, so an installer refuses the set.
    same_files,   ///< `name` and `other_name` would overwrite each other.
  };

  Kind kind;
  const Package* user;
  const Package* other;   ///< Null if it is the user's list that asks.
  std::string specifier;  ///< What `user` asks for, if that is not met.
  std::string name;
  std::string other_name;
  std::string other_specifier;
  std::string file;  ///< The file of `user` that links `name`, a library of another toolkit.
  std::optional<LostSymbol> lost_symbol;
  bool is_bound = false;        ///< `user` calls an interface that changes between releases.
  bool stops_install = false;   ///< An installer would refuse the set.
  bool costs_features = false;  ///< `user` goes on without the file that lacks the symbol.
};

/// The damaged files of one package.
struct Damage {
  DamagedFiles files;
  bool is_fatal = false;  ///< Something shows that the first is needed.
};

/// The packages that `user` requires and the environment lacks.
struct Unmet {
  std::string user;  ///< Its name and version.
  Installer installer;
  std::vector<PipRequirement> absent;
  bool is_fatal = false;  ///< The first is a plugin of it, or is imported whenever it is.
  bool lacks_plugin = false;
};

/// A library is loaded, but is a release that lacks what the file `user` calls.
struct AbsentSymbol {
  std::string user;
  std::string symbol;
  FilePath library;
  bool is_version =
      false;  ///< `symbol` is a version such as GLIBC_2.34, and the library the system's.
};

/// A variable of the environment that keeps the package off every GPU.
struct CpuSetting {
  std::string variable;
  std::string value;
};

/// The way to a GPU of a target that has no device code.
struct InterfaceUse {
  const GpuInterface* way;
  std::string file;          ///< It links or names the interface's libraries.
  bool is_own;               ///< That file is no library that the target only loads.
  bool is_searched = false;  ///< The next two were looked for on this machine.
  Names missing;
  std::set<std::string> served;  ///< The runtimes whose GPUs have a driver for the interface.
};

/// What a package that it can do without lacks, as Triton for torch.
struct OptionalHelper {
  const UseRule* rule;
  AbsentTool absent;
};

class Linker;

struct LinkedPackage {
  const Package* package;
  Linker* linker = nullptr;
  std::vector<const Package*> parts;   ///< The distributions that hold its code, itself first.
  std::vector<const LoadRule*> rules;  ///< Those of its data that hold for its version.
  /// Those of its parts' files that it would load, and the backends that it opens.
  std::vector<Binary> binaries;
  Names stray_files;             ///< Those of `binaries` that nothing shows it to need.
  std::set<Platform> platforms;  ///< Empty if it runs anywhere.
  /// The packages that do GPU work for it, at any remove.
  std::vector<const LinkedPackage*> uses;
  std::vector<const LinkedPackage*> used_in_part;     ///< Of those, what only some modules import.
  std::vector<const LinkedPackage*> needed_at_start;  ///< Of those, the compilers that it needs.
  std::vector<OptionalHelper> helpers;
  Names plugins;  ///< The packages of the set that a program can register with it.
  /// Those that could, if it needs one of them and the set has none.
  Names absent_frameworks;
  /// A rule whose first framework is absent, and the one that it uses only if it is told to.
  std::optional<std::pair<const UseRule*, std::string>> unchosen;
  /// The rule by which it picks a library, and the toolkit's version for which it has none.
  std::optional<std::pair<const LoadRule*, std::string>> missing_variant;
  std::vector<std::pair<VendorLibrary, const LoadRule*>> opens;  ///< By name, when it runs.
  std::optional<ToolkitVersion>
      unknown_toolkit;                       ///< The data lacks a library that it opens for this.
  std::optional<Dependencies> dependencies;  ///< Empty if its libraries were not followed.
  std::optional<BuildUse> build;             ///< Empty unless it calls nvcc, or may.
  std::vector<Conflict> conflicts;
  std::vector<Damage> damage;  ///< For each of its parts that has any, as `unmet` is.
  std::vector<Unmet> unmet;
  std::optional<AbsentSymbol> absent_symbol;
  std::optional<CpuSetting> cpu_setting;
  std::vector<const Package*> unknown;  ///< It needs these, and the catalogue lacks them.
  std::vector<const Package*> assumed;  ///< It needs these, and nothing pins them.
  /// Its binaries with their constants searched, if nothing else shows any use of a GPU.
  std::vector<Binary> searched;
  std::string cpu_sign;  ///< A file of it that says that it was built without GPU support.
  bool opens_any_library = false;  ///< One of `searched` calls dlopen, or starts programs.
  std::optional<InterfaceUse> interface_use;
  std::optional<Names> imports;  ///< What its sources widely import, if those were read.
  /// A Python source of it that names a runtime's library, and that name.
  std::optional<std::pair<std::string, std::string>> driver_in_source;
  std::string gateway;   ///< A package that it imports, and that may load GPU code at run time.
  FilePaths host_files;  ///< For another machine: the toolkit's files that it takes from this one.
  /// Where `--try` could import it. Null if it is no installed Python package, or was not examined.
  Environment* environment = nullptr;
  /// Its own device code, then that of its libraries and compilers.
  std::vector<const DeviceCode*> code;
  std::deque<DeviceCode> derived_code;  ///< Those of `code` that stand for no single file.

  [[nodiscard]] const PackageRules& data() const { return *package->rules; }
  /// The rule for the compiler that makes its kernels when it runs, or null.
  [[nodiscard]] const LoadRule* compiler() const;
  /// Whether it does without that file, which is stray or optional by its data.
  [[nodiscard]] bool is_optional(const std::string& file) const;
  /// Whether the package goes on without that file of its own, and loses only what the file does.
  [[nodiscard]] bool serves_features(const std::string& file) const;
  /// The toolkit's major version that its parts declare, else that its code shows.
  [[nodiscard]] std::optional<int> toolkit_major(const Toolkit& toolkit) const;
  /// Whether `test` holds for one of its files, or of its libraries.
  [[nodiscard]] bool any_binary(const std::function<bool(const Binary&)>& test) const;
  [[nodiscard]] bool has_kernels() const;
  /// Whether an operation of its own can show that it uses a GPU. No trial registers a plugin.
  [[nodiscard]] bool has_trial() const {
    return !data().trial.script.empty() && (plugins.empty() || has_kernels());
  }
  /// Whether it has device code or a compiler, or links a GPU's library.
  [[nodiscard]] bool reaches_gpu() const;
  /// Whether it says of itself, or is known to be, a build with no GPU support.
  [[nodiscard]] bool is_cpu_build() const;
  /// Whether the constants that were searched name a vendor's runtime.
  [[nodiscard]] bool names_a_runtime() const;
  /// Whether it always requires a wheel that holds one of the toolkit's libraries.
  [[nodiscard]] bool requires_libraries_of(const Toolkit& toolkit) const;
  /// Whether it always requires the package that finds a vendor's libraries, wheels first.
  [[nodiscard]] bool requires_finder() const;
  [[nodiscard]] bool links_to(const PackageRules& framework) const;
  /// Whether it does its main work without `other`, which it only requires beside a framework.
  [[nodiscard]] bool has_as_extra(const LinkedPackage& other) const;
};

/// Whether the package is a wheel of a C++ library alone, as RAPIDS' libcudf-cu12 is.
bool is_native_library(const std::string& package);
/// Whether a whole word of the name is a runtime's: libggml-cuda.so, and not libicudata.so.
bool is_named_for_a_runtime(const std::string& library);

}  // namespace whichgpu
