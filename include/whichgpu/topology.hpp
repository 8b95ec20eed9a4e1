// What stands beside each GPU, and the paths between GPUs, NICs and drives.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "whichgpu/export.h"
#include "whichgpu/machine.hpp"

namespace whichgpu {

/// What a PCIe path crosses, nearest first, under the names of `nvidia-smi topo -m`.
enum class PathType {
  pix,   ///< One PCIe switch at most.
  pxb,   ///< Several switches, and no host bridge.
  phb,   ///< One host bridge.
  node,  ///< The link between host bridges of one NUMA node.
  sys,   ///< The link between NUMA nodes.
};

/// How far a NIC has been verified. Each level includes those before it.
enum class NicLevel {
  present,
  active,  ///< It has an ACTIVE port, and its verbs node is in /dev/infiniband.
  ip,      ///< Its interface, or a bond or VLAN over that, has an IP address.
};

/// Speeds are GT/s for each lane. An idle GPU lowers its `speed` to save power.
struct Pcie {
  std::optional<double> speed;
  std::optional<double> max_speed;
  std::optional<int> width;
  std::optional<int> max_width;
  /// For a GPU behind PCIe switches, the narrowest link between one of them and the host.
  std::optional<int> uplink_width{};
  std::optional<int> uplink_max_width{};  ///< What both ends of that link could do.
};

/// Where something is plugged in.
struct Attachment {
  std::optional<PciAddress> pci_address;
  std::optional<int> numa_node;
  std::optional<std::string> root_bus;  ///< Its host bridge, as sysfs names it: `pci0000:00`.
  std::vector<PciAddress> bridges;      ///< From the root bus down.
  Pcie pcie;
};

/// A MIG instance has the surroundings of its GPU.
struct DeviceTopology : Attachment {
  Device device;
  std::vector<int> cpus;          ///< Empty if unknown.
  std::vector<int> memory_nodes;  ///< Where its host memory should come from. Empty if unknown.
  std::optional<int> device_memory_node;  ///< The NUMA node that its own memory appears as.
  std::optional<int> nvlinks;             ///< All that are active, whatever they lead to.
  std::optional<int> nvswitch_links;      ///< Those that lead to an NVSwitch.
  std::vector<std::string> nearest_nics;
  std::vector<std::string> nearest_storage;
};

struct NicPort {
  int number = 1;
  std::optional<std::string> state;       ///< `ACTIVE`, `DOWN`, `INIT`, ...
  std::optional<std::string> link_layer;  ///< `InfiniBand` or `Ethernet`.
  std::optional<double> rate_gbps;
};

enum class NicRole {
  network,
  /// An SR-IOV function whose parent is listed too. Alone, as in a guest or a pod, it is `network`.
  virtual_function,
  /// A port by which an HGX B200 or B300 manages its NVSwitches. It reaches no other host.
  switch_management,
};

/// An RDMA device: InfiniBand, RoCE or EFA.
struct Nic : Attachment {
  std::string name;
  std::vector<NicPort> ports;
  std::vector<std::string> interfaces;
  std::optional<bool> has_verbs_node;
  std::optional<bool> has_ip_address;
  /// The highest level seen to hold. A verbs node that could not be looked for counts as there.
  NicLevel level = NicLevel::present;
  NicRole role = NicRole::network;
  std::optional<PciAddress> physical_function{};  ///< Its parent, if it is an SR-IOV function.
  /// It has less than half the rate of the ports that carry most of the host's bandwidth, as a NIC
  /// for storage or management does.
  bool slow = false;
};

/// An NVMe controller.
struct Drive : Attachment {
  std::string name;
  std::optional<std::string> model;
};

struct NumaNode {
  int id = 0;
  std::vector<int> cpus;
  std::optional<std::uint64_t> memory_bytes;
  std::optional<std::uint64_t> free_memory_bytes;
  std::optional<bool> device_memory;  ///< It is a GPU's memory, as on Grace Hopper.
};

struct Path {
  PciAddress a;  ///< The lower address.
  PciAddress b;
  std::optional<PathType> type;  ///< Over PCIe, also where a faster link exists.
  std::optional<int> nvlinks;    ///< Between NVIDIA GPUs: direct, or through NVSwitches.
  std::optional<bool> xgmi;      ///< Between AMD GPUs: whether XGMI joins them.
};

struct Topology {
  std::vector<DeviceTopology> devices;  ///< In the order of `Machine::devices`.
  std::vector<Nic> nics;                ///< By PCI address, as is `storage`.
  std::vector<Drive> storage;
  std::vector<NumaNode> numa_nodes;
  /// One for each pair of PCI addresses above, ordered by `a` and `b`. With over 256 addresses,
  /// only those that end at one of `devices`.
  std::vector<Path> paths;
  std::vector<std::string> warnings;
};

struct TopologyOptions {
  NicLevel nic_level = NicLevel::active;  ///< What a NIC must reach to be among `nearest_nics`.
};

/// The paths grow with the square of the GPUs. No other question has this limit.
inline constexpr std::size_t most_topology_gpus = 1024;

/// Throws Error if the machine has more than `most_topology_gpus`, not counting their instances.
WHICHGPU_API Topology topology(const Machine& machine, const TopologyOptions& options = {});

/// The path between two addresses, in either order. Null if there is none.
WHICHGPU_API const Path* find_path(const Topology& topology, const PciAddress& a,
                                   const PciAddress& b);

/// What `whichgpu topo --json` prints.
WHICHGPU_API std::string as_json(const Topology& topology);

WHICHGPU_API std::string_view to_string(PathType type);
WHICHGPU_API std::string_view to_string(NicLevel level);
WHICHGPU_API std::string_view to_string(NicRole role);

}  // namespace whichgpu
