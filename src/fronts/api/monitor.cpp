#include "whichgpu/monitor.hpp"

#include "fronts/api/discover.hpp"
#include "machine/probe/memory_watch.hpp"
#include "runtimes/runtime.hpp"
#include "whichgpu/error.hpp"

namespace whichgpu {

struct Monitor::State {
  Machine discovered;
  std::optional<MemoryWatch> watch;  ///< Empty for a snapshot.
};

Monitor::Monitor(const DiscoverOptions& options) : state_(std::make_unique<State>()) {
  if (options.depth == Depth::launch) {
    throw Error(ErrorKind::invalid_argument,
                "a monitor runs no kernel, whose outcome would go stale; use depth runtime");
  }
  state_->discovered = discover(options);
  if (!options.from.empty()) return;
  // The caller may go to another folder.
  ProbeRequest request = request_for(options);
  HelperOptions helpers = helpers_for(options);
  for (std::filesystem::path* path : {&request.root, &helpers.program}) {
    if (!path->empty()) *path = std::filesystem::absolute(*path);
  }
  state_->watch.emplace(state_->discovered, std::move(request), std::move(helpers));
  static_cast<void>(refresh());  // The helper's start is paid here, and by no refresh.
}

Monitor::Monitor(Monitor&& other) noexcept = default;
Monitor& Monitor::operator=(Monitor&& other) noexcept = default;
Monitor::~Monitor() = default;

Machine Monitor::refresh() const {
  if (!state_) throw Error(ErrorKind::invalid_argument, "the monitor has been moved from");
  if (!state_->watch) return state_->discovered;
  auto snapshot = std::make_shared<Snapshot>(*state_->discovered.snapshot);
  const std::map<Uuid, MemoryReading> readings = state_->watch->refresh(*snapshot);
  Machine machine = identify(std::move(snapshot));
  for (Device& device : machine.devices) {
    const auto reading = device.uuid ? readings.find(*device.uuid) : readings.end();
    if (reading != readings.end() && !device.free_memory_bytes) {
      device.unreadable["free_memory_bytes"] = reading->second.failure;
    }
  }
  return machine;
}

}  // namespace whichgpu
