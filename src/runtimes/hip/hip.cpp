// HIP's row of the table.
#include <algorithm>

#include "base/text/strings.hpp"
#include "machine/identify/kfd.hpp"
#include "runtimes/hip/outlook.hpp"
#include "runtimes/render_node_files.hpp"
#include "runtimes/runtime.hpp"

namespace whichgpu {

Join number_hip_devices;
HealthRules hip_health();
void examine_rocm_access(Examination& exam);
void examine_rocm_variables(Examination& exam);
Toolchain hip_toolchain();
Gate hip_gate();
GpuNames hip_gpu_names();

namespace {

/// ROCr's mask makes the choice. Every mask that is applied after it must then pass all it leaves.
template <bool ByUuid>
Variables rocm_environment(const Machine& machine, const std::vector<Device>& devices) {
  const Snapshot& snapshot = snapshot_of(machine);
  const KfdNodeList reachable = hip_outlook(snapshot).reachable;
  std::vector<std::string> entries;
  std::vector<std::string> ordinals;
  for (const Device& device : devices) {
    const KfdNode* node = kfd_node_of(device, snapshot);
    const auto place = std::ranges::find(reachable, node);
    if (place == reachable.end()) return {};
    // Many Radeons have no UUID, and partitions may share one.
    const bool named =
        ByUuid && node->uuid && std::ranges::count(reachable, node->uuid, &KfdNode::uuid) == 1;
    entries.push_back(named ? node->uuid->to_string() : std::to_string(place - reachable.begin()));
    ordinals.push_back(std::to_string(ordinals.size()));
  }
  const std::string everything = join(ordinals, ",");
  Variables variables{{"ROCR_VISIBLE_DEVICES", join(entries, ",")},
                      {"HIP_VISIBLE_DEVICES", everything}};
  if (snapshot.variable("GPU_DEVICE_ORDINAL")) variables["GPU_DEVICE_ORDINAL"] = everything;
  // HIP now ignores this one, but frameworks read it too. Beside its maker's GPUs it is theirs.
  if (snapshot.variable("CUDA_VISIBLE_DEVICES") && !is_bystander(machine, devices.front())) {
    variables["CUDA_VISIBLE_DEVICES"] = everything;
  }
  return variables;
}

}  // namespace

Runtime hip_runtime() {
  return {
      .name = "HIP",
      .vendor = "AMD",
      .vendor_id = vendor_amd,
      .api = GpuApi::hip,
      .standing = 2,
      .masks = {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"},
      .variables = {"HSA_OVERRIDE_GFX_VERSION", "GPU_DEVICE_ORDINAL", "HSA_XNACK",
                    "HSA_ENABLE_SRAMECC", "HIP_FORCE_SPIRV_CODEOBJECT"},
      .container_options = "--device /dev/kfd --device /dev/dri",
      .number_devices = number_hip_devices,
      .layers = {.device_nodes = examine_rocm_access, .visibility = examine_rocm_variables},
      .health = hip_health(),
      .toolchain = hip_toolchain(),
      .gate = hip_gate(),
      .gpu_names = hip_gpu_names(),
      .selecting_environment = rocm_environment<true>,
      .numbering_environment = rocm_environment<false>,
      // Not empty, which some releases of HIP ignore.
      .hiding_environment = {{"ROCR_VISIBLE_DEVICES", "-1"}, {"HIP_VISIBLE_DEVICES", "-1"}},
      .scheduling = {render_node_files, "amd_gpu_env"},
  };
}

}  // namespace whichgpu
