#pragma once

#include "machine/probe/nvml_abi.hpp"
#include "machine/probe/source.hpp"

namespace whichgpu {

inline constexpr unsigned most_nvlinks = 36;

os::SharedLibrary load_nvml();
std::optional<PciAddress> nvml_address(const nvml_abi::PciInfo& pci);

/// Who computes on a GPU or a MIG instance, and the largest holders of its memory.
void ask_nvml_processes(const DriverCalls& nvml, nvml_abi::Handle handle,
                        std::optional<int>& compute_processes, std::vector<GpuProcess>& holders);
/// Empty unless confidential computing is on.
std::optional<bool> ask_confidential_readiness(const DriverCalls& nvml);
/// Compute mode, processes and licence.
void ask_nvml_details(const DriverCalls& nvml, nvml_abi::Handle handle, NvmlDevice& device);
/// Power limit and bandwidth.
void ask_nvml_ratings(const DriverCalls& nvml, nvml_abi::Handle handle, NvmlDevice& device);
/// Error counters, and the states of its memory, clocks and links.
void ask_nvml_health(const DriverCalls& nvml, nvml_abi::Handle handle, bool thorough,
                     NvmlDevice& device);
void ask_nvml_affinities(const DriverCalls& nvml, nvml_abi::Handle handle, NvmlDevice& device);
void ask_nvlink_peers(const DriverCalls& nvml, nvml_abi::Handle handle, NvmlDevice& device);

}  // namespace whichgpu
