#include "answers/judge/judged_file.hpp"

namespace whichgpu {

JudgedFile judge_file(const JudgeContext& context, const LinkedPackage& package,
                      const DeviceCode& code) {
  FileJudgement judgement = runtime_of(context.device).gate.files->judge_file(context, code);
  JudgedFile file{&code, code.compiler ? 1 : kernel_containers(code), {}, judgement.level_needed};
  for (auto& [account, build] : judgement.problems) {
    Problem& problem = file.problems.emplace_back(problem_of(std::move(account)));
    problem.package = &package;
    problem.file = code.file;
    problem.device_code = &code;
    problem.driver_level = judgement.level_needed;
    problem.to_replace = build.is_sought ? &package : nullptr;
    problem.build = std::move(build);
  }
  return file;
}

}  // namespace whichgpu
