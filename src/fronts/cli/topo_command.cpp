#include "fronts/cli/common_options.hpp"
#include "report/json/topology_json.hpp"
#include "report/text/results.hpp"
#include "report/text/topology_views.hpp"

namespace whichgpu::cli {
namespace {

enum class TopologyFormat { matrix, tree, dot };
constexpr auto enum_names(TopologyFormat /*tag*/) { return std::array{"matrix", "tree", "dot"}; }

int run_topo(const Arguments& arguments) {
  refuse_both(arguments, "json", "format");
  const auto format = arguments.choice<TopologyFormat>("format", "format");
  const TopologyOptions options = topology_options(arguments);
  DiscoverOptions discovery = wanted_discovery(arguments, std::nullopt);
  discovery.signals = Signals::none;
  const Topology found = topology(discover(discovery), options);
  if (arguments.has("json")) {
    write_json(found, print);
  } else if (format == TopologyFormat::dot) {
    print(topology_dot(found));
    print_warnings(found.warnings);
  } else {
    print_topology(found, format == TopologyFormat::tree ? topology_tree : topology_matrix);
  }
  return exit_yes;
}

}  // namespace

Command topo_command() {
  return {"topo", "Paths between GPUs, NICs and disks",
          with_machine_parameters(
              {{"--format", "matrix|tree|dot", "As nvidia-smi topo -m (default); a tree; Graphviz"},
               {"--nic-level", "present|active|ip",
                "What a NIC needs to count as nearest (default active)"},
               json_parameter()}),
          run_topo};
}

}  // namespace whichgpu::cli
