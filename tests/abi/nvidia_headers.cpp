// Holds our declarations to NVIDIA's real headers. It passes by compiling.
#include <cuda.h>
#include <nvml.h>

#include <cstddef>
#include <type_traits>

// cuda.h may rename this to the newer call, and we declare both.
#undef cuDeviceGetUuid
extern "C" CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device);

#include "machine/probe/cuda_abi.hpp"
#include "machine/probe/nvml_abi.hpp"
#include "machine/snapshot/nvidia_codes.hpp"

namespace whichgpu {
namespace {

/// Whether two types are passed alike. `void*` stands for a pointer that we never follow.
template <typename Ours, typename Theirs>
constexpr bool passed_alike() {
  if constexpr (std::is_pointer_v<Ours> != std::is_pointer_v<Theirs>) {
    return false;
  } else if constexpr (std::is_same_v<Ours, void*> || std::is_same_v<Ours, const void*>) {
    return true;
  } else if constexpr (std::is_pointer_v<Ours>) {
    return passed_alike<std::remove_pointer_t<Ours>, std::remove_pointer_t<Theirs>>();
  } else {
    return sizeof(Ours) == sizeof(Theirs);
  }
}

template <typename... Ours, typename Status, typename... Theirs>
constexpr bool called_alike(EntryPoint<int(Ours...)> /*ours*/, Status (* /*theirs*/)(Theirs...)) {
  return sizeof(Status) == sizeof(int) && (passed_alike<Ours, Theirs>() && ...);
}

// We pass version 2, which more drivers know, and the header names the newest.
template <>
constexpr bool passed_alike<nvml_abi::VersionedFabricInfo, nvmlGpuFabricInfoV_t>() {
  return sizeof(nvml_abi::VersionedFabricInfo) == sizeof(nvmlGpuFabricInfo_v2_t);
}

#define CHECK_CUDA(name, ...) static_assert(called_alike(cuda_abi::name, ::name));
#define CHECK_NVML(name, ...) static_assert(called_alike(nvml_abi::name, ::name));
WHICHGPU_CUDA_FUNCTIONS(CHECK_CUDA)
WHICHGPU_CUDA_LAUNCH_FUNCTIONS(CHECK_CUDA)
WHICHGPU_NVML_FUNCTIONS(CHECK_NVML)

#define SAME_OFFSET(ours, member, theirs, their_member) \
  static_assert(offsetof(nvml_abi::ours, member) == offsetof(theirs, their_member))
SAME_OFFSET(PciInfo, product_and_vendor, nvmlPciInfo_t, pciDeviceId);
SAME_OFFSET(PciInfo, bus_id, nvmlPciInfo_t, busId);
SAME_OFFSET(Memory, total, nvmlMemory_t, total);
SAME_OFFSET(Memory, free, nvmlMemory_t, free);
SAME_OFFSET(Process, pid, nvmlProcessInfo_t, pid);
SAME_OFFSET(Process, memory, nvmlProcessInfo_t, usedGpuMemory);
SAME_OFFSET(ConfidentialState, enabled, nvmlConfComputeSystemState_t, ccFeature);
SAME_OFFSET(FabricInfo, state, nvmlGpuFabricInfo_t, state);
SAME_OFFSET(FabricInfo, status, nvmlGpuFabricInfo_t, status);
SAME_OFFSET(VersionedFabricInfo, cluster_uuid, nvmlGpuFabricInfo_v2_t, clusterUuid);
SAME_OFFSET(VersionedFabricInfo, status, nvmlGpuFabricInfo_v2_t, status);
SAME_OFFSET(VersionedFabricInfo, state, nvmlGpuFabricInfo_v2_t, state);
SAME_OFFSET(VersionedFabricInfo, health_mask, nvmlGpuFabricInfo_v2_t, healthMask);
SAME_OFFSET(SramStatus, threshold_exceeded, nvmlEccSramErrorStatus_v1_t, bThresholdExceeded);
SAME_OFFSET(FieldValue, scope, nvmlFieldValue_t, scopeId);
SAME_OFFSET(FieldValue, type, nvmlFieldValue_t, valueType);
SAME_OFFSET(FieldValue, status, nvmlFieldValue_t, nvmlReturn);
SAME_OFFSET(FieldValue, value, nvmlFieldValue_t, value);
SAME_OFFSET(Licences, count, nvmlGridLicensableFeatures_t, licensableFeaturesCount);
SAME_OFFSET(Licences, features, nvmlGridLicensableFeatures_t, gridLicensableFeatures);
SAME_OFFSET(Licence, licensed, nvmlGridLicensableFeature_t, featureState);

#define SAME(ours, theirs) static_assert(static_cast<long>(ours) == static_cast<long>(theirs))
SAME(cuda_abi::attribute_integrated, CU_DEVICE_ATTRIBUTE_INTEGRATED);
SAME(cuda_abi::attribute_compute_mode, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE);
SAME(cuda_abi::attribute_pci_bus, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID);
SAME(cuda_abi::attribute_pci_device, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID);
SAME(cuda_abi::attribute_pci_domain, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID);
SAME(cuda_abi::attribute_memory_clock_khz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
SAME(cuda_abi::attribute_memory_bus_bits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
SAME(cuda_abi::attribute_capability_major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
SAME(cuda_abi::attribute_capability_minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
SAME(cuda_abi::attribute_decompression_mask, CU_DEVICE_ATTRIBUTE_MEM_DECOMPRESS_ALGORITHM_MASK);
SAME(cuda_abi::attribute_virtual_memory, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED);
SAME(cuda_abi::attribute_multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
SAME(cuda_abi::attribute_threads_per_multiprocessor,
     CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
SAME(cuda_status::out_of_memory, CUDA_ERROR_OUT_OF_MEMORY);
SAME(cuda_status::jit_compiler_not_found, CUDA_ERROR_JIT_COMPILER_NOT_FOUND);
SAME(cuda_status::jit_disabled, CUDA_ERROR_JIT_COMPILATION_DISABLED);
SAME(cuda_status::operating_system, CUDA_ERROR_OPERATING_SYSTEM);
SAME(cuda_status::not_permitted, CUDA_ERROR_NOT_PERMITTED);
SAME(cuda_status::not_supported, CUDA_ERROR_NOT_SUPPORTED);
SAME(cuda_status::mps_connection_failed, CUDA_ERROR_MPS_CONNECTION_FAILED);
SAME(cuda_status::not_initialized, CUDA_ERROR_NOT_INITIALIZED);
SAME(cuda_status::stub_library, CUDA_ERROR_STUB_LIBRARY);
SAME(cuda_status::no_device, CUDA_ERROR_NO_DEVICE);
SAME(cuda_status::invalid_device, CUDA_ERROR_INVALID_DEVICE);
SAME(cuda_status::not_licensed, CUDA_ERROR_DEVICE_NOT_LICENSED);
SAME(cuda_status::not_found, CUDA_ERROR_NOT_FOUND);
SAME(cuda_status::system_not_ready, CUDA_ERROR_SYSTEM_NOT_READY);
SAME(cuda_status::driver_mismatch, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH);
SAME(cuda_status::compat_not_supported, CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE);
SAME(compute_mode_prohibited, CU_COMPUTEMODE_PROHIBITED);
SAME(compute_mode_exclusive, CU_COMPUTEMODE_EXCLUSIVE_PROCESS);
SAME(compute_mode_prohibited, NVML_COMPUTEMODE_PROHIBITED);
SAME(compute_mode_exclusive, NVML_COMPUTEMODE_EXCLUSIVE_PROCESS);
SAME(fabric_state::not_started, NVML_GPU_FABRIC_STATE_NOT_STARTED);
SAME(fabric_state::in_progress, NVML_GPU_FABRIC_STATE_IN_PROGRESS);
SAME(nvml_abi::virtualization_vgpu_guest, NVML_GPU_VIRTUALIZATION_MODE_VGPU);
SAME(nvml_abi::clock_memory, NVML_CLOCK_MEM);
SAME(nvml_abi::affinity_scope_node, NVML_AFFINITY_SCOPE_NODE);
SAME(nvml_abi::nvlink_peer_gpu, NVML_NVLINK_DEVICE_TYPE_GPU);
SAME(nvml_abi::nvlink_peer_switch, NVML_NVLINK_DEVICE_TYPE_SWITCH);
SAME(nvml_abi::field::ecc_corrected, NVML_FI_DEV_ECC_SBE_VOL_TOTAL);
SAME(nvml_abi::field::ecc_uncorrected, NVML_FI_DEV_ECC_DBE_VOL_TOTAL);
SAME(nvml_abi::field::lifetime_corrected, NVML_FI_DEV_ECC_SBE_AGG_TOTAL);
SAME(nvml_abi::field::lifetime_uncorrected, NVML_FI_DEV_ECC_DBE_AGG_TOTAL);
SAME(nvml_abi::field::pages_single_bit, NVML_FI_DEV_RETIRED_SBE);
SAME(nvml_abi::field::pages_double_bit, NVML_FI_DEV_RETIRED_DBE);
SAME(nvml_abi::field::retirement_pending, NVML_FI_DEV_RETIRED_PENDING);
SAME(nvml_abi::field::total_flit_crc, NVML_FI_DEV_NVLINK_CRC_FLIT_ERROR_COUNT_TOTAL);
SAME(nvml_abi::field::total_data_crc, NVML_FI_DEV_NVLINK_CRC_DATA_ERROR_COUNT_TOTAL);
SAME(nvml_abi::field::total_replays, NVML_FI_DEV_NVLINK_REPLAY_ERROR_COUNT_TOTAL);
SAME(nvml_abi::field::total_recoveries, NVML_FI_DEV_NVLINK_RECOVERY_ERROR_COUNT_TOTAL);
SAME(nvml_abi::field::nvlink_count, NVML_FI_DEV_NVLINK_LINK_COUNT);
SAME(nvml_abi::field::pcie_replays, NVML_FI_DEV_PCIE_REPLAY_COUNTER);
SAME(nvml_abi::field::pcie_rollovers, NVML_FI_DEV_PCIE_REPLAY_ROLLOVER_COUNTER);
SAME(nvml_abi::field::link_replays, NVML_FI_DEV_NVLINK_ERROR_DL_REPLAY);
SAME(nvml_abi::field::link_recoveries, NVML_FI_DEV_NVLINK_ERROR_DL_RECOVERY);
SAME(nvml_abi::field::link_crc, NVML_FI_DEV_NVLINK_ERROR_DL_CRC);
SAME(nvml_abi::field::nvlink_state, NVML_FI_DEV_NVLINK_GET_STATE);
SAME(nvml_abi::field::link_recovered, NVML_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_SUCCESSFUL_EVENTS);
SAME(nvml_abi::field::link_failed_recoveries, NVML_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_FAILED_EVENTS);
SAME(nvml_abi::field::link_bit_error_rate, NVML_FI_DEV_NVLINK_COUNT_EFFECTIVE_BER);
SAME(nvml_abi::field::reset_status, NVML_FI_DEV_RESET_STATUS);
SAME(nvml_abi::field::drain_status, NVML_FI_DEV_DRAIN_AND_RESET_STATUS);
SAME(nvml_abi::field::recovery_action, NVML_FI_DEV_GET_GPU_RECOVERY_ACTION);
SAME(nvml_abi::fabric_info_version, nvmlGpuFabricInfo_v2);
SAME(nvml_abi::sram_status_version, nvmlEccSramErrorStatus_v1);
SAME(nvml_abi::value_unsigned, NVML_VALUE_TYPE_UNSIGNED_INT);
SAME(nvml_abi::value_unsigned_long, NVML_VALUE_TYPE_UNSIGNED_LONG);
SAME(nvml_abi::value_int, NVML_VALUE_TYPE_SIGNED_INT);
SAME(nvml_abi::value_unsigned_short, NVML_VALUE_TYPE_UNSIGNED_SHORT);
SAME(fabric_state::unsupported, NVML_GPU_FABRIC_STATE_NOT_SUPPORTED);
SAME(fabric_state::completed, NVML_GPU_FABRIC_STATE_COMPLETED);
SAME(nvlink_state::down, NVML_NVLINK_STATE_INACTIVE);
SAME(nvlink_state::up, NVML_NVLINK_STATE_ACTIVE);
SAME(nvlink_state::asleep, NVML_NVLINK_STATE_SLEEP);
SAME(recovery_action::none, NVML_GPU_RECOVERY_ACTION_NONE);
SAME(recovery_action::reset, NVML_GPU_RECOVERY_ACTION_GPU_RESET);
SAME(recovery_action::reboot, NVML_GPU_RECOVERY_ACTION_NODE_REBOOT);
SAME(recovery_action::drain_peers, NVML_GPU_RECOVERY_ACTION_DRAIN_P2P);
SAME(recovery_action::drain_and_reset, NVML_GPU_RECOVERY_ACTION_DRAIN_AND_RESET);
SAME(clock_event::hardware, nvmlClocksThrottleReasonHwSlowdown);
SAME(clock_event::software_thermal, nvmlClocksEventReasonSwThermalSlowdown);
SAME(clock_event::hardware_thermal, nvmlClocksThrottleReasonHwThermalSlowdown);
SAME(clock_event::power_brake, nvmlClocksThrottleReasonHwPowerBrakeSlowdown);
SAME(nvml_status::invalid_argument, NVML_ERROR_INVALID_ARGUMENT);
SAME(nvml_status::corrupt_inforom, NVML_ERROR_CORRUPTED_INFOROM);
SAME(nvml_status::blocked_by_system, NVML_ERROR_OPERATING_SYSTEM);
SAME(nvml_status::not_supported, NVML_ERROR_NOT_SUPPORTED);
SAME(nvml_status::no_permission, NVML_ERROR_NO_PERMISSION);
SAME(nvml_status::not_found, NVML_ERROR_NOT_FOUND);
SAME(nvml_status::insufficient_size, NVML_ERROR_INSUFFICIENT_SIZE);
SAME(nvml_status::function_not_found, NVML_ERROR_FUNCTION_NOT_FOUND);
SAME(nvml_status::gpu_is_lost, NVML_ERROR_GPU_IS_LOST);
SAME(nvml_status::reset_required, NVML_ERROR_RESET_REQUIRED);
SAME(nvml_status::version_mismatch, NVML_ERROR_LIB_RM_VERSION_MISMATCH);

}  // namespace
}  // namespace whichgpu
