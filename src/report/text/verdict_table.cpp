#include "report/text/verdict_table.hpp"

#include <algorithm>
#include <map>

#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "machine/snapshot/snapshot.hpp"
#include "model/vendors.hpp"
#include "runtimes/runtime.hpp"

namespace whichgpu::cli {
namespace {

std::string column_name(const Device& device, bool is_named) {
  if (device.pci_address && !is_slice(device)) return device.pci_address->to_string();
  // A runtime calls a GPU that was given by its architecture "a GPU of ...".
  if (is_named && device.name && !device.name->starts_with("a GPU ")) return *device.name;
  return device.compute_capability && !device.uuid ? device.compute_capability->to_string()
                                                   : device.id.substr(0, 12);
}

struct Cause {
  Finding finding;
  std::vector<std::string> targets;
  std::vector<std::string> columns;
  std::map<std::string, std::vector<std::string>> drivers;  ///< By column.
};

/// `T4, A100 with 535; RTX 4090 with 535, 550`. No driver is named where the cause holds for all.
std::string places_of(const Cause& cause, std::size_t driver_count) {
  std::vector<std::string> places;
  for (const std::string& column : cause.columns) {
    const std::vector<std::string>& drivers = cause.drivers.at(column);
    std::vector<std::string> alike;
    std::ranges::copy_if(cause.columns, std::back_inserter(alike), [&](const std::string& other) {
      return cause.drivers.at(other) == drivers;
    });
    add_once(places, join(alike, ", ") +
                         (drivers.size() < driver_count ? " with " + join(drivers, ", ") : ""));
  }
  return join(places, "; ");
}

Cause& cause_for(const Finding& finding, std::vector<Cause>& causes) {
  const auto same = std::ranges::find_if(causes, [&](const Cause& one) {
    return one.finding.summary == finding.summary && one.finding.fix == finding.fix &&
           one.finding.commands == finding.commands && one.finding.severity == finding.severity;
  });
  return same != causes.end() ? *same : causes.emplace_back(Cause{finding});
}

std::vector<Section> sections_of(std::vector<Cause> causes, std::size_t driver_count) {
  std::ranges::stable_sort(causes, [](const Cause& a, const Cause& b) {
    return std::pair(a.finding.severity, b.targets.size()) <
           std::pair(b.finding.severity, a.targets.size());
  });
  std::vector<Section> sections;
  for (Cause& cause : causes) {
    const std::string place =
        formatted("{} on {}", some_of(cause.targets, 5), places_of(cause, driver_count));
    const std::string heading = '\n' + styled(place, Style::bold) + '\n';
    const auto same = std::ranges::find(sections, heading, &Section::heading);
    (same != sections.end() ? *same : sections.emplace_back(Section{heading}))
        .findings.push_back(std::move(cause.finding));
  }
  return sections;
}

}  // namespace

Cell verdict_cell(const Verdict& verdict) {
  Style style = verdict.verdict == Compatibility::compatible ? Style::green : Style::yellow;
  if (verdict.verdict == Compatibility::incompatible) style = Style::red;
  return {std::string(to_string(verdict.verdict)), style};
}

std::string heading_of(const Target& target) {
  std::string text = formatted("{} ({})", target.target, to_string(target.kind));
  const std::string& detail = target.description.empty() ? target.source : target.description;
  if (!detail.empty() && detail != target.target) text += ": " + detail;
  return styled(text, Style::bold) + '\n';
}

VerdictTable::VerdictTable(const CheckReport& report)
    : report_(report), devices_(report.machines.front().devices) {
  for (std::size_t device = 0; device < devices_.size(); ++device) {
    const auto alike = std::ranges::find_if(
        kinds_, [&](const Kind& kind) { return are_alike(kind.front(), device); });
    (alike != kinds_.end() ? *alike : kinds_.emplace_back()).push_back(device);
  }
}

const Verdict& VerdictTable::at(std::size_t target, std::size_t machine, const Kind& kind) const {
  const std::size_t row = (target * report_.machines.size()) + machine;
  return report_.verdicts[(row * devices_.size()) + kind.front()];
}

bool VerdictTable::are_alike(std::size_t a, std::size_t b) const {
  bool alike = !report_.verbose && devices_[a].name == devices_[b].name;
  for (std::size_t row = 0; alike && row < report_.verdicts.size(); row += devices_.size()) {
    const Verdict& first = report_.verdicts[row + a];
    const Verdict& second = report_.verdicts[row + b];
    alike = first.verdict == second.verdict && first.proof == second.proof &&
            std::ranges::equal(first.findings, second.findings, {}, &Finding::code, &Finding::code);
  }
  return alike;
}

std::string VerdictTable::name_of(const Kind& kind) const {
  Device first = devices_[kind.front()];
  if (report_.named_gpus) first.id.resize(std::min(first.id.size(), first.id.find('#')));
  if (kind.size() == 1) return describe(first);
  std::vector<std::string> places;
  for (const std::size_t device : kind) places.push_back(column_name(devices_[device], false));
  return formatted("{} x {} ({})", kind.size(), first.name.value_or("GPU"), some_of(places, 2));
}

std::string VerdictTable::column_of(const Kind& kind) const {
  const Device& device = devices_[kind.front()];
  const auto has_its_name = [&](const Kind& one) {
    return devices_[one.front()].name == device.name;
  };
  if (device.pci_address && device.name && !is_slice(device) &&
      std::ranges::count_if(kinds_, has_its_name) == 1) {
    std::string_view model = *device.name;
    for (const std::string_view brand : {"NVIDIA ", "GeForce ", "AMD "}) {
      if (model.starts_with(brand)) model.remove_prefix(brand.size());
    }
    return kind.size() == 1 ? std::string(model) : formatted("{} x {}", kind.size(), model);
  }
  const std::string first = column_name(device, report_.named_gpus);
  return kind.size() == 1 ? first : formatted("{} +{}", first, kind.size() - 1);
}

std::string VerdictTable::driver_of(std::size_t machine) const {
  const Machine& asked = report_.machines[machine];
  const auto gpu = std::ranges::find_if(asked.devices, is_nvidia);
  const bool is_supposed = snapshot_of(asked).supposed_driver && gpu != asked.devices.end();
  return is_supposed && gpu->driver_version ? gpu->driver_version->to_string() : "";
}

std::optional<std::string> VerdictTable::unserved(std::size_t machine, const Kind& kind) const {
  const Device& device = report_.machines[machine].devices[kind.front()];
  const auto& driver = runtime_of(device).gate.driver;
  return report_.machines.size() > 1 && driver ? driver->unserved(device) : std::nullopt;
}

std::vector<Section> VerdictTable::causes() const {
  std::vector<Cause> found;
  for (std::size_t target = 0; target < report_.targets.size(); ++target) {
    for (const Finding& finding :
         kinds_.empty() ? report_.targets[target].findings : std::vector<Finding>()) {
      Cause& cause = cause_for(finding, found);
      cause.targets.push_back(report_.targets[target].target);
      cause.columns = {"any GPU"};
      cause.drivers["any GPU"].resize(report_.machines.size());
    }
    for (std::size_t machine = 0; machine < report_.machines.size(); ++machine) {
      for (const Kind& kind : kinds_) {
        if (!report_.verbose && unserved(machine, kind)) continue;
        for (const Finding& finding : at(target, machine, kind).findings) {
          Cause& cause = cause_for(finding, found);
          const std::string& name = report_.targets[target].target;
          if (cause.targets.empty() || cause.targets.back() != name) cause.targets.push_back(name);
          add_once(cause.columns, column_of(kind));
          add_once(cause.drivers[column_of(kind)], driver_of(machine));
        }
      }
    }
  }
  return sections_of(std::move(found), report_.machines.size());
}

std::string VerdictTable::fitted(std::vector<Section> sections, std::size_t lines_taken) const {
  constexpr std::size_t screen = 24;
  // The plan is printed once, at the end.
  for (Section& section : sections) {
    for (Finding& finding : section.findings) finding.commands.clear();
  }
  if (report_.verbose) return in_full(sections);
  return abridged(sections, lines_taken <= screen / 2 + 2 ? screen - lines_taken : screen);
}

}  // namespace whichgpu::cli
