// Where packages that are not installed would go, and what is there now.
#pragma once

#include "software/installation.hpp"

namespace whichgpu {

/// An installed package of which the catalogue has other builds.
struct InstalledBuild {
  std::string name;
  std::string version;
  std::string conda_name;  ///< Empty unless conda installed it.
  PackageNames parts;      ///< Itself, and its wheels that another toolkit's would overwrite.
  std::vector<Requirement> requirements;
};

struct InstallSite {
  Installer installer;             ///< For wheels.
  std::optional<Installer> conda;  ///< If conda has installed any of `installed`.
  std::filesystem::path folder;    ///< Where wheels go. Empty if that is not known.
  std::vector<InstalledBuild> installed;
};

/// Throws Error for a processor or a Python that `options` misspells.
InstallSite install_site(const TargetOptions& options, const Toolchains& toolchains);

}  // namespace whichgpu
