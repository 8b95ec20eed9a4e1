// A GPU's memory. Errors that were corrected, and rows or pages that were replaced, are no fault.
#include "runtimes/cuda/health/patient.hpp"

namespace whichgpu {
namespace {

Outcome judge_ecc(const Patient& patient) {
  const NvmlHealth& facts = patient.facts;
  if (!facts.ecc_uncorrected) return patient.unanswered("ecc");
  if (*facts.ecc_uncorrected == 0) return healthy();
  return patient.finding(
      "memory-errors", Severity::error,
      "has had " + tally(*facts.ecc_uncorrected, "uncorrectable memory error"),
      {formatted("NVML's volatile count of uncorrectable ECC errors is {}",
                 *facts.ecc_uncorrected)},
      patient.reset_fix("Stop its jobs and reset it. If the errors come back, have it replaced."));
}

Outcome judge_remapped_rows(const Patient& patient) {
  constexpr std::uint64_t most_rows = 512;
  const NvmlHealth& facts = patient.facts;
  if (!facts.remap_failed && !facts.remap_pending) return patient.unanswered("remapped-rows");
  const std::string rows =
      formatted("rows remapped after uncorrectable errors: {}", facts.rows_uncorrected.value_or(0));
  if (facts.remap_failed == true) {
    return patient.finding("memory-errors", Severity::error,
                           "could not replace a bad row of memory",
                           {"NVML says that a row remapping has failed", rows},
                           patient.service_fix("Have it replaced."));
  }
  if (facts.remap_pending == true) {
    return patient.finding("reset-required", Severity::error,
                           "needs a reset to replace a bad row of memory",
                           {"NVML says that a row remapping is pending", rows},
                           patient.reset_fix("Stop its jobs and reset it."));
  }
  if (facts.rows_uncorrected < most_rows) return healthy();
  return patient.finding("memory-errors", Severity::warning,
                         "has replaced very many rows of memory", {rows},
                         patient.service_fix("Plan to have it replaced."));
}

Outcome judge_retired_pages(const Patient& patient) {
  constexpr std::uint64_t most_pages = 63;
  const NvmlHealth& facts = patient.facts;
  if (!facts.pages_single_bit && !facts.pages_double_bit && !facts.retirement_pending) {
    return patient.unanswered("retired-pages");
  }
  const std::uint64_t single = facts.pages_single_bit.value_or(0);
  const std::uint64_t twofold = facts.pages_double_bit.value_or(0);
  const std::string pages = formatted(
      "pages retired after single-bit errors: {}; after double-bit errors: {}", single, twofold);
  if (single + twofold >= most_pages) {
    return patient.finding("memory-errors", Severity::error,
                           "has retired as many pages of memory as it can", {pages},
                           patient.service_fix("Have it replaced."));
  }
  if (facts.retirement_pending != true) return healthy();
  return patient.finding("reset-required", Severity::warning,
                         "needs a reset to retire a bad page of memory",
                         {"NVML says that a retirement is pending", pages},
                         patient.reset_fix("Reset it when it is next free."));
}

Outcome judge_sram(const Patient& patient) {
  const auto exceeded = patient.facts.sram_threshold_exceeded;
  if (!exceeded) return patient.unanswered("sram");
  if (!*exceeded) return healthy();
  return patient.finding("memory-errors", Severity::warning,
                         "has had more SRAM errors than its maker allows",
                         {"NVML says that the SRAM threshold is exceeded"},
                         patient.service_fix("Plan to have it replaced."));
}

Outcome judge_unrepairable(const Patient& patient) {
  const auto flag = patient.facts.unrepairable_memory;
  if (!flag) return patient.unanswered("unrepairable-memory");
  if (!*flag) return healthy();
  return patient.finding("memory-errors", Severity::error, "has memory that cannot be repaired",
                         {"NVML's unrepairable memory flag is set"},
                         patient.service_fix("Have it replaced."));
}

Outcome judge_inforom(const Patient& patient) {
  const auto corrupt = patient.facts.inforom_corrupt;
  if (!corrupt) {
    const bool skipped = patient.nvml != nullptr && patient.nvml->health &&
                         !patient.facts.refusals.contains("inforom");
    return skipped ? unread("only --thorough reads the flash, which is slow")
                   : patient.unanswered("inforom");
  }
  if (!*corrupt) return healthy();
  return patient.finding("memory-errors", Severity::warning,
                         "has a corrupt infoROM, so its record of bad memory may be wrong",
                         {"NVML gave 14 (corrupt infoROM)"},
                         patient.service_fix("Have its infoROM written anew."));
}

void note_memory_counts(const Patient& patient) {
  const NvmlHealth& facts = patient.facts;
  patient.note("ecc_corrected_errors", "Corrected memory errors since the driver was loaded.",
               facts.ecc_corrected);
  patient.note("ecc_uncorrected_errors", "Uncorrectable memory errors since the driver was loaded.",
               facts.ecc_uncorrected);
  patient.note("ecc_lifetime_corrected_errors", "Corrected memory errors in the GPU's life.",
               facts.lifetime_ecc_corrected);
  patient.note("ecc_lifetime_uncorrected_errors", "Uncorrectable memory errors in the GPU's life.",
               facts.lifetime_ecc_uncorrected);
  patient.note("remapped_rows_corrected", "Rows replaced after corrected errors.",
               facts.rows_corrected);
  patient.note("remapped_rows_uncorrected", "Rows replaced after uncorrectable errors.",
               facts.rows_uncorrected);
  patient.note("remap_pending", "1 if a row waits for a reset to be replaced.",
               facts.remap_pending);
  patient.note("remap_failed", "1 if a row could not be replaced.", facts.remap_failed);
  patient.note("retired_pages_corrected", "Pages retired after single-bit errors.",
               facts.pages_single_bit);
  patient.note("retired_pages_uncorrected", "Pages retired after double-bit errors.",
               facts.pages_double_bit);
  patient.note("retirement_pending", "1 if a page waits for a reset to be retired.",
               facts.retirement_pending);
  patient.note("sram_threshold_exceeded", "1 if SRAM errors have passed the maker's limit.",
               facts.sram_threshold_exceeded);
  patient.note("unrepairable_memory", "1 if some memory cannot be repaired.",
               facts.unrepairable_memory);
}

}  // namespace

void examine_memory_health(const Patient& patient) {
  note_memory_counts(patient);
  Checkup& checkup = patient.checkup;
  checkup.record("unrepairable-memory", patient.gpu, judge_unrepairable(patient));
  checkup.record("ecc", patient.gpu, judge_ecc(patient));
  checkup.record("remapped-rows", patient.gpu, judge_remapped_rows(patient));
  checkup.record("retired-pages", patient.gpu, judge_retired_pages(patient));
  checkup.record("sram", patient.gpu, judge_sram(patient));
  checkup.record("inforom", patient.gpu, judge_inforom(patient));
}

}  // namespace whichgpu
