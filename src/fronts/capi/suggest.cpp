#include "fronts/capi/boundary.hpp"
#include "fronts/capi/handles.hpp"

using namespace whichgpu;
using namespace whichgpu::capi;

whichgpu_status whichgpu_suggest_json(const whichgpu_machine* machine, const char* const* options,
                                      char** json) {
  return produce_text(json, [&] {
    const NamedOptions given = read_options(options, {"package", "driver", "cuda", "python",
                                                      "python_version", "processor", "pypi_only"});
    const std::vector<Machine> machines = machines_of(*required(machine, "machine"), given);
    return as_json(
        suggest(machines, given.values("package"), target_options(machine->origin, given)));
  });
}
