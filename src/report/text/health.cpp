// The text of `whichgpu health`.
#include <algorithm>
#include <set>

#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "report/text/results.hpp"
#include "report/text/screen.hpp"

namespace whichgpu::cli {
namespace {

/// The GPUs of which the driver said nothing, such as another job's. One that is out of service is
/// not counted, and has no check of a signal.
int unread_gpus(const Health& health) {
  std::set<std::string> silent;
  int count = 0;
  for (const CheckResult& check : health.checks) {
    if (!check.device || check.name == "job-start") continue;
    if (check.name != "presence") {
      count += static_cast<int>(silent.erase(*check.device));
    } else if (check.status == CheckStatus::not_read) {
      silent.insert(*check.device);
    }
  }
  return std::min(count, health.gpus);
}

std::string why_inconclusive(const Health& health) {
  for (const CheckResult& check : health.checks) {
    if (check.status != CheckStatus::not_read) continue;
    if (check.name == "drivers-answer") return check.detail;
    if (check.name == "gpus-read") return "no GPU was read, as " + check.detail;
  }
  return "no driver was asked";
}

/// It stands alone, as the reason that a scheduler is given.
std::string health_verdict(const Health& health, Severity least_failing) {
  const auto count = [&](Severity severity) {
    return static_cast<std::size_t>(
        std::ranges::count(health.findings, severity, &Finding::severity));
  };
  const Severity failing = count(Severity::error) != 0 ? Severity::error : least_failing;
  if (const std::size_t faults = count(failing); faults != 0) {
    const std::string others = counted(faults - 1, formatted("more {}", to_string(failing)));
    return styled(formatted("Drain: {}{}", health.findings.front().summary,
                            faults > 1 ? "; and " + others : ""),
                  Style::red);
  }
  if (!health.conclusive) return styled("Cannot tell: " + why_inconclusive(health), Style::yellow);
  const std::size_t warnings = count(Severity::warning);
  std::string has = health.gpus != 0 ? counted(health.gpus, "GPU") : "no GPU";
  if (const int unread = unread_gpus(health); unread != 0) {
    has += formatted(" ({} not read)", unread);
  }
  if (health.nics != 0) has += ", " + counted(health.nics, "NIC");
  return styled(formatted("Fit for jobs{}: {}",
                          warnings != 0 ? ", with " + counted(warnings, "warning") : "", has),
                warnings != 0 ? Style::yellow : Style::green);
}

void print_health_checks(const Machine& machine, const Health& health) {
  std::map<std::string, std::string> places;
  for (const Device& device : machine.devices) {
    if (device.pci_address) places[device.id] = device.pci_address->to_string();
  }
  std::vector<Row> rows;
  for (const CheckResult& check : health.checks) {
    const std::string device = check.device.value_or("");
    const Style failure = check.status == CheckStatus::failed ? Style::red : Style::dim;
    rows.push_back({{places.contains(device) ? places[device] : device},
                    {check.name},
                    {std::string(to_string(check.status)),
                     check.status == CheckStatus::ok ? Style::green : failure},
                    {check.detail}});
  }
  std::ranges::stable_sort(rows, {}, [](const Row& row) { return row.front().text; });
  print("\n");
  print_table({"Device", "Check", "Status", "Detail"}, rows);
}

}  // namespace

void print_health(const Machine& machine, const Health& health, Severity least_failing,
                  bool verbose) {
  constexpr std::size_t screen_lines = 20;
  const std::vector<Section> sections{{"", health.findings}};
  std::string text = health_verdict(health, least_failing) + '\n';
  if (verbose) {
    print(text + in_full(sections));
    return print_health_checks(machine, health);
  }
  text += abridged(sections, screen_lines);
  std::vector<std::string> unread;
  for (const CheckResult& check : health.checks) {
    if (check.status == CheckStatus::not_read && std::ranges::count(unread, check.name) == 0) {
      unread.push_back(check.name);
    }
  }
  if (!unread.empty()) {
    text += styled(formatted("Not read: {}. -v says why.", some_of(unread, 6)), Style::dim) + '\n';
  }
  print(text);  // In one write, so that `| head -n 1` breaks no pipe.
}

}  // namespace whichgpu::cli
