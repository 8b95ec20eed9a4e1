#include "fronts/api/check.hpp"

#include "base/os/folders.hpp"
#include "base/text/strings.hpp"
#include "machine/snapshot/snapshot.hpp"
#include "software/package_facts.hpp"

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

bool is_requirement(std::string_view target) {
  std::error_code absent;
  return target.find_first_of("=<>[") != std::string_view::npos &&
         target.find_first_of("/\\:") == std::string_view::npos &&
         !std::filesystem::exists(text_path(target), absent);
}

bool is_package_list(std::string_view target) {
  const std::string name = lower(path_text(text_path(target).filename()));
  return is_file(text_path(target)) && fits_any(name, {"*requirements*.txt", "*constraints*.txt",
                                                       "*.lock", "pylock*.toml", "pyproject.toml"});
}

TargetOptions for_machine(TargetOptions options, const Machine& machine) {
  options.os = snapshot_of(machine).host.os;
  options.for_another_machine = options.for_another_machine || is_hypothetical(machine);
  return options;
}

}  // namespace whichgpu
