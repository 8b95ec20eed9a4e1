// No YAML library serves every build: the Windows build borrows header-only libraries from Debian,
// which packages no such library for YAML. These files need only two lists of strings.
#include "software/lists/environment_yaml.hpp"

#include <algorithm>

#include "base/text/strings.hpp"

namespace whichgpu {
namespace {

bool is_yaml_quote(std::string_view text) {
  return text.starts_with('"') || text.starts_with('\'');
}

/// The key of `key: value`, which is taken off the front. Empty if the text is a plain value.
std::string_view take_yaml_key(std::string_view& text) {
  const std::size_t colon = text.find(':');
  if (colon == text.npos ||
      (colon + 1 < text.size() && trim(text.substr(colon + 1, 1)) == text.substr(colon + 1, 1))) {
    return {};
  }
  std::string_view key = trim(text.substr(0, colon));
  if (is_yaml_quote(key) && (key.size() < 2 || key.back() != key.front())) return {};
  if (is_yaml_quote(key)) key = key.substr(1, key.size() - 2);
  if (words(key).size() != 1) return {};
  text = trim(text.substr(colon + 1));
  return key;
}

class EnvironmentYamlParser {
 public:
  EnvironmentYamlParser(const FilePath& file, const Platform& platform)
      : file_(file), platform_(platform) {}

  EnvironmentYaml run(std::string_view text) {
    for (const std::string_view raw : split(text, '\n')) {
      ++number_;
      const std::string_view line = without_comment(raw);
      if (line.empty() || line == "---" || line == "...") continue;
      if (flow_ != nullptr) {
        read_flow(line);
      } else {
        read_line(line, raw.find_first_not_of(" \t"));
      }
    }
    if (flow_ != nullptr) refuse("a [ is not closed");
    return std::move(found_);
  }

 private:
  using Lines = std::vector<ListLine>;

  [[noreturn]] void refuse(std::string_view problem) const {
    refuse_list(place_in(file_, number_), problem);
  }

  void read_line(std::string_view line, std::size_t indent) {
    top_indent_ = std::min(top_indent_, indent);
    const bool is_item = line == "-" || line.starts_with("- ") || line.starts_with("-\t");
    if (!is_item && indent == top_indent_) {
      const std::string_view key = take_yaml_key(line);
      if (key.empty()) refuse("this is no key of an environment file");
      list_ = key == "channels"       ? &found_.channels
              : key == "dependencies" ? &found_.dependencies
                                      : nullptr;
      inner_ = last_ = nullptr;
      if (list_ != nullptr) add_value(line, *list_);
      return;
    }
    if (list_ == nullptr) return;
    if (is_item) return read_item(trim(line.substr(1)), indent);
    if (line.starts_with('[')) return add_value(line, inner_ != nullptr ? *inner_ : *list_);
    if (last_ == nullptr) refuse("this is no item of a list, which starts with `- `");
    last_->back().text.append(" ").append(line);
  }

  void read_item(std::string_view item, std::size_t indent) {
    if (inner_ != nullptr && indent > inner_indent_) return add_value(item, *inner_);
    inner_ = nullptr;
    const std::string_view key = take_yaml_key(item);
    if (key.empty()) return add_value(item, *list_);
    // micromamba has selectors, such as `sel(linux): name`.
    const bool is_selected =
        is_among(key, platform_.is_windows() ? "sel(win)" : "sel(linux) sel(unix)");
    if (key == "pip" && !found_.pip.empty()) {
      refuse("this is a second pip section, and conda installs only the last one; merge them");
    }
    inner_ = key == "pip" ? &found_.pip : is_selected ? list_ : &passed_over_;
    inner_indent_ = indent;
    add_value(item, *inner_);
  }

  void add_value(std::string_view value, Lines& lines) {
    last_ = nullptr;
    if (value.starts_with('[')) {
      flow_ = &lines;
      return read_flow(value.substr(1));
    }
    if (value.empty()) return;
    if (value.find_first_of("&*!|>{") == 0) {
      refuse("whichgpu reads plain lists of YAML alone; `conda env export` writes those");
    }
    if (is_yaml_quote(value)) value = value.substr(1, value.rfind(value.front()) - 1);
    lines.push_back({number_, std::string(value)});
    last_ = &lines;
  }

  /// The items of `[a, "b"]`, which may take several lines.
  void read_flow(std::string_view rest) {
    while (!(rest = trim(rest)).empty()) {
      const std::size_t from = is_yaml_quote(rest) ? rest.find(rest.front(), 1) : 0;
      const std::size_t end = std::min(rest.find_first_of(",[]", from), rest.size());
      if (rest.substr(end).starts_with('[')) {
        refuse("whichgpu reads no list inside a [...]; `conda env export` writes plain lists");
      }
      add_value(trim(rest.substr(0, end)), *flow_);
      if (rest.substr(end).starts_with(']')) {
        flow_ = last_ = nullptr;
        return;
      }
      rest.remove_prefix(std::min(end + 1, rest.size()));
    }
  }

  const FilePath& file_;
  const Platform& platform_;
  EnvironmentYaml found_;
  Lines passed_over_;
  Lines* list_ = nullptr;   ///< That of the key at the top. Null if the key is of no interest.
  Lines* inner_ = nullptr;  ///< That of an item with a key, such as `- pip:`.
  Lines* flow_ = nullptr;   ///< That of an open `[`.
  Lines* last_ = nullptr;   ///< Its last value may go on in the next line.
  std::size_t top_indent_ = std::string::npos;
  std::size_t inner_indent_ = 0;
  std::size_t number_ = 0;
};

}  // namespace

std::optional<EnvironmentYaml> parse_environment_yaml(const FilePath& file, std::string_view text,
                                                      const Platform& platform) {
  const auto is_its_key = [](std::string_view line) {
    line = without_comment(line);
    return take_yaml_key(line) == "dependencies";
  };
  if (trim(text).starts_with('{') || std::ranges::none_of(split(text, '\n'), is_its_key)) {
    return std::nullopt;
  }
  return EnvironmentYamlParser(file, platform).run(text);
}

}  // namespace whichgpu
