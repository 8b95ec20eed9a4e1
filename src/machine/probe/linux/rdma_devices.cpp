#include "machine/probe/linux/rdma_devices.hpp"

#include <ifaddrs.h>
#include <netinet/in.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>

#include "machine/probe/linux/pci_bus.hpp"

namespace whichgpu {
namespace {

/// Every interface that is up gives itself a link-local IPv6 address, so those say nothing.
bool is_assigned_address(const sockaddr* address) {
  if (address == nullptr) return false;
  if (address->sa_family != AF_INET6) return address->sa_family == AF_INET;
  return !IN6_IS_ADDR_LINKLOCAL(&reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr);
}

std::optional<std::set<std::string>> addressed_interfaces() {
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) return std::nullopt;
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, ::freeifaddrs);
  std::set<std::string> names;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    // A second IPv4 address may carry a label, as in `ib0:1`.
    if (is_assigned_address(entry->ifa_addr)) names.emplace(split(entry->ifa_name, ':').front());
  }
  return names;
}

/// The address is often on a bond or a VLAN, which sysfs links as `upper_NAME`.
bool reaches_address(const SystemFiles& files, std::vector<std::string> stack,
                     const std::set<std::string>& addressed) {
  constexpr std::string_view upper = "upper_";
  std::set<std::string> seen;
  while (!stack.empty()) {
    const std::string name = std::move(stack.back());
    stack.pop_back();
    if (addressed.contains(name)) return true;
    if (!seen.insert(name).second) continue;
    for (const std::string& entry : files.list("/sys/class/net/" + name)) {
      if (entry.starts_with(upper)) stack.push_back(entry.substr(upper.size()));
    }
  }
  return false;
}

NicPortFacts read_port(const SystemFiles& nic, int number) {
  NicPortFacts port{number};
  const std::string path = "/ports/" + std::to_string(number);
  if (const auto state = nic.text(path + "/state")) {  // `4: ACTIVE`
    port.state = words(*state).back();
  }
  port.link_layer = nic.text(path + "/link_layer");
  const std::string rate = nic.text(path + "/rate").value_or("");  // `400 Gb/sec (4X NDR)`
  double gbps = 0;
  std::from_chars(rate.data(), rate.data() + rate.size(), gbps);
  if (gbps > 0 && gbps < 1e6) port.rate_gbps = gbps;
  return port;
}

/// Every adapter has a port 1, and the kernel numbers the others without gaps.
std::vector<NicPortFacts> read_ports(const SystemFiles& nic) {
  std::vector<NicPortFacts> ports{read_port(nic, 1)};
  for (int number = 2; nic.exists("/ports/" + std::to_string(number)); ++number) {
    ports.push_back(read_port(nic, number));
  }
  return ports;
}

/// A node's own folder names its NIC. The NIC's need not lead to the node: Soft RoCE has no parent,
/// and one PCI function can hold several NICs.
void find_verbs_nodes(const SystemFiles& files, bool whole_sysfs, std::vector<NicFacts>& nics) {
  std::map<std::string, std::string> node_of_nic;
  for (const std::string& node : files.list("/sys/class/infiniband_verbs")) {
    if (const auto nic = files.text("/sys/class/infiniband_verbs/" + node + "/ibdev")) {
      node_of_nic[*nic] = node;
    }
  }
  const bool has_dev = files.exists("/dev");
  for (NicFacts& nic : nics) {
    if (const auto node = node_of_nic.find(nic.name); node != node_of_nic.end()) {
      if (has_dev) nic.has_verbs_node = files.exists("/dev/infiniband/" + node->second);
    } else if (whole_sysfs) {
      // ib_uverbs is not loaded. A copy may just have left the folder out.
      nic.has_verbs_node = false;
    }
  }
}

double fastest_port(const NicFacts& nic) {
  double rate = 0;
  for (const NicPortFacts& port : nic.ports) rate = std::max(rate, port.rate_gbps.value_or(0));
  return rate;
}

/// Each four bytes of VPD are a request to the card's firmware. So only a card that could be the
/// management one is asked, which has several functions and is slower than the host's best.
void find_switch_management(const SystemFiles& files, std::vector<NicFacts>& nics) {
  constexpr std::size_t most_vpd_bytes = 1024;
  std::map<PciAddress, int> functions;
  double fastest = 0;
  for (const NicFacts& nic : nics) {
    if (nic.pci && !nic.physical_function) ++functions[nic.slot()];
    fastest = std::max(fastest, fastest_port(nic));
  }
  for (NicFacts& nic : nics) {
    if (!nic.pci || nic.physical_function || !nic.is_infiniband()) continue;
    if (functions[nic.slot()] == 1 && fastest_port(nic) >= fastest) continue;
    const auto vpd =
        files.bytes("/sys/class/infiniband/" + nic.name + "/device/vpd", most_vpd_bytes);
    if (vpd && !vpd->empty()) nic.manages_switches = contains(*vpd, "SMDL=SW_MNG");
  }
}

}  // namespace

std::vector<NicFacts> read_rdma_devices(const ProbeRequest& request) {
  const SystemFiles files(request);
  std::vector<NicFacts> nics;
  for (const std::string& name : files.list("/sys/class/infiniband")) {
    const std::string entry = "/sys/class/infiniband/" + name;
    const SystemFiles own = files.inside(entry);
    NicFacts& nic = nics.emplace_back(NicFacts{name});
    nic.pci = read_place_behind(files, entry);
    nic.ports = read_ports(own);
    nic.interfaces = own.list("/device/net");
    nic.physical_function = PciAddress::parse(own.link_name("/device/physfn").value_or(""));
  }
  if (nics.empty()) return nics;
  find_switch_management(files, nics);
  find_verbs_nodes(files, request.root.empty(), nics);
  const auto addressed = request.captured ? std::nullopt : addressed_interfaces();
  for (NicFacts& nic : nics) {
    if (addressed) nic.has_ip_address = reaches_address(files, nic.interfaces, *addressed);
    // udev names some interfaces after their MAC address, which a snapshot must not hold.
    std::erase_if(nic.interfaces, [](const std::string& interface) {
      return interface.starts_with("enx") && interface.size() == 15;
    });
  }
  return nics;
}

}  // namespace whichgpu
