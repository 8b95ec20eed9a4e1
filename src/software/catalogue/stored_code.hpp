// What the catalogue keeps of a wheel's binaries: all that the gate looks at.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json/fields.hpp"
#include "software/binary/binary.hpp"

namespace whichgpu {

/// A `DeviceCode`.
struct StoredCode {
  std::string runtime;
  std::optional<int> toolkit;
  std::string evidence;
  bool bundled = false;  ///< It is a library of the GPU's vendor.
  std::string unread;
  /// Each is a count of containers, `stub` if they hold no kernel, and their images. An image is
  /// its target, then its marks: `sm_90a`, `compute_90/v8.4/zstd`, `sm_75/t12/retired`. One
  /// that is known by its name has the number of its kind first: `gfx90a/k4`.
  std::vector<std::string> groups;
  WHICHGPU_FIELDS(runtime, toolkit, evidence, bundled, unread, groups)
};

struct StoredFile {
  std::string file;                ///< Its path in the wheel.
  bool bare = false;               ///< It is GPU code alone, and no program or library.
  std::vector<std::string> needs;  ///< The libraries of a GPU's vendor that it links.
  std::vector<StoredCode> code;
  WHICHGPU_FIELDS(file, bare, needs, code)
};

/// Those that use a GPU. `root` is the wheel, or the folder into which it was unpacked.
std::vector<StoredFile> stored_files(const std::vector<Binary>& binaries, std::string_view root);

/// `source` is the text that `stored` was read from. The result's views point into it.
Binary restored_binary(const StoredFile& stored, std::string_view source);

}  // namespace whichgpu
