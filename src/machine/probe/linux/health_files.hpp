// The parts of `HealthFiles`, each of which has a file of its own.
#pragma once

#include "machine/probe/linux/system_files.hpp"

namespace whichgpu {

Counter read_counter(const SystemFiles& files, const std::string& path);

/// The records of /dev/kmsg; empty if it may not be read.
std::optional<std::string> read_log_records(const SystemFiles& files);

/// For the GPUs and NICs that `snapshot` has, and the bridges above them.
std::vector<PciHealth> read_pci_health(const SystemFiles& files, const Snapshot& snapshot,
                                       bool whole_node);
std::vector<NicHealth> read_nic_health(const ProbeRequest& request, const TopologyFacts& topology);
NvidiaHealthFiles read_nvidia_health(const ProbeRequest& request, Counter uptime_seconds);

}  // namespace whichgpu
