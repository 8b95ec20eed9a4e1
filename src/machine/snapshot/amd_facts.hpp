// AMD's GPUs as the compute half of amdgpu, KFD, lists them.
#pragma once

#include "machine/snapshot/kernel_facts.hpp"

namespace whichgpu {

struct KfdLink {
  int node = 0;                            ///< The far end.
  std::optional<std::uint64_t> bandwidth;  ///< Bytes a second.
  WHICHGPU_FIELDS(node, bandwidth)
};

/// A processor socket, a GPU, or one partition of a GPU.
struct KfdNode {
  int id = 0;
  bool processor = false;
  /// Empty for a processor, and for a GPU that a control group keeps from this process. A
  /// partition has its number in place of the function.
  std::optional<PciAddress> location;
  std::optional<std::uint16_t> product_id;
  std::optional<Uuid> uuid;
  std::optional<int> gfx_version;  ///< 10000 x major + 100 x minor + stepping.
  std::optional<int> render;       ///< N of /dev/dri/renderDN.
  std::optional<std::uint64_t> memory_bytes;
  std::vector<KfdLink> xgmi;
  std::optional<bool> sramecc;  ///< Whether its SRAM is checked, which some code is built for.
  std::optional<int> compute_units;
  /// The far ends of its p2p_links. Empty if they were not read, or the kernel has no such table.
  std::optional<std::vector<int>> peers;
  WHICHGPU_FIELDS(id, processor, location, product_id, uuid, gfx_version, render, memory_bytes,
                  xgmi, sramecc, compute_units, peers)
};

/// What amdgpu writes in a card's PCI folder.
struct AmdgpuCard {
  PciAddress address;
  std::optional<std::string> name;  ///< Only server cards have one.
  std::optional<std::uint64_t> memory_bytes;
  std::optional<std::uint64_t> used_memory_bytes;
  std::optional<std::string> partition_mode;    ///< `SPX` for one partition, `CPX` for the most.
  std::optional<std::uint64_t> free_gtt_bytes;  ///< How much more of the host's memory it may map.
  WHICHGPU_FIELDS(address, name, memory_bytes, used_memory_bytes, partition_mode, free_gtt_bytes)
};

struct AmdFacts {
  std::vector<KfdNode> nodes;
  std::vector<AmdgpuCard> cards;
  WHICHGPU_FIELDS(nodes, cards)
};

}  // namespace whichgpu
