#include "probe/linux/rdma_devices.hpp"

#include <ifaddrs.h>
#include <netinet/in.h>

#include <algorithm>
#include <memory>
#include <set>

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

std::vector<NicPortFacts> read_ports(const SystemFiles& files) {
  std::vector<NicPortFacts> ports;
  for (const std::string& name : files.list("/ports")) {
    const auto number = parse_integer<int>(name);
    if (!number) continue;
    NicPortFacts& port = ports.emplace_back(NicPortFacts{*number});
    const std::string path = "/ports/" + name;
    if (const auto state = files.text(path + "/state")) {  // `4: ACTIVE`
      port.state = words(*state).back();
    }
    port.link_layer = files.text(path + "/link_layer");
    const std::string rate = files.text(path + "/rate").value_or("");  // `400 Gb/sec (4X NDR)`
    double gbps = 0;
    std::from_chars(rate.data(), rate.data() + rate.size(), gbps);
    if (gbps > 0 && gbps < 1e6) port.rate_gbps = gbps;
  }
  std::ranges::sort(ports, {}, &NicPortFacts::number);
  return ports;
}

std::optional<bool> find_verbs_node(const SystemFiles& files, const SystemFiles& nic,
                                    bool whole_sysfs) {
  const auto nodes = nic.list("/device/infiniband_verbs");
  // On a live system that means ib_uverbs is not loaded; a copy may just have left the folder out.
  if (nodes.empty()) return whole_sysfs ? std::optional(false) : std::nullopt;
  if (!files.exists("/dev")) return std::nullopt;
  return std::ranges::any_of(
      nodes, [&](const std::string& node) { return files.exists("/dev/infiniband/" + node); });
}

}  // namespace

std::vector<NicFacts> read_rdma_devices(const ProbeRequest& request) {
  const SystemFiles files(request);
  const auto names = files.list("/sys/class/infiniband");
  const auto addressed = request.captured || names.empty() ? std::nullopt : addressed_interfaces();
  std::vector<NicFacts> nics;
  for (const std::string& name : names) {
    const SystemFiles own = files.inside("/sys/class/infiniband/" + name);
    NicFacts& nic = nics.emplace_back(NicFacts{name});
    nic.ports = read_ports(own);
    nic.interfaces = own.list("/device/net");
    nic.has_verbs_node = find_verbs_node(files, own, request.root.empty());
    if (addressed) nic.has_ip_address = reaches_address(files, nic.interfaces, *addressed);
    // udev names some interfaces after their MAC address, which a snapshot must not hold.
    std::erase_if(nic.interfaces, [](const std::string& interface) {
      return interface.starts_with("enx") && interface.size() == 15;
    });
  }
  return nics;
}

}  // namespace whichgpu
