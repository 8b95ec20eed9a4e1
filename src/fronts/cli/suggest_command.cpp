#include "fronts/api/machines.hpp"
#include "fronts/cli/common_options.hpp"
#include "report/text/results.hpp"

namespace whichgpu::cli {
namespace {

int run_suggest(const Arguments& arguments) {
  DiscoverOptions discovery = wanted_discovery(arguments, Depth::management);
  discovery.topology = false;
  const std::vector<Machine> machines = machines_in_question(arguments, discovery);
  const Suggestions found = suggest(machines, arguments.values("PACKAGE"),
                                    target_options(origin_of(arguments), arguments));
  if (arguments.has("json")) {
    print(as_json(found));
  } else {
    print_suggestions(machines, found, arguments.has("verbose"));
  }
  if (found.answer == Answer::unknown) return exit_unknown;
  return found.answer == Answer::yes ? exit_yes : exit_no;
}

}  // namespace

Command suggest_command() {
  return {
      "suggest", "The newest builds that fit every GPU, and the commands that install them",
      with_catalogue_parameters({
          {"PACKAGE", "", "torch, torchvision, jax, tensorflow, cupy, vllm, ...; or 'torch<2.9'",
           Parameter::Count::some},
          {"-v,--verbose", "", "Show every finding in full"},
          json_parameter(),
      }),
      run_suggest};
}

}  // namespace whichgpu::cli
