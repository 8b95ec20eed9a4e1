#include <algorithm>
#include <array>
#include <functional>

#include "base/text/escape.hpp"
#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "model/index_names.hpp"
#include "model/vendors.hpp"
#include "whichgpu/error.hpp"
#include "whichgpu/machine.hpp"

namespace whichgpu {
namespace {

using DeviceTest = std::function<bool(const Device&)>;

/// The kernel's nodes, as folder and name, that end in one of a device's numbers.
struct NodeName {
  std::string_view folder;
  std::string_view stem;
  std::optional<int> DeviceIndex::*member;
};

constexpr auto node_names = std::to_array<NodeName>({
    {"/dev/", "nvidia", &DeviceIndex::minor},
    {"/dev/dri/", "card", &DeviceIndex::drm_card},
    {"/dev/dri/", "renderd", &DeviceIndex::drm_render},
    {"/dev/accel/", "accel", &DeviceIndex::accel},
});

/// `cuda:1`, llama.cpp's `cuda1`, `/dev/nvidia2` or `renderd128`.
DeviceTest number_test(std::string_view key) {
  DeviceTest test;
  const auto try_form = [&](std::string_view text, std::string_view prefix, auto member) {
    if (const auto number = number_after(text, prefix)) {
      test = [member, number](const Device& device) { return device.index.*member == number; };
    }
  };
  for (const IndexName& index : index_names) {
    try_form(key, std::string(index.key) + ':', index.member);
    try_form(key, index.key, index.member);
  }
  for (const NodeName& node : node_names) {
    try_form(key.substr(key.starts_with(node.folder) ? node.folder.size() : 0), node.stem,
             node.member);
  }
  return test;
}

/// `0000:b3:00.0`, or `0000:b3:00` as the driver's log has it, which fits any function. Without a
/// function the fields must have their usual widths, or Xorg's decimal `1:0:0` would pass.
DeviceTest address_test(std::string_view text) {
  const auto fields = split(text, ':');
  const bool is_slot = !contains(text, ".") && fields.size() >= 2 && fields.back().size() == 2 &&
                       fields[fields.size() - 2].size() == 2 &&
                       (fields.size() == 2 || fields.front().size() >= 4);
  const auto address = PciAddress::parse(std::string(text) + (is_slot ? ".0" : ""));
  if (!address) return {};
  const auto fits = [=](std::optional<PciAddress> own) {
    if (own && is_slot) own->function = 0;
    return own == address;
  };
  return [fits](const Device& device) {
    return !is_slice(device) && (fits(device.pci_address) || fits(device.virtual_pci_address));
  };
}

/// For an address inside a line of the kernel's log, or a path. A path has the bridges' first.
DeviceTest embedded_address_test(std::string key) {
  if (!contains(key, "pci") && !contains(key, "xid")) return {};
  const bool is_path = key.starts_with('/');
  std::ranges::replace_if(
      key,
      [](char c) {
        return !contains("0123456789abcdef:.", {&c, 1});
      },
      ' ');
  DeviceTest found;
  for (std::string_view run : words(key)) {
    if (run.starts_with(':')) run.remove_prefix(1);
    if (run.ends_with(':')) run.remove_suffix(1);
    // With its domain, which tells it from a time of day.
    if (run.find(':') < 4 || (found && !is_path)) continue;
    if (DeviceTest test = address_test(run)) found = std::move(test);
  }
  return found;
}

/// Empty if `key`, in lower case, has none of the known forms.
DeviceTest test_for(const std::string& key) {
  for (const DeviceTest& test : {number_test(key), address_test(key), embedded_address_test(key)}) {
    if (test) return test;
  }
  if (const auto uuid = Uuid::parse(key)) {
    return [uuid](const Device& device) { return device.uuid == uuid; };
  }
  if (key.size() > 4 && (key.starts_with("gpu-") || key.starts_with("mig-"))) {
    return [key](const Device& device) {
      return device.uuid && lower(device.uuid->to_string()).starts_with(key);
    };
  }
  // A short number is somebody's index, and guessing whose is the mistake we exist to prevent.
  if (const auto luid = Luid::parse(key); luid && (key.starts_with("0x") || luid->value > 255)) {
    return [luid](const Device& device) { return device.luid == luid; };
  }
  return {};
}

}  // namespace

const Device& find_device(const Machine& machine, std::string_view key) {
  for (const Device& device : machine.devices) {
    if (device.id == key) return device;
  }
  const DeviceTest names = test_for(lower(trim(key)));
  if (!names) {
    throw Error(
        ErrorKind::invalid_argument,
        formatted("{} does not name a device; give a UUID, a PCI address, a LUID, a node "
                  "such as /dev/nvidia0, or an API and its number, such as cuda:0 or nvml:0",
                  in_quotes(key)));
  }
  const Device* found = nullptr;
  for (const Device& device : machine.devices) {
    if (!names(device)) continue;
    if (found != nullptr) {
      throw Error(ErrorKind::invalid_argument, formatted("{} fits several devices, {} and {}",
                                                         in_quotes(key), found->id, device.id));
    }
    found = &device;
  }
  if (found == nullptr) throw Error(ErrorKind::not_found, "no device is " + in_quotes(key));
  return *found;
}

}  // namespace whichgpu
