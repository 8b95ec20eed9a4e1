#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "whichgpu/machine.hpp"

namespace whichgpu {

struct IndexName {
  std::string_view key;      ///< In JSON, and before the colon in `cuda:1`.
  std::string_view heading;  ///< In a table.
  std::optional<int> DeviceIndex::*member;
};

inline constexpr auto index_names = std::to_array<IndexName>({
    {"cuda", "CUDA", &DeviceIndex::cuda},
    {"nvml", "NVML", &DeviceIndex::nvml},
    {"minor", "MINOR", &DeviceIndex::minor},
    {"drm_card", "DRM", &DeviceIndex::drm_card},
    {"drm_render", "RENDER", &DeviceIndex::drm_render},
    {"accel", "ACCEL", &DeviceIndex::accel},
    {"hip", "HIP", &DeviceIndex::hip},
    {"vulkan", "VULKAN", &DeviceIndex::vulkan},
    {"dxgi", "DXGI", &DeviceIndex::dxgi},
    {"dxgi_high_performance", "DXGI-PERF", &DeviceIndex::dxgi_high_performance},
});

}  // namespace whichgpu
