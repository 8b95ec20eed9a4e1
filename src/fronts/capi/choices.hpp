// What a selection and a placement have in common.
#pragma once

#include "fronts/capi/handles.hpp"

namespace whichgpu::capi {

inline std::vector<std::string> selection_option_names() {
  return {"for", "python", "count", "min_memory", "min_free_memory", "policy", "by"};
}

/// Each as `NAME=value`.
inline std::vector<std::string> assignments(const std::map<std::string, std::string>& variables) {
  std::vector<std::string> lines;
  for (const auto& [name, value] : variables) lines.push_back(name + '=' + value);
  return lines;
}

template <typename Handle>
const char* assignment_at(const Handle* handle, std::size_t position) {
  const std::string* variable = item_of(handle, &Handle::environment, position);
  return variable != nullptr ? c_text(*variable) : nullptr;
}

template <typename Handle>
const char* why_passed_over(const Handle* handle, const char* id) {
  if (handle == nullptr || id == nullptr) return nullptr;
  for (const PassedOver& passed : handle->value.passed_over) {
    if (passed.device == id) return c_text(passed.reason);
  }
  return nullptr;
}

}  // namespace whichgpu::capi
