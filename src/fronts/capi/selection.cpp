#include "fronts/capi/boundary.hpp"
#include "fronts/capi/handles.hpp"

using namespace whichgpu;
using namespace whichgpu::capi;

whichgpu_status whichgpu_select(const whichgpu_machine* machine, const char* const* options,
                                whichgpu_selection** selection) {
  return produce(selection, [&] {
    const Origin origin = required(machine, "machine")->origin;
    const auto given = read_options(
        options, {"for", "python", "count", "min_memory", "min_free_memory", "policy", "by"});
    Selection value = whichgpu::select(machine->value, select_options(given, origin));
    std::vector<std::string> environment;
    for (const auto& [name, setting] : value.environment) {
      environment.push_back(name + '=' + setting);
    }
    return new whichgpu_selection{std::move(environment), std::move(value)};
  });
}

void whichgpu_selection_free(whichgpu_selection* selection) { delete selection; }

size_t whichgpu_selection_device_count(const whichgpu_selection* selection) {
  return count_of(selection, &whichgpu_selection::devices);
}

const whichgpu_device* whichgpu_selection_device(const whichgpu_selection* selection,
                                                 size_t position) {
  return item_of(selection, &whichgpu_selection::devices, position);
}

size_t whichgpu_selection_environment_count(const whichgpu_selection* selection) {
  return count_of(selection, &whichgpu_selection::environment);
}

const char* whichgpu_selection_environment(const whichgpu_selection* selection, size_t position) {
  const std::string* variable = item_of(selection, &whichgpu_selection::environment, position);
  return variable != nullptr ? c_text(*variable) : nullptr;
}

const char* whichgpu_selection_passed_over(const whichgpu_selection* selection, const char* id) {
  if (selection == nullptr || id == nullptr) return nullptr;
  for (const PassedOver& passed : selection->value.passed_over) {
    if (passed.device == id) return c_text(passed.reason);
  }
  return nullptr;
}

whichgpu_status whichgpu_selection_json(const whichgpu_selection* selection, char** json) {
  return produce_text(json, [&] { return as_json(required(selection, "selection")->value); });
}
