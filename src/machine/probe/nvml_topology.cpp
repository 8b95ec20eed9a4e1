#include <algorithm>
#include <climits>

#include "base/text/cpu_list.hpp"
#include "machine/probe/nvml.hpp"

namespace whichgpu {
namespace {

constexpr unsigned affinity_words = 128;
using AffinityMask = std::array<unsigned long, affinity_words>;

std::optional<std::string> affinity_text(const AffinityMask& mask) {
  constexpr std::size_t bits = sizeof(unsigned long) * CHAR_BIT;
  std::vector<int> members;
  for (std::size_t i = 0; i < mask.size() * bits; ++i) {
    if (((mask[i / bits] >> (i % bits)) & 1U) != 0) members.push_back(static_cast<int>(i));
  }
  return members.empty() ? std::nullopt : std::optional(cpu_list_text(members));
}

NvLinks ask_link_peer(const DriverCalls& nvml, nvml_abi::Handle handle, unsigned link) {
  nvml_abi::PciInfo pci{};
  unsigned type = 0;
  const bool typed = nvml(nvml_abi::nvmlDeviceGetNvLinkRemoteDeviceType, handle, link, &type) == 0;
  const bool located = nvml(nvml_abi::nvmlDeviceGetNvLinkRemotePciInfo_v2, handle, link, &pci) == 0;
  NvLinks peer;
  if (located && (!typed || type == nvml_abi::nvlink_peer_gpu)) peer.peer = nvml_address(pci);
  // A driver too old to give the type reports a switch at FFFFFFFF:FF:FF.0, which is no address.
  peer.to_switch = typed ? type == nvml_abi::nvlink_peer_switch : located && !peer.peer;
  return peer;
}

}  // namespace

void ask_nvml_affinities(const DriverCalls& nvml, nvml_abi::Handle handle, NvmlDevice& device) {
  if (AffinityMask mask{}; nvml(nvml_abi::nvmlDeviceGetMemoryAffinity, handle, affinity_words,
                                mask.data(), nvml_abi::affinity_scope_node) == 0) {
    device.numa_nodes = affinity_text(mask);
  }
  if (AffinityMask mask{};
      nvml(nvml_abi::nvmlDeviceGetCpuAffinity, handle, affinity_words, mask.data()) == 0) {
    device.cpus = affinity_text(mask);
  }
}

void ask_nvlink_peers(const DriverCalls& nvml, nvml_abi::Handle handle, NvmlDevice& device) {
  for (unsigned link = 0; link < most_nvlinks; ++link) {
    unsigned active = 0;
    if (nvml(nvml_abi::nvmlDeviceGetNvLinkState, handle, link, &active) != 0 || active == 0) {
      continue;
    }
    const NvLinks peer = ask_link_peer(nvml, handle, link);
    auto bundle = std::ranges::find_if(device.nvlinks, [&](const NvLinks& known) {
      return known.peer == peer.peer && known.to_switch == peer.to_switch;
    });
    if (bundle == device.nvlinks.end()) bundle = device.nvlinks.insert(bundle, peer);
    ++bundle->count;
  }
}

}  // namespace whichgpu
