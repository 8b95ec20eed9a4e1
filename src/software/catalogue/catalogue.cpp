#include "software/catalogue/catalogue.hpp"

#include <algorithm>
#include <chrono>
#include <ranges>
#include <span>

#include "base/json/records.hpp"
#include "base/text/similarity.hpp"
#include "base/text/strings.hpp"
#include "software/data/package_rules.hpp"
#include "software/data/toolkits.hpp"

namespace whichgpu {
namespace {

using std::string_view_literals::operator""sv;

constexpr std::string_view files_key = R"(,"files":)";

constexpr std::chrono::days shelf_life{90};

struct PackageLines {
  std::string_view package;
  std::string_view lines;  ///< The oldest build's comes first.
};

constexpr PackageLines wheel_lines[] = {
#include "software/catalogue/builds.inc"
};

constexpr PackageLines forge_lines[] = {
#include "software/catalogue/builds/conda-forge.inc"
};

constexpr PackageLines pytorch_lines[] = {
#include "software/catalogue/builds/pytorch.inc"
};

std::string_view lines_of(std::span<const PackageLines> all, std::string_view package) {
  const auto found = std::ranges::find(all, package, &PackageLines::package);
  return found != all.end() ? found->lines : "";
}

std::optional<std::chrono::sys_days> day_of(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '-');
  if (parts.size() != 3) return std::nullopt;
  const std::chrono::year_month_day day{
      std::chrono::year(parse_integer<short>(parts[0]).value_or(0)),
      std::chrono::month(parse_integer<unsigned char>(parts[1]).value_or(0)),
      std::chrono::day(parse_integer<unsigned char>(parts[2]).value_or(0))};
  return day.ok() ? std::optional<std::chrono::sys_days>(day) : std::nullopt;
}

/// Whether some text fits both patterns, in each of which `*` stands for any characters.
bool could_match(std::string_view first, std::string_view second) {
  // Whether the first `at` characters of `second` can match the part of `first` read so far.
  std::vector<bool> reached(second.size() + 1);
  reached.front() = true;
  for (std::size_t own = 0; own <= first.size(); ++own) {
    const bool is_star = own < first.size() && first[own] == '*';
    std::vector<bool> next(reached.size());
    for (std::size_t at = 0; at <= second.size(); ++at) {
      if (!reached[at]) continue;
      const bool meets_star = at < second.size() && second[at] == '*';
      if (is_star || meets_star) next[at] = true;
      if (at == second.size()) break;
      if (is_star || meets_star) reached[at + 1] = true;
      if (own < first.size() && first[own] == second[at]) next[at + 1] = true;
    }
    if (own < first.size()) reached = std::move(next);
  }
  return reached.back();
}

/// Whether a build string or a pattern allows that variant. `*cuda11.3*` and `py39_cu113` both name
/// cu113, and `*cuda*` names any build for that toolkit.
bool allows_variant(std::string_view pattern, const std::string& variant) {
  if (contains(pattern, "cpu")) return variant == "cpu";
  for (const Toolkit& toolkit : toolkits()) {
    for (const std::string& tag : std::views::reverse(toolkit.tags)) {
      const std::size_t at = pattern.find(tag);
      if (at == pattern.npos) continue;
      std::string_view number = pattern.substr(at + tag.size());
      number = number.substr(0, number.find_first_not_of("0123456789."));
      if (number.empty() && tag != toolkit.tags.back()) continue;
      return variant.starts_with(toolkit.tags.front() + letters_and_digits(number).substr(0, 3));
    }
  }
  return !contains(pattern, "gpu") || variant != "cpu";
}

struct CondaChannel {
  std::vector<CondaBuild> builds;
  WHICHGPU_FIELDS(builds)
};

/// Takes the value of the next `"key":"value"` off the front of `line`.
std::string_view take_text(std::string_view& line) {
  line.remove_prefix(line.find(':') + 2);
  return line.substr(0, line.find('"'));
}

std::string platform_key(const Platform& platform) {
  const std::string& processor = platform.processor;
  return lower(platform.system) + '-' +
         (processor == "x86-64"  ? "x86_64"
          : processor == "ARM64" ? "aarch64"
                                 : processor);
}

}  // namespace

bool BuildFacts::serves_python(const WheelPlatform& where) const {
  // A conda package's build string names its Python.
  if (where.python.empty() || !channel.empty()) return true;
  if (where.is_free_threaded && free_threaded.empty()) return false;
  return meets_specifier(where.python + ".999", pythons_for(where));
}

bool BuildFacts::serves_glibc(const WheelPlatform& where) const {
  return meets_specifier(where.glibc, ">=" + glibc);
}

Build::Build(std::string_view line) : line_(line) {
  for (std::string_view* key : {&package, &version, &platform}) *key = take_text(line);
}

const BuildFacts& Build::facts() const {
  if (!facts_) {
    const std::string_view head =
        line_.substr(0, std::min(line_.find(files_key), line_.size() - 1));
    records::read(parse_json_object(std::string(head) + '}', "the catalogue"), facts_);
  }
  return *facts_;
}

const std::vector<PipRequirement>& Build::requirements() const {
  if (!requirements_) {
    requirements_.emplace();
    for (const std::string& text : facts().requirements) {
      requirements_->push_back(parse_requirement(text).value());
    }
  }
  return *requirements_;
}

const std::vector<Binary>& Build::binaries() const {
  if (binaries_) return *binaries_;
  std::vector<StoredFile> files;
  if (const std::size_t at = line_.find(files_key); at != std::string_view::npos) {
    const Json tail = parse_json_object('{' + std::string(line_.substr(at + 1)), "the catalogue");
    records::read(tail.at("files"), files);
  }
  binaries_.emplace();
  for (const StoredFile& file : files) binaries_->push_back(restored_binary(file, line_));
  return *binaries_;
}

std::optional<ToolkitVersion> Build::toolkit() const {
  const auto tag = toolkit_of_tag(facts().variant);
  return tag ? toolkit_of_tag(tag->toolkit->tags.front() + facts().toolkit) : std::nullopt;
}

std::string Build::full_version() const {
  return std::string(version) + (facts().index.empty() ? "" : '+' + facts().variant);
}

std::string Build::title() const { return formatted("{} {}", package, full_version()); }

std::vector<PipRequirement> Build::requirements_for(const WheelPlatform& where,
                                                    const std::vector<std::string>& extras) const {
  std::vector<PipRequirement> holding;
  std::ranges::copy_if(requirements(), std::back_inserter(holding), [&](const PipRequirement& one) {
    return evaluate_marker(one.marker, where, {extras}) == Truth::yes;
  });
  return holding;
}

bool Build::has_extra(std::string_view extra) const {
  return std::ranges::count(requirements(), extra, &PipRequirement::extra) != 0;
}

// A star of its own patterns stands for a Python or a hash, and never for another variant.
bool Build::has_build_string(std::string_view pattern) const {
  return allows_variant(pattern, facts().variant) &&
         std::ranges::any_of(facts().builds,
                             [&](const std::string& own) { return could_match(own, pattern); });
}

std::vector<const Build*> Catalogue::builds_in(std::string_view lines) const {
  const auto [entry, is_new] = builds_.try_emplace(lines.data());
  std::vector<Build>& builds = entry->second;
  const std::string key = platform_key(where_.platform);
  const auto is_served = [&](const Build& one) {
    return one.facts().serves_python(where_) && one.facts().serves_glibc(where_);
  };
  for (const std::string_view line : split(is_new ? lines : "", '\n')) {
    if (line.empty()) continue;
    const Build build(line);
    if (build.platform != key && build.platform != "any") continue;
    // A release's wheel for any platform comes just before its others.
    if (!builds.empty() && builds.back().platform == "any" &&
        builds.back().version == build.version) {
      if (!is_served(build) && is_served(builds.back())) continue;
      builds.pop_back();
    }
    builds.push_back(build);
  }
  std::vector<const Build*> found;
  found.reserve(builds.size());
  for (const Build& build : builds) found.push_back(&build);
  std::ranges::reverse(found);
  return found;
}

std::vector<const Build*> Catalogue::builds_of(std::string_view package) const {
  return builds_in(lines_of(wheel_lines, package));
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): it is asked of a catalogue.
bool Catalogue::has_package(std::string_view package) const {
  return !lines_of(wheel_lines, package).empty();
}

const std::vector<std::string>& Catalogue::packages() const {
  if (packages_.empty()) {
    for (const PackageLines& one : wheel_lines) packages_.emplace_back(one.package);
  }
  return packages_;
}

std::vector<const Build*> Catalogue::conda_builds_of(std::string_view channel,
                                                     std::string_view name) const {
  std::span<const PackageLines> all;
  if (channel == forge_channel) all = forge_lines;
  if (channel == pytorch_channel) all = pytorch_lines;
  for (const PackageLines& one : all) {
    const std::string& known_as = rules_of(one.package).install.conda;
    if (name == (known_as.empty() ? one.package : known_as)) return builds_in(one.lines);
  }
  return {};
}

const Build* Catalogue::find(std::string_view package, const PackageVersion& version,
                             std::string_view variant) const {
  for (const Build* build : builds_of(package)) {
    if (PackageVersion::parse(build->version) == version.public_version() &&
        (variant.empty() ? build->is_on_pypi()
                         : !build->is_on_pypi() && build->facts().variant == variant)) {
      return build;
    }
  }
  return nullptr;
}

const std::vector<CondaBuild>& conda_builds() {
  static const auto& channels = records::read_built_in<CondaChannel>({
#include "software/catalogue/conda.inc"
  });
  return channels.front().builds;
}

std::string_view catalogue_date() { return WHICHGPU_CATALOGUE_DATE; }

bool is_catalogue_old(std::string_view today) {
  const auto by_clock = std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now());
  const auto day = day_of(today).value_or(by_clock);
  return day - day_of(catalogue_date()).value_or(day) > shelf_life;
}

}  // namespace whichgpu
