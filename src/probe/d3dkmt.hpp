#pragma once

#include "probe/source.hpp"

namespace whichgpu {

/// Lists Windows' adapters through gdi32.dll, or under WSL2 through libdxcore.so.
AskDriver ask_d3dkmt;

}  // namespace whichgpu
