#include "answers/topology/nics.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "answers/topology/paths.hpp"
#include "machine/identify/nic_roles.hpp"

namespace whichgpu {
namespace {

Nic nic_from(const NicFacts& facts, NicRole role) {
  Nic nic{facts.pci ? attachment_of(*facts.pci) : Attachment()};
  nic.name = facts.name;
  for (const NicPortFacts& port : facts.ports) {
    nic.ports.push_back({port.number, port.state, port.link_layer, port.rate_gbps});
  }
  nic.interfaces = facts.interfaces;
  nic.has_verbs_node = facts.has_verbs_node;
  nic.has_ip_address = facts.has_ip_address;
  if (std::ranges::any_of(nic.ports, is_active) && nic.has_verbs_node != false) {
    nic.level = nic.has_ip_address == true ? NicLevel::ip : NicLevel::active;
  }
  nic.role = role;
  nic.physical_function = facts.physical_function;
  return nic;
}

void mark_slow(std::vector<Nic>& nics) {
  std::map<double, double> bandwidth_by_rate;
  for (const Nic& nic : nics_for_jobs(nics, NicLevel::active)) {
    bandwidth_by_rate[active_rate(nic)] += active_rate(nic);
  }
  double usual = 0;
  double most = 0;
  for (const auto& [rate, bandwidth] : bandwidth_by_rate) {
    if (bandwidth < most) continue;
    usual = rate;
    most = bandwidth;
  }
  for (Nic& nic : nics) nic.slow = is_far_slower(active_rate(nic), usual);
}

}  // namespace

double active_rate(const Nic& nic) {
  double rate = 0;
  for (const NicPort& port : nic.ports) {
    if (is_active(port)) rate = std::max(rate, port.rate_gbps.value_or(0));
  }
  return rate;
}

std::vector<Nic> nics_of(const Machine& machine) {
  std::vector<Nic> nics;
  for (const NicRole role : nic_roles(machine)) {
    nics.push_back(nic_from(snapshot_of(machine).files.topology->nics[nics.size()], role));
  }
  mark_slow(nics);
  return nics;
}

std::vector<Nic> nics_for_jobs(const std::vector<Nic>& nics, NicLevel level) {
  // A pod sees the host's NICs in sysfs, but has the verbs node of its virtual function alone.
  std::set<PciAddress> usable;
  for (const Nic& nic : nics) {
    if (nic.level >= level && nic.pci_address) usable.insert(*nic.pci_address);
  }
  std::vector<Nic> kept;
  std::ranges::copy_if(nics, std::back_inserter(kept), [&](const Nic& nic) {
    return nic.level >= level && nic.role != NicRole::switch_management &&
           !(nic.physical_function && usable.contains(*nic.physical_function));
  });
  if (!std::ranges::all_of(kept, &Nic::slow)) std::erase_if(kept, std::mem_fn(&Nic::slow));
  return kept;
}

}  // namespace whichgpu
