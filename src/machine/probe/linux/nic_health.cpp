// What each RDMA device's ports have been through, and whether this process may use it.
#include <unistd.h>

#include "base/text/format.hpp"
#include "machine/probe/linux/health_files.hpp"

namespace whichgpu {
namespace {

PortHealth read_port_health(const SystemFiles& nic, int number) {
  const SystemFiles own = nic.inside(formatted("/ports/{}", number));
  PortHealth port{number};
  if (const auto state = own.text("/phys_state")) {  // `5: LinkUp`
    port.physical_state = trim(std::string_view(*state).substr(state->find(':') + 1));
  }
  port.link_downed = read_counter(own, "/counters/link_downed");
  port.integrity_errors = read_counter(own, "/counters/local_link_integrity_errors");
  port.buffer_overruns = read_counter(own, "/counters/excessive_buffer_overrun_errors");
  port.symbol_errors = read_counter(own, "/counters/symbol_error");
  return port;
}

/// `access` applies a control group's device rules too, and does not reach the driver.
std::map<std::string, int> verbs_errno_by_nic(const SystemFiles& files) {
  std::map<std::string, int> numbers;
  for (const std::string& node : files.list("/sys/class/infiniband_verbs")) {
    const auto nic = files.text("/sys/class/infiniband_verbs/" + node + "/ibdev");
    const std::string path = files.locate("/dev/infiniband/" + node);
    if (nic) numbers[*nic] = ::access(path.c_str(), R_OK | W_OK) == 0 ? 0 : errno;
  }
  return numbers;
}

}  // namespace

std::vector<NicHealth> read_nic_health(const ProbeRequest& request, const TopologyFacts& topology) {
  const SystemFiles files(request);
  std::map<std::string, int> verbs;
  if (!request.captured && files.exists("/dev")) verbs = verbs_errno_by_nic(files);
  std::vector<NicHealth> nics;
  for (const NicFacts& known : topology.nics) {
    const SystemFiles own = files.inside("/sys/class/infiniband/" + known.name);
    NicHealth& nic = nics.emplace_back(NicHealth{known.name});
    std::vector<std::string> marks;
    for (const char* file : {"/device/vendor", "/device/device", "/board_id"}) {
      if (auto mark = own.text(file)) marks.push_back(std::move(*mark));
    }
    if (!marks.empty()) nic.model = join(marks, " ");
    nic.is_efa = nic.model.value_or("").starts_with("0x1d0f 0xefa") ||
                 own.link_name("/device/driver") == "efa";
    if (nic.is_efa && !known.interfaces.empty()) {
      const auto carrier = own.number("/device/net/" + known.interfaces.front() + "/carrier");
      if (carrier) nic.carrier = *carrier != 0;
    }
    if (const auto node = verbs.find(nic.name); node != verbs.end()) nic.verbs_errno = node->second;
    for (const NicPortFacts& port : known.ports) {
      nic.ports.push_back(read_port_health(own, port.number));
    }
  }
  return nics;
}

}  // namespace whichgpu
