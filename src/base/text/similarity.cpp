#include "base/text/similarity.hpp"

#include <algorithm>
#include <numeric>

#include "base/text/strings.hpp"

namespace whichgpu {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> two_above = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t changed = above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, changed});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

std::string letters_and_digits(std::string_view text) {
  std::string kept = lower(text);
  std::erase_if(kept, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); });
  return kept;
}

std::vector<std::string> similar_names(std::string_view typed,
                                       const std::vector<std::string>& names) {
  const std::string wanted = letters_and_digits(typed);
  std::vector<std::string> nearest;
  std::size_t least = 3;
  for (const std::string& name : names) {
    const std::string known = letters_and_digits(name);
    if (wanted.size() > known.size() + least) continue;
    const std::size_t distance = edit_distance(wanted, known);
    if (distance > least || distance > std::max(wanted.size(), known.size()) / 4) continue;
    if (distance < least) nearest.clear();
    least = distance;
    if (std::ranges::count(nearest, name) == 0) nearest.push_back(name);
  }
  return nearest;
}

std::string did_you_mean(const std::vector<std::string>& names) {
  if (names.empty()) return "";
  const std::vector<std::string> others(names.begin(), names.end() - 1);
  return "; did you mean " + join(others, ", ") + (others.empty() ? "" : " or ") + names.back() +
         '?';
}

}  // namespace whichgpu
