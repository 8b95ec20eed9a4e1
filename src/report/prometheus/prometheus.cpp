#include "report/prometheus/prometheus.hpp"

#include <map>

#include "base/text/escape.hpp"
#include "base/text/format.hpp"
#include "base/text/strings.hpp"

namespace whichgpu::cli {
namespace {

using Labels = std::vector<std::pair<std::string_view, std::string>>;

/// A value must be UTF-8, which `printable` sees to.
std::string label_value(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    if (c == '\\' || c == '"') escaped += '\\';
    escaped += c;
  }
  return escaped;
}

/// Gauges, each with its samples together, and no two of those with the same labels.
class Exposition {
 public:
  enum class Repeat { replaces, adds };

  void set(const std::string& name, std::string_view help, const Labels& labels, double value,
           Repeat repeat = Repeat::replaces) {
    std::vector<std::string> pairs;
    for (const auto& [label, text] : labels) {
      if (!text.empty()) pairs.push_back(formatted("{}=\"{}\"", label, label_value(text)));
    }
    Metric& metric =
        metrics_.try_emplace("whichgpu_" + name, Metric{std::string(help), {}}).first->second;
    double& sample = metric.samples[pairs.empty() ? "" : '{' + join(pairs, ",") + '}'];
    sample = repeat == Repeat::adds ? sample + value : value;
  }

  [[nodiscard]] std::string text() const {
    std::string text;
    for (const auto& [name, metric] : metrics_) {
      text += formatted("# HELP {0} {1}\n# TYPE {0} gauge\n", name, metric.help);
      for (const auto& [labels, value] : metric.samples) {
        text += formatted("{}{} {}\n", name, labels, value);
      }
    }
    return text;
  }

 private:
  struct Metric {
    std::string help;
    std::map<std::string, double> samples;
  };
  std::map<std::string, Metric> metrics_;
};

}  // namespace

std::string prometheus_text(const Machine& machine, const Health& health) {
  Exposition out;
  out.set("health_fit", "1 if the node is fit for jobs.", {}, health.fit() ? 1 : 0);
  out.set("health_gpus", "GPUs in service.", {}, health.gpus);
  out.set("health_nics", "RDMA devices with an active port.", {}, health.nics);
  const auto count = [&](Severity severity, double more) {
    out.set("health_findings", "Findings of each severity. An error means drain.",
            {{"severity", std::string(to_string(severity))}}, more, Exposition::Repeat::adds);
  };
  for (const Severity severity : {Severity::error, Severity::warning, Severity::note}) {
    count(severity, 0);
  }
  for (const Finding& finding : health.findings) {
    count(finding.severity, 1);
    out.set("health_finding", "Findings of each code, for each GPU.",
            {{"code", finding.code},
             {"device", finding.device.value_or("")},
             {"severity", std::string(to_string(finding.severity))}},
            1, Exposition::Repeat::adds);
  }
  for (const CheckResult& check : health.checks) {
    out.set("health_check", "Always 1. The status is ok, failed or not-read.",
            {{"check", check.name},
             {"device", check.device.value_or("")},
             {"status", std::string(to_string(check.status))}},
            1);
  }
  for (const Device& device : machine.devices) {
    if (device.kind != DeviceKind::gpu) continue;
    out.set("gpu_info", "Always 1. The labels say which GPU a device is.",
            {{"device", device.id},
             {"driver_version", device.driver_version ? device.driver_version->to_string() : ""},
             {"name", device.name.value_or("")},
             {"pci_address", device.pci_address ? device.pci_address->to_string() : ""}},
            1);
  }
  for (const HealthReading& reading : health.readings) {
    out.set(reading.name, reading.meaning, {{"device", reading.device.value_or("")}},
            reading.value);
  }
  return out.text();
}

}  // namespace whichgpu::cli
