#include "probe/linux/pci_bus.hpp"

#include "model/vendors.hpp"
#include "text/cpu_list.hpp"

namespace whichgpu {
namespace {

std::string pci_folder(const PciAddress& address) {
  return "/sys/bus/pci/devices/" + address.to_string();
}

std::optional<PciClass> read_pci_class(const SystemFiles& files, const std::string& folder) {
  const auto with_interface = files.number<std::uint32_t>(folder + "/class", 16);
  return with_interface ? std::optional(static_cast<PciClass>(*with_interface >> 8U))
                        : std::nullopt;
}

/// `16.0 GT/s PCIe`, or `Unknown`.
std::optional<double> read_link_speed(const SystemFiles& files, const std::string& path) {
  const std::string text = files.text(path).value_or("");
  double speed = 0;
  std::from_chars(text.data(), text.data() + text.size(), speed);
  return speed > 0 && speed < 10000 ? std::optional(speed) : std::nullopt;
}

/// A link that is down reads as 0 or 63, and a device without one as 255.
std::optional<int> read_link_width(const SystemFiles& files, const std::string& path) {
  const auto width = files.number(path);
  return width > 0 && width <= 32 ? width : std::nullopt;
}

std::optional<PcieLink> read_pcie_link(const SystemFiles& files) {
  // The kernel makes all four files or none.
  if (!files.exists("/current_link_width")) return std::nullopt;
  const PcieLink link{
      read_link_speed(files, "/current_link_speed"), read_link_speed(files, "/max_link_speed"),
      read_link_width(files, "/current_link_width"), read_link_width(files, "/max_link_width")};
  const bool any = link.speed || link.max_speed || link.width || link.max_width;
  return any ? std::optional(link) : std::nullopt;
}

std::optional<std::string> read_local_cpus(const SystemFiles& files) {
  auto cpus = parse_cpu_list(files.text("/local_cpulist").value_or("?"));
  if (!cpus) cpus = parse_cpu_mask(files.text("/local_cpus").value_or("?"));
  return cpus && !cpus->empty() ? std::optional(cpu_list_text(*cpus)) : std::nullopt;
}

bool is_suspended(const SystemFiles& files, const std::string& folder) {
  return files.text(folder + "/power/runtime_status") == "suspended";
}

bool is_worth_reading(const SystemFiles& files, const std::string& folder) {
  const auto pci_class = read_pci_class(files, folder);
  if (!pci_class || *pci_class >> 8U == 0x03 || pci_class == pci_class_accelerator) return true;
  constexpr PciClass signal_processor = 0x1180;  // AMD's NPUs, among many sensors.
  if (pci_class == signal_processor) return files.exists(folder + "/accel");
  return pci_class == pci_class_other_bridge &&
         files.number<std::uint16_t>(folder + "/vendor", 16) == vendor_nvidia;
}

}  // namespace

bool is_asleep(const SystemFiles& files, const PciAddress& address) {
  return is_suspended(files, pci_folder(address));
}

std::optional<PciAddress> last_pci_address(std::string_view path) {
  std::optional<PciAddress> last;
  for (const std::string_view part : split(path, '/')) {
    if (const auto address = PciAddress::parse(part)) last = address;
  }
  return last;
}

PciFunction read_pci_place(const SystemFiles& files, const PciAddress& address) {
  const std::string folder = pci_folder(address);
  PciFunction function;
  function.address = address;
  const SystemFiles own = files.inside(folder);
  if (const auto node = own.number("/numa_node"); node >= 0) function.numa_node = node;

  const std::string place = files.link(folder).value_or("");
  for (const std::string_view part : split(place, '/')) {
    if (!function.root_bus && part.starts_with("pci") && contains(part, ":")) {
      function.root_bus = part;
    }
    const auto above = PciAddress::parse(part);
    if (above && above != address) function.bridges.push_back(*above);
  }

  // The link's files read the configuration space, and that wakes the device.
  function.asleep = is_suspended(own, "");
  if (!function.asleep) function.link = read_pcie_link(own);
  return function;
}

PciFunction read_pci_function(const SystemFiles& files, const PciAddress& address) {
  PciFunction function = read_pci_place(files, address);
  const SystemFiles own = files.inside(pci_folder(address));
  function.pci_class = read_pci_class(own, "");
  function.vendor_id = own.number<std::uint16_t>("/vendor", 16);
  function.product_id = own.number<std::uint16_t>("/device", 16);
  function.driver = own.link_name("/driver");
  function.cpus = read_local_cpus(own);
  return function;
}

void read_pci_bus(const ProbeRequest& request, Snapshot& snapshot) {
  const SystemFiles files(request);
  const auto names = files.list("/sys/bus/pci/devices");
  if (names.empty()) return;
  auto& functions = snapshot.files.pci.emplace();
  const SystemFiles bus = files.inside("/sys/bus/pci/devices");
  for (const std::string& name : names) {
    const auto address = PciAddress::parse(name);
    if (!address || !is_worth_reading(bus, '/' + name)) continue;
    PciFunction& function = functions.emplace_back(read_pci_function(files, *address));
    // An SR-IOV function's ids read as ones too, but not the class that follows them.
    function.unresponsive = !function.asleep && files.bytes(pci_folder(*address) + "/config", 12) ==
                                                    std::string(12, '\xff');
  }
}

}  // namespace whichgpu
