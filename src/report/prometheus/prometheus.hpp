#pragma once

#include <string>

#include "whichgpu/health.hpp"

namespace whichgpu::cli {

/// Prometheus's text format, with no timestamps, as node_exporter's textfile collector wants it.
std::string prometheus_text(const Machine& machine, const Health& health);

}  // namespace whichgpu::cli
