#pragma once

#include "machine/snapshot/snapshot.hpp"

namespace whichgpu {

/// `Scheduling::device_files` for a GPU that is used through its render node.
inline std::vector<std::string> render_node_files(const Device& gpu, const Snapshot& /*snapshot*/) {
  if (!gpu.index.drm_render) return {};
  return {render_node_path(*gpu.index.drm_render)};
}

}  // namespace whichgpu
