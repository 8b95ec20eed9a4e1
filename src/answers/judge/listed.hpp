// Turns a list of packages that are not installed into what the gate needs.
#pragma once

#include "software/installer.hpp"
#include "software/lists/package_list.hpp"

namespace whichgpu {

/// One target for each package of the catalogue in the list, and for each that was typed.
ListedTargets listed_targets(const PackageList& list, const Installer& installer,
                             const TargetOptions& options);

}  // namespace whichgpu
