// The one place where JSON text is read and written.
#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "whichgpu/error.hpp"

namespace whichgpu {

using Json = nlohmann::ordered_json;

/// Parses a user's file into an object. A UTF-8 byte order mark and comments are allowed. Throws
/// Error, naming `origin`, for anything else that is not JSON, and for size or nesting that could
/// exhaust memory.
Json parse_json_object(std::string_view text, std::string_view origin);

/// Null if `object` has no such member, or is no object.
const Json& member_of(const Json& object, const char* key);

/// Indented, with a final line break. Bytes that are not UTF-8 become U+FFFD.
std::string json_text(const Json& value);

/// A new result of a command: `{"schema": 1}`.
Json json_result();

/// A fact as JSON: null if unknown, and a string for anything that has `to_string`.
template <typename Value>
Json json_fact(const Value& value) {
  if constexpr (requires { value.has_value(); }) {
    return value ? json_fact(*value) : Json();
  } else if constexpr (requires { value.to_string(); }) {
    return value.to_string();
  } else if constexpr (std::is_enum_v<Value>) {
    return to_string(value);
  } else {
    return value;
  }
}

/// A list of what `convert` makes of each item.
template <typename Item, typename Convert = Json (*)(const Item&)>
Json json_list(const std::vector<Item>& items, Convert convert = json_fact<Item>) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(convert(item));
  return list;
}

}  // namespace whichgpu
