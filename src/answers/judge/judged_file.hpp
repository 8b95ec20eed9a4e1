// One file's device code, judged by itself.
#pragma once

#include <algorithm>

#include "answers/judge/software.hpp"

namespace whichgpu {

struct JudgedFile {
  const DeviceCode* code;
  std::size_t containers;
  Problems problems;
  std::optional<Version> level_needed;
  bool excused = false;  ///< It does not fit, and an alternative to it does better.

  [[nodiscard]] bool fails() const { return std::ranges::any_of(problems, &Problem::is_error); }
};

JudgedFile judge_file(const JudgeContext& context, const LinkedPackage& package,
                      const DeviceCode& code);

}  // namespace whichgpu
