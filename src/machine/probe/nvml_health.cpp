// A GPU's error counters and states. No call here clears or changes anything.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "machine/probe/nvml.hpp"
#include "machine/snapshot/nvidia_codes.hpp"

namespace whichgpu {
namespace {

namespace field = nvml_abi::field;

template <typename Number>
Number stored_as(const nvml_abi::FieldValue& answer) {
  Number number{};
  std::memcpy(&number, &answer.value, sizeof number);
  return number;
}

/// The driver writes only the bytes of the type that it names.
Counter counter_of(const nvml_abi::FieldValue& answer) {
  if (answer.status != nvml_status::success) return std::nullopt;
  std::uint64_t value = answer.value;
  switch (answer.type) {
    case nvml_abi::value_unsigned:
    case nvml_abi::value_int: value = stored_as<unsigned>(answer); break;
    case nvml_abi::value_unsigned_long: value = stored_as<unsigned long>(answer); break;
    case nvml_abi::value_unsigned_short: value = stored_as<unsigned short>(answer); break;
    default: break;
  }
  // All ones stands for "not available".
  return value <= largest_counter ? Counter(value) : std::nullopt;
}

std::optional<bool> flag_of(Counter value) {
  return value ? std::optional(*value != 0) : std::nullopt;
}

void add_to(Counter& total, Counter value) {
  if (value) total = std::min(total.value_or(0) + *value, largest_counter);
}

/// One device's queries. A refusal is noted under the check that it leaves unread.
class HealthQueries {
 public:
  HealthQueries(const DriverCalls& calls, nvml_abi::Handle gpu, NvmlDevice& device)
      : nvml(calls), handle(gpu), facts(device.health.emplace()), device_(device) {}

  const DriverCalls& nvml;
  const nvml_abi::Handle handle;
  NvmlHealth& facts;

  bool took(const char* check, int status) const {
    if (status == nvml_status::gpu_is_lost || status == nvml_status::reset_required) {
      device_.lost = true;
    }
    if (status != nvml_status::success && status != nvml_status::not_supported) {
      facts.refusals.emplace(check, status);
    }
    return status == nvml_status::success;
  }

  template <typename Function, typename... Arguments>
  bool operator()(const char* check, EntryPoint<Function> entry, Arguments... arguments) const {
    return took(check, nvml(entry, handle, arguments...));
  }

  /// Each of `ids` for each of `scopes` in turn, in one call.
  std::vector<Counter> fields(const char* check, std::initializer_list<unsigned> ids,
                              const std::vector<unsigned>& scopes = {0}) const {
    std::vector<nvml_abi::FieldValue> answers;
    for (const unsigned scope : scopes) {
      for (const unsigned id : ids) answers.push_back({.id = id, .scope = scope});
    }
    std::vector<Counter> values(answers.size());
    if (answers.empty() || !(*this)(check, nvml_abi::nvmlDeviceGetFieldValues,
                                    static_cast<int>(answers.size()), answers.data())) {
      return values;
    }
    for (std::size_t i = 0; i < answers.size(); ++i) {
      if (took(check, answers[i].status)) values[i] = counter_of(answers[i]);
    }
    return values;
  }

 private:
  NvmlDevice& device_;
};

void ask_memory_health(const HealthQueries& ask) {
  NvmlHealth& facts = ask.facts;
  const auto ecc = ask.fields("ecc", {field::ecc_corrected, field::ecc_uncorrected,
                                      field::lifetime_corrected, field::lifetime_uncorrected});
  facts.ecc_corrected = ecc[0];
  facts.ecc_uncorrected = ecc[1];
  facts.lifetime_ecc_corrected = ecc[2];
  facts.lifetime_ecc_uncorrected = ecc[3];

  if (std::array<unsigned, 4> rows{}; ask("remapped-rows", nvml_abi::nvmlDeviceGetRemappedRows,
                                          rows.data(), &rows[1], &rows[2], &rows[3])) {
    facts.rows_corrected = rows[0];
    facts.rows_uncorrected = rows[1];
    facts.remap_pending = rows[2] != 0;
    facts.remap_failed = rows[3] != 0;
  }
  const auto pages = ask.fields("retired-pages", {field::pages_single_bit, field::pages_double_bit,
                                                  field::retirement_pending});
  facts.pages_single_bit = pages[0];
  facts.pages_double_bit = pages[1];
  facts.retirement_pending = flag_of(pages[2]);

  if (nvml_abi::SramStatus sram{.version = nvml_abi::sram_status_version};
      ask("sram", nvml_abi::nvmlDeviceGetSramEccErrorStatus, &sram)) {
    facts.sram_threshold_exceeded = sram.threshold_exceeded != 0;
  }
  if (unsigned flag = 0;
      ask("unrepairable-memory", nvml_abi::nvmlDeviceGetUnrepairableMemoryFlag_v1, &flag)) {
    facts.unrepairable_memory = flag != 0;
  }
}

/// Validation reads the flash, which takes 68 ms on an H200, and so does asking for its checksum.
/// Without it, corruption shows only if it has failed another query.
void ask_inforom(const HealthQueries& ask, bool thorough) {
  const auto is_corrupt = [](const auto& entry) {
    return entry.second == nvml_status::corrupt_inforom;
  };
  if (thorough) {
    const int status = ask.nvml(nvml_abi::nvmlDeviceValidateInforom, ask.handle);
    if (ask.took("inforom", status)) {
      ask.facts.inforom_corrupt = false;
    } else {
      ask.facts.refusals.emplace("inforom", status);  // So that it is not taken for one not asked.
    }
  }
  if (std::ranges::any_of(ask.facts.refusals, is_corrupt)) ask.facts.inforom_corrupt = true;
}

void ask_recovery_action(const HealthQueries& ask) {
  Counter& action = ask.facts.recovery_action;
  action = ask.fields("recovery-action", {field::recovery_action})[0];
  if (action) return;
  // What drivers had before it.
  const auto older = ask.fields("recovery-action", {field::reset_status, field::drain_status});
  if (older[0] || older[1]) action = recovery_action::none;
  if (older[0] > 0U) action = recovery_action::reset;
  if (older[1] > 0U) action = recovery_action::drain_and_reset;
}

void ask_clock_events(const HealthQueries& ask) {
  const auto read = [&]() -> Counter {
    unsigned long long reasons = 0;
    const int status =
        ask.nvml.either(nvml_abi::nvmlDeviceGetCurrentClocksEventReasons,
                        nvml_abi::nvmlDeviceGetCurrentClocksThrottleReasons, ask.handle, &reasons);
    return ask.took("clocks", status) ? Counter(reasons & largest_counter) : std::nullopt;
  };
  ask.facts.clock_events = read();
  // This bit also flashes while a clock changes.
  if ((ask.facts.clock_events.value_or(0) & clock_event::hardware) != 0) {
    if (const Counter again = read()) ask.facts.clock_events = again;
  }
}

void ask_fabric(const HealthQueries& ask) {
  const auto note = [&](const auto& answer) {
    const bool named =
        std::ranges::count(answer.cluster_uuid, 0) != std::ssize(answer.cluster_uuid);
    ask.facts.fabric = {answer.state, answer.status, std::nullopt, named};
  };
  nvml_abi::VersionedFabricInfo newer{.version = nvml_abi::fabric_info_version};
  if (ask.nvml(nvml_abi::nvmlDeviceGetGpuFabricInfoV, ask.handle, &newer) == 0) {
    note(newer);
    ask.facts.fabric->health_mask = newer.health_mask;
  } else if (nvml_abi::FabricInfo older{};
             ask("fabric", nvml_abi::nvmlDeviceGetGpuFabricInfo, &older)) {
    note(older);
  }
}

/// Returns the links that are there.
std::vector<unsigned> ask_nvlink_states(const HealthQueries& ask) {
  std::vector<int>& states = ask.facts.nvlink_states;
  std::vector<unsigned> links;
  std::vector<unsigned> silent;
  const auto count = ask.fields("nvlink-fields", {field::nvlink_count})[0];
  for (unsigned link = 0; link < most_nvlinks; ++link) {
    unsigned active = 0;
    const int status = ask.nvml(nvml_abi::nvmlDeviceGetNvLinkState, ask.handle, link, &active);
    // A number past the last link is an invalid argument.
    const bool answered = status != nvml_status::invalid_argument && ask.took("nvlink", status);
    if (!answered && !(link < count)) continue;
    states.resize(link + 1, nvlink_state::absent);
    if (answered) states[link] = active != 0 ? nvlink_state::up : nvlink_state::down;
    if (active == 0) silent.push_back(link);
    links.push_back(link);
  }
  // Only this field tells a link that saves power from one that is down.
  const auto closer = ask.fields("nvlink-fields", {field::nvlink_state}, silent);
  for (std::size_t i = 0; i < silent.size(); ++i) {
    const bool is_news = closer[i] > 0U || states[silent[i]] == nvlink_state::absent;
    if (closer[i] && *closer[i] <= 2 && is_news) states[silent[i]] = static_cast<int>(*closer[i]);
  }
  return links;
}

void ask_nvlink_errors(const HealthQueries& ask, const std::vector<unsigned>& links) {
  if (links.empty()) return;
  NvLinkErrors& errors = ask.facts.nvlink_errors;
  const std::initializer_list<unsigned> ids{
      field::link_crc,       field::link_replays,           field::link_recoveries,
      field::link_recovered, field::link_failed_recoveries, field::link_bit_error_rate};
  const auto values = ask.fields("nvlink-errors", ids, links);
  for (auto link = values.begin(); link != values.end(); link += std::ssize(ids)) {
    add_to(errors.crc, link[0]);
    add_to(errors.replays, link[1]);
    add_to(errors.recoveries, link[2]);
    add_to(errors.recoveries, link[3]);
    add_to(errors.failed_recoveries, link[4]);
    if (const Counter packed = link[5]) {
      // Four bits of mantissa above eight of a negative exponent. 15e-255 stands for zero.
      const auto exponent = static_cast<double>(*packed & 0xffU);
      const auto mantissa = static_cast<double>(*packed >> 8U & 0xfU);
      const double rate = exponent < 255 ? mantissa / std::pow(10.0, exponent) : 0;
      errors.bit_error_rate = std::max(errors.bit_error_rate.value_or(0), rate);
    }
  }
  // Older GPUs give totals. Where a driver gives both, they count the same errors.
  const auto totals = ask.fields("nvlink-errors", {field::total_flit_crc, field::total_data_crc,
                                                   field::total_replays, field::total_recoveries});
  Counter crc = totals[0];
  add_to(crc, totals[1]);
  errors.crc = std::max(errors.crc, crc);
  errors.replays = std::max(errors.replays, totals[2]);
  errors.recoveries = std::max(errors.recoveries, totals[3]);
}

void ask_pcie_health(const HealthQueries& ask) {
  const auto replays = ask.fields("pcie-replays", {field::pcie_replays, field::pcie_rollovers});
  ask.facts.pcie_replays = replays[0];
  ask.facts.pcie_replay_rollovers = replays[1];
  const auto lanes = [&](auto entry) {
    unsigned width = 0;
    const bool known = ask("pcie-link", entry, &width) && width > 0 && width <= 32;
    return known ? std::optional(static_cast<int>(width)) : std::nullopt;
  };
  ask.facts.pcie_width = lanes(nvml_abi::nvmlDeviceGetCurrPcieLinkWidth);
  ask.facts.pcie_max_width = lanes(nvml_abi::nvmlDeviceGetMaxPcieLinkWidth);
}

}  // namespace

void ask_nvml_health(const DriverCalls& nvml, nvml_abi::Handle handle, bool thorough,
                     NvmlDevice& device) {
  const HealthQueries ask(nvml, handle, device);
  ask_recovery_action(ask);
  ask_memory_health(ask);
  ask_clock_events(ask);
  ask_fabric(ask);
  ask_nvlink_errors(ask, ask_nvlink_states(ask));
  ask_pcie_health(ask);
  ask_inforom(ask, thorough);
}

}  // namespace whichgpu
