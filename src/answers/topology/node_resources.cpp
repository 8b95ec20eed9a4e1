#include "answers/topology/node_resources.hpp"

#include <algorithm>
#include <set>

#include "answers/topology/nics.hpp"
#include "answers/topology/surroundings.hpp"
#include "base/text/format.hpp"
#include "machine/identify/cpu_cores.hpp"
#include "machine/identify/kfd.hpp"
#include "machine/identify/nvlinks.hpp"
#include "machine/identify/xgmi.hpp"
#include "model/vendors.hpp"
#include "runtimes/runtime.hpp"

namespace whichgpu {
namespace {

/// Unless it is given `allow_ecores`, slurmd takes Intel's E-cores out before it numbers the rest
/// (xcpuinfo.c). It keeps the small cores of other vendors.
std::vector<SocketCores> schedulable_cores(const Snapshot& snapshot) {
  std::vector<SocketCores> sockets = cores_by_socket(snapshot);
  if (sockets.empty()) return sockets;
  const auto kept = parse_cpu_list(snapshot.files.topology->performance_cpus.value_or(""));
  if (!kept || kept->empty()) return sockets;
  for (SocketCores& socket : sockets) {
    std::erase_if(socket, [&](const std::vector<int>& core) {
      return !std::ranges::binary_search(*kept, core.front());
    });
  }
  return sockets;
}

/// Slurm refuses a node whose GPU has part of a socket, and takes all sockets to be of one size.
std::vector<int> cores_of_sockets_near(const std::vector<int>& cpus,
                                       const std::vector<SocketCores>& sockets) {
  const auto is_near = [&](const std::vector<int>& core) {
    return std::ranges::binary_search(cpus, core.front());
  };
  std::vector<int> cores;
  int first = 0;
  for (const SocketCores& socket : sockets) {
    if (socket.size() != sockets.front().size()) return {};
    const int end = first + static_cast<int>(socket.size());
    if (std::ranges::any_of(socket, is_near)) {
      for (int core = first; core < end; ++core) cores.push_back(core);
    }
    first = end;
  }
  return cores;
}

/// As Slurm's own detection counts them: links to a switch are none.
void add_direct_links(std::vector<GpuResource>& resources, const Snapshot& snapshot) {
  if (resources.size() > most_topology_gpus) return;
  std::vector<NvlinkPorts> ports;
  for (const GpuResource& resource : resources) {
    if (is_slice(resource.device) || !nvlink_count(resource.device, snapshot)) return;
    ports.emplace_back(resource.device, snapshot);
  }
  for (std::size_t from = 0; from < ports.size(); ++from) {
    for (std::size_t to = 0; to < ports.size(); ++to) {
      resources[from].links.push_back(
          from == to ? -1 : ports[from].direct_links_to(ports[to]).value_or(0));
    }
  }
}

/// A GPU that is passed to a guest, or that the driver is told to leave alone, is not this node's.
bool is_set_aside(const Device& device, const Snapshot& snapshot) {
  const ProcfsGpu* procfs = snapshot.procfs_gpu(device);
  return device.kernel_driver.value_or("").find("vfio") != std::string::npos ||
         (procfs != nullptr && procfs->excluded);
}

/// Drops the models of which the compute driver runs no card, such as an old card for the console.
/// An undriven card stays, as a gap, if no card is driven or another of its model is.
void drop_undriven_models(std::vector<DeviceTopology>& devices, const Snapshot& snapshot) {
  std::set<std::optional<std::uint16_t>> models;
  std::set<std::optional<std::string>> drivers;
  for (const DeviceTopology& located : devices) {
    if (runtime_of(located.device).scheduling.device_files(located.device, snapshot).empty()) {
      continue;
    }
    models.insert(located.device.product_id);
    drivers.insert(located.device.kernel_driver);
  }
  std::erase_if(devices, [&](const DeviceTopology& located) {
    const Device& device = located.device;
    return !models.empty() && has_source(device, "pci") && !models.contains(device.product_id) &&
           !drivers.contains(device.kernel_driver);
  });
}

void keep_compute_gpus(std::vector<DeviceTopology>& devices, const Snapshot& snapshot) {
  std::erase_if(devices, [&](const DeviceTopology& located) {
    return runtime_of(located.device).scheduling.device_files == nullptr ||
           is_set_aside(located.device, snapshot);
  });
  const auto priority = [](const DeviceTopology& located) {
    return std::pair(located.device.integrated != true, runtime_of(located.device).priority);
  };
  if (devices.empty()) return;
  const auto highest = priority(std::ranges::max(devices, {}, priority));
  std::erase_if(devices,
                [&](const DeviceTopology& located) { return priority(located) < highest; });
  drop_undriven_models(devices, snapshot);
}

/// Without its driver's word, a GPU that is divided would pass for a whole one.
std::vector<std::string> gaps_in(const std::vector<DeviceTopology>& gpus,
                                 const Snapshot& snapshot) {
  std::vector<std::string> gaps;
  for (const ProbeFailure& failure : snapshot.failures) {
    if (failure.depth <= Depth::management) gaps.push_back(describe(failure));
  }
  for (const DeviceTopology& gpu : gpus) {
    if (runtime_of(gpu.device).startup && snapshot.nvml_device(gpu.device) == nullptr &&
        snapshot.depth != Depth::files) {
      gaps.push_back(
          formatted("NVML does not show {}; `whichgpu doctor` says why", describe(gpu.device)));
    }
  }
  return gaps;
}

}  // namespace

NodeResources node_resources(const Machine& machine) {
  const Snapshot& snapshot = snapshot_of(machine);
  const std::vector<SocketCores> sockets = schedulable_cores(snapshot);
  const XgmiFabric fabric(snapshot);
  Topology found = surroundings(machine);
  keep_compute_gpus(found.devices, snapshot);
  NodeResources node;
  node.nics = nics_for_jobs(found.nics, NicLevel::active);
  node.has_xgmi =
      !found.devices.empty() && std::ranges::all_of(found.devices, [&](const DeviceTopology& one) {
        return fabric.peer_count(one.device) > 0;
      });
  for (const DeviceTopology& located : found.devices) {
    const Device& device = located.device;
    if (!is_slice(device)) node.gpus.push_back(located);
    if (device.availability == Availability::partitioned) continue;
    auto files = runtime_of(device).scheduling.device_files(device, snapshot);
    if (files.empty()) {
      node.without_files.push_back(device);
    } else {
      node.resources.push_back(
          {device, std::move(files), cores_of_sockets_near(located.cpus, sockets), {}});
    }
  }
  std::ranges::stable_sort(node.resources, {}, [&](const GpuResource& resource) {
    const KfdNode* own = kfd_node_of(resource.device, snapshot);
    return own != nullptr ? own->id : 0;
  });
  add_direct_links(node.resources, snapshot);
  node.gaps = gaps_in(node.gpus, snapshot);
  return node;
}

}  // namespace whichgpu
