#pragma once

#include <string_view>
#include <vector>

namespace whichgpu {

/// The entries between commas, semicolons (CMake's lists) and line breaks (a program's output),
/// without the blanks and quotes around them. Empty ones are left out. They point into `list`.
std::vector<std::string_view> list_entries(std::string_view list);

}  // namespace whichgpu
