// A GPU's registration with the NVLink fabric, on Hopper and later.
#include "base/text/strings.hpp"
#include "machine/snapshot/nvidia_codes.hpp"
#include "runtimes/cuda/health/patient.hpp"
#include "runtimes/cuda/layers/causes.hpp"

namespace whichgpu {
namespace {

/// The mask begins with four fields of two bits, in which 1 is true, 2 false and 0 unknown.
std::vector<std::string> fabric_complaints(std::uint32_t mask) {
  constexpr std::array flags{"its bandwidth is degraded", "its routes are being recovered",
                             "a route is unhealthy", "it is recovering from an access timeout"};
  std::vector<std::string> complaints;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    if ((mask >> (2 * i) & 3U) == 1) complaints.emplace_back(flags[i]);
  }
  if ((mask >> 8U & 0xfU) > 1) complaints.emplace_back("it is configured wrongly");
  return complaints;
}

Outcome judge_fabric(const Patient& patient) {
  const auto not_ready = [&](Severity severity, const char* predicate, std::string evidence) {
    return patient.finding("fabric-not-ready", severity, predicate, {std::move(evidence)},
                           start_fabric_fix(patient.checkup.exam(runtime_of(patient.gpu))));
  };
  const auto& fabric = patient.facts.fabric;
  if (!fabric && patient.nvml != nullptr && patient.nvml->fabric_pending) {
    return not_ready(Severity::warning, "has not joined the NVLink fabric",
                     "NVML's fabric state has not reached Completed");
  }
  if (!fabric) return patient.unanswered("fabric");
  if (fabric->state == fabric_state::unsupported) return healthy("it has no fabric");
  if (fabric->state == fabric_state::not_started) {
    return not_ready(Severity::error, "has not joined the NVLink fabric",
                     "NVML's fabric state is Not Started");
  }
  if (fabric->state != fabric_state::completed) {
    return not_ready(Severity::warning, "is still joining the NVLink fabric",
                     "NVML's fabric state is In Progress");
  }
  const Fix look{
      "See what Fabric Manager has logged, on this host or on the rack's switch trays. "
      "Then restart it, and reset the GPUs.",
      {"nvidia-smi -q | grep -A 14 Fabric"}};
  if (fabric->status != nvml_status::success) {
    return patient.finding("fabric-not-ready", Severity::error, "failed to join the NVLink fabric",
                           {"NVML's fabric status is " + nvml_status_text(fabric->status)}, look);
  }
  const auto complaints = fabric_complaints(fabric->health_mask.value_or(0));
  if (complaints.empty()) return healthy();
  return patient.finding(
      "link-degraded", Severity::error, "has a sick NVLink fabric: " + join(complaints, "; "),
      {formatted("NVML's fabric health mask is {:#x}", *fabric->health_mask)}, look);
}

}  // namespace

void examine_fabric(const Patient& patient) {
  if (const auto& fabric = patient.facts.fabric) {
    patient.note("fabric_state", "0 no fabric, 1 not started, 2 in progress, 3 completed.",
                 std::optional(fabric->state));
    patient.note("fabric_health_mask", "NVML's mask of the fabric's health.", fabric->health_mask);
  }
  patient.checkup.record("fabric", patient.gpu, judge_fabric(patient));
}

}  // namespace whichgpu
