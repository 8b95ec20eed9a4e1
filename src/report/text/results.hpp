// Each answer as text on standard output.
#pragma once

#include <string>
#include <vector>

#include "report/text/terminal.hpp"
#include "whichgpu/whichgpu.hpp"

namespace whichgpu::cli {

/// One row for each device. A column that would be empty throughout is left out.
void print_device_table(const std::vector<Device>& devices);
void print_machine(const Machine& machine);
/// How the sources were joined to it, and what could not be read.
void print_evidence(const Device& device);
/// One of the views in topology_views.hpp, with the warnings.
void print_topology(const Topology& topology, std::string (*view)(const Topology& topology));

/// What `doctor` ends with: that nothing was found, and what was not tried. It may be empty.
std::string closing_line(const Machine& machine, const Diagnosis& diagnosis);
void print_diagnosis(const Machine& machine, const Diagnosis& diagnosis);

/// Its first line is the whole answer.
void print_health(const Machine& machine, const Health& health, Severity least_failing,
                  bool verbose);

struct CheckReport {
  const std::vector<Machine>& machines;  ///< One for each driver in question.
  const std::vector<Target>& targets;
  const std::vector<Verdict>& verdicts;  ///< By target, then by machine, then by device.
  const std::optional<EnvironmentTargets>& environment;  ///< If the targets are all of one.
  bool named_gpus;
  bool verbose;
  const std::vector<NotJudged>& not_judged;
};
/// A list, or a grid for several targets, several `named_gpus` or several machines.
void print_verdicts(const CheckReport& report);
void print_profiles(const std::vector<Target>& profiles);

void print_suggestions(const std::vector<Machine>& machines, const Suggestions& found,
                       bool verbose);

/// `process` starts the sentence about a process, and is empty for the explanation of a text.
void print_explanation(const Explanation& explanation, const std::string& process, bool verbose);

void print_inspection(const Inspection& inspection);

/// The variables that select it; `for_eval`, as commands of this system's shell.
void print_variables(const Selection& selection, bool for_eval);
/// The commands that hide every vendor's GPUs, and then one that fails.
void print_hiding_lines();
/// Why a choice has no variables.
std::string unselectable_text(MaskForm by);
/// Why nothing was chosen, on standard error.
void print_no_match(const Machine& machine, const std::vector<PassedOver>& passed_over);
void print_plan(const Placement& placement, const std::vector<std::string>& command_line);

void print_comparison(const Comparison& comparison);

}  // namespace whichgpu::cli
