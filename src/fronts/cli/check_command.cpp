#include <algorithm>

#include "base/text/strings.hpp"
#include "fronts/api/check.hpp"
#include "fronts/api/machines.hpp"
#include "fronts/cli/common_options.hpp"
#include "fronts/cli/progress_bar.hpp"
#include "report/text/results.hpp"

namespace whichgpu::cli {
namespace {

std::vector<Machine> machines_to_check(const Arguments& arguments,
                                       const std::vector<Requirements>& targets) {
  DiscoverOptions options = wanted_discovery(arguments, Depth::runtime);
  options.topology = false;
  options.vulkan = std::ranges::any_of(
      targets, [](const Requirements& target) { return target.api == GpuApi::graphics; });
  return machines_in_question(arguments, options);
}

int list_profiles(const Arguments& arguments) {
  if (arguments.has("json")) {
    print(as_json(builtin_profiles(), {}));
  } else {
    print_profiles(builtin_profiles());
  }
  return exit_yes;
}

int run_check(const Arguments& arguments) {
  if (arguments.has("list_profiles")) return list_profiles(arguments);
  const Origin origin = origin_of(arguments);
  const Require require = required_devices(arguments, origin, "value of --require");
  const FailOn fail_on =
      arguments.choice<FailOn>("fail_on", "value of --fail-on").value_or(FailOn::incompatible);
  const auto options = [&] { return target_options(origin, arguments); };
  std::optional<EnvironmentTargets> environment;
  if (!arguments.has("TARGET") && !arguments.has("requirements")) {
    environment = resolve_environment(options());
  }
  std::vector<Requirements> targets =
      environment ? environment->targets : std::vector<Requirements>();
  std::vector<std::string> requirements;
  std::vector<std::filesystem::path> lists;
  std::ranges::transform(arguments.values("requirements"), std::back_inserter(lists), text_path);
  for (const std::string& target : arguments.values("TARGET")) {
    if (is_requirement(target)) {
      requirements.push_back(target);
    } else if (is_package_list(target)) {
      lists.push_back(text_path(target));
    } else {
      targets.push_back(
          resolve_target(target, target_options(origin, arguments, ProgressBar().callback())));
    }
  }
  if (lists.empty() && arguments.has("extra")) {
    throw Error(ErrorKind::invalid_argument, "--extra goes with -r");
  }
  const std::vector<Machine> machines = machines_to_check(arguments, targets);
  ListedTargets listed;
  if (!requirements.empty() || !lists.empty()) {
    listed = resolve_packages(requirements, lists, for_machine(options(), machines.front()));
    std::ranges::move(listed.targets, std::back_inserter(targets));
  }

  const Checked checked = check(machines, std::move(targets), require, fail_on);
  if (arguments.has("json")) {
    print(as_json(checked.targets, checked.verdicts, checked.answer, listed.not_judged));
  } else {
    print_verdicts({machines, checked.targets, checked.verdicts, environment,
                    origin == Origin::hypothetical, arguments.has("verbose"), listed.not_judged});
  }
  if (checked.answer == Answer::unknown) return exit_unknown;
  return checked.answer == Answer::yes ? exit_yes : exit_no;
}

}  // namespace

Command check_command() {
  return {
      "check", "Whether a runtime, program, library, wheel or package can use each device",
      with_catalogue_parameters({
          {"TARGET", "",
           "A profile, path, package, PACKAGE==VERSION or program (default: the whole environment)",
           Parameter::Count::any},
          {"-r,--requirements", "FILE", "Judge a requirements file or a lock file by the catalogue",
           Parameter::Count::any},
          {"--extra", "NAME", "With -r, also this extra or group of the project",
           Parameter::Count::any},
          {"--require", "any|all", "Which devices must be usable (default any; all with --gpu)"},
          {"--fail-on", "incompatible|partial",
           "The best verdict that counts as a no (default incompatible)"},
          {"-v,--verbose", "", "Show every GPU and finding in full"},
          {"--list-profiles", "", "Name the built-in profiles"},
          json_parameter(),
      }),
      run_check};
}

}  // namespace whichgpu::cli
