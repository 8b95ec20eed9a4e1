// Windows' adapters, and the virtual PCI functions that stand for them under WSL2.
#include <algorithm>

#include "identify/roster.hpp"
#include "model/vendors.hpp"
#include "text/format.hpp"

namespace whichgpu {
namespace {

bool same_model(const D3dkmtAdapter& adapter, const Device& device) {
  return (!adapter.vendor_id || adapter.vendor_id == device.vendor_id) &&
         (!adapter.product_id || !device.product_id || adapter.product_id == device.product_id);
}

/// Windows gives no PCI domain, so bus and slot must single out one GPU of the adapter's model.
std::optional<PciAddress> full_address(const D3dkmtAdapter& adapter, const Roster& roster) {
  std::optional<PciAddress> only;
  for (const Device& device : roster.devices) {
    if (!adapter.address || !device.pci_address || device.kind == DeviceKind::mig) continue;
    if (device.pci_address->bus != adapter.address->bus ||
        device.pci_address->device != adapter.address->device || !same_model(adapter, device)) {
      continue;
    }
    if (only) return std::nullopt;
    only = device.pci_address;
  }
  return only;
}

void describe_from_d3dkmt(const D3dkmtAdapter& adapter, Device& device) {
  fill(device.product_id, adapter.product_id);
  fill(device.name, adapter.name);
  fill(device.memory_bytes, adapter.memory_bytes);
  fill(device.integrated, adapter.integrated);
}

/// For an adapter that matches nothing exactly. In Windows virtual machines its address may be
/// wrong, so it may still be a GPU that a vendor's driver has shown.
void join_leftover_adapter(const D3dkmtAdapter& adapter, Roster& roster) {
  const auto could_be = [&](const Device& device) {
    return !device.luid && device.kind == DeviceKind::gpu && same_model(adapter, device);
  };
  Device* device = roster.assume("d3dkmt", {.luid = adapter.luid}, could_be);
  if (device == nullptr) {
    if (!adapter.vendor_id || std::ranges::any_of(roster.devices, could_be)) return;
    const bool taken = std::ranges::find(roster.devices, adapter.address, &Device::pci_address) !=
                       roster.devices.end();
    device = &roster.add("d3dkmt",
                         {.address = taken ? std::nullopt : adapter.address, .luid = adapter.luid},
                         adapter.vendor_id);
  }
  describe_from_d3dkmt(adapter, *device);
}

void pair_adapter(Device& device, const PciAddress& adapter, const char* key, bool assumed) {
  device.virtual_pci_address = adapter;
  device.matches.push_back({"wsl_adapter", key, adapter.to_string(), assumed});
}

}  // namespace

void join_d3dkmt(const Snapshot& snapshot, Roster& roster) {
  if (!snapshot.management.d3dkmt) return;
  std::vector<const D3dkmtAdapter*> leftovers;
  for (const D3dkmtAdapter& adapter : snapshot.management.d3dkmt->adapters) {
    if (adapter.software || adapter.vendor_id == vendor_microsoft) {
      roster.ignored.push_back({adapter.name.value_or("adapter " + adapter.luid.to_string()),
                                std::nullopt, "a software or remote-desktop adapter"});
    } else if (Device* device = roster.find(
                   "d3dkmt", {.address = full_address(adapter, roster), .luid = adapter.luid})) {
      describe_from_d3dkmt(adapter, *device);
    } else {
      leftovers.push_back(&adapter);
    }
  }
  std::ranges::sort(leftovers, {}, &D3dkmtAdapter::luid);
  for (const D3dkmtAdapter* adapter : leftovers) join_leftover_adapter(*adapter, roster);
}

void pair_wsl_adapters(const Snapshot& snapshot, Roster& roster) {
  if (!snapshot.files.pci) return;
  std::vector<PciAddress> adapters;
  for (const PciFunction& function : *snapshot.files.pci) {
    if (function.is_wsl_adapter()) adapters.push_back(function.address);
  }
  std::ranges::sort(adapters);

  // With libdxcore every GPU is known exactly, and no guess is needed. Which virtual function
  // carries which is readable only by root, unless there is just one.
  const auto& d3dkmt = snapshot.management.d3dkmt;
  const bool exact =
      d3dkmt && std::ranges::any_of(d3dkmt->adapters, [](const D3dkmtAdapter& adapter) {
        return adapter.address.has_value();
      });
  std::vector<Device*> free_devices;
  for (Device& device : roster.devices) {
    if (exact ? has_source(device, "d3dkmt") : device.index.cuda && !has_source(device, "pci")) {
      free_devices.push_back(&device);
    }
  }
  if (exact && (adapters.size() != 1 || free_devices.size() != 1)) free_devices.clear();
  std::ranges::sort(free_devices, {}, [](const Device* device) { return device->index.cuda; });

  for (std::size_t i = 0; i < adapters.size(); ++i) {
    if (i < free_devices.size()) {
      pair_adapter(*free_devices[i], adapters[i], exact ? "only_adapter" : "lowest_free_ordinal",
                   !exact);
    } else {
      roster.ignored.push_back({"Microsoft virtual adapter", adapters[i],
                                exact ? "WSL2's channel to one of the Windows GPUs, which are "
                                        "listed at their real addresses"
                                      : "a WSL2 virtual adapter that pairs with no CUDA device"});
    }
  }
  if (!adapters.empty() && snapshot.depth == Depth::files) {
    roster.warnings.emplace_back(
        "under WSL2 only the drivers can name the GPUs, and none was asked");
  }
}

}  // namespace whichgpu
