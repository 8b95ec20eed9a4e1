#include "answers/topology/surroundings.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "answers/topology/nics.hpp"
#include "answers/topology/paths.hpp"
#include "base/text/cpu_list.hpp"
#include "machine/identify/nvlinks.hpp"

namespace whichgpu {
namespace {

std::vector<int> listed(const std::optional<std::string>& list) {
  return parse_cpu_list(list.value_or("")).value_or(std::vector<int>());
}

template <typename Part>
void sort_by_address(std::vector<Part>& parts) {
  std::ranges::sort(parts, {}, [](const Part& part) {
    return std::tuple(!part.pci_address, part.pci_address, std::string_view(part.name));
  });
}

template <typename Part>
std::vector<std::string> nearest_of(const std::vector<Part>& parts, const Attachment& from,
                                    const NumaLayout& numa) {
  std::vector<std::string> names;
  int least = longest_pcie_path - 1;  // What is not in the PCI tree is near nothing.
  for (const Part& part : parts) {
    const int length = path_length(from, part, numa);
    if (length > least) continue;
    if (length < least) names.clear();
    least = length;
    names.push_back(part.name);
  }
  return names;
}

/// Where sysfs knows no node it lists every CPU, so any other source is then better.
std::vector<int> cpus_near(const Device& device, const Snapshot& snapshot, const NumaLayout& numa) {
  const PciFunction* function = snapshot.pci_function(device.pci_address);
  const NvmlDevice* nvml = snapshot.nvml_device(device);
  if (function != nullptr && function->numa_node && function->cpus) return listed(function->cpus);
  if (nvml != nullptr && nvml->cpus) return listed(nvml->cpus);
  if (const NumaNode* node = numa.find(device.numa_node); node != nullptr && !node->cpus.empty()) {
    return node->cpus;
  }
  return listed(function != nullptr ? function->cpus : std::nullopt);
}

std::vector<int> memory_near(const Device& device, const Snapshot& snapshot,
                             const NumaLayout& numa) {
  if (device.numa_node) return numa.host_memory_near(*device.numa_node);
  const NvmlDevice* nvml = snapshot.nvml_device(device);
  std::set<int> nodes;
  for (const int id : listed(nvml != nullptr ? nvml->numa_nodes : std::nullopt)) {
    const std::vector<int> host = numa.host_memory_near(id);
    nodes.insert(host.begin(), host.end());
  }
  return {nodes.begin(), nodes.end()};
}

/// Where sysfs knows no nodes, NVML may know the GPUs'. A host bridge is on one node, so they tell
/// that of everything on their root bus, unless they disagree, as on a virtual machine's one bus.
void take_nodes_from_gpus(Topology& found) {
  std::map<std::string, std::set<std::optional<int>>> nodes_of_bus;
  for (const DeviceTopology& gpu : found.devices) {
    if (gpu.root_bus) nodes_of_bus[*gpu.root_bus].insert(gpu.numa_node);
  }
  const auto complete = [&](Attachment& part) {
    if (part.numa_node || !part.root_bus) return;
    const auto& nodes = nodes_of_bus[*part.root_bus];
    if (nodes.size() == 1) part.numa_node = *nodes.begin();
  };
  std::ranges::for_each(found.nics, complete);
  std::ranges::for_each(found.storage, complete);
}

DeviceTopology locate(const Device& device, const Snapshot& snapshot, const NumaLayout& numa) {
  DeviceTopology located{attachment_of(device, snapshot), device};
  located.cpus = cpus_near(device, snapshot, numa);
  located.memory_nodes = memory_near(device, snapshot, numa);
  located.nvlinks = nvlink_count(device, snapshot);
  located.nvswitch_links = nvswitch_link_count(device, snapshot);
  if (snapshot.files.topology && device.pci_address) {
    for (const NumaNodeFacts& node : snapshot.files.topology->numa_nodes) {
      if (node.gpu == device.pci_address) located.device_memory_node = node.id;
    }
  }
  return located;
}

}  // namespace

std::vector<std::string> nearest_nics(const std::vector<Nic>& nics, const Attachment& from,
                                      const NumaLayout& numa) {
  return nearest_of(nics, from, numa);
}

Topology surroundings(const Machine& machine, const TopologyOptions& options) {
  const Snapshot& snapshot = snapshot_of(machine);
  const NumaLayout numa(machine);
  Topology found;
  found.warnings = machine.warnings;
  found.numa_nodes = numa.nodes();
  if (const auto& facts = snapshot.files.topology) {
    found.nics = nics_of(machine);
    for (const DriveFacts& drive : facts->drives) {
      found.storage.push_back({attachment_of(drive.pci), drive.name, drive.model});
    }
  } else {
    found.warnings.emplace_back("NICs, drives, NUMA nodes and NVLinks were not read");
  }
  sort_by_address(found.nics);
  sort_by_address(found.storage);

  for (const Device& device : machine.devices) {
    found.devices.push_back(locate(device, snapshot, numa));
  }
  take_nodes_from_gpus(found);
  const std::vector<Nic> for_jobs = nics_for_jobs(found.nics, options.nic_level);
  for (DeviceTopology& located : found.devices) {
    located.nearest_nics = nearest_of(for_jobs, located, numa);
    located.nearest_storage = nearest_of(found.storage, located, numa);
  }
  return found;
}

}  // namespace whichgpu
