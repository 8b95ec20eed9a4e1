// How a parent asks a helper, and how the helper answers.
//
// The arguments are a mark, the source's name and the request. Each line of the answer is the next
// step, a tab, and all facts so far, so only the last whole line matters.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "machine/probe/source.hpp"

namespace whichgpu {

inline constexpr std::string_view last_step = "done";

std::vector<std::string> helper_arguments(const Source& source, const ProbeRequest& request);

/// The helper's whole work, after which the process ends. It returns only if `arguments` did not
/// come from `helper_arguments`.
void serve_if_helper(const std::vector<std::string>& arguments);

struct HelperLine {
  std::string_view step;
  std::string_view facts;
};

std::optional<HelperLine> last_helper_line(std::string_view output);

}  // namespace whichgpu
