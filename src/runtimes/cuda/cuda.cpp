// CUDA's row of the table.
#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "machine/identify/nvlinks.hpp"
#include "machine/snapshot/nvidia_codes.hpp"
#include "runtimes/cuda/outlook.hpp"
#include "runtimes/cuda/readiness.hpp"
#include "runtimes/runtime.hpp"

namespace whichgpu {

using Layer = void(Examination& exam);
Layer set_aside_other_tenants, examine_unopened_gpus, examine_kernel_driver, examine_container,
    examine_device_nodes, examine_libraries, examine_caller, examine_visibility, examine_modes,
    examine_confinement, examine_cuda, examine_launch;
Join number_cuda_devices;
Startup cuda_startup();
Toolchain cuda_toolchain();
Gate cuda_gate();
HealthRules cuda_health();
GpuNames cuda_gpu_names();
Scheduling cuda_scheduling();
Variables cuda_numbers(const Machine& machine, const std::vector<Device>& devices);
bool has_container_variable(const Machine& machine);
std::optional<std::string> nvml_sign_of_loss(const Device& gpu, const Snapshot& snapshot);
void nvidia_host_traits(const Snapshot& snapshot, Properties& traits);
void nvidia_device_traits(const Device& gpu, const Snapshot& snapshot, Properties& traits);

namespace {

std::optional<std::string> cuda_order_warning(const Machine& machine) {
  const Device* device = first_out_of_order(machine);
  if (device == nullptr) return std::nullopt;
  return formatted(
      "CUDA's order differs from nvidia-smi's: cuda:{} is nvidia-smi's GPU {}; select by UUID, or "
      "set CUDA_DEVICE_ORDER=PCI_BUS_ID",
      *device->index.cuda, *device->index.nvml);
}

Variables cuda_environment(const Machine& /*machine*/, const std::vector<Device>& devices) {
  std::vector<std::string> uuids;
  for (const Device& device : devices) {
    if (!device.uuid || !is_nvidia(device)) return {};
    uuids.push_back(device.uuid->to_string());
  }
  return {{"CUDA_VISIBLE_DEVICES", join(uuids, ",")}};
}

/// A process gets one compute instance of each GPU instance, and before branch 570 one in all.
bool can_share_cuda(const Device& a, const Device& b, const Snapshot& snapshot) {
  if (a.kind != DeviceKind::mig) return true;
  if (!lists_several_instances(a)) return false;
  const MigInstance* first = snapshot.mig_instance(a);
  const MigInstance* second = snapshot.mig_instance(b);
  return a.pci_address != b.pci_address ||
         (first != nullptr && second != nullptr && first->gpu_instance && second->gpu_instance &&
          first->gpu_instance != second->gpu_instance);
}

/// The compute instances of one GPU instance each report all of its memory.
std::optional<std::string> gpu_instance_of(const Device& device, const Snapshot& snapshot) {
  const MigInstance* instance = snapshot.mig_instance(device);
  if (instance == nullptr || !instance->gpu_instance) return std::nullopt;
  return formatted("GPU instance {} of {}", *instance->gpu_instance, device.parent->to_string());
}

bool is_held_exclusively(const Device& gpu, const Snapshot& snapshot) {
  const NvmlDevice* record = snapshot.nvml_device(gpu);
  return record != nullptr && record->compute_mode == compute_mode_exclusive &&
         record->compute_processes > 0;
}

}  // namespace

Runtime cuda_runtime() {
  return {
      .name = "CUDA",
      .vendor = "NVIDIA",
      .vendor_id = vendor_nvidia,
      .api = GpuApi::cuda,
      .standing = 3,
      .masks = {"CUDA_VISIBLE_DEVICES"},
      .variables = {"CUDA_DEVICE_ORDER", "CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT",
                    "CUDA_DISABLE_PTX_JIT", "CUDA_DISABLE_JIT", "NVIDIA_VISIBLE_DEVICES",
                    "NVIDIA_DRIVER_CAPABILITIES"},
      .number_devices = number_cuda_devices,
      .order_warning = cuda_order_warning,
      .startup = cuda_startup(),
      .implies_container = has_container_variable,
      .sign_of_loss = nvml_sign_of_loss,
      .layers = {.tenancy = set_aside_other_tenants,
                 .hardware = examine_unopened_gpus,
                 .kernel_driver = examine_kernel_driver,
                 .container = examine_container,
                 .device_nodes = examine_device_nodes,
                 .libraries = examine_libraries,
                 .caller = examine_caller,
                 .visibility = examine_visibility,
                 .modes = examine_modes,
                 .confinement = examine_confinement,
                 .start = examine_cuda,
                 .launch = examine_launch},
      .health = cuda_health(),
      .toolchain = cuda_toolchain(),
      .gate = cuda_gate(),
      .gpu_names = cuda_gpu_names(),
      .selecting_environment = cuda_environment,
      .numbering_environment = cuda_numbers,
      // Not empty, which on Windows unsets the variable.
      .hiding_environment = {{"CUDA_VISIBLE_DEVICES", "-1"}},
      .memory_pool = gpu_instance_of,
      .scheduling = cuda_scheduling(),
      .can_share_process = can_share_cuda,
      .is_taken = is_held_exclusively,
      .memory_full = cuda_memory_full,
      .unread_links = unread_nvlinks,
      .host_traits = nvidia_host_traits,
      .device_traits = nvidia_device_traits,
  };
}

}  // namespace whichgpu
