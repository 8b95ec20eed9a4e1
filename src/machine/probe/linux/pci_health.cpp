// Each hop from a root port down to a GPU or a NIC: its link, its errors and its settings.
#include <fcntl.h>

#include "machine/probe/linux/health_files.hpp"
#include "machine/probe/linux/pci_bus.hpp"

namespace whichgpu {
namespace {

Counter read_aer_total(const SystemFiles& own, const std::string& file, std::string_view total) {
  const auto value = field_of(own.text(file).value_or(""), total, ' ');
  const auto count = parse_integer<std::uint64_t>(value.value_or(""));
  return count <= largest_counter ? count : std::nullopt;
}

/// Walks the extended capabilities a word at a time, as each is a request to the device. Only root
/// may read that far.
std::optional<bool> read_acs_redirect(const SystemFiles& own) {
  const os::Descriptor config(::open(own.locate("/config").c_str(), O_RDONLY | O_CLOEXEC));
  const auto word_at = [&](std::uint32_t offset) -> std::optional<std::uint32_t> {
    std::array<std::uint8_t, 4> bytes{};
    if (!config || ::pread(config.get(), bytes.data(), bytes.size(), offset) != 4) return {};
    return bytes[0] | bytes[1] << 8U | bytes[2] << 16U | std::uint32_t{bytes[3]} << 24U;
  };
  constexpr std::uint32_t first_capability = 0x100;
  constexpr std::uint32_t acs_id = 0x000d;
  constexpr std::uint32_t redirect_requests_or_completions = 0x000c;
  constexpr int most_capabilities = 64;
  std::uint32_t offset = first_capability;
  for (int seen = 0; seen < most_capabilities && offset >= first_capability; ++seen) {
    const auto header = word_at(offset);
    if (!header || *header == ~0U) return std::nullopt;
    if ((*header & 0xffffU) == acs_id) {
      const auto control = word_at(offset + 4);
      if (!control) return std::nullopt;
      return (*control >> 16U & redirect_requests_or_completions) != 0;
    }
    offset = *header >> 20U & ~3U;
  }
  return false;
}

std::optional<std::string> read_iommu_type(const SystemFiles& own) {
  // Linux has given the type since 5.11.
  if (own.link("/iommu_group") || own.exists("/iommu_group")) return own.text("/iommu_group/type");
  return "off";
}

/// For less than the `whole_node` it reads only the links, by which a GPU is chosen. The errors and
/// the settings can only warn.
class HopReader {
 public:
  HopReader(const SystemFiles& files, bool whole_node)
      : bus_(files.inside("/sys/bus/pci/devices")), whole_node_(whole_node) {}

  void read_way_to(const PciFunction& end, bool is_gpu) {
    // To ask a bridge above a sleeping device could wake it.
    if (end.asleep || (!whole_node_ && !end.link)) return;
    for (std::size_t i = 0; i < end.bridges.size(); ++i) {
      if (hops_.contains(end.bridges[i])) continue;
      const SystemFiles own = folder_of(end.bridges[i]);
      if (own.is_missing()) continue;
      PciHealth& hop = read_hop(own, end.bridges[i], own.number<std::uint16_t>("/vendor", 16));
      hop.link = read_link_if_awake(own);
      // After the root port, each switch adds an upstream port and then a downstream one.
      if (whole_node_ && i != 0 && i % 2 == 0) hop.acs_redirects = read_acs_redirect(own);
    }
    const SystemFiles own = folder_of(end.address);
    PciHealth& hop = read_hop(own, end.address, end.vendor_id);
    if (!hop.vendor_id) hop.vendor_id = own.number<std::uint16_t>("/vendor", 16);
    // The record of a GPU whose card holds a switch has the card's link in place of its own.
    hop.link = is_gpu && end.vendor_id != vendor_nvidia ? read_link_if_awake(own) : end.link;
    if (whole_node_ && is_gpu) hop.iommu = read_iommu_type(own);
  }

  [[nodiscard]] std::vector<PciHealth> hops() const {
    std::vector<PciHealth> all;
    for (const auto& entry : hops_) all.push_back(entry.second);
    return all;
  }

 private:
  [[nodiscard]] SystemFiles folder_of(const PciAddress& address) const {
    return bus_.inside('/' + address.to_string());
  }

  PciHealth& read_hop(const SystemFiles& own, const PciAddress& address,
                      std::optional<std::uint16_t> vendor_id) {
    PciHealth& hop = hops_[address] = {address, vendor_id};
    if (!whole_node_) return hop;
    hop.aer_corrected = read_aer_total(own, "/aer_dev_correctable", "TOTAL_ERR_COR");
    hop.aer_nonfatal = read_aer_total(own, "/aer_dev_nonfatal", "TOTAL_ERR_NONFATAL");
    hop.aer_fatal = read_aer_total(own, "/aer_dev_fatal", "TOTAL_ERR_FATAL");
    return hop;
  }

  SystemFiles bus_;
  bool whole_node_;
  std::map<PciAddress, PciHealth> hops_;
};

}  // namespace

std::vector<PciHealth> read_pci_health(const SystemFiles& files, const Snapshot& snapshot,
                                       bool whole_node) {
  HopReader reader(files, whole_node);
  if (snapshot.files.pci) {
    for (const PciFunction& function : *snapshot.files.pci) {
      if (function.pci_class != pci_class_other_bridge &&
          makes_accelerators(function.vendor_id.value_or(0))) {
        reader.read_way_to(function, true);
      }
    }
  }
  if (whole_node) {
    for (const NicFacts& nic : snapshot.files.topology->nics) {
      if (nic.pci) reader.read_way_to(*nic.pci, false);
    }
  }
  return reader.hops();
}

}  // namespace whichgpu
