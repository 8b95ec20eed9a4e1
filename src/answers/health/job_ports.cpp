#include <algorithm>

#include "answers/health/signals.hpp"
#include "machine/identify/nic_roles.hpp"

namespace whichgpu {

std::string JobPort::name() const {
  return nic->ports.size() == 1 ? nic->name : formatted("{}:{}", nic->name, facts->number);
}

std::vector<JobPort> job_ports(const Machine& machine) {
  const Snapshot& snapshot = snapshot_of(machine);
  std::vector<JobPort> ports;
  if (!snapshot.files.topology) return ports;
  std::map<std::string_view, const NicHealth*> healths;
  if (snapshot.files.health) {
    for (const NicHealth& nic : snapshot.files.health->nics) healths.emplace(nic.name, &nic);
  }
  const std::vector<NicRole> roles = nic_roles(machine);
  for (std::size_t i = 0; i < roles.size(); ++i) {
    if (roles[i] != NicRole::network) continue;
    const NicFacts& nic = snapshot.files.topology->nics[i];
    const NicHealth* health = healths[nic.name];
    for (const NicPortFacts& facts : nic.ports) {
      JobPort& port = ports.emplace_back(JobPort{&nic, &facts, nullptr});
      if (facts.state) port.active = facts.state->starts_with("ACTIVE");
      if (health == nullptr) continue;
      if (health->carrier == false) port.active = false;
      const auto own = std::ranges::find(health->ports, facts.number, &PortHealth::number);
      if (own != health->ports.end()) port.health = &*own;
    }
  }
  return ports;
}

std::vector<const NicFacts*> active_nics(const std::vector<JobPort>& ports) {
  std::vector<const NicFacts*> nics;
  for (const JobPort& port : ports) {
    if (port.active == true && (nics.empty() || nics.back() != port.nic)) nics.push_back(port.nic);
  }
  return nics;
}

}  // namespace whichgpu
