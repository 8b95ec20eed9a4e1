#include "software/lists/poetry_project.hpp"

#include <algorithm>

#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "software/lists/project_requirements.hpp"
#include "software/pip/versions.hpp"

namespace whichgpu {
namespace {

/// `^2.1` allows what keeps the first number that is not 0, and `~2.1` what keeps the second.
std::string poetry_clause(std::string_view sign, std::string_view text) {
  const auto version = PackageVersion::parse(text);
  if (text == "*") return {};
  if (!version || (sign != "^" && sign != "~")) {
    return formatted("{}{}", sign.empty() || sign == "=" ? "==" : sign, text);
  }
  const auto& numbers = version->release;
  std::size_t kept = sign == "~" ? std::min<std::size_t>(numbers.size(), 2) : 1;
  while (sign == "^" && kept < numbers.size() && numbers[kept - 1] == 0) ++kept;
  Names start;
  for (std::size_t at = 0; at < kept; ++at) start.push_back(std::to_string(numbers[at]));
  return formatted(">={},=={}.*", text.substr(0, text.find('+')), join(start, "."));
}

/// A specifier for each alternative of a constraint such as `>=2.1 <2.3 || ^2.5`.
Names poetry_specifiers(std::string_view constraint) {
  Names alternatives;
  for (std::string_view rest : split(constraint, '|')) {
    if (trim(rest).empty()) continue;
    Names clauses;
    while (rest.find_first_not_of(" ,") != rest.npos) {
      rest.remove_prefix(rest.find_first_not_of(" ,"));
      const std::string_view sign = rest.substr(0, rest.find_first_not_of("<>=!~^"));
      rest = trim(rest.substr(sign.size()));
      const std::string_view version = rest.substr(0, rest.find_first_of(" ,"));
      rest.remove_prefix(version.size());
      clauses.push_back(poetry_clause(sign, version));
    }
    alternatives.push_back(join(clauses, ","));
  }
  return alternatives.empty() ? Names{""} : alternatives;
}

Pythons poetry_pythons(TomlNode constraint) {
  Pythons pythons;
  for (const std::string& specifier : poetry_specifiers(text_in(constraint))) {
    pythons |= pythons_meeting(specifier);
  }
  return pythons;
}

class PoetryProject {
 public:
  PoetryProject(const TomlFile& file, ListReading& reading)
      : file_(file), reading_(reading), poetry_(file["tool"]["poetry"]) {}

  void run() {
    read_sources();
    Names known = extras_of_project(file_);
    Names groups = groups_of_project(file_);
    for (const std::string& group : keys_in(poetry_["group"])) add_once(groups, group);
    std::ranges::copy(groups, std::back_inserter(known));
    std::ranges::copy(keys_in(poetry_["extras"]), std::back_inserter(known));
    reading_.refuse_unknown_extras(path_text(file_.path()), known);
    reading_.list.pythons &= poetry_pythons(poetry_["dependencies"]["python"]);
    std::erase_if(groups, [&](const std::string& name) {
      const TomlNode group = entry_named(poetry_["group"], name);
      const bool is_left = group["optional"].value_or(false) && !reading_.has_extra(name);
      for (const std::string& package : is_left ? keys_in(group["dependencies"]) : Names()) {
        reading_.leave_out(file_.place_of(group), package, only_for_extra(name));
      }
      return is_left;
    });
    for (ListedPackage& package :
         project_requirements(file_, reading_.options.extras, groups, reading_)) {
      add_standard(std::move(package));
    }
    if (!file_["project"]["dependencies"]) add_table(poetry_["dependencies"]);
    add_table(poetry_["dev-dependencies"]);
    for (const std::string& name : groups) {
      add_table(entry_named(poetry_["group"], name)["dependencies"]);
    }
  }

 private:
  /// Any primary source takes PyPI's place, unless PyPI is named as one too.
  void read_sources() {
    for (const TomlNode source : items_in(poetry_["source"])) {
      const std::string priority = source["priority"].value_or(
          source["secondary"].value_or(false) ? "secondary" : "primary");
      if (priority == "explicit") continue;
      if (is_among(priority, "primary default") || !source["url"]) sources_->main.reset();
      (priority == "supplemental" ? sources_->fallbacks : sources_->extras)
          .push_back(file_.index_at(source["url"]));
    }
  }

  [[nodiscard]] Pythons pythons_of(TomlNode entry) const {
    const std::string place = file_.place_of(entry);
    const std::string platform = text_in(entry["platform"]);
    return poetry_pythons(entry["python"]) &
           reading_.pythons_for(text_in(entry["markers"]), place, {reading_.options.extras}) &
           reading_.pythons_for(platform.empty() ? "" : formatted("sys_platform in '{}'", platform),
                                place);
  }

  void set_source(ListedPackage& package, TomlNode entry) const {
    for (const char* key : {"url", "path", "file", "git"}) {
      if (entry[key]) package.set_location(text_in(entry[key]));
    }
    const std::string name = lower(text_in(entry["source"]));
    if (name == "pypi") package.index = PackageIndex();
    for (const TomlNode source : items_in(poetry_["source"])) {
      if (lower(text_in(source["name"])) == name) package.index = file_.index_at(source["url"]);
    }
    if (!name.empty() && !package.index) {
      refuse_list(file_.place_of(entry), "no [[tool.poetry.source]] has this name");
    }
  }

  /// In Poetry 2, its own table only says where a requirement of [project] comes from.
  void add_standard(ListedPackage package) {
    package.sources = sources_;
    const Pythons whole = package.pythons;
    for (const TomlNode entry :
         one_or_more(entry_named(poetry_["dependencies"], package.required.name))) {
      ListedPackage sourced = package;
      sourced.pythons &= pythons_of(entry);
      package.pythons &= ~sourced.pythons;
      set_source(sourced, entry);
      if (sourced.pythons.any()) reading_.add(std::move(sourced));
    }
    if (package.pythons.any() || whole.none()) reading_.add(std::move(package));
  }

  /// The extra that an optional package waits for, or "" if no extra has it. None if it is
  /// installed.
  [[nodiscard]] std::optional<std::string> missing_extra(const std::string& name) const {
    std::string first;
    for (const std::string& extra : keys_in(poetry_["extras"])) {
      if (std::ranges::count(names_in(entry_named(poetry_["extras"], extra)), name) == 0) continue;
      if (reading_.has_extra(extra)) return std::nullopt;
      if (first.empty()) first = extra;
    }
    return first;
  }

  void add_table(TomlNode table) {
    for (const std::string& name : keys_in(table)) {
      if (name == "python") continue;
      for (const TomlNode entry : one_or_more(entry_named(table, name))) add_entry(name, entry);
    }
  }

  void add_entry(const std::string& name, TomlNode entry) {
    const std::string place = file_.place_of(entry);
    // People write alternatives from the oldest on, and Poetry takes the newest that fits.
    const auto required = parse_requirement(
        name + poetry_specifiers(text_in(entry.is_table() ? entry["version"] : entry)).back());
    if (!required) refuse_list(place, "this is no constraint, such as \"^2.7\"");
    if (const auto extra = entry["optional"].value_or(false) ? missing_extra(name) : std::nullopt) {
      return reading_.leave_out(
          place, name,
          extra->empty() ? "it is optional, and no extra has it" : only_for_extra(*extra));
    }
    ListedPackage package{
        .required = *required, .place = place, .pythons = pythons_of(entry), .sources = sources_};
    package.required.extras = names_in(entry["extras"]);
    set_source(package, entry);
    reading_.add(std::move(package));
  }

  const TomlFile& file_;
  ListReading& reading_;
  TomlNode poetry_;
  std::shared_ptr<PackageSources> sources_ =
      std::make_shared<PackageSources>(PackageSources{"Poetry"});
};

}  // namespace

void read_poetry_project(const TomlFile& file, ListReading& reading) {
  PoetryProject(file, reading).run();
}

}  // namespace whichgpu
