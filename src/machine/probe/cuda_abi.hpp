// The part of CUDA's driver API that we call. tests/abi holds it to the real cuda.h.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "machine/probe/vendor_library.hpp"

// clang-format off
#define WHICHGPU_CUDA_FUNCTIONS(F)                   \
  F(cuInit, unsigned)                                \
  F(cuDriverGetVersion, int*)                        \
  F(cuDeviceGetCount, int*)                          \
  F(cuDeviceGet, int*, int)                          \
  F(cuDeviceGetName, char*, int, int)                \
  F(cuDeviceGetUuid, cuda_abi::UuidBytes*, int)      \
  F(cuDeviceGetUuid_v2, cuda_abi::UuidBytes*, int)   \
  F(cuDeviceGetLuid, char*, unsigned*, int)          \
  F(cuDeviceGetPCIBusId, char*, int, int)            \
  F(cuDeviceTotalMem_v2, std::size_t*, int)          \
  F(cuDeviceGetAttribute, int*, int, int)            \
  F(cuDeviceCanAccessPeer, int*, int, int)           \
  F(cuDevicePrimaryCtxGetState, int, unsigned*, int*)

#define WHICHGPU_CUDA_LAUNCH_FUNCTIONS(F)                                                \
  F(cuDevicePrimaryCtxRetain, void**, int)                                               \
  F(cuCtxSetCurrent, void*)                                                              \
  F(cuMemAlloc_v2, cuda_abi::Address*, std::size_t)                                      \
  F(cuModuleLoadData, void**, const void*)                                                \
  F(cuModuleGetFunction, void**, void*, const char*)                                     \
  F(cuLaunchKernel, void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,   \
    unsigned, void*, void**, void**)                                                     \
  F(cuMemcpyDtoH_v2, void*, cuda_abi::Address, std::size_t)
// clang-format on

namespace whichgpu::cuda_abi {

using UuidBytes = std::array<std::uint8_t, 16>;
using Address = std::uint64_t;  ///< In a device's memory.

inline constexpr int attribute_multiprocessors = 16;
inline constexpr int attribute_integrated = 18;
inline constexpr int attribute_compute_mode = 20;
inline constexpr int attribute_pci_bus = 33;
inline constexpr int attribute_pci_device = 34;
inline constexpr int attribute_memory_clock_khz = 36;
inline constexpr int attribute_memory_bus_bits = 37;
inline constexpr int attribute_threads_per_multiprocessor = 39;
inline constexpr int attribute_pci_domain = 50;
inline constexpr int attribute_capability_major = 75;
inline constexpr int attribute_capability_minor = 76;
inline constexpr int attribute_virtual_memory = 102;
inline constexpr int attribute_decompression_mask = 136;

WHICHGPU_CUDA_FUNCTIONS(WHICHGPU_ENTRY_POINT)
WHICHGPU_CUDA_LAUNCH_FUNCTIONS(WHICHGPU_ENTRY_POINT)

}  // namespace whichgpu::cuda_abi
