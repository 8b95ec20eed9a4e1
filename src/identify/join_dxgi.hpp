// DXGI's part in the join of Windows' adapters.
#pragma once

#include <string_view>
#include <vector>

#include "identify/roster.hpp"

namespace whichgpu {

struct WindowsAdapter {
  std::string_view source;  ///< `d3dkmt`, or `dxgi` for one that only DXGI lists.
  D3dkmtAdapter facts;
};

/// The display kernel's and DXGI's adapters, merged and sorted by LUID.
std::vector<WindowsAdapter> windows_adapters(const D3dkmtFacts& facts);

/// Gives devices their two DXGI numbers, and warns if the two orders start with different GPUs.
void number_dxgi_devices(const DxgiFacts& dxgi, Roster& roster);

}  // namespace whichgpu
