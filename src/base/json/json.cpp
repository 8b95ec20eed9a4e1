#include "base/json/json.hpp"

#include <algorithm>

#include "base/text/format.hpp"
#include "base/text/strings.hpp"

namespace whichgpu {
namespace {

constexpr std::size_t most_json_depth = 64;
constexpr std::size_t most_json_values = 2'000'000;
// An ordered object finds a key by scanning, so a huge one would take quadratic time to read.
constexpr std::size_t most_json_keys = 4096;

/// Builds the value, as the library's own reader does, and stops at the limits above.
class BoundedBuilder {
 public:
  explicit BoundedBuilder(Json& root) : root_(root) {}
  [[nodiscard]] const std::string& problem() const { return problem_; }

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) { return add(value); }
  bool number_float(double value, const std::string& /*text*/) { return add(value); }
  bool string(std::string& value) { return add(value); }
  bool binary(Json::binary_t& /*value*/) { return refuse("not JSON"); }
  bool start_object(std::size_t /*size*/) { return open(Json::object()); }
  bool start_array(std::size_t /*size*/) { return open(Json::array()); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(std::string& name) {
    if (open_.back().members.size() >= most_json_keys) {
      return refuse(formatted("an object has more than {} keys", most_json_keys));
    }
    open_.back().members.emplace_back(name, nullptr);
    return true;
  }

  bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const Json::exception& error) {
    std::string_view message = error.what();
    message.remove_prefix(message.find("] ") + 2);
    const bool cut = contains(message, "end of input;") || contains(message, "closing quote");
    return refuse(formatted("{}: {}", cut ? "cut short" : "not valid JSON",
                            message.substr(0, std::min<std::size_t>(message.find("; last"), 200))));
  }

 private:
  // Members are gathered apart, because a growing ordered object copies its values, whole.
  struct Container {
    Json value;
    std::vector<std::pair<std::string, Json>> members;
  };

  bool refuse(std::string problem) {
    problem_ = std::move(problem);
    return false;
  }

  bool add(Json value) {
    if (++values_ > most_json_values) {
      return refuse(formatted("holds more than {} values", most_json_values));
    }
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (open_.back().value.is_array()) {
      open_.back().value.push_back(std::move(value));
    } else {
      open_.back().members.back().second = std::move(value);
    }
    return true;
  }

  bool open(Json empty) {
    open_.push_back({std::move(empty), {}});
    return open_.size() <= most_json_depth ||
           refuse(formatted("nested more than {} levels deep", most_json_depth));
  }

  std::optional<std::string_view> repeated_key(const Container& container) {
    keys_.clear();
    for (const auto& member : container.members) keys_.emplace_back(member.first);
    std::ranges::sort(keys_);
    const auto twice = std::ranges::adjacent_find(keys_);
    return twice != keys_.end() ? std::optional(*twice) : std::nullopt;
  }

  bool close() {
    Container done = std::move(open_.back());
    open_.pop_back();
    if (auto* object = done.value.get_ptr<Json::object_t*>()) {
      if (const auto twice = repeated_key(done)) {
        return refuse(formatted("the key \"{}\" is given twice", twice->substr(0, 80)));
      }
      object->reserve(done.members.size());
      for (auto& [name, value] : done.members) {
        object->emplace_back(std::move(name), std::move(value));
      }
    }
    return add(std::move(done.value));
  }

  Json& root_;
  std::vector<Container> open_;
  std::vector<std::string_view> keys_;
  std::size_t values_ = 0;
  std::string problem_;
};

}  // namespace

Json parse_json_object(std::string_view text, std::string_view origin) {
  const auto refusal = [&](std::string_view cause) {
    return Error(ErrorKind::bad_input, formatted("{}: {}", origin, cause));
  };
  if (trim(text).empty()) throw refusal("the file is empty");
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff") ||
      (text.size() > 1 && (text[0] == '\0') != (text[1] == '\0'))) {
    throw refusal("the file is UTF-16, as PowerShell's > writes it; save it as UTF-8");
  }
  Json value;
  BoundedBuilder builder(value);
  if (!Json::sax_parse(text, &builder, Json::input_format_t::json, true, true)) {
    throw refusal(builder.problem());
  }
  if (!value.is_object()) throw refusal("expected a JSON object");
  return value;
}

const Json& member_of(const Json& object, const char* key) {
  static const Json& none = *new Json;
  return object.is_object() && object.contains(key) ? object.at(key) : none;
}

std::string json_text(const Json& value) {
  return value.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json json_result() {
  Json result = Json::object();
  // An ordered object that grows copies all that it holds, which here is the whole answer.
  result.get_ref<Json::object_t&>().reserve(16);
  result["schema"] = 1;
  return result;
}

}  // namespace whichgpu
