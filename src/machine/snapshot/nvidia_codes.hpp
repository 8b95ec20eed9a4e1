// The drivers' return codes and modes that a snapshot holds, and what each means.
#pragma once

#include <string>

#include "whichgpu/quantities.hpp"

namespace whichgpu {

namespace nvml_status {
inline constexpr int success = 0;
inline constexpr int invalid_argument = 2;
inline constexpr int not_supported = 3;
inline constexpr int no_permission = 4;
inline constexpr int not_found = 6;
inline constexpr int insufficient_size = 7;
inline constexpr int timeout = 10;
inline constexpr int function_not_found = 13;
inline constexpr int corrupt_inforom = 14;
inline constexpr int gpu_is_lost = 15;
inline constexpr int reset_required = 16;
inline constexpr int blocked_by_system = 17;
inline constexpr int version_mismatch = 18;
inline constexpr int out_of_memory = 20;
inline constexpr int unknown = 999;
}  // namespace nvml_status

namespace cuda_status {
inline constexpr int success = 0;
inline constexpr int out_of_memory = 2;
inline constexpr int not_initialized = 3;
inline constexpr int stub_library = 34;
inline constexpr int no_device = 100;
inline constexpr int invalid_device = 101;
inline constexpr int not_licensed = 102;
inline constexpr int jit_compiler_not_found = 221;
inline constexpr int jit_disabled = 223;
inline constexpr int operating_system = 304;
inline constexpr int not_found = 500;
inline constexpr int not_permitted = 800;
inline constexpr int not_supported = 801;
inline constexpr int system_not_ready = 802;
inline constexpr int driver_mismatch = 803;
inline constexpr int compat_not_supported = 804;
inline constexpr int mps_connection_failed = 805;
inline constexpr int unknown = 999;
}  // namespace cuda_status

namespace fabric_state {
inline constexpr int unsupported = 0;
inline constexpr int not_started = 1;
inline constexpr int in_progress = 2;
inline constexpr int completed = 3;
}  // namespace fabric_state

namespace nvlink_state {
inline constexpr int absent = -1;
inline constexpr int down = 0;
inline constexpr int up = 1;
inline constexpr int asleep = 2;
}  // namespace nvlink_state

namespace recovery_action {
inline constexpr unsigned none = 0;
inline constexpr unsigned reset = 1;
inline constexpr unsigned reboot = 2;
inline constexpr unsigned drain_peers = 3;
inline constexpr unsigned drain_and_reset = 4;
}  // namespace recovery_action

/// The reasons for a low clock that are neither idleness, the power cap nor a setting.
namespace clock_event {
inline constexpr unsigned hardware = 0x8;
inline constexpr unsigned software_thermal = 0x20;
inline constexpr unsigned hardware_thermal = 0x40;
inline constexpr unsigned power_brake = 0x80;
}  // namespace clock_event

/// NVML and CUDA number these alike.
inline constexpr int compute_mode_prohibited = 2;
inline constexpr int compute_mode_exclusive = 3;

/// `4 (no permission)`.
std::string nvml_status_text(int status);
inline std::string nvml_start_failure(int status) {
  return "NVML did not start, with error " + nvml_status_text(status);
}
std::string cuda_status_text(int status);

/// `cuDriverGetVersion`'s number: 1000 x major + 10 x minor.
inline Version cuda_version_from_number(int number) { return {number / 1000, number % 1000 / 10}; }

}  // namespace whichgpu
