// Where a Python interpreter finds packages, read from its layout. Python is never started.
#pragma once

#include <filesystem>

#include "base/os/folders.hpp"

namespace whichgpu {

struct PythonEnvironment {
  std::filesystem::path prefix;       ///< Empty if no Python was found.
  std::filesystem::path interpreter;  ///< Empty for a conda environment that has none.
  Folders sites;                      ///< Those that exist, in the order of `sys.path`.
  std::filesystem::path own_site;     ///< Where an installer would put a package.
  bool is_active = false;             ///< A plain `pip` or `conda` would work on it.
  std::string version;                ///< `3.12`. Empty if its layout does not show that.
  bool is_isolated = false;           ///< It is a virtual or a conda environment.
  bool is_uvs = false;                ///< uv made it, so it has no pip.
};

/// `python` is as for `chosen_python`.
PythonEnvironment python_environment(const std::filesystem::path& python);

}  // namespace whichgpu
