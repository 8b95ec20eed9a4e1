// How a scheduler or a mask of numbers names NVIDIA's devices.
#include <algorithm>

#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "runtimes/cuda/architectures.hpp"
#include "runtimes/cuda/outlook.hpp"
#include "runtimes/runtime.hpp"

namespace whichgpu {
namespace {

/// An instance needs its GPU's node and two capabilities. Their minors, which the driver lists in
/// /proc/driver/nvidia-caps/mig-minors, are places in a fixed table (nv-caps.c): after three
/// others, each GPU has 15 GPU instances, and each of those is followed by 8 compute instances.
std::vector<std::string> nvidia_device_files(const Device& device, const Snapshot& snapshot) {
  if (device.kind != DeviceKind::mig) {
    const auto node = nvidia_node_path(device);
    return node ? std::vector{*node} : std::vector<std::string>();
  }
  const MigInstance* instance = snapshot.mig_instance(device);
  if (instance == nullptr) return {};
  const auto minor = snapshot.nvml_device(device)->minor;
  const auto is_below = [](std::optional<int> number, int end) {
    return number >= 0 && number < end;
  };
  if (!is_below(minor, 32) || !is_below(instance->gpu_instance, 15) ||
      !is_below(instance->compute_instance, 8)) {
    return {};
  }
  const int first = 3 + 9 * (15 * *minor + *instance->gpu_instance);
  return {formatted("/dev/nvidia{}", *minor), formatted("/dev/nvidia-caps/nvidia-cap{}", first),
          formatted("/dev/nvidia-caps/nvidia-cap{}", first + 1 + *instance->compute_instance)};
}

std::string nvidia_generation(const Device& device) {
  const auto& capability = device.compute_capability;
  if (!capability) return "";
  const Architecture& row = architecture_of(*capability);
  return std::string(row.capability.major == capability->major ? row.generation : "");
}

}  // namespace

Scheduling cuda_scheduling() { return {nvidia_device_files, "nvidia_gpu_env", nvidia_generation}; }

/// CUDA counts only the GPUs within the process's reach. Which MIG instance a number names, and
/// where whole GPUs then stand, is not documented.
Variables cuda_numbers(const Machine& machine, const std::vector<Device>& devices) {
  const CudaOutlook outlook = cuda_outlook(machine);
  std::vector<const Device*> counted = outlook.reachable;
  if (outlook.has_mig) {
    if (counted.size() != 2 || counted.back()->kind != DeviceKind::mig) return {};
    counted.erase(counted.begin());
  }
  const auto has_address = [](const Device* gpu) { return gpu->pci_address.has_value(); };
  if (!outlook.complete || (counted.size() > 1 && !std::ranges::all_of(counted, has_address))) {
    return {};
  }
  std::vector<std::string> numbers;
  for (const Device& device : devices) {
    const auto place = std::ranges::find(counted, device.id, &Device::id);
    if (place == counted.end()) return {};
    numbers.push_back(std::to_string(place - counted.begin()));
  }
  return {{"CUDA_DEVICE_ORDER", "PCI_BUS_ID"}, {"CUDA_VISIBLE_DEVICES", join(numbers, ",")}};
}

}  // namespace whichgpu
