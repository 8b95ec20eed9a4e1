// The settings of the host that only NVIDIA's GPUs need.
#include <algorithm>

#include "base/text/strings.hpp"
#include "runtimes/cuda/health/patient.hpp"

namespace whichgpu {
namespace {

Outcome judge_gpudirect(Checkup& checkup) {
  const auto open = checkup.snapshot.files.nvidia.open;
  if (checkup.files.nvidia.has_peer_memory) return healthy();
  if (open == true) return healthy("the open modules offer dma-buf");
  if (!open || !checkup.snapshot.files.health) {
    return checkup.unread_file("the kind of the kernel module is unknown");
  }
  if (std::ranges::any_of(checkup.files.nics, &NicHealth::is_efa)) {
    return unread("EFA's driver has its own way to a GPU's memory");
  }
  return make_finding(
      "host-setting", Severity::warning,
      "GPUDirect RDMA is off, so traffic between nodes goes through the host's memory",
      {"nvidia_peermem is not loaded, and the proprietary modules have no dma-buf"},
      checkup.on_the_host({"Load nvidia-peermem, or change to the open kernel modules.",
                           {"sudo modprobe nvidia-peermem"}}));
}

Outcome judge_imex(Checkup& checkup) {
  const auto channel = checkup.files.nvidia.has_imex_channel;
  if (!channel) return checkup.unread_file("there is no /dev to look at");
  if (*channel) return healthy();
  return make_finding(
      "host-setting", Severity::warning,
      "this process has no IMEX channel, so it cannot use NVLink between nodes",
      {"the GPUs belong to an NVLink cluster",
       "/dev/nvidia-caps-imex-channels has no channel that it may write"},
      Fix{"If the scheduler gives each job its channel, nothing needs doing. Otherwise load the "
          "nvidia module with NVreg_CreateImexChannel0=1, and pass the node to containers."});
}

}  // namespace

void examine_nvidia_host(Checkup& checkup, bool has_rdma) {
  bool offers_rdma = false;
  bool spans_nodes = false;
  for (const Device* gpu : checkup.gpus(runtime_of(GpuApi::cuda))) {
    const auto& fabric = Patient(checkup, *gpu).facts.fabric;
    offers_rdma = offers_rdma || !contains(gpu->name.value_or(""), "GeForce");
    spans_nodes = spans_nodes || (fabric && fabric->spans_nodes);
  }
  if (has_rdma && offers_rdma) checkup.record("gpudirect", judge_gpudirect(checkup));
  if (spans_nodes) checkup.record("imex", judge_imex(checkup));
}

}  // namespace whichgpu
