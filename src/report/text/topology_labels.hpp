// The words that every view of a topology shares.
#pragma once

#include <string>
#include <vector>

#include "report/text/terminal.hpp"
#include "whichgpu/topology.hpp"

namespace whichgpu::cli {

struct LabelledGpu {
  std::string label;  ///< `GPU0`.
  const DeviceTopology* gpu;
  std::vector<const Device*> slices;  ///< Its MIG instances or partitions.
  int number = 0;
};

/// GPUs have nvidia-smi's numbers where it gives any. The others take the numbers left, NVIDIA's
/// first.
std::vector<LabelledGpu> labelled_gpus(const Topology& topology);

/// `NV12` or `XGMI`; empty if only PCIe joins the two.
std::string fast_link_text(const Path* path);
std::string fast_link_text(const Topology& topology, const Attachment& a, const Attachment& b);

/// `Gen5 x16`, `Gen1 x8 (max Gen5 x16)` or `Gen5 x16, uplink x4 (max x16)`. Yellow if a link is
/// narrower than it could be.
Cell pcie_cell(const Pcie& pcie);
/// `InfiniBand 400 Gb/s, active`. Yellow if the NIC cannot be used.
Cell nic_cell(const Nic& nic);
/// `CPUs 0-47, 1007.6 GiB`.
std::string numa_text(const NumaNode& node);
/// `?` if it is unknown.
std::string address_text(const Attachment& attachment);

}  // namespace whichgpu::cli
