#include "fronts/api/check.hpp"

namespace whichgpu {

Checked check(const std::vector<Machine>& machines, std::vector<Requirements> targets,
              Require require, FailOn fail_on) {
  Checked checked{.answer = targets.empty() ? Answer::unknown : Answer::yes};
  for (const Requirements& target : targets) {
    for (const Machine& machine : machines) {
      const std::vector<Verdict> verdicts = judge(machine, target);
      const Answer one = answer(machine, verdicts, require, fail_on);
      if (one == Answer::no || checked.answer == Answer::yes) checked.answer = one;
      checked.verdicts.insert(checked.verdicts.end(), verdicts.begin(), verdicts.end());
    }
  }
  checked.targets = std::move(targets);
  return checked;
}

}  // namespace whichgpu
