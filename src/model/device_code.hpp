// The GPU code that a binary carries, as its headers describe it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "whichgpu/inspect.hpp"

namespace whichgpu {

enum class ImageScope {
  portable,      ///< `sm_90`
  architecture,  ///< `sm_90a`: that compute capability alone.
  family,        ///< `sm_100f`: that one and the later ones of its family.
};

/// One build of some kernels for one target.
struct Image {
  ImageKind kind = ImageKind::cubin;
  ComputeCapability compute_capability;
  ImageScope scope = ImageScope::portable;
  std::optional<Version> ptx_version;
  bool zstd = false;                 ///< Compressed in a way that older drivers cannot read.
  std::optional<int> toolkit_major;  ///< Of the toolkit that made it, if its header shows that.
  bool retired_format = false;       ///< In a format that the newest toolkit no longer writes.
  /// The target, unless it is a compute capability: `gfx90a:xnack-`, `12.55.8`, `spir64`.
  std::string name;
  bool uses_doubles = false;  ///< As far as its header shows.

  /// As its compiler names it: `sm_90a`, `compute_80`, `lto_90`, or `name`.
  [[nodiscard]] std::string target() const;
  friend bool operator==(const Image&, const Image&) = default;
};

/// Containers (fat binaries) that hold the same targets. The driver loads one image of each.
struct ContainerGroup {
  std::vector<Image> images;
  std::size_t count = 1;
  /// A container with no kernel: the one that nvcc adds when it links, or that of a source file
  /// with only host code. It says nothing about which GPUs the build serves.
  bool link_stub = false;
  /// The relocatable containers that this one was linked from. For a GPU that none of `images`
  /// fits, the driver links them anew, if each of them has an image that does.
  std::vector<ContainerGroup> link_inputs;
};

/// A compiler that makes a target's kernels when they are first used.
struct RunTimeCompiler {
  std::optional<Version> toolkit;
  bool emits_ptx = false;                       ///< Always, so that the driver finishes the work.
  bool can_emit_ptx = false;                    ///< For a GPU that is newer than it.
  std::optional<ComputeCapability> oldest_gpu;  ///< That the package accepts.
  bool is_newest_of_major = false;              ///< Nothing pins the minor version of `toolkit`.
};

/// Whose code it is. The first that has any kernels decides a verdict.
enum class Ownership {
  own,
  loaded,   ///< A library that the target loads.
  vendors,  ///< A library of the GPU's vendor, bundled or not.
};

/// The archives in which a file has its kernels, in place of containers of its own.
struct ArchiveReference {
  std::string key;                        ///< Under which they list the file.
  std::vector<std::string> search_paths;  ///< As it names them.
  bool searched = false;                  ///< So the file's `groups` hold what they have for it.
  std::vector<std::string> targets;       ///< Of the archives that were found, for any file.
};

/// A folder in which a library has its kernels, in files for each target.
struct KernelFolder {
  std::string library;  ///< As a sentence names it.
  std::string path;
  std::string variable;  ///< That names the folder, if one is set.
  /// Empty if the folder is not found, or if its files' names do not tell.
  std::optional<std::vector<std::string>> targets;
};

/// What one file has for one runtime.
struct DeviceCode {
  std::string_view runtime;
  std::string file;
  std::vector<ContainerGroup> groups;
  /// The toolkit that it was built for, and what shows that.
  std::optional<int> toolkit_major;
  std::string toolkit_evidence;
  Ownership ownership = Ownership::own;
  /// What it is for, such as `DirectML`, if it is of a kind that we do not read.
  std::string_view unread;
  std::optional<RunTimeCompiler> compiler;  ///< The file is one, and has no `groups`.
  std::string family;  ///< Of the files of one family, one that fits is enough.
  std::optional<ArchiveReference> archives;

  // What lies around the file. Each is empty if it was not looked for.
  std::vector<KernelFolder> folders;       ///< Its own, and those of the libraries that it loads.
  std::optional<Version> runtime_version;  ///< Of the runtime's library that it loads.
  /// The system's libraries that its runtime opens by name, and would not find.
  std::optional<std::vector<std::string>> absent_libraries;
};

/// The last part of a path.
std::string short_name(std::string_view file);
/// The part of a path below its last `site-packages` or `dist-packages`. Empty if it has neither.
std::string_view path_in_site(std::string_view file);
inline bool is_in_site(std::string_view file) { return !path_in_site(file).empty(); }

/// Whether it has only `a` and `f` targets, which programs choose at run time for the GPUs that
/// have them.
bool is_fast_path(const ContainerGroup& group);

/// The containers that are no link stubs.
std::size_t kernel_containers(const DeviceCode& code);

/// Whether a package is of use without one of its files, given the containers of that file and of
/// the largest that works. Packages ship builds for several CUDA versions and optional back ends
/// side by side; their main library is far larger than the rest.
constexpr bool can_stand_in(std::size_t working, std::size_t failing) {
  return working != 0 && 2 * working >= failing;
}

}  // namespace whichgpu
