#include "software/pip/versions.hpp"

#include <algorithm>

#include "base/text/strings.hpp"

namespace whichgpu {
namespace {

std::size_t length_of_release(std::string_view version) {
  return std::min(version.find_first_not_of("0123456789."), version.size());
}

std::vector<int> release_numbers(std::string_view version) {
  std::vector<int> numbers;
  for (const auto part : split(version.substr(0, length_of_release(version)), '.')) {
    if (const auto number = parse_integer<int>(part)) numbers.push_back(*number);
  }
  return numbers;
}

struct Clause {
  explicit Clause(std::string_view text)
      : sign(trim(text).substr(0, trim(text).find_first_not_of("<>=!~"))),
        version(trim(trim(text).substr(sign.size()))) {}

  std::string_view sign;
  std::string_view version;
};

bool meets_clause(std::vector<int> version, const Clause& clause) {
  const std::string_view sign = clause.sign;
  std::vector<int> wanted = release_numbers(clause.version);
  if (wanted.empty() || version.empty()) return true;
  const std::size_t given = wanted.size();
  wanted.resize(std::max(given, version.size()));
  version.resize(wanted.size());
  const auto agree_in = [&](std::size_t count) {
    return std::equal(wanted.begin(), wanted.begin() + static_cast<int>(count), version.begin());
  };
  const bool same = agree_in(clause.version.ends_with('*') ? given : wanted.size());
  if (sign == "~=") return version >= wanted && agree_in(given - 1);
  if (sign == "!=") return !same;
  return (same && sign.ends_with('=')) || (sign.starts_with('<') && version < wanted) ||
         (sign.starts_with('>') && version > wanted) || sign.empty();
}

bool meets_clauses(const std::vector<int>& version, std::string_view specifier) {
  return std::ranges::all_of(split(specifier, ','), [&](std::string_view clause) {
    return meets_clause(version, Clause(clause));
  });
}

}  // namespace

std::optional<PackageVersion> PackageVersion::parse(std::string_view text) {
  if (text.starts_with('v')) text.remove_prefix(1);
  const std::size_t numbers = length_of_release(text);
  const std::size_t plus = std::min(text.find('+'), text.size());
  PackageVersion version{release_numbers(text), lower(text.substr(numbers, plus - numbers)),
                         lower(text.substr(std::min(plus + 1, text.size())))};
  if (version.release.empty()) return std::nullopt;
  while (version.release.size() > 1 && version.release.back() == 0) version.release.pop_back();
  std::erase_if(version.suffix, [](char c) { return c == '.' || c == '-' || c == '_'; });
  return version;
}

bool meets_specifier(std::string_view version, std::string_view specifier) {
  return meets_clauses(release_numbers(version), specifier);
}

// If any version meets it, then so does 0, a bound, a version just above a bound, or the one after
// a bound's last number.
bool can_be_met(std::string_view specifier) {
  std::vector<std::vector<int>> trials{{0}};
  for (const std::string_view clause : split(specifier, ',')) {
    const std::vector<int> bound = release_numbers(Clause(clause).version);
    if (bound.empty()) continue;
    trials.push_back(bound);
    ++trials.emplace_back(bound).back();
    std::vector<int>& above = trials.emplace_back(bound);
    above.resize(std::max<std::size_t>(bound.size(), 8));
    above.push_back(1);
  }
  return std::ranges::any_of(trials,
                             [&](const auto& one) { return meets_clauses(one, specifier); });
}

std::string pinned_version(std::string_view specifier) {
  std::string_view least;
  std::string_view most;
  for (const std::string_view text : split(specifier, ',')) {
    const Clause clause(text);
    if (clause.sign.starts_with("==") && !clause.version.ends_with('*')) {
      return std::string(clause.version);
    }
    if (clause.sign == ">=") least = clause.version;
    if (clause.sign == "<=") most = clause.version;
  }
  return std::string(least == most ? least : "");
}

}  // namespace whichgpu
