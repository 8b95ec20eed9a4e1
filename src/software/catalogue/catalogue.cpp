#include "software/catalogue/catalogue.hpp"

#include <algorithm>

#include "base/json/records.hpp"
#include "base/text/strings.hpp"

namespace whichgpu {
namespace {

using std::string_view_literals::operator""sv;

constexpr std::string_view files_key = R"(,"files":)";

constexpr std::string_view catalogue_lines[] = {
#include "software/catalogue/builds.inc"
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

const std::vector<Requirement>& Build::requirements() const {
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

std::optional<int> Build::toolkit_major() const {
  return parse_integer<int>(split(facts().toolkit, '.').front());
}

std::string Build::full_version() const {
  return std::string(version) + (is_on_pypi() ? "" : '+' + facts().variant);
}

std::string Build::title() const { return formatted("{} {}", package, full_version()); }

std::vector<Requirement> Build::requirements_for(const Destination& where,
                                                 const std::vector<std::string>& extras) const {
  std::vector<Requirement> holding;
  std::ranges::copy_if(requirements(), std::back_inserter(holding), [&](const Requirement& one) {
    return evaluate_marker(one.marker, where, {extras}) == Truth::yes;
  });
  return holding;
}

bool Build::has_extra(std::string_view extra) const {
  return std::ranges::count(requirements(), extra, &Requirement::extra) != 0;
}

Catalogue::Catalogue(const Platform& platform)
    : platform_(platform_key(platform)),
      builds_(std::begin(catalogue_lines), std::end(catalogue_lines)) {}

// The file has them in the opposite order.
std::vector<const Build*> Catalogue::builds_of(std::string_view package) const {
  std::vector<const Build*> found;
  for (auto build = builds_.rbegin(); build != builds_.rend(); ++build) {
    if (build->package == package && (build->platform == platform_ || build->platform == "any")) {
      found.push_back(&*build);
    }
  }
  return found;
}

const Build* Catalogue::find(std::string_view package, const PackageVersion& version,
                             std::string_view variant) const {
  for (const Build* build : builds_of(package)) {
    if (PackageVersion::parse(build->version)->is_release(version) &&
        (variant.empty() ? build->is_on_pypi()
                         : !build->is_on_pypi() && build->facts().variant == variant)) {
      return build;
    }
  }
  return nullptr;
}

bool Catalogue::has_package(std::string_view package) const {
  return std::ranges::find(builds_, package, &Build::package) != builds_.end();
}

std::vector<std::string> Catalogue::packages() const {
  std::vector<std::string> names;
  for (const Build& build : builds_) {
    if (names.empty() || names.back() != build.package) names.emplace_back(build.package);
  }
  return names;
}

std::string_view catalogue_date() { return WHICHGPU_CATALOGUE_DATE; }

}  // namespace whichgpu
