// A fake Vulkan loader. A physical device's handle points at its entry in the scenario.
#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <cstdlib>

#include "scenario.hpp"

namespace {

void fill_ids(const fake::Json& device, VkPhysicalDeviceIDProperties& ids) {
  for (std::size_t i = 0; i < VK_UUID_SIZE; ++i) ids.deviceUUID[i] = device.at("uuid").at(i);
  ids.deviceLUIDValid = device.at("luid").is_null() ? VK_FALSE : VK_TRUE;
  const std::uint64_t luid = ids.deviceLUIDValid != 0 ? device["luid"].get<std::uint64_t>() : 7;
  std::memcpy(ids.deviceLUID, &luid, sizeof luid);
}

void fill_bus(const fake::Json& address, VkPhysicalDevicePCIBusInfoPropertiesEXT& bus) {
  if (address.is_null()) return;
  bus.pciDomain = address[0];
  bus.pciBus = address[1];
  bus.pciDevice = address[2];
  bus.pciFunction = address[3];
}

}  // namespace

FAKE_EXPORT int vkEnumerateInstanceVersion(std::uint32_t* version) {
  *version = VK_MAKE_API_VERSION(0, 1, 3, fake::scenario().value("vulkan_loader_patch", 275));
  return VK_SUCCESS;
}

FAKE_EXPORT int vkCreateInstance(const VkInstanceCreateInfo* creation, const void* /*allocator*/,
                                 VkInstance* /*instance*/) {
  FAKE_ENTER(fake::scenario());
  if (std::getenv("VK_LOADER_LAYERS_DISABLE") == nullptr) fake::enter("every-layer", {});
  const bool as_expected = creation->pApplicationInfo->apiVersion >= VK_API_VERSION_1_1 &&
                           creation->enabledLayerCount + creation->enabledExtensionCount == 0;
  return as_expected ? VK_SUCCESS : VK_ERROR_INITIALIZATION_FAILED;
}

FAKE_EXPORT int vkEnumeratePhysicalDevices(VkInstance /*instance*/, std::uint32_t* count,
                                           const fake::Json** handles) {
  FAKE_ENTER(fake::scenario());
  const fake::Json& devices = fake::scenario().at("vulkan_devices");
  *count = std::min(*count, static_cast<std::uint32_t>(devices.size()));
  for (std::uint32_t i = 0; i < *count; ++i) handles[i] = &devices[i];
  return *count < devices.size() ? VK_INCOMPLETE : VK_SUCCESS;
}

FAKE_EXPORT void vkGetPhysicalDeviceProperties2(const fake::Json* handle,
                                                VkPhysicalDeviceProperties2* answer) {
  const fake::Json& device = *handle;
  fake::enter(__func__, device);
  VkPhysicalDeviceProperties& properties = answer->properties = {};
  properties.vendorID = device.at("vendor_id");
  properties.deviceID = device.at("product_id");
  properties.deviceType = device.at("type");
  fake::copy_text(device.at("name"), properties.deviceName, sizeof properties.deviceName);
  for (auto* next = static_cast<VkBaseOutStructure*>(answer->pNext); next != nullptr;
       next = next->pNext) {
    if (next->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES) {
      fill_ids(device, *reinterpret_cast<VkPhysicalDeviceIDProperties*>(next));
    } else if (next->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT) {
      fill_bus(device.at("address"),
               *reinterpret_cast<VkPhysicalDevicePCIBusInfoPropertiesEXT*>(next));
    }
  }
}
