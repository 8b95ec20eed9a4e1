#include "identify/join_dxgi.hpp"

#include <algorithm>
#include <map>

#include "text/format.hpp"

namespace whichgpu {
namespace {

/// DXGI has no flag for a remote desktop's copy of a GPU, but ranks it below software rendering.
bool ranks_below_software(const DxgiAdapter& adapter, const DxgiFacts& dxgi) {
  return std::ranges::any_of(dxgi.adapters, [&](const DxgiAdapter& other) {
    return other.software && other.high_performance_index &&
           other.high_performance_index < adapter.high_performance_index;
  });
}

void merge_dxgi_adapter(const DxgiAdapter& dxgi, D3dkmtAdapter& adapter) {
  // In a virtual machine the kernel may see Microsoft's device where DXGI sees the host's GPU.
  if (dxgi.vendor_id) {
    adapter.vendor_id = dxgi.vendor_id;
    adapter.product_id = dxgi.product_id;
  }
  fill(adapter.name, dxgi.name);
  fill(adapter.memory_bytes, dxgi.memory_bytes);
  adapter.software = adapter.software || dxgi.software;
}

void warn_of_dxgi_order(Roster& roster) {
  const auto first = [&](std::optional<int> DeviceIndex::*order) {
    return std::ranges::find(roster.devices, std::optional(0),
                             [&](const Device& device) { return device.index.*order; });
  };
  const auto by_default = first(&DeviceIndex::dxgi);
  const auto fastest = first(&DeviceIndex::dxgi_high_performance);
  if (by_default == roster.devices.end() || fastest == roster.devices.end() ||
      by_default == fastest) {
    return;
  }
  roster.warnings.push_back(
      formatted("DXGI's two orders differ: DirectML's default, device_id 0, is {}; the "
                "high-performance GPU, {}, is device_id {}",
                by_default->name.value_or("another GPU"), fastest->name.value_or("unnamed"),
                fastest->index.dxgi.value_or(0)));
}

}  // namespace

std::vector<WindowsAdapter> windows_adapters(const D3dkmtFacts& facts) {
  std::map<Luid, WindowsAdapter> by_luid;
  for (const D3dkmtAdapter& adapter : facts.adapters) by_luid[adapter.luid] = {"d3dkmt", adapter};
  const DxgiFacts listed = facts.dxgi.value_or(DxgiFacts{});
  for (const DxgiAdapter& dxgi : listed.adapters) {
    const D3dkmtAdapter alone{.luid = dxgi.luid,
                              .display_only = ranks_below_software(dxgi, listed)};
    merge_dxgi_adapter(
        dxgi, by_luid.try_emplace(dxgi.luid, WindowsAdapter{"dxgi", alone}).first->second.facts);
  }
  std::vector<WindowsAdapter> adapters;
  adapters.reserve(by_luid.size());
  for (auto& entry : by_luid) adapters.push_back(std::move(entry.second));
  return adapters;
}

void number_dxgi_devices(const DxgiFacts& dxgi, Roster& roster) {
  if (dxgi.error) roster.warnings.push_back("DXGI's numbers are unknown: " + *dxgi.error);
  for (Device& device : roster.devices) {
    const auto adapter = std::ranges::find(dxgi.adapters, device.luid, &DxgiAdapter::luid);
    const bool matched = has_source(device, "dxgi");
    // A LUID that only CUDA gave may be that of an adapter which is ignored.
    if (adapter == dxgi.adapters.end() || !(matched || has_source(device, "d3dkmt"))) continue;
    if (!matched) device.matches.push_back({"dxgi", "luid", adapter->luid.to_string()});
    device.index.dxgi = adapter->index;
    device.index.dxgi_high_performance = adapter->high_performance_index;
  }
  warn_of_dxgi_order(roster);
}

}  // namespace whichgpu
