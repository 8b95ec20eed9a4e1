// What a target loads on this machine: the libraries that it links, and those that it opens.
#pragma once

#include <map>
#include <set>

#include "software/installation.hpp"
#include "software/loader/process.hpp"

namespace whichgpu {

struct LoadingContext {
  const Installation& installation;
  BinaryCache& cache;
  const Toolchains& toolchains;
  const PackageFacts& facts;
  std::string version;
  /// The interpreter, with what is imported before the target. Empty if Python does not load it.
  std::optional<Process> python;
  bool borrows = false;  ///< What `python` has loaded is judged with another package.
  /// It will run on another machine, so only what it brings along by its run path counts.
  bool travels = false;
  std::optional<int> named_toolkit;  ///< The major that its packages' names show.
};

struct MissingLibrary {
  std::string needed_by;
  std::optional<std::filesystem::path>
      installed;  ///< In a vendor's wheel or toolkit, off the path.
  std::optional<VendorLibrary> from_vendor;
  /// The package that has its CPU half, as libtorch.so is the GPU library's of that name.
  std::optional<std::string> half_of;
};

/// A library that is found outside the Python environment, ahead of pip's copy.
struct Shadowing {
  std::filesystem::path loaded;
  FoundBy found_by;
  std::filesystem::path installed;
  /// A file, and a symbol that it needs and only pip's copy has.
  std::optional<std::pair<std::string, std::string>> lost_symbol;
};

/// Some files, and all that they load.
struct LoadTree {
  std::string root;
  std::size_t kernels = 0;
  std::vector<std::string> members;
  std::map<std::string, MissingLibrary> missing;
  std::set<std::string_view> runtimes;  ///< Those of its root.
};

struct Dependencies {
  std::vector<Binary> libraries;  ///< Without the driver's, the system's and the target's own.
  std::vector<LoadTree> trees;    ///< One for each of its own files and back ends that matter.
  // The vendor's libraries that it opens by name.
  LoadTree needed;
  LoadTree wanted;                   ///< Only what they serve is lost without these.
  LoadTree mentioned;                ///< Its constants name these, and no more is known.
  std::optional<int> toolkit_major;  ///< That of the libraries that it opens.

  std::vector<DeviceCode> compilers;
  std::optional<VendorLibrary> missing_compiler;
  bool lacks_compiler = false;
  bool lacks_host_compiler = false;

  std::map<std::string, std::string> unlisted;  ///< Why a file's libraries are unknown.
  std::string left_unread;  ///< A file of a target that travels, which needs more than it brings.
  std::vector<Shadowing> shadowings;
  /// Libraries in a vendor's wheels, which are found only if something loads them first.
  std::map<std::string, std::filesystem::path> preloaded;
  std::optional<Process> python;  ///< Once the target is imported.
};

/// Adds to `own` the back ends that it opens.
Dependencies follow_dependencies(std::vector<Binary>& own, const LoadingContext& context);

/// A process in which the driver's libraries count as there: they are the machine's concern.
Process new_process(BinaryCache& cache, const Toolchains& toolchains, bool is_python);

/// Whether `binary` needs a library that is neither the system's, nor Python's, nor one of `own`.
bool needs_outside_library(const Binary& binary, const std::vector<Binary>& own);

bool is_extension_module(const Binary& binary);

}  // namespace whichgpu
