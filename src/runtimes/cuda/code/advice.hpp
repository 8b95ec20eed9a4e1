// The advice for code that does not fit.
#pragma once

#include "runtimes/cuda/code/coverage.hpp"
#include "runtimes/gate.hpp"

namespace whichgpu {

/// A build that has machine code for the GPU.
BuildNeed other_build_advice(const JudgeContext& judged);

/// The same for a file that runs as it is, and was built with that toolkit.
BuildNeed native_build_advice(const JudgeContext& judged, std::optional<int> toolkit_major);

/// For a file that has only some of its kernels for the GPU.
BuildNeed whole_build_advice(const JudgeContext& judged);

/// How to get a driver with that CUDA level, or a build that needs none.
Advice newer_driver_advice(const JudgeContext& judged, const Version& level);

/// The first driver that has that CUDA level and knows the GPU.
std::optional<Version> first_driver_for(const Device& device, const Version& level);

/// "No kernel image" has two opposite fixes, and this tells which.
FileJudgement unsupported_device(const JudgeContext& judged, const DeviceCode& code,
                                 const Coverage& coverage);

}  // namespace whichgpu
