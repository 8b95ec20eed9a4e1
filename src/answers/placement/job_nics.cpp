#include "answers/placement/job_nics.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "answers/placement/launchers.hpp"
#include "answers/topology/nics.hpp"
#include "answers/topology/surroundings.hpp"
#include "base/text/format.hpp"
#include "base/text/strings.hpp"

namespace whichgpu {
namespace {

/// Anything else would be read as the syntax of UCX's list.
bool is_plain_name(std::string_view name) {
  return !name.empty() && name.find_first_of(",:=^ \t\n") == std::string_view::npos;
}

/// The NICs that a job could use, each with only such ports.
std::vector<Nic> usable_nics(const std::vector<Nic>& all, NicLevel level) {
  std::vector<Nic> nics = nics_for_jobs(all, level);
  std::erase_if(nics, [&](const Nic& nic) { return !is_plain_name(nic.name); });
  for (Nic& nic : nics) {
    if (nic.level == NicLevel::present) continue;
    const double best = active_rate(nic);
    std::erase_if(nic.ports, [&](const NicPort& port) {
      return !is_active(port) || is_far_slower(port.rate_gbps.value_or(0), best);
    });
  }
  return nics;
}

/// InfiniBand and Ethernet ports cannot reach each other, and NCCL refuses a mix. So all the ranks
/// of a host keep to the link layer that has the most bandwidth there.
void keep_main_link_layer(std::vector<Nic>& nics) {
  std::map<std::string, double> bandwidth;
  for (const Nic& nic : nics) {
    for (const NicPort& port : nic.ports) {
      if (!port.link_layer) continue;
      bandwidth[*port.link_layer] += is_active(port) ? port.rate_gbps.value_or(1) : 0;
    }
  }
  if (bandwidth.size() < 2) return;
  const std::string main = std::ranges::max_element(bandwidth, {}, [](const auto& layer) {
                             return std::pair(layer.second, layer.first == "InfiniBand");
                           })->first;
  for (Nic& nic : nics) {
    std::erase_if(nic.ports,
                  [&](const NicPort& port) { return port.link_layer.value_or(main) != main; });
  }
  std::erase_if(nics, [](const Nic& nic) { return nic.ports.empty(); });
}

}  // namespace

void plan_nics(const std::vector<const DeviceTopology*>& gpus, const Topology& found,
               const NumaLayout& numa, NicLevel level, const Launch& launch, Placement& placement) {
  std::vector<Nic> nics = usable_nics(found.nics, level);
  keep_main_link_layer(nics);
  std::set<std::string> nearest;
  for (const DeviceTopology* gpu : gpus) {
    for (std::string& name : nearest_nics(nics, *gpu, numa)) nearest.insert(std::move(name));
  }
  std::vector<std::string> ports;
  for (const Nic& nic : nics) {
    if (!nearest.contains(nic.name)) continue;
    placement.nics.push_back(nic.name);
    for (const NicPort& port : nic.ports) {
      ports.push_back(formatted("{}:{}", nic.name, port.number));
    }
  }
  if (ports.empty()) {
    // Many a job needs no NIC, but not one that asked for this.
    if (level == NicLevel::ip) {
      placement.warnings.emplace_back("no NIC is active and has an IP address, so none is chosen");
    }
    return;
  }
  // NCCL_IB_HCA is left alone. NCCL finds the nearest NICs itself, and cannot build its rings if
  // the ranks of a host are given different ones.
  if (!launch.environment.contains(ucx_nic_variable)) {
    placement.environment[ucx_nic_variable] = join(ports, ",");
  }
}

}  // namespace whichgpu
