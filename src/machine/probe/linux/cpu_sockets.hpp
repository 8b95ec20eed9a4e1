#pragma once

#include "machine/probe/linux/system_files.hpp"

namespace whichgpu {

/// Empty unless sysfs gives the socket and the core of every CPU that is online.
std::vector<CpuSocketFacts> read_cpu_sockets(const SystemFiles& files);

}  // namespace whichgpu
