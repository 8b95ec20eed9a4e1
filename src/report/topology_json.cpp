#include "report/parts_json.hpp"
#include "text/cpu_list.hpp"
#include "whichgpu/topology.hpp"

namespace whichgpu {
namespace {

void add_attachment(Json& json, const Attachment& attachment) {
  json["pci_address"] = json_fact(attachment.pci_address);
  json["numa_node"] = json_fact(attachment.numa_node);
  json["root_bus"] = json_fact(attachment.root_bus);
  Json bridges = Json::array();
  for (const PciAddress& bridge : attachment.bridges) bridges.push_back(bridge.to_string());
  json["bridges"] = std::move(bridges);
  json["pcie"] = {{"speed", json_fact(attachment.pcie.speed)},
                  {"max_speed", json_fact(attachment.pcie.max_speed)},
                  {"width", json_fact(attachment.pcie.width)},
                  {"max_width", json_fact(attachment.pcie.max_width)}};
}

Json topology_item(const DeviceTopology& located) {
  Json json = std::move(devices_json({located.device}).front());
  add_attachment(json, located);
  json["cpus"] = located.cpus.empty() ? Json() : Json(cpu_list_text(located.cpus));
  json["memory_nodes"] = located.memory_nodes;
  json["device_memory_node"] = json_fact(located.device_memory_node);
  json["nvlinks"] = json_fact(located.nvlinks);
  json["nvswitch_links"] = json_fact(located.nvswitch_links);
  json["nearest_nics"] = located.nearest_nics;
  json["nearest_storage"] = located.nearest_storage;
  return json;
}

Json topology_item(const Nic& nic) {
  Json json = {{"name", nic.name}};
  add_attachment(json, nic);
  json["level"] = json_fact(nic.level);
  json["ports"] = Json::array();
  for (const NicPort& port : nic.ports) {
    json["ports"].push_back({{"number", port.number},
                             {"state", json_fact(port.state)},
                             {"link_layer", json_fact(port.link_layer)},
                             {"rate_gbps", json_fact(port.rate_gbps)}});
  }
  json["interfaces"] = nic.interfaces;
  json["has_verbs_node"] = json_fact(nic.has_verbs_node);
  json["has_ip_address"] = json_fact(nic.has_ip_address);
  return json;
}

Json topology_item(const Drive& drive) {
  Json json = {{"name", drive.name}, {"model", json_fact(drive.model)}};
  add_attachment(json, drive);
  return json;
}

Json topology_item(const NumaNode& node) {
  return {{"id", node.id},
          {"cpus", cpu_list_text(node.cpus)},
          {"memory_bytes", json_fact(node.memory_bytes)},
          {"free_memory_bytes", json_fact(node.free_memory_bytes)},
          {"device_memory", json_fact(node.device_memory)}};
}

/// A large server has a thousand paths, and an initialiser list would copy each member twice.
Json topology_item(const Path& path) {
  Json::object_t members;
  members.reserve(5);
  members.emplace_back("a", json_fact(path.a));
  members.emplace_back("b", json_fact(path.b));
  members.emplace_back("type", json_fact(path.type));
  members.emplace_back("nvlinks", json_fact(path.nvlinks));
  members.emplace_back("xgmi", json_fact(path.xgmi));
  return members;
}

template <typename Item>
Json topology_list(const std::vector<Item>& items) {
  Json json = Json::array();
  for (const Item& item : items) json.push_back(topology_item(item));
  return json;
}

}  // namespace

std::string as_json(const Topology& topology) {
  Json json = json_result();
  json.get_ptr<Json::object_t*>()->reserve(8);
  json["devices"] = topology_list(topology.devices);
  json["nics"] = topology_list(topology.nics);
  json["storage"] = topology_list(topology.storage);
  json["numa_nodes"] = topology_list(topology.numa_nodes);
  json["paths"] = topology_list(topology.paths);
  json["warnings"] = topology.warnings;
  return json_text(json);
}

}  // namespace whichgpu
