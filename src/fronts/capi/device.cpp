#include <utility>

#include "fronts/capi/handles.hpp"
#include "model/index_names.hpp"

using namespace whichgpu;
using namespace whichgpu::capi;

namespace {

template <typename Number, typename Fact>
Number device_number(const whichgpu_device* device, std::optional<Fact> Device::*fact) {
  return device != nullptr && device->value.*fact ? static_cast<Number>(*(device->value.*fact))
                                                  : -1;
}

int capability_part(const whichgpu_device* device, int ComputeCapability::*part) {
  if (device == nullptr || !device->value.compute_capability) return -1;
  return (*device->value.compute_capability).*part;
}

}  // namespace

const char* whichgpu_device_id(const whichgpu_device* device) {
  return device != nullptr ? c_text(device->value.id) : nullptr;
}

const char* whichgpu_device_kind(const whichgpu_device* device) {
  return device != nullptr ? to_string(device->value.kind).data() : nullptr;
}

const char* whichgpu_device_vendor(const whichgpu_device* device) {
  return device != nullptr ? c_text(device->value.vendor) : nullptr;
}

const char* whichgpu_device_name(const whichgpu_device* device) {
  return device != nullptr ? c_text(device->value.name) : nullptr;
}

const char* whichgpu_device_pci_address(const whichgpu_device* device) {
  return device != nullptr ? c_text(device->pci_address) : nullptr;
}

const char* whichgpu_device_uuid(const whichgpu_device* device) {
  return device != nullptr ? c_text(device->uuid) : nullptr;
}

const char* whichgpu_device_luid(const whichgpu_device* device) {
  return device != nullptr ? c_text(device->luid) : nullptr;
}

const char* whichgpu_device_parent(const whichgpu_device* device) {
  return device != nullptr ? c_text(device->parent) : nullptr;
}

const char* whichgpu_device_compute_capability(const whichgpu_device* device) {
  return device != nullptr ? c_text(device->compute_capability) : nullptr;
}

const char* whichgpu_device_driver_version(const whichgpu_device* device) {
  return device != nullptr ? c_text(device->driver_version) : nullptr;
}

const char* whichgpu_device_availability(const whichgpu_device* device) {
  return device != nullptr ? to_string(device->value.availability).data() : nullptr;
}

int64_t whichgpu_device_memory_bytes(const whichgpu_device* device) {
  return device_number<int64_t>(device, &Device::memory_bytes);
}

int whichgpu_device_numa_node(const whichgpu_device* device) {
  return device_number<int>(device, &Device::numa_node);
}

int whichgpu_device_index(const whichgpu_device* device, const char* api) {
  if (device == nullptr || api == nullptr) return -1;
  for (const IndexName& index : index_names) {
    if (index.key == api) return (device->value.index.*index.member).value_or(-1);
  }
  return -1;
}

int whichgpu_device_vendor_id(const whichgpu_device* device) {
  return device_number<int>(device, &Device::vendor_id);
}

int whichgpu_device_product_id(const whichgpu_device* device) {
  return device_number<int>(device, &Device::product_id);
}

int whichgpu_device_power_limit_watts(const whichgpu_device* device) {
  return device_number<int>(device, &Device::power_limit_watts);
}

int whichgpu_device_unified_memory(const whichgpu_device* device) {
  return device_number<int>(device, &Device::unified_memory);
}

int whichgpu_device_integrated(const whichgpu_device* device) {
  return device_number<int>(device, &Device::integrated);
}

int whichgpu_device_hardware_decompression(const whichgpu_device* device) {
  return device_number<int>(device, &Device::hardware_decompression);
}

int whichgpu_device_multiprocessors(const whichgpu_device* device) {
  return device_number<int>(device, &Device::multiprocessors);
}

int whichgpu_device_virtual_memory(const whichgpu_device* device) {
  return device_number<int>(device, &Device::virtual_memory);
}

int64_t whichgpu_device_free_memory_bytes(const whichgpu_device* device) {
  return device_number<int64_t>(device, &Device::free_memory_bytes);
}

int64_t whichgpu_device_memory_bandwidth(const whichgpu_device* device) {
  return device_number<int64_t>(device, &Device::memory_bandwidth);
}

int whichgpu_device_compute_capability_major(const whichgpu_device* device) {
  return capability_part(device, &ComputeCapability::major);
}

int whichgpu_device_compute_capability_minor(const whichgpu_device* device) {
  return capability_part(device, &ComputeCapability::minor);
}

const char* whichgpu_device_gfx_target(const whichgpu_device* device) {
  return device != nullptr ? c_text(device->value.gfx_target) : nullptr;
}

const char* whichgpu_device_kernel_driver(const whichgpu_device* device) {
  return device != nullptr ? c_text(device->value.kernel_driver) : nullptr;
}

const char* whichgpu_device_cuda_version(const whichgpu_device* device) {
  return device != nullptr ? c_text(device->cuda_version) : nullptr;
}

int whichgpu_device_cuda_version_number(const whichgpu_device* device) {
  if (device == nullptr || !device->value.cuda_version) return -1;
  const Version& version = *device->value.cuda_version;
  const auto number = version.major_number() * int64_t{1000} + version.minor_number() * int64_t{10};
  return std::in_range<int>(number) ? static_cast<int>(number) : -1;
}

int whichgpu_device_peer_access(const whichgpu_device* device, const whichgpu_device* peer) {
  if (device == nullptr || peer == nullptr) return -1;
  const auto found = device->value.peer_access.find(peer->value.id);
  return found != device->value.peer_access.end() ? static_cast<int>(found->second) : -1;
}

const char* whichgpu_device_unreadable(const whichgpu_device* device, const char* fact) {
  if (device == nullptr || fact == nullptr) return nullptr;
  for (const auto& [name, reason] : device->value.unreadable) {
    if (name == fact) return c_text(reason);
  }
  return nullptr;
}
