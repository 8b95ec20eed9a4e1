#include "report/json/topology_json.hpp"

#include <utility>

#include "base/text/cpu_list.hpp"
#include "report/json/parts_json.hpp"

namespace whichgpu {
namespace {

void add_attachment(Json& json, const Attachment& attachment) {
  json["pci_address"] = json_fact(attachment.pci_address);
  json["numa_node"] = json_fact(attachment.numa_node);
  json["root_bus"] = json_fact(attachment.root_bus);
  json["bridges"] = json_list(attachment.bridges);
  const Pcie& pcie = attachment.pcie;
  json["pcie"] = {{"speed", json_fact(pcie.speed)},
                  {"max_speed", json_fact(pcie.max_speed)},
                  {"width", json_fact(pcie.width)},
                  {"max_width", json_fact(pcie.max_width)}};
}

Json located_json(const DeviceTopology& located) {
  Json json = device_json(located.device);
  add_attachment(json, located);
  json["cpus"] = located.cpus.empty() ? Json() : Json(cpu_list_text(located.cpus));
  json["memory_nodes"] = located.memory_nodes;
  json["device_memory_node"] = json_fact(located.device_memory_node);
  json["nvlinks"] = json_fact(located.nvlinks);
  json["nvswitch_links"] = json_fact(located.nvswitch_links);
  json["nearest_nics"] = located.nearest_nics;
  json["nearest_storage"] = located.nearest_storage;
  json["uplink_width"] = json_fact(located.pcie.uplink_width);
  json["uplink_max_width"] = json_fact(located.pcie.uplink_max_width);
  return json;
}

Json port_json(const NicPort& port) {
  return {{"number", port.number},
          {"state", json_fact(port.state)},
          {"link_layer", json_fact(port.link_layer)},
          {"rate_gbps", json_fact(port.rate_gbps)}};
}

Json nic_json(const Nic& nic) {
  Json json{{"name", nic.name}};
  add_attachment(json, nic);
  json["level"] = json_fact(nic.level);
  json["ports"] = json_list(nic.ports, port_json);
  json["interfaces"] = nic.interfaces;
  json["has_verbs_node"] = json_fact(nic.has_verbs_node);
  json["has_ip_address"] = json_fact(nic.has_ip_address);
  json["role"] = json_fact(nic.role);
  json["physical_function"] = json_fact(nic.physical_function);
  json["slow"] = nic.slow;
  return json;
}

Json drive_json(const Drive& drive) {
  Json json{{"name", drive.name}, {"model", json_fact(drive.model)}};
  add_attachment(json, drive);
  return json;
}

Json numa_node_json(const NumaNode& node) {
  return {{"id", node.id},
          {"cpus", cpu_list_text(node.cpus)},
          {"memory_bytes", json_fact(node.memory_bytes)},
          {"free_memory_bytes", json_fact(node.free_memory_bytes)},
          {"device_memory", json_fact(node.device_memory)}};
}

void append_path(std::string& text, const Path& path) {
  const std::string type = path.type ? '"' + std::string(to_string(*path.type)) + '"' : "null";
  const char* xgmi = path.xgmi == true ? "true" : "false";
  text.append(R"({"a": ")").append(path.a.to_string());
  text.append(R"(", "b": ")").append(path.b.to_string());
  text.append(R"(", "type": )").append(type);
  text.append(R"(, "nvlinks": )").append(path.nvlinks ? std::to_string(*path.nvlinks) : "null");
  text.append(R"(, "xgmi": )").append(path.xgmi ? xgmi : "null").append("}");
}

std::string without_paths(const Topology& topology) {
  Json json = json_result();
  json["devices"] = json_list(topology.devices, located_json);
  json["nics"] = json_list(topology.nics, nic_json);
  json["storage"] = json_list(topology.storage, drive_json);
  json["numa_nodes"] = json_list(topology.numa_nodes, numa_node_json);
  json["paths"] = Json::array();
  json["warnings"] = topology.warnings;
  return json_text(json);
}

}  // namespace

void write_json(const Topology& topology, const std::function<void(std::string_view text)>& sink) {
  const std::string rest = without_paths(topology);
  const std::size_t end_of_paths = rest.find(']', rest.rfind("\n  \"paths\""));
  sink(std::string_view(rest).substr(0, end_of_paths));
  std::string text;
  for (const Path& path : topology.paths) {
    append_path(text += "\n    ", path);
    text += &path == &topology.paths.back() ? "\n  " : ",";
    if (text.size() > 32768) sink(std::exchange(text, ""));
  }
  sink(text + rest.substr(end_of_paths));
}

std::string as_json(const Topology& topology) {
  std::string whole;
  write_json(topology, [&](std::string_view text) { whole += text; });
  return whole;
}

}  // namespace whichgpu
