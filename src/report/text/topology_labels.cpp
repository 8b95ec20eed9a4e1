#include "report/text/topology_labels.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <tuple>

#include "answers/topology/nics.hpp"
#include "base/text/cpu_list.hpp"
#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "model/vendors.hpp"

namespace whichgpu::cli {
namespace {

std::string link_rating(std::optional<double> speed, std::optional<int> width) {
  constexpr std::array generations{2.5, 5.0, 8.0, 16.0, 32.0, 64.0, 128.0};
  std::vector<std::string> parts;
  if (speed) {
    const auto found = std::ranges::find(generations, *speed);
    parts.push_back(found != generations.end() ? formatted("Gen{}", found - generations.begin() + 1)
                                               : formatted("{:g} GT/s", *speed));
  }
  if (width) parts.push_back(formatted("x{}", *width));
  return join(parts, " ");
}

Cell own_link_cell(const Pcie& pcie) {
  const std::string now = link_rating(pcie.speed, pcie.width);
  const std::string most = link_rating(pcie.max_speed, pcie.max_width);
  if (most.empty() || most == now) return {now};
  if (now.empty()) return {"max " + most};
  const bool narrow = pcie.width && pcie.width < pcie.max_width;
  return {formatted("{} (max {})", now, most), narrow ? Style::yellow : Style::plain};
}

std::string nic_state_text(const Nic& nic) {
  if (nic.level == NicLevel::ip) return "active, has an IP address";
  if (nic.level == NicLevel::active) return "active";
  if (std::ranges::any_of(nic.ports, is_active)) return "no verbs node in /dev/infiniband";
  return "port " + (nic.ports.empty() ? "unknown" : nic.ports.front().state.value_or("unknown"));
}

}  // namespace

std::vector<LabelledGpu> labelled_gpus(const Topology& topology) {
  std::vector<LabelledGpu> gpus;
  for (const DeviceTopology& located : topology.devices) {
    if (!is_slice(located.device) || gpus.empty()) {
      gpus.push_back({"", &located, {}});
    } else {
      gpus.back().slices.push_back(&located.device);
    }
  }
  std::ranges::stable_sort(gpus, {}, [](const LabelledGpu& entry) {
    const Device& device = entry.gpu->device;
    return std::tuple(device.kind, !device.index.nvml, device.index.nvml,
                      device.vendor != "nvidia");
  });
  // A GPU that NVML could not open leaves a gap in its numbers, which is that GPU's to fill.
  std::set<int> taken;
  for (const LabelledGpu& entry : gpus) {
    if (entry.gpu->device.index.nvml) taken.insert(*entry.gpu->device.index.nvml);
  }
  int next_gpu = 0;
  int next_npu = 0;
  for (LabelledGpu& entry : gpus) {
    const Device& device = entry.gpu->device;
    const bool npu = device.kind == DeviceKind::npu;
    while (taken.contains(next_gpu)) ++next_gpu;
    entry.number = device.index.nvml ? *device.index.nvml : (npu ? next_npu : next_gpu)++;
    entry.label = formatted("{}{}", npu ? "NPU" : "GPU", entry.number);
  }
  std::ranges::stable_sort(gpus, {}, [](const LabelledGpu& entry) {
    return std::pair(entry.gpu->device.kind, entry.number);
  });
  return gpus;
}

std::string fast_link_text(const Topology& topology, const Attachment& a, const Attachment& b) {
  if (!a.pci_address || !b.pci_address) return "";
  return fast_link_text(find_path(topology, *a.pci_address, *b.pci_address));
}

std::string fast_link_text(const Path* path) {
  if (path == nullptr) return "";
  if (path->nvlinks > 0) return formatted("NV{}", *path->nvlinks);
  return path->xgmi == true ? "XGMI" : "";
}

Cell pcie_cell(const Pcie& pcie) {
  Cell cell = own_link_cell(pcie);
  if (!pcie.uplink_width) return cell;
  const bool degraded = pcie.uplink_width < pcie.uplink_max_width;
  if (!degraded && pcie.uplink_width >= pcie.width) return cell;
  cell.text += formatted(", uplink x{}", *pcie.uplink_width);
  if (degraded) cell.text += formatted(" (max x{})", *pcie.uplink_max_width);
  if (degraded || !pcie.uplink_max_width) cell.style = Style::yellow;
  return cell;
}

Cell nic_cell(const Nic& nic) {
  std::vector<std::string> kind;
  // A port that is down reports a rate that it does not have.
  if (const auto port = std::ranges::find_if(nic.ports, is_active); port != nic.ports.end()) {
    if (port->link_layer) kind.push_back(*port->link_layer);
    if (port->rate_gbps) kind.push_back(formatted("{:g} Gb/s", *port->rate_gbps));
  }
  std::string text = (kind.empty() ? "" : join(kind, " ") + ", ") + nic_state_text(nic);
  if (const auto active = std::ranges::count_if(nic.ports, is_active);
      active > 0 && active < std::ssize(nic.ports)) {
    text += formatted(" ({} of {} ports)", active, nic.ports.size());
  }
  if (nic.role == NicRole::switch_management) {
    return {text + ", manages the NVSwitches", Style::dim};
  }
  if (nic.role == NicRole::virtual_function) {
    text += ", virtual function of " + nic.physical_function->to_string();
  }
  if (nic.slow) text += ", slower than the rest";
  return {std::move(text), nic.level == NicLevel::present ? Style::yellow : Style::plain};
}

std::string numa_text(const NumaNode& node) {
  std::string text = node.cpus.empty() ? "no CPUs" : "CPUs " + cpu_list_text(node.cpus);
  if (node.device_memory == true) text = "GPU memory";
  if (!node.memory_bytes) return text;
  return text + ", " + (*node.memory_bytes == 0 ? "no memory" : size_text(*node.memory_bytes));
}

std::string address_text(const Attachment& attachment) {
  return attachment.pci_address ? attachment.pci_address->to_string() : "?";
}

}  // namespace whichgpu::cli
