// Finds what a mistyped word was meant to be.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace whichgpu {

/// The fewest characters to add, drop, change, or swap with a neighbour, that make `a` into `b`.
std::size_t edit_distance(std::string_view a, std::string_view b);

/// Its ASCII letters, in lower case, and digits.
std::string letters_and_digits(std::string_view text);

/// Those of `names` that are nearest to `typed`, if it is within a slip of them: one edit for every
/// four characters, and three at most. Case, blanks and punctuation do not count.
std::vector<std::string> similar_names(std::string_view typed,
                                       const std::vector<std::string>& names);

/// `; did you mean a or b?`, or nothing if there are no `names`.
std::string did_you_mean(const std::vector<std::string>& names);

}  // namespace whichgpu
