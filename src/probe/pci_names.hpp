#pragma once

#include "snapshot/snapshot.hpp"

namespace whichgpu {

/// Names from the system's pci.ids, which is read only if a driver left an accelerator unnamed.
void name_unnamed_adapters(Snapshot& snapshot);

}  // namespace whichgpu
