#include "software/lists/conda_lists.hpp"

#include <algorithm>

#include "base/text/address.hpp"
#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "software/data/toolkits.hpp"
#include "software/lists/environment_yaml.hpp"
#include "software/lists/pip_listing.hpp"
#include "software/lists/requirements_file.hpp"
#include "software/pip/versions.hpp"

namespace whichgpu {
namespace {

/// The name of a public channel, from its name or its address. Empty for any other.
std::string public_channel(std::string_view channel) {
  const std::string bare = bare_address(channel);
  std::vector<std::string_view> parts = split(bare, '/');
  // A mirror has the channel's name in its path.
  if (contains(bare, "://") && std::ranges::count(parts, "conda-forge") != 0) return "conda-forge";
  if (host_of_address(bare) == "repo.anaconda.com" || parts.front() == "pkgs") return "defaults";
  if (host_of_address(bare) == "conda.anaconda.org" && parts.size() > 3) parts = {parts[3]};
  const bool is_public =
      is_among(parts.front(), "conda-forge defaults anaconda pytorch pytorch-nightly") ||
      is_among(parts.front(), channels_without_frameworks);
  return is_public && !contains(bare, "/label/") ? std::string(parts.front()) : "";
}

/// conda's `1.2`, after a single `=`, is pip's `==1.2.*`. Of alternatives, the last is taken.
std::string specifier_of_conda(std::string_view version, bool is_exact) {
  version = version.substr(version.rfind('|') + 1);
  Names clauses;
  for (std::string_view clause : split(version, ',')) {
    const std::string_view sign = clause.substr(0, clause.find_first_not_of("<>=!~"));
    clause.remove_prefix(sign.size());
    const bool is_prefix = clause.ends_with('*') || (sign == "=" && !is_exact);
    clause = clause.substr(0, clause.find_last_not_of(".*") + 1);
    if (!PackageVersion::parse(clause)) continue;
    const bool is_equality = sign.empty() || is_among(sign, "= ==");
    clauses.push_back(formatted("{}{}{}", is_equality ? "==" : sign, clause,
                                is_prefix && (is_equality || sign == "!=") ? ".*" : ""));
  }
  return join(clauses, ",");
}

/// The value of `key` in `name[version='>=2', build=cpu*]`.
std::string bracket_value(std::string_view spec, const std::string& key) {
  const std::size_t start = spec.find(key + '=', spec.find('['));
  if (start == spec.npos) return {};
  spec.remove_prefix(start + key.size() + 1);
  const bool is_quoted = spec.starts_with('"') || spec.starts_with('\'');
  return std::string(is_quoted ? spec.substr(1, spec.find(spec.front(), 1) - 1)
                               : spec.substr(0, spec.find_first_of(",]")));
}

std::string pip_name_of(const std::string& conda_name) {
  for (const PackageRules& rules : all_package_rules()) {
    if (rules.install.conda == conda_name) return rules.names.front();
  }
  return normalised_package_name(conda_name);
}

/// pytorch-gpu and pytorch-cpu hold nothing, and ask for that kind of build of pytorch. False if
/// the package is no such selector.
bool take_selector(CondaSpec& conda) {
  const bool is_for_cpu = conda.name.ends_with("-cpu");
  const std::string own = conda.name.substr(0, conda.name.rfind('-'));
  if ((!is_for_cpu && !conda.name.ends_with("-gpu")) ||
      !rules_of(pip_name_of(own)).is_framework()) {
    return false;
  }
  const auto toolkit =
      std::ranges::find_if(toolkits(), [](auto& one) { return one.wheels.has_value(); });
  conda.build = formatted("*{}*", is_for_cpu ? "cpu" : toolkit->tags.back());
  conda.name = own;
  return true;
}

class CondaListReader {
 public:
  CondaListReader(const FilePath& file, ListReading& reading) : file_(file), reading_(reading) {}

  void read_environment(const EnvironmentYaml& yaml) {
    for (const ListLine& channel : yaml.channels) {
      if (channel.text != "nodefaults") channels_.push_back(public_channel(channel.text));
    }
    for (const ListLine& line : yaml.dependencies) {
      add_match_spec(line.text, place_in(file_, line.number), false);
    }
    const auto sources = std::make_shared<PackageSources>(reading_.pip);
    read_requirement_lines(file_, yaml.pip, sources, reading_);
    if (!yaml.pip.empty()) finish_requirements(sources, reading_);
  }

  void read_objects(std::vector<std::map<std::string, std::string>> objects) {
    for (auto& one : objects) {
      subdir_ = one["platform"];
      add_row({one["name"], one["version"], one["build_string"], one["channel"]}, path_text(file_));
    }
  }

  /// Each line is a row of the table, a `name=version=build` of `--export`, or an address of
  /// `--explicit`.
  void read_listing(std::string_view text, bool is_table) {
    std::size_t number = 0;
    for (const std::string_view raw : split(text, '\n')) {
      const std::string place = place_in(file_, ++number);
      if (const auto subdir = field_of(raw, "# platform", ':')) subdir_ = *subdir;
      const std::string_view line = without_comment(raw);
      const std::vector<std::string_view> columns = words(line);
      if (line.empty() || line == "@EXPLICIT") continue;
      if (is_table) {
        if (columns.size() > 2 && !is_among(columns[0], "Name List")) add_row(columns, place);
      } else if (contains(line, ".conda") || contains(line, ".tar.bz2")) {
        add_address(line, place);
      } else if (const auto parts = split(line, '='); parts.size() == 3 && parts[2] == "pypi_0") {
        add_row(parts, place);
      } else {
        add_match_spec(line, place, parts.size() == 3);
      }
    }
  }

 private:
  /// conda leaves the column of the channel empty for its default one.
  void add_row(const std::vector<std::string_view>& columns, const std::string& place) {
    if (columns[2] == "pypi_0" || columns[2] == "dev_0") {
      ListedPackage package = installed_package(columns[0], columns[1], place);
      package.is_from_source |= columns[2] == "dev_0";
      return reading_.add(std::move(package));
    }
    add({std::string(columns[0]),
         std::string(columns[2]),
         {columns.size() > 3 ? public_channel(columns[3]) : "defaults"}},
        specifier_of_conda(columns[1], true), place, true);
  }

  /// `CHANNEL/linux-64/NAME-VERSION-BUILD.conda`.
  void add_address(std::string_view line, const std::string& place) {
    const std::string address = bare_address(line);
    const std::vector<std::string_view> folders = split(address, '/');
    std::string_view stem = folders.back();
    stem = stem.substr(0, stem.rfind(stem.ends_with(".conda") ? ".conda" : ".tar.bz2"));
    const std::vector<std::string_view> parts = split(stem, '-');
    if (parts.size() < 3 || folders.size() < 2) refuse_list(place, "this is no package of conda's");
    const std::string_view version = parts[parts.size() - 2];
    subdir_ = folders[folders.size() - 2];
    add({std::string(stem.substr(0, stem.size() - version.size() - parts.back().size() - 2)),
         std::string(parts.back()),
         {public_channel(address)}},
        specifier_of_conda(version, true), place, true);
  }

  /// `[channel::]name[ version[ build]]`, with `=` in place of either blank.
  void add_match_spec(std::string_view spec, const std::string& place, bool is_installed) {
    CondaSpec conda{.build = bracket_value(spec, "build"), .channels = channels_};
    std::string version = bracket_value(spec, "version");
    spec = spec.substr(0, spec.find('['));
    if (const std::size_t colons = spec.rfind("::"); colons != spec.npos) {
      conda.channels = {public_channel(spec.substr(0, colons))};
      spec.remove_prefix(colons + 2);
    }
    conda.name = spec.substr(0, spec.find_first_of(" =<>!~"));
    spec = trim(spec.substr(conda.name.size()));
    const auto is_sign = [](char c) { return contains("=<>!~,|", {&c, 1}); };
    for (std::size_t at = 0; at < spec.size(); ++at) {
      const bool is_after_version = !version.empty() && !is_sign(version.back());
      const bool is_before_build =
          at + 1 < spec.size() && !is_sign(spec[at + 1]) && spec[at + 1] != ' ';
      if ((spec[at] == ' ' || spec[at] == '=') && is_after_version && is_before_build) {
        conda.build = trim(spec.substr(at + 1));
        break;
      }
      if (spec[at] != ' ') version += spec[at];
    }
    const std::string specifier = specifier_of_conda(version, !conda.build.empty());
    add(std::move(conda), specifier, place, is_installed);
  }

  void add(CondaSpec conda, const std::string& specifier, const std::string& place,
           bool is_installed) {
    conda.name = lower(conda.name);
    conda.subdir = subdir_;
    if (conda.name.empty() || conda.name.find_first_not_of(
                                  "abcdefghijklmnopqrstuvwxyz0123456789_.-") != std::string::npos) {
      refuse_list(place, "this is no package of conda's, such as pytorch=2.7");
    }
    if (conda.name == "python") {
      reading_.list.pythons &= pythons_meeting(specifier);
      return;
    }
    // A listing has the package itself beside its selector.
    if (take_selector(conda) && is_installed) return;
    const std::string name = pip_name_of(conda.name);
    reading_.add(
        {.required = {name, specifier},
         .place = place,
         .state = is_installed ? ListedPackage::State::installed : ListedPackage::State::asked,
         .conda = std::move(conda)});
  }

  const FilePath& file_;
  ListReading& reading_;
  Names channels_;
  std::string subdir_;
};

bool is_conda_table_heading(std::string_view line) {
  std::vector<std::string_view> columns = words(line.substr(0, 200));
  std::erase(columns, "#");
  return columns.size() == 4 && columns[0] == "Name" && columns[2] == "Build";
}

/// No requirement has a single `=` after its name, and then another.
bool is_conda_export_line(std::string_view line) {
  const std::vector<std::string_view> parts = split(trim(line), '=');
  return trim(line) == "@EXPLICIT" ||
         (line.starts_with("# $ conda create") && contains(line, "--file")) ||
         (parts.size() == 3 && !parts[1].empty() &&
          line.find_first_of("<>!~;#:@ ") >= trim(line).size() && !line.starts_with('-'));
}

}  // namespace

bool read_conda_list(const FilePath& file, std::string_view text, ListReading& reading) {
  CondaListReader reader(file, reading);
  const std::vector<std::string_view> lines = split(text, '\n');
  const bool is_table = std::ranges::any_of(lines, is_conda_table_heading);
  if (auto objects = listed_objects(file, text); !objects.empty()) {
    reader.read_objects(std::move(objects));
    return true;
  }
  if (file.extension() == ".toml" || contains(text, "[[package")) return false;
  if (const auto yaml = parse_environment_yaml(file, text, reading.options.where.platform)) {
    reader.read_environment(*yaml);
    return true;
  }
  if (!is_table && std::ranges::none_of(lines, is_conda_export_line)) return false;
  reader.read_listing(text, is_table);
  return true;
}

}  // namespace whichgpu
