#pragma once

#include "base/text/cpu_list.hpp"
#include "base/text/strings.hpp"
#include "machine/snapshot/snapshot.hpp"

namespace whichgpu {

using SocketCores = std::vector<std::vector<int>>;  ///< The CPUs of each core.

/// In the order of hwloc's and Slurm's logical numbers. Empty if they are unknown.
inline std::vector<SocketCores> cores_by_socket(const Snapshot& snapshot) {
  constexpr std::size_t most_cpus = 1 << 16;
  if (!snapshot.files.topology) return {};
  std::vector<SocketCores> sockets;
  std::size_t cpus = 0;
  for (const CpuSocketFacts& socket : snapshot.files.topology->sockets) {
    SocketCores& cores = sockets.emplace_back();
    for (const std::string_view core : words(socket.cores)) {
      cores.push_back(parse_cpu_list(core).value_or(std::vector<int>()));
      cpus += cores.back().size();
      if (cores.back().empty() || cpus > most_cpus) return {};
    }
  }
  return sockets;
}

}  // namespace whichgpu
