// KFD's topology and amdgpu's own files. None of them wakes a GPU.
#include <algorithm>

#include "base/os/system.hpp"
#include "base/text/format.hpp"
#include "machine/probe/linux/system_files.hpp"

namespace whichgpu {
namespace {

constexpr const char* kfd_nodes_folder = "/sys/devices/virtual/kfd/kfd/topology/nodes";

/// A file of `name value` lines.
class KfdProperties {
 public:
  KfdProperties(const SystemFiles& files, const std::string& folder)
      : text_(files.text(folder + "/properties").value_or("")) {}

  template <typename Integer = int>
  [[nodiscard]] std::optional<Integer> number(std::string_view name) const {
    return parse_integer<Integer>(field_of(text_, name, ' ').value_or(""));
  }

  /// KFD writes 0 for what it does not know.
  template <typename Integer = int>
  [[nodiscard]] std::optional<Integer> positive(std::string_view name) const {
    const auto value = number<Integer>(name);
    return value > Integer{0} ? value : std::nullopt;
  }

 private:
  std::string text_;
};

std::optional<PciAddress> kfd_location(const KfdProperties& properties) {
  const auto id = properties.number<std::uint32_t>("location_id");
  if (!id) return std::nullopt;
  return PciAddress{
      properties.number<std::uint32_t>("domain").value_or(0), static_cast<std::uint8_t>(*id >> 8U),
      static_cast<std::uint8_t>(*id >> 3U & 31U), static_cast<std::uint8_t>(*id & 7U)};
}

std::optional<std::uint64_t> read_kfd_memory(const SystemFiles& files, const std::string& node) {
  constexpr int public_frame_buffer = 1;
  constexpr int private_frame_buffer = 2;
  std::uint64_t bytes = 0;
  for (const std::string& name : files.list(node + "/mem_banks")) {
    const KfdProperties bank(files, formatted("{}/mem_banks/{}", node, name));
    const int heap = bank.number("heap_type").value_or(0);
    if (heap == public_frame_buffer || heap == private_frame_buffer) {
      bytes += bank.number<std::uint64_t>("size_in_bytes").value_or(0);
    }
  }
  return bytes != 0 ? std::optional(bytes) : std::nullopt;
}

std::vector<KfdLink> read_xgmi_links(const SystemFiles& files, const std::string& node) {
  constexpr int xgmi = 11;
  std::vector<KfdLink> links;
  for (const std::string& name : files.list(node + "/io_links")) {
    const KfdProperties link(files, formatted("{}/io_links/{}", node, name));
    const auto far_end = link.number("node_to");
    if (link.number("type") != xgmi || !far_end) continue;
    links.push_back({*far_end});
    if (const auto megabytes = link.positive<std::uint32_t>("max_bandwidth")) {
      links.back().bandwidth = *megabytes * std::uint64_t{1'000'000};
    }
  }
  std::ranges::sort(links, {}, &KfdLink::node);
  return links;
}

/// The kernel lists there the GPUs that it lets reach each other over PCIe, and far processors.
std::optional<std::vector<int>> read_kfd_peers(const SystemFiles& files, const std::string& node,
                                               std::optional<std::size_t> count) {
  std::vector<int> peers;
  for (const std::string& name : files.list(node + "/p2p_links")) {
    const KfdProperties link(files, formatted("{}/p2p_links/{}", node, name));
    if (const auto far_end = link.number("node_to")) peers.push_back(*far_end);
  }
  std::ranges::sort(peers);
  return count == peers.size() ? std::optional(peers) : std::nullopt;
}

void read_amdgpu_usage(const SystemFiles& files, AmdgpuCard& card) {
  const std::string prefix =
      formatted("/sys/bus/pci/devices/{}/mem_info_", card.address.to_string());
  const auto gtt = files.number<std::uint64_t>(prefix + "gtt_total");
  const auto used_gtt = files.number<std::uint64_t>(prefix + "gtt_used");
  card.used_memory_bytes = files.number<std::uint64_t>(prefix + "vram_used");
  card.free_gtt_bytes =
      used_gtt && used_gtt <= gtt ? std::optional(*gtt - *used_gtt) : std::nullopt;
}

KfdNode read_kfd_node(const SystemFiles& files, int id, bool with_links) {
  const std::string folder = formatted("{}/{}", kfd_nodes_folder, id);
  const KfdProperties properties(files, folder);
  KfdNode node{id, properties.number("simd_count") == 0};
  if (node.processor) return node;
  node.location = kfd_location(properties);
  node.product_id = properties.positive<std::uint16_t>("device_id");
  if (const auto unique = properties.positive<std::uint64_t>("unique_id")) {
    node.uuid = Uuid::parse(formatted("GPU-{:016x}", *unique));
  }
  node.gfx_version = properties.positive("gfx_target_version");
  if (const auto capability = properties.number<std::uint32_t>("capability")) {
    constexpr std::uint32_t sram_edc_supported = 0x04000000;
    node.sramecc = (*capability & sram_edc_supported) != 0;
  }
  node.render = properties.positive("drm_render_minor");
  node.memory_bytes = read_kfd_memory(files, folder);
  const auto simds = properties.positive("simd_count");
  if (const auto each = properties.positive("simd_per_cu"); simds && each) {
    node.compute_units = *simds / *each;
  }
  if (!with_links) return node;
  node.xgmi = read_xgmi_links(files, folder);
  node.peers = read_kfd_peers(files, folder, properties.number<std::size_t>("p2p_links_count"));
  return node;
}

AmdgpuCard read_amdgpu_card(const SystemFiles& files, const PciAddress& address) {
  const std::string folder = "/sys/bus/pci/devices/" + address.to_string();
  AmdgpuCard card{.address = address,
                  .name = files.text(folder + "/product_name"),
                  .memory_bytes = files.number<std::uint64_t>(folder + "/mem_info_vram_total"),
                  .partition_mode = files.text(folder + "/current_compute_partition")};
  read_amdgpu_usage(files, card);
  return card;
}

}  // namespace

void read_amdgpu_memory(const ProbeRequest& request, Snapshot& snapshot) {
  const SystemFiles files(request);
  for (AmdgpuCard& card : snapshot.files.amd.cards) read_amdgpu_usage(files, card);
}

void read_amdgpu(const ProbeRequest& request, Snapshot& snapshot) {
  const SystemFiles files(request);
  AmdFacts& facts = snapshot.files.amd;
  const bool with_links = request.topology || request.depth >= Depth::runtime;
  for (const std::string& name : files.list(kfd_nodes_folder)) {
    if (const auto id = number_after(name, "")) {
      facts.nodes.push_back(read_kfd_node(files, *id, with_links));
    }
  }
  std::ranges::sort(facts.nodes, {}, &KfdNode::id);

  // ROCm numbers the nodes that it can reach from 0, so no other suffix has any effect.
  for (std::size_t i = 0; i < facts.nodes.size(); ++i) {
    const std::string name = formatted("HSA_OVERRIDE_GFX_VERSION_{}", i);
    if (const auto value = os::environment_variable(name)) snapshot.environment[name] = *value;
  }

  if (!snapshot.files.pci) return;
  for (const PciFunction& function : *snapshot.files.pci) {
    if (function.driver == "amdgpu") {
      facts.cards.push_back(read_amdgpu_card(files, function.address));
    }
  }
}

}  // namespace whichgpu
