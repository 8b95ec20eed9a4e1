// ZE_AFFINITY_MASK, where its numbers follow from files alone.
#pragma once

#include "runtimes/runtime.hpp"

namespace whichgpu {

/// Makes each available GPU `hidden` or `unknown`, as an inherited mask has it.
void apply_affinity_mask(const Snapshot& snapshot, std::vector<Device*> gpus);

/// Empty unless the number of each of `devices` is certain.
Variables affinity_environment(const Machine& machine, const std::vector<Device>& devices);

}  // namespace whichgpu
