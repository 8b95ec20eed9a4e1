#include "fronts/api/health_options.hpp"
#include "fronts/capi/boundary.hpp"
#include "fronts/capi/handles.hpp"

using namespace whichgpu;
using namespace whichgpu::capi;

struct whichgpu_health_report {
  Health value;
  std::vector<whichgpu_check> checks = views_of<whichgpu_check>(value.checks);
  std::vector<whichgpu_finding> findings = views_of<whichgpu_finding>(value.findings);
};

whichgpu_status whichgpu_health(const whichgpu_machine* machine, const char* const* options,
                                whichgpu_health_report** report) {
  return produce(report, [&] {
    const Machine& value = required(machine, "machine")->value;
    const NamedOptions given = read_options(options, {"like", "expect_gpus", "expect_nics"});
    return new whichgpu_health_report{health(value, health_options(given))};
  });
}

void whichgpu_health_free(whichgpu_health_report* report) { delete report; }

int whichgpu_health_fit(const whichgpu_health_report* report) {
  return report != nullptr && report->value.fit() ? 1 : 0;
}

size_t whichgpu_health_finding_count(const whichgpu_health_report* report) {
  return count_of(report, &whichgpu_health_report::findings);
}

const whichgpu_finding* whichgpu_health_finding(const whichgpu_health_report* report,
                                                size_t position) {
  return item_of(report, &whichgpu_health_report::findings, position);
}

size_t whichgpu_health_check_count(const whichgpu_health_report* report) {
  return count_of(report, &whichgpu_health_report::checks);
}

const whichgpu_check* whichgpu_health_check(const whichgpu_health_report* report, size_t position) {
  return item_of(report, &whichgpu_health_report::checks, position);
}

whichgpu_status whichgpu_health_json(const whichgpu_health_report* report, char** json) {
  return produce_text(json, [&] { return as_json(required(report, "report")->value); });
}
