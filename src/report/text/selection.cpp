// The text of `whichgpu pick` and `whichgpu run`.
#include "base/os/system.hpp"
#include "base/text/cpu_list.hpp"
#include "base/text/escape.hpp"
#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "model/vendors.hpp"
#include "report/text/results.hpp"
#include "runtimes/runtime.hpp"

namespace whichgpu::cli {
namespace {

constexpr Shell own_shell = os::is_windows ? Shell::powershell : Shell::posix;

}  // namespace

void print_variables(const Selection& selection, bool for_eval) {
  for (const auto& [name, value] : selection.environment) {
    print_line(for_eval ? export_command(own_shell, name, value)
                        : name + '=' + shell_quoted(value));
  }
}

void print_hiding_lines() {
  for (const Runtime& runtime : runtimes()) {
    print_variables({.environment = runtime.hiding_environment}, true);
  }
  print_line(own_shell == Shell::posix ? "false" : "throw 'whichgpu pick chose no GPU'");
}

std::string unselectable_text(MaskForm by) {
  return by == MaskForm::index
             ? "no variable can select just these GPUs by number: beside MIG instances, or a GPU "
               "that could not be read, the numbers are not sure; leave out --by index"
             : "no variable can select just these GPUs: one has no UUID, or its vendor no mask; "
               "`whichgpu doctor` may say why";
}

void print_no_match(const Machine& machine, const std::vector<PassedOver>& passed_over) {
  print_error(machine.devices.empty() ? "no GPU was found; `whichgpu doctor` says why"
                                      : "no device matches");
  for (const PassedOver& passed : passed_over) {
    print_error(
        formatted("  {}: {}", describe(find_device(machine, passed.device)), passed.reason));
  }
}

void print_plan(const Placement& placement, const std::vector<std::string>& command_line) {
  std::vector<Row> rows;
  const auto add = [&](const char* title, const std::string& text) {
    rows.push_back({{title, Style::bold}, {text}});
  };
  if (const auto& rank = placement.local_rank) {
    add("Rank", formatted("{}{} on this host, from {}", rank->rank,
                          rank->size ? formatted(" of {}", *rank->size) : "", rank->launcher));
  }
  for (const Device& device : placement.devices) add("GPU", describe(device));
  add("CPUs", placement.cpus.empty() ? "unchanged" : cpu_list_text(placement.cpus));
  add("Memory", placement.memory_nodes.empty()
                    ? "unchanged"
                    : formatted("NUMA node {} ({})", cpu_list_text(placement.memory_nodes),
                                to_string(placement.memory_policy)));
  for (const auto& [name, value] : placement.environment) {
    add("Set", name + '=' + shell_quoted(value));
  }
  std::vector<std::string> words;
  for (const std::string& word : command_line) words.push_back(shell_quoted(word));
  if (!words.empty()) add("Command", join(words, " "));
  print_table({}, std::move(rows));
}

}  // namespace whichgpu::cli
