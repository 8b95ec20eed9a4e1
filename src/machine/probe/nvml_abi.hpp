// The part of NVML that we call. tests/abi holds it to the real nvml.h.
#pragma once

#include <array>

#include "machine/probe/vendor_library.hpp"

// clang-format off
#define WHICHGPU_NVML_FUNCTIONS(F)                                                          \
  F(nvmlInit_v2, void)                                                                      \
  F(nvmlSystemGetDriverVersion, char*, unsigned)                                            \
  F(nvmlDeviceGetCount_v2, unsigned*)                                                       \
  F(nvmlDeviceGetHandleByIndex_v2, unsigned, nvml_abi::Handle*)                             \
  F(nvmlDeviceGetHandleByUUID, const char*, nvml_abi::Handle*)                              \
  F(nvmlDeviceGetUUID, nvml_abi::Handle, char*, unsigned)                                   \
  F(nvmlDeviceGetName, nvml_abi::Handle, char*, unsigned)                                   \
  F(nvmlDeviceGetPciInfo_v3, nvml_abi::Handle, nvml_abi::PciInfo*)                          \
  F(nvmlDeviceGetMinorNumber, nvml_abi::Handle, unsigned*)                                  \
  F(nvmlDeviceGetMemoryInfo, nvml_abi::Handle, nvml_abi::Memory*)                           \
  F(nvmlDeviceGetCudaComputeCapability, nvml_abi::Handle, int*, int*)                       \
  F(nvmlDeviceGetMigMode, nvml_abi::Handle, unsigned*, unsigned*)                           \
  F(nvmlDeviceGetMaxMigDeviceCount, nvml_abi::Handle, unsigned*)                            \
  F(nvmlDeviceGetMigDeviceHandleByIndex, nvml_abi::Handle, unsigned, nvml_abi::Handle*)     \
  F(nvmlDeviceGetGpuInstanceId, nvml_abi::Handle, unsigned*)                                \
  F(nvmlDeviceGetComputeInstanceId, nvml_abi::Handle, unsigned*)                            \
  F(nvmlDeviceGetGpuFabricInfo, nvml_abi::Handle, nvml_abi::FabricInfo*)                    \
  F(nvmlDeviceGetComputeMode, nvml_abi::Handle, unsigned*)                                  \
  F(nvmlDeviceGetComputeRunningProcesses_v3, nvml_abi::Handle, unsigned*,                   \
    nvml_abi::Process*)                                                                     \
  F(nvmlDeviceGetGraphicsRunningProcesses_v3, nvml_abi::Handle, unsigned*,                  \
    nvml_abi::Process*)                                                                     \
  F(nvmlSystemGetConfComputeState, nvml_abi::ConfidentialState*)                            \
  F(nvmlSystemGetConfComputeGpusReadyState, unsigned*)                                      \
  F(nvmlDeviceGetNumGpuCores, nvml_abi::Handle, unsigned*)                                  \
  F(nvmlDeviceGetVirtualizationMode, nvml_abi::Handle, unsigned*)                           \
  F(nvmlDeviceGetGridLicensableFeatures_v4, nvml_abi::Handle, nvml_abi::Licences*)          \
  F(nvmlDeviceGetEnforcedPowerLimit, nvml_abi::Handle, unsigned*)                           \
  F(nvmlDeviceGetMemoryBusWidth, nvml_abi::Handle, unsigned*)                               \
  F(nvmlDeviceGetMaxClockInfo, nvml_abi::Handle, unsigned, unsigned*)                       \
  F(nvmlDeviceGetMemoryAffinity, nvml_abi::Handle, unsigned, unsigned long*, unsigned)      \
  F(nvmlDeviceGetCpuAffinity, nvml_abi::Handle, unsigned, unsigned long*)                   \
  F(nvmlDeviceGetFieldValues, nvml_abi::Handle, int, nvml_abi::FieldValue*)                 \
  F(nvmlDeviceGetRemappedRows, nvml_abi::Handle, unsigned*, unsigned*, unsigned*, unsigned*) \
  F(nvmlDeviceGetSramEccErrorStatus, nvml_abi::Handle, nvml_abi::SramStatus*)               \
  F(nvmlDeviceGetUnrepairableMemoryFlag_v1, nvml_abi::Handle, unsigned*)                    \
  F(nvmlDeviceValidateInforom, nvml_abi::Handle)                                            \
  F(nvmlDeviceGetCurrentClocksEventReasons, nvml_abi::Handle, unsigned long long*)          \
  F(nvmlDeviceGetCurrentClocksThrottleReasons, nvml_abi::Handle, unsigned long long*)       \
  F(nvmlDeviceGetGpuFabricInfoV, nvml_abi::Handle, nvml_abi::VersionedFabricInfo*)          \
  F(nvmlDeviceGetCurrPcieLinkWidth, nvml_abi::Handle, unsigned*)                            \
  F(nvmlDeviceGetMaxPcieLinkWidth, nvml_abi::Handle, unsigned*)                             \
  F(nvmlDeviceGetNvLinkState, nvml_abi::Handle, unsigned, unsigned*)                        \
  F(nvmlDeviceGetNvLinkRemotePciInfo_v2, nvml_abi::Handle, unsigned, nvml_abi::PciInfo*)    \
  F(nvmlDeviceGetNvLinkRemoteDeviceType, nvml_abi::Handle, unsigned, unsigned*)
// clang-format on

namespace whichgpu::nvml_abi {

using Handle = void*;

struct PciInfo {
  std::array<char, 16> legacy_bus_id;
  unsigned domain;
  unsigned bus;
  unsigned device;
  unsigned product_and_vendor;
  unsigned subsystem;
  std::array<char, 32> bus_id;
};

struct Memory {
  unsigned long long total;
  unsigned long long free;
  unsigned long long used;
};

struct Process {
  unsigned pid;
  unsigned long long memory;  ///< All ones if it is not known.
  unsigned gpu_instance;
  unsigned compute_instance;
};

struct ConfidentialState {
  unsigned environment;
  unsigned enabled;
  unsigned developer_tools;
};

struct FabricInfo {
  std::array<unsigned char, 16> cluster_uuid;
  int status;
  unsigned clique;
  unsigned char state;
};

struct VersionedFabricInfo {
  unsigned version;
  std::array<unsigned char, 16> cluster_uuid;
  int status;
  unsigned clique;
  unsigned char state;
  unsigned health_mask;
};

struct SramStatus {
  unsigned version;
  std::array<unsigned long long, 11> counts;
  unsigned threshold_exceeded;
};

struct FieldValue {
  unsigned id;
  unsigned scope;  ///< For a field of one NVLink, its number.
  long long timestamp;
  long long latency;
  int type;
  int status;
  unsigned long long value;  ///< A union.
};

struct Licence {
  unsigned feature;
  unsigned licensed;
  std::array<char, 128> information;
  std::array<char, 128> product;
  unsigned enabled;
  std::array<unsigned, 4> expiry;
};

struct Licences {
  int supported;
  unsigned count;
  std::array<Licence, 3> features;
};

namespace field {
inline constexpr unsigned ecc_corrected = 3;
inline constexpr unsigned ecc_uncorrected = 4;
inline constexpr unsigned lifetime_corrected = 5;
inline constexpr unsigned lifetime_uncorrected = 6;
inline constexpr unsigned pages_single_bit = 29;
inline constexpr unsigned pages_double_bit = 30;
inline constexpr unsigned retirement_pending = 31;
inline constexpr unsigned total_flit_crc = 38;
inline constexpr unsigned total_data_crc = 45;
inline constexpr unsigned total_replays = 52;
inline constexpr unsigned total_recoveries = 59;
inline constexpr unsigned nvlink_count = 91;
inline constexpr unsigned pcie_replays = 94;
inline constexpr unsigned pcie_rollovers = 95;
inline constexpr unsigned link_replays = 161;
inline constexpr unsigned link_recoveries = 162;
inline constexpr unsigned link_crc = 163;
inline constexpr unsigned nvlink_state = 165;
inline constexpr unsigned link_recovered = 213;
inline constexpr unsigned link_failed_recoveries = 214;
inline constexpr unsigned link_bit_error_rate = 220;
inline constexpr unsigned reset_status = 226;
inline constexpr unsigned drain_status = 227;
inline constexpr unsigned recovery_action = 230;
}  // namespace field

inline constexpr unsigned fabric_info_version = sizeof(VersionedFabricInfo) | 2U << 24U;
inline constexpr unsigned sram_status_version = sizeof(SramStatus) | 1U << 24U;
inline constexpr int value_unsigned = 1;
inline constexpr int value_unsigned_long = 2;
inline constexpr int value_int = 5;
inline constexpr int value_unsigned_short = 6;
inline constexpr unsigned virtualization_vgpu_guest = 2;
inline constexpr unsigned clock_memory = 2;
inline constexpr unsigned affinity_scope_node = 0;
inline constexpr unsigned nvlink_peer_gpu = 0;
inline constexpr unsigned nvlink_peer_switch = 2;

WHICHGPU_NVML_FUNCTIONS(WHICHGPU_ENTRY_POINT)

}  // namespace whichgpu::nvml_abi
