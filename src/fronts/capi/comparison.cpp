#include "fronts/capi/boundary.hpp"
#include "fronts/capi/handles.hpp"

using namespace whichgpu;
using namespace whichgpu::capi;

struct whichgpu_difference {
  const Difference& value;
};

struct whichgpu_group {
  const MachineGroup& value;
  std::vector<whichgpu_difference> differences = views_of<whichgpu_difference>(value.differences);
};

struct whichgpu_comparison {
  Comparison value;
  std::vector<whichgpu_group> groups = views_of<whichgpu_group>(value.groups);
};

whichgpu_status whichgpu_diff(const char* const* snapshots, const char* const* options,
                              whichgpu_comparison** comparison) {
  return produce(comparison, [&] {
    std::vector<std::filesystem::path> paths;
    for (const auto* path = required(snapshots, "snapshots"); *path != nullptr; ++path) {
      paths.push_back(text_path(*path));
    }
    read_options(options, {});
    if (paths.empty()) throw Error(ErrorKind::invalid_argument, "give at least one snapshot");
    return new whichgpu_comparison{diff(paths)};
  });
}

void whichgpu_comparison_free(whichgpu_comparison* comparison) { delete comparison; }

size_t whichgpu_comparison_group_count(const whichgpu_comparison* comparison) {
  return count_of(comparison, &whichgpu_comparison::groups);
}

const whichgpu_group* whichgpu_comparison_group(const whichgpu_comparison* comparison,
                                                size_t position) {
  return item_of(comparison, &whichgpu_comparison::groups, position);
}

size_t whichgpu_comparison_unreadable_count(const whichgpu_comparison* comparison) {
  return value_count(comparison, &Comparison::unreadable);
}

const char* whichgpu_comparison_unreadable(const whichgpu_comparison* comparison, size_t position) {
  if (position >= whichgpu_comparison_unreadable_count(comparison)) return nullptr;
  return c_text(comparison->value.unreadable[position].reason);
}

whichgpu_status whichgpu_comparison_json(const whichgpu_comparison* comparison, char** json) {
  return produce_text(json, [&] { return as_json(required(comparison, "comparison")->value); });
}

size_t whichgpu_group_machine_count(const whichgpu_group* group) {
  return value_count(group, &MachineGroup::machines);
}

const char* whichgpu_group_machine(const whichgpu_group* group, size_t position) {
  return value_text(group, &MachineGroup::machines, position);
}

size_t whichgpu_group_difference_count(const whichgpu_group* group) {
  return count_of(group, &whichgpu_group::differences);
}

const whichgpu_difference* whichgpu_group_difference(const whichgpu_group* group, size_t position) {
  return item_of(group, &whichgpu_group::differences, position);
}

const char* whichgpu_difference_subject(const whichgpu_difference* difference) {
  return difference != nullptr ? c_text(difference->value.subject) : nullptr;
}

const char* whichgpu_difference_property(const whichgpu_difference* difference) {
  return difference != nullptr ? c_text(difference->value.property) : nullptr;
}

const char* whichgpu_difference_expected(const whichgpu_difference* difference) {
  return difference != nullptr ? c_text(difference->value.expected) : nullptr;
}

const char* whichgpu_difference_found(const whichgpu_difference* difference) {
  return difference != nullptr ? c_text(difference->value.found) : nullptr;
}

const char* whichgpu_difference_summary(const whichgpu_difference* difference) {
  return difference != nullptr ? c_text(difference->value.summary) : nullptr;
}
