// One of NVIDIA's GPUs as the rules of its health see it, and those rules.
#pragma once

#include "runtimes/checkup.hpp"

namespace whichgpu {

struct Patient {
  Checkup& checkup;
  const Device& gpu;
  const NvmlDevice* nvml;   ///< Null if NVML did not list it.
  const NvmlHealth& facts;  ///< Empty if they were not read.

  Patient(Checkup& owner, const Device& device);

  /// Why NVML gave nothing for that check.
  [[nodiscard]] Outcome unanswered(const std::string& check) const;
  /// Its summary is the GPU's name and then `predicate`.
  [[nodiscard]] Finding finding(FindingCode code, Severity severity, std::string_view predicate,
                                std::vector<std::string> evidence, const Fix& fix) const;
  /// `words`, and the command that resets it.
  [[nodiscard]] Fix reset_fix(std::string words) const;
  /// `words`, and the command that gathers what a vendor asks for.
  [[nodiscard]] Fix service_fix(std::string words) const;

  template <typename Number>
  void note(const char* name, const char* meaning, const std::optional<Number>& value) const {
    checkup.note(name, meaning, gpu.id, value);
  }
};

void examine_memory_health(const Patient& patient);
void examine_gpu_state(const Patient& patient);
void examine_fabric(const Patient& patient);
void examine_nvlinks(const std::vector<Patient>& patients);
void examine_xids(Checkup& checkup, const std::vector<Patient>& patients);

void find_nvidia_gpus(Checkup& checkup);
void examine_nvidia_host(Checkup& checkup, bool has_rdma);

}  // namespace whichgpu
