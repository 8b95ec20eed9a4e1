// What is true of one package, and no general rule can know. Each file of packages/ is one record.
#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/json/fields.hpp"
#include "whichgpu/quantities.hpp"

namespace whichgpu {

// A name may have `*`. A place is a path that may have `*`, and may start with `{site}`,
// `{prefix}`, `{folder}` (that of the file in question) or `$VARIABLE`.

/// Libraries of a GPU's vendor that the package opens by name when it runs.
struct Opening {
  std::string versions;        ///< Of the package, as pip's specifier.
  std::optional<int> toolkit;  ///< The major, if its code does not show one.
  std::vector<std::string> needed;
  std::vector<std::string> wanted;  ///< Without one of these, only what it serves is lost.
  std::vector<std::string> first;   ///< Places that it tries before it asks the loader.
  std::vector<std::string> last;    ///< And after.
  WHICHGPU_FIELDS(versions, toolkit, needed, wanted, first, last)
};

/// What compiles its kernels when it runs: one of the libraries that it opens, or a file.
struct CompilerFacts {
  std::string runtime;
  std::string name;
  std::vector<std::string> places;  ///< The first that has any file counts.
  bool emits_ptx = false;
  bool can_emit_ptx = false;
  std::optional<ComputeCapability> oldest_gpu;
  std::vector<std::string> host_compilers;  ///< It needs one of these, or `$CC`, too.
  WHICHGPU_FIELDS(runtime, name, places, emits_ptx, can_emit_ptx, oldest_gpu, host_compilers)
};

/// It has a library for each version of a toolkit, and loads the one for its framework's.
struct Picking {
  std::string runtime;
  std::string key;            ///< What the framework's `toolkit_file` sets to the version.
  std::string prefix;         ///< Of their names, which go on with the version: `128` for 12.8.
  std::string variable;       ///< Gives that version in the framework's place.
  std::string takes_nearest;  ///< The package's versions that take another of the same major.
  bool optional = false;      ///< It takes one with no version if none fits, or does without.
  WHICHGPU_FIELDS(runtime, key, prefix, variable, takes_nearest, optional)
};

/// A build of conda's, and the GPUs that it serves. The catalogue has pip's.
struct CondaBuild {
  std::optional<Version> toolkit;
  std::optional<ComputeCapability> oldest_gpu;
  std::optional<ComputeCapability> newest_gpu;
  std::vector<std::string> packages;
  WHICHGPU_FIELDS(toolkit, oldest_gpu, newest_gpu, packages)
};

/// A version of another package with which it cannot run a kernel, though it does not say so.
struct Breakage {
  std::string versions;  ///< Its own.
  std::string package;
  std::string needs;  ///< The other's versions that work.
  WHICHGPU_FIELDS(versions, package, needs)
};

struct PackageFacts {
  std::vector<std::string> names;
  std::string source;
  std::string conda_name;

  bool framework = false;       ///< Packages that require it do their GPU work through it.
  bool incidental = false;      ///< Most who install it never use a GPU with it.
  bool has_cpu_builds = false;  ///< So a build with no kernels is one, whatever else it mentions.
  std::vector<std::string> also_for;  ///< Runtimes for which it compiles, and which no file shows.

  std::vector<std::string> through;  ///< It works through the first of these that is installed.
  std::string through_variable;      ///< Names that one.
  std::vector<std::string> parts;    ///< Distributions that hold its code, all of one version.
  std::vector<std::string> imports;  ///< It imports these if it can, and so has their libraries.
  std::vector<std::string> lends;    ///< Its libraries that extensions link.
  std::vector<std::string> symbols;  ///< How the mangled names of its own symbols start.
  std::string toolkit_file;          ///< Has a line that gives the version of its toolkit.

  std::vector<Opening> opens;  ///< The first whose `versions` fit counts.
  std::string libraries_from;  ///< What to install for them. `{}` is the toolkit's major.
  std::vector<std::string> optional_files;
  std::optional<CompilerFacts> compiler;
  std::vector<Picking> picks;
  std::vector<Breakage> breaks;

  /// A target that is or loads one of `files` opens the back ends at those places. One is enough.
  std::vector<std::string> files;
  std::vector<std::string> back_ends;
  std::string back_end_variable;   ///< Names the one folder of them that counts.
  bool sets_library_path = false;  ///< To a back end's folder and the one above it.

  /// The requirements that install it with a GPU's libraries, the most wanted first.
  std::vector<std::string> installed_as;
  std::string preloader;  ///< The call without which it does not find the libraries so installed.
  std::string same_toolkit_minor;  ///< Its versions that need their framework's toolkit exactly.
  std::vector<CondaBuild> conda_builds;     ///< The most wanted first.
  std::vector<std::string> installed_with;  ///< These must change when its build does.

  WHICHGPU_FIELDS(names, source, conda_name, framework, incidental, has_cpu_builds, also_for,
                  through, through_variable, parts, imports, lends, symbols, toolkit_file, opens,
                  libraries_from, optional_files, compiler, picks, breaks, files, back_ends,
                  back_end_variable, sets_library_path, installed_as, preloader, same_toolkit_minor,
                  conda_builds, installed_with)
};

const std::vector<PackageFacts>& all_package_facts();

/// Facts that say nothing, for a package that has no file.
const PackageFacts& facts_of_package(std::string_view name);

bool fits_any(std::string_view name, const std::vector<std::string>& patterns);

}  // namespace whichgpu
