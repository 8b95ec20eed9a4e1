#include "machine/identify/peer_access.hpp"

#include <algorithm>

#include "machine/identify/kfd.hpp"

namespace whichgpu {
namespace {

std::optional<bool> reaches(const CudaDevice& from, const CudaDevice& to) {
  if (!from.peers) return std::nullopt;
  return std::ranges::count(*from.peers, to.ordinal) != 0;
}

bool has_link(const KfdNode& from, const KfdNode& to) {
  return std::ranges::count(from.xgmi, to.id, &KfdLink::node) != 0 ||
         (from.peers && std::ranges::count(*from.peers, to.id) != 0);
}

/// ROCm allows access where the kernel lists a link. One that is listed one way only leaves open
/// which GPU may reach which, and a kernel with no p2p_links leaves PCIe to ROCm's own guess.
std::optional<bool> reaches(const KfdNode& from, const KfdNode& to) {
  const bool there = has_link(from, to);
  if (there != has_link(to, from) || !(there || (from.peers && to.peers))) return std::nullopt;
  return there;
}

template <typename FindRecord>
void describe_pairs(std::vector<Device>& devices, FindRecord record_of) {
  std::vector<std::pair<Device*, decltype(record_of(devices.front()))>> known;
  for (Device& device : devices) {
    if (const auto* record = record_of(device)) known.emplace_back(&device, record);
    if (known.size() > most_peers) return;
  }
  for (const auto& [device, record] : known) {
    for (const auto& [peer, peers_record] : known) {
      if (peer == device) continue;
      if (const auto can = reaches(*record, *peers_record)) device->peer_access[peer->id] = *can;
    }
  }
}

}  // namespace

void describe_peer_access(const Snapshot& snapshot, std::vector<Device>& devices) {
  describe_pairs(devices, [&](const Device& device) { return snapshot.cuda_device(device); });
  describe_pairs(devices, [&](const Device& device) { return kfd_node_of(device, snapshot); });
}

}  // namespace whichgpu
