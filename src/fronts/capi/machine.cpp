#include <utility>

#include "fronts/capi/boundary.hpp"
#include "fronts/capi/handles.hpp"

using namespace whichgpu;
using namespace whichgpu::capi;

struct whichgpu_monitor {
  Monitor value;
  Origin origin;
};

namespace {

NamedOptions read_discovery_options(const char* const* options) {
  return read_options(options, {"depth", "timeout", "from", "root", "helper_path", "topology",
                                "signals", "ranking"});
}

}  // namespace

whichgpu_status whichgpu_discover(const char* const* options, whichgpu_machine** machine) {
  return produce(machine, [&] {
    const NamedOptions given = read_discovery_options(options);
    return new whichgpu_machine{discover(discover_options(given)), origin_of(given)};
  });
}

whichgpu_status whichgpu_monitor_open(const char* const* options, whichgpu_monitor** monitor) {
  return produce(monitor, [&] {
    const NamedOptions given = read_discovery_options(options);
    return new whichgpu_monitor{Monitor(discover_options(given)), origin_of(given)};
  });
}

void whichgpu_monitor_free(whichgpu_monitor* monitor) { delete monitor; }

whichgpu_status whichgpu_monitor_refresh(const whichgpu_monitor* monitor,
                                         whichgpu_machine** machine) {
  return produce(machine, [&] {
    return new whichgpu_machine{required(monitor, "monitor")->value.refresh(), monitor->origin};
  });
}

whichgpu_status whichgpu_hypothetical_machine(const char* const* options,
                                              whichgpu_machine** machine) {
  return produce(machine, [&] {
    const NamedOptions given = read_options(options, {"gpu", "driver", "cuda", "os"});
    if (!given.has("gpu")) throw Error(ErrorKind::invalid_argument, "give at least one gpu");
    HypotheticalOptions wanted = hypothetical_options(given);
    std::vector<Version> drivers = supposed_drivers(given);
    if (drivers.size() == 1) wanted.driver = std::exchange(drivers, {}).front();
    return new whichgpu_machine{hypothetical_machine(wanted), origin_of(given), std::move(drivers)};
  });
}

void whichgpu_machine_free(whichgpu_machine* machine) { delete machine; }

size_t whichgpu_machine_device_count(const whichgpu_machine* machine) {
  return count_of(machine, &whichgpu_machine::devices);
}

const whichgpu_device* whichgpu_machine_device(const whichgpu_machine* machine, size_t position) {
  return item_of(machine, &whichgpu_machine::devices, position);
}

whichgpu_status whichgpu_find_device(const whichgpu_machine* machine, const char* key,
                                     const whichgpu_device** device) {
  return produce(device, [&] {
    const Machine& value = required(machine, "machine")->value;
    return &machine->devices[&find_device(value, required(key, "key")) - value.devices.data()];
  });
}

size_t whichgpu_machine_warning_count(const whichgpu_machine* machine) {
  return value_count(machine, &Machine::warnings);
}

const char* whichgpu_machine_warning(const whichgpu_machine* machine, size_t position) {
  return value_text(machine, &Machine::warnings, position);
}

whichgpu_status whichgpu_machine_json(const whichgpu_machine* machine, char** json) {
  return produce_text(json, [&] { return as_json(required(machine, "machine")->value); });
}

whichgpu_status whichgpu_topology_json(const whichgpu_machine* machine, const char* const* options,
                                       char** json) {
  return produce_text(json, [&] {
    const TopologyOptions wanted = topology_options(read_options(options, {"nic_level"}));
    return as_json(topology(required(machine, "machine")->value, wanted));
  });
}

whichgpu_status whichgpu_snapshot_json(const whichgpu_machine* machine, const char* const* options,
                                       char** json) {
  return produce_text(json, [&] {
    const SnapshotOptions wanted = snapshot_options(read_options(options, {"identify_host"}));
    return snapshot_json(required(machine, "machine")->value, wanted);
  });
}

whichgpu_status whichgpu_save_snapshot(const whichgpu_machine* machine, const char* path,
                                       const char* const* options) {
  return guarded([&] {
    const SnapshotOptions wanted = snapshot_options(read_options(options, {"identify_host"}));
    save_snapshot(required(machine, "machine")->value, text_path(required(path, "path")), wanted);
  });
}
