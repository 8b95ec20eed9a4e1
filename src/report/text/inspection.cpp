// The text of `whichgpu inspect`.
#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "report/text/results.hpp"

namespace whichgpu::cli {
namespace {

void print_part(const std::vector<std::string>& heading, std::vector<Row> rows) {
  if (!rows.empty()) print('\n' + table_text(heading, std::move(rows)));
}

void print_code_targets(const CodeSummary& summary) {
  std::vector<Row> rows;
  for (const TargetCount& target : summary.targets) {
    rows.push_back(
        {{target.target}, {std::string(to_string(target.kind))}, {std::to_string(target.count)}});
  }
  print_part({"TARGET", "KIND", "IMAGES"}, std::move(rows));
}

void print_code_needs(const CodeSummary& summary) {
  std::vector<std::string> versions;
  for (const Version& version : summary.ptx_versions) versions.push_back(version.to_string());
  std::vector<Row> rows;
  const auto add = [&](const char* label, const std::vector<std::string>& values) {
    if (!values.empty()) rows.push_back({{label}, {join(values, ", ")}});
  };
  add("Built for", summary.toolkits);
  add("PTX version", versions);
  add("Kernels in", summary.kernel_archives);
  add("Needs", summary.gpu_libraries);
  print_part({}, std::move(rows));
}

void print_inner_files(const Inspection& inspection) {
  std::vector<Row> rows;
  for (const CodeSummary& file : inspection.files) {
    if (file.path == inspection.path) return;
    if (file.containers == 0) continue;
    std::vector<std::string> targets;
    for (const TargetCount& target : file.targets) targets.push_back(target.target);
    const std::size_t inner = file.path.find_first_not_of("/\\", inspection.path.size());
    rows.push_back(
        {{file.path.substr(inner)}, {std::to_string(file.containers)}, {join(targets, " ")}});
  }
  print_part({"FILE", "CONTAINERS", "TARGETS"}, std::move(rows));
}

}  // namespace

void print_inspection(const Inspection& inspection) {
  print_line(formatted("{} ({}): {}", inspection.path, inspection.format,
                       inspection.containers == 0
                           ? "no GPU code"
                           : counted(inspection.containers, "container") + " of GPU code"),
             Style::bold);
  print_code_targets(inspection);
  print_inner_files(inspection);
  print_code_needs(inspection);
}

}  // namespace whichgpu::cli
