#include "base/text/typed_list.hpp"

#include <algorithm>

namespace whichgpu {

std::vector<std::string_view> list_entries(std::string_view list) {
  constexpr std::string_view padding = " \t\r\v\f\"'";
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (list.starts_with(byte_order_mark)) list.remove_prefix(byte_order_mark.size());
  std::vector<std::string_view> entries;
  while (!list.empty()) {
    const std::string_view entry = list.substr(0, list.find_first_of(",;\n"));
    list.remove_prefix(std::min(entry.size() + 1, list.size()));
    const auto first = entry.find_first_not_of(padding);
    if (first == std::string_view::npos) continue;
    entries.push_back(entry.substr(first, entry.find_last_not_of(padding) - first + 1));
  }
  return entries;
}

}  // namespace whichgpu
