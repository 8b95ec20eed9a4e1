// A machine's NICs, and which of them carry jobs' traffic.
#pragma once

#include "whichgpu/topology.hpp"

namespace whichgpu {

/// In the snapshot's order.
std::vector<Nic> nics_of(const Machine& machine);

/// Those that reach `level`, but no management port, no virtual function whose parent would do, and
/// no slow one unless all that are left are slow.
std::vector<Nic> nics_for_jobs(const std::vector<Nic>& nics, NicLevel level);

inline bool is_active(const NicPort& port) { return port.state == "ACTIVE"; }
/// Of its fastest active port, in Gb/s; 0 if that is unknown.
double active_rate(const Nic& nic);
/// Half the rate is a link of the generation before, or a split cable, and is often meant for jobs.
inline bool is_far_slower(double rate, double usual) { return rate > 0 && 2 * rate < usual; }

}  // namespace whichgpu
