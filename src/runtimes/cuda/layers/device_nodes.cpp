#include "runtimes/cuda/layers/device_nodes.hpp"

#include <algorithm>

#include "base/text/strings.hpp"
#include "machine/identify/device_set.hpp"
#include "machine/snapshot/nvidia_codes.hpp"
#include "runtimes/common/doctor/advice.hpp"
#include "runtimes/common/doctor/binding_faults.hpp"
#include "runtimes/common/doctor/node_faults.hpp"
#include "runtimes/cuda/layers/container.hpp"
#include "runtimes/cuda/visibility.hpp"

namespace whichgpu {
namespace {

Fix make_node_fix(std::string_view options) {
  return {"Create the device node.", {formatted("sudo nvidia-modprobe {}", options)}};
}

/// For a node that all GPUs share. A container needs it once it has a GPU's own.
Blame shared_node_blame(const DoctorContext& doctor, const std::string& path,
                        bool is_wanted = true) {
  const bool has_gpu = std::ranges::any_of(
      doctor.snapshot.files.nodes->present,
      [](const auto& node) { return number_after(node.first, "/dev/nvidia").has_value(); });
  return node_blame(doctor, path, has_gpu && is_wanted, path.starts_with("/dev/nvidia"));
}

/// A blacklist keeps a module only from loading by itself, and the driver asks for this one by
/// name.
bool forbids_uvm(const ModuleBlock& block) {
  return block.module == "nvidia_uvm" && !block.setting.starts_with("blacklist ") &&
         !block.setting.starts_with("modprobe.blacklist=");
}

/// Without /proc/driver/nvidia and NVML no GPU has a known minor, and all that can be said is
/// whether any GPU's node is usable.
std::optional<Finding> fault_of_every_gpu_node(const DoctorContext& doctor) {
  std::optional<Finding> fault;
  for (const auto& entry : doctor.snapshot.files.nodes->present) {
    if (!number_after(entry.first, "/dev/nvidia")) continue;
    fault = node_fault(doctor, entry.first, Severity::error, make_node_fix("-c 0"));
    if (!fault) return std::nullopt;
  }
  return fault ? fault : node_fault(doctor, "/dev/nvidia0", Severity::error, make_node_fix("-c 0"));
}

void examine_gpu_nodes(DoctorContext& doctor) {
  const auto gpus = doctor.suspects();
  for (const Device* gpu : gpus) {
    const auto path = nvidia_node_path(*gpu);
    // NVML cannot list a GPU whose node is unusable.
    if (!path || (has_source(*gpu, "nvml") && doctor.works())) continue;
    if (auto fault = node_fault(doctor, *path, doctor.unless_others_work(Severity::warning),
                                make_node_fix(formatted("-c {}", *gpu->index.minor)))) {
      doctor.lose(*gpu, std::move(*fault), Stops::everything,
                  node_blame(doctor, *path, false, true));
    }
  }
  if (doctor.in_doubt() &&
      std::ranges::none_of(gpus, [](const Device* gpu) { return gpu->index.minor.has_value(); })) {
    if (auto fault = fault_of_every_gpu_node(doctor)) {
      doctor.lose_all(std::move(*fault), Stops::everything);
    }
  }
}

/// The driver's libraries make its nodes on demand. So where the right library never ran, a missing
/// node is a symptom.
bool library_stopped_first(const Snapshot& snapshot) {
  const auto& libcuda = snapshot.management.libcuda;
  const int status = snapshot.cuda_init_status().value_or(0);
  return (libcuda &&
          (libcuda->library.error || libcuda->version_status == cuda_status::stub_library)) ||
         status == cuda_status::stub_library || status == cuda_status::driver_mismatch ||
         status == cuda_status::compat_not_supported;
}

/// Only /dev/nvmap is checked, because a Jetson's other nodes differ from release to release.
void examine_tegra_node(DoctorContext& doctor) {
  if (!doctor.in_doubt() || doctor.snapshot.node("/dev/nvmap") == nullptr) return;
  if (auto fault = node_fault(doctor, "/dev/nvmap", Severity::error, {"Reboot."})) {
    doctor.lose_all(std::move(*fault), Stops::everything);
  }
}

void examine_uvm_node(DoctorContext& doctor) {
  // A fault of this node gives 999; these codes have other causes.
  const int status = doctor.snapshot.cuda_init_status().value_or(0);
  if ((status == cuda_status::no_device && cuda_visibility(doctor.machine).shows_nothing()) ||
      status == cuda_status::invalid_device || status == cuda_status::system_not_ready) {
    return;
  }
  const auto loaded = doctor.snapshot.files.nvidia.uvm_loaded;
  std::vector<std::string> blocks;
  const auto unblock =
      loaded == false ? unblock_module_fix(doctor, "nvidia_uvm", blocks) : std::nullopt;
  auto fault = node_fault(doctor, "/dev/nvidia-uvm", Severity::error,
                          unblock.value_or(Fix{}).then(make_node_fix("-u -c 0")));
  if (!fault) return;
  fault->evidence.insert(fault->evidence.end(), blocks.begin(), blocks.end());
  if (loaded) {
    fault->evidence.emplace_back(*loaded ? "the nvidia_uvm module is loaded"
                                         : "the nvidia_uvm module is not loaded");
  }
  // On a host, the first cuInit loads the module and makes the node, if it is allowed to.
  const bool forbidden = unblock && !doctor.in_container() &&
                         std::ranges::any_of(doctor.snapshot.files.module_blocks, forbids_uvm);
  if (loaded == false && !forbidden && !doctor.in_container() &&
      !doctor.snapshot.cuda_init_status()) {
    fault->severity = Severity::warning;
    return doctor.report(std::move(*fault));
  }
  doctor.lose_all(std::move(*fault), Stops::compute,
                  forbidden ? Blame::node
                            : shared_node_blame(doctor, "/dev/nvidia-uvm",
                                                !asked_for_no_compute(doctor.snapshot)));
}

}  // namespace

void examine_device_nodes(DoctorContext& doctor) {
  const Snapshot& snapshot = doctor.snapshot;
  if (!snapshot.files.nodes || !doctor.in_play() || library_stopped_first(snapshot)) return;
  if (is_tegra(doctor.machine)) return examine_tegra_node(doctor);
  const std::size_t findings_before = doctor.diagnosis.findings.size();
  const bool wsl = snapshot.is_wsl();
  const std::string control = wsl ? "/dev/dxg" : "/dev/nvidiactl";
  if (doctor.in_doubt()) {
    if (auto fault = node_fault(doctor, control, Severity::error,
                                wsl ? wsl_without_gpu_fix(doctor) : make_node_fix("-u -c 0"))) {
      doctor.lose_all(std::move(*fault), Stops::everything, shared_node_blame(doctor, control));
    }
  }
  if (!wsl) examine_gpu_nodes(doctor);
  if (!wsl && doctor.in_doubt()) examine_uvm_node(doctor);
  if (doctor.diagnosis.findings.size() == findings_before) {
    doctor.confirm("Device nodes", wsl ? "/dev/dxg is usable; WSL2 needs no /dev/nvidia*"
                                       : "/dev/nvidia* are usable");
  }
}

}  // namespace whichgpu
