#include "diff/differences.hpp"

#include <algorithm>

#include "text/format.hpp"

namespace whichgpu {
namespace {

/// For each part of the reference, its counterpart in `machine`, or null.
std::vector<const SharedPart*> pair_parts(const std::vector<SharedPart>& reference,
                                          const std::vector<SharedPart>& machine) {
  std::vector<const SharedPart*> pairs(reference.size());
  std::vector<const SharedPart*> unpaired;
  unpaired.reserve(machine.size());
  for (const SharedPart& part : machine) unpaired.push_back(&part);
  const auto pair_where = [&](auto alike) {
    for (std::size_t i = 0; i < reference.size(); ++i) {
      if (pairs[i] != nullptr) continue;
      const auto found = std::ranges::find_if(unpaired, [&](const SharedPart* part) {
        return part->kind == reference[i].kind && alike(reference[i], *part);
      });
      if (found == unpaired.end()) continue;
      pairs[i] = *found;
      unpaired.erase(found);
    }
  };
  pair_where([](const SharedPart& a, const SharedPart& b) { return a.place == b.place; });
  pair_where([](const SharedPart& a, const SharedPart& b) { return a.traits == b.traits; });
  pair_where(
      [](const SharedPart& a, const SharedPart& /*b*/) { return a.kind != PartKind::numa_node; });
  return pairs;
}

std::string lead_in(const SharedPart& part) {
  return part.kind == PartKind::machine ? "" : part.label + ": ";
}

std::string property_words(std::string_view property) {
  static const std::map<std::string_view, std::string_view> spellings{
      {"cpus", "CPU list"},
      {"cuda_version", "CUDA version"},
      {"depth", "snapshot depth"},
      {"ip_address", "IP address"},
      {"numa_node", "NUMA node"},
      {"nvlinks", "NVLink count"},
      {"nvswitches", "NVSwitch count"},
      {"os", "system"},
      {"partitions", "partitioning"},
      {"pcie_max_speed", "top PCIe speed"},
      {"pcie_speed", "PCIe speed"},
      {"pcie_width", "PCIe width"},
      {"xgmi_peers", "XGMI peer count"},
  };
  const auto spelling = spellings.find(property);
  std::string text(spelling != spellings.end() ? spelling->second : property);
  std::ranges::replace(text, '_', ' ');
  return text;
}

Difference changed(const SharedPart& part, std::string_view property, const std::string& expected,
                   const std::string& found) {
  return {
      part.label, std::string(property), expected, found,
      formatted("{}{} is {}, not {}", lead_in(part), property_words(property), found, expected)};
}

Difference presence(const SharedPart& part, bool missing) {
  const std::string& what = part.traits->description;
  Difference difference{part.label, "presence"};
  (missing ? difference.expected : difference.found) = "present";
  difference.summary = formatted("{}{} is {}", part.label, what.empty() ? "" : " (" + what + ')',
                                 missing ? "missing" : "extra");
  return difference;
}

void compare_findings(const SharedPart& expected, const SharedPart& found,
                      std::vector<Difference>& out) {
  for (const auto& [code, summary] : found.finding_summaries) {
    if (expected.finding_summaries.contains(code)) continue;
    out.push_back({found.label, "finding", std::nullopt, code,
                   formatted("{}doctor finds [{}] {}", lead_in(found), code, summary)});
  }
  for (const std::string& code : expected.traits->finding_codes) {
    if (found.finding_summaries.contains(code)) continue;
    out.push_back({found.label, "finding", code, std::nullopt,
                   formatted("{}doctor does not find [{}]", lead_in(found), code)});
  }
}

void compare_parts(const SharedPart& expected, const SharedPart& found,
                   std::vector<Difference>& out) {
  if (expected.traits == found.traits) return;
  compare_findings(expected, found, out);
  for (const auto& [property, value] : found.traits->values) {
    // A value that one side could not read is not known to differ.
    const auto usual = expected.traits->values.find(property);
    if (usual != expected.traits->values.end() && usual->second != value) {
      out.push_back(changed(found, property, usual->second, value));
    }
  }
  // One memory module of 24 is 4 %.
  const auto [less, more] = std::minmax(expected.traits->gibibytes, found.traits->gibibytes);
  if (more - less > std::max<std::uint64_t>(1, more / 50)) {
    out.push_back(changed(found, "memory", formatted("{} GiB", expected.traits->gibibytes),
                          formatted("{} GiB", found.traits->gibibytes)));
  }
}

}  // namespace

std::vector<Difference> differences(const std::vector<SharedPart>& reference,
                                    const std::vector<SharedPart>& machine) {
  const std::vector<const SharedPart*> pairs = pair_parts(reference, machine);
  std::vector<Difference> out;
  for (std::size_t i = 0; i < reference.size(); ++i) {
    if (pairs[i] == nullptr) {
      out.push_back(presence(reference[i], true));
    } else {
      compare_parts(reference[i], *pairs[i], out);
    }
  }
  for (const SharedPart& part : machine) {
    if (std::ranges::find(pairs, &part) == pairs.end()) out.push_back(presence(part, false));
  }
  return out;
}

}  // namespace whichgpu
