#include "machine/probe/helper_runs.hpp"

#include <algorithm>

#include "base/os/system.hpp"
#include "base/text/format.hpp"
#include "machine/probe/helper_protocol.hpp"
#include "machine/snapshot/snapshot_json.hpp"
#include "whichgpu/error.hpp"

namespace whichgpu {
namespace {

using HelperClock = std::chrono::steady_clock;

/// Relative to our own file, which may be the library, the command or a plugin.
std::filesystem::path find_helper() {
  const std::filesystem::path folder = os::own_file().parent_path();
  const char* name = os::is_windows ? "whichgpu-probe.exe" : "whichgpu-probe";
  for (const char* relative :
       {"whichgpu", ".", WHICHGPU_BIN_TO_LIB "/whichgpu", "../lib/whichgpu"}) {
    std::error_code ignored;
    auto candidate = (folder / relative / name).lexically_normal();
    if (std::filesystem::exists(candidate, ignored)) return candidate;
  }
  return folder / name;
}

/// Returns the error's text, if the line cannot be read.
std::optional<std::string> merge_last_line(std::string_view output, Snapshot& snapshot) {
  try {
    if (const auto line = last_helper_line(output)) merge_driver_facts(line->facts, snapshot);
    return std::nullopt;
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

std::unique_ptr<os::ChildProcess> start_helper(const std::filesystem::path& program,
                                               const Source& source, const ProbeRequest& request,
                                               bool listens) {
  return std::make_unique<os::ChildProcess>(program.empty() ? find_helper() : program,
                                            helper_arguments(source, request), listens);
}

bool HelperRuns::Run::answered() const {
  const auto line = last_helper_line(child->output());
  return line && line->step == last_step;
}

bool HelperRuns::Run::pending() const { return child && !child->output_closed() && !answered(); }

HelperRuns::HelperRuns(ProbeRequest request, HelperOptions options)
    : request_(std::move(request)), options_(std::move(options)) {}

void HelperRuns::start(const Source& source) {
  Run& run = runs_.emplace_back(Run{&source, nullptr, ""});
  try {
    const bool listens = request_.depth == Depth::launch && source.leave_to_launch != nullptr;
    run.child = start_helper(options_.program, source, request_, listens);
  } catch (const os::StartError& error) {
    run.start_error = error.what();
    if (error.number != 0) run.start_errno = error.number;
  }
}

bool HelperRuns::any_started() const {
  return std::ranges::any_of(runs_, [](const Run& run) { return run.child != nullptr; });
}

bool HelperRuns::wait_for_answers(os::Deadline deadline) {
  while (true) {
    std::vector<os::ChildProcess*> pending;
    std::chrono::milliseconds patience{0};
    bool essential_pending = false;
    for (const Run& run : runs_) {
      if (!run.pending()) continue;
      pending.push_back(run.child.get());
      patience = std::max(patience, run.source->patience);
      essential_pending = essential_pending || run.source->patience.count() == 0;
    }
    if (!essential_pending) deadline = std::min(deadline, HelperClock::now() + patience);
    if (pending.empty() || !os::ChildProcess::read_any(pending, deadline)) {
      return !essential_pending;
    }
  }
}

void HelperRuns::give_leave_to_launch(os::Deadline deadline) {
  const auto has_figures = [](const Run& run) { return run.source->name == nvml_source.name; };
  const auto figures = std::ranges::find_if(runs_, has_figures);
  Snapshot known;
  if (figures != runs_.end()) {
    // The others are read too, so that none stops at a full pipe.
    for (std::vector<os::ChildProcess*> pending; figures->pending(); pending.clear()) {
      for (const Run& run : runs_) {
        if (run.pending()) pending.push_back(run.child.get());
      }
      if (!os::ChildProcess::read_any(pending, deadline)) break;
    }
    if (figures->child) merge_last_line(figures->child->output(), known);
  }
  for (const Run& run : runs_) {
    if (run.child && run.source->leave_to_launch != nullptr) {
      run.child->tell(run.source->leave_to_launch(known));
    }
  }
}

std::optional<ProbeFailure> HelperRuns::take_answer(Run& run, Snapshot& snapshot) const {
  ProbeFailure failure{std::string(run.source->name),
                       run.source->least_depth,
                       ProbeFailure::Kind::not_started,
                       "",
                       run.start_error,
                       run.start_errno};
  if (!run.child) return failure;
  if (const auto line = last_helper_line(run.child->output())) failure.step = line->step;
  if (auto error = merge_last_line(run.child->output(), snapshot)) {
    failure.detail = std::move(*error);
    return failure;
  }
  if (run.answered()) return std::nullopt;
  if (run.source->leave_to_launch != nullptr && !snapshot.launch.cuda.empty()) {
    failure.depth = Depth::launch;
  }
  if (run.child->output_closed()) {
    failure.kind = ProbeFailure::Kind::crashed;
    failure.detail =
        run.child->finish(std::min(options_.deadline, HelperClock::now() + time_to_exit));
    if (failure.detail.empty()) failure.detail = "it ended without an answer";
  } else {
    const bool outwaited = HelperClock::now() < options_.deadline;
    const std::chrono::duration<double> waited =
        outwaited ? run.source->patience : options_.timeout;
    failure.kind = ProbeFailure::Kind::timeout;
    failure.detail = formatted("no answer within {:g} s", waited.count());
  }
  return failure;
}

void HelperRuns::collect(Snapshot& snapshot) {
  wait_for_answers(options_.deadline);
  for (Run& run : runs_) {
    if (auto failure = take_answer(run, snapshot)) {
      snapshot.failures.push_back(std::move(*failure));
      run.child.reset();
    }
  }
  const os::Deadline exit_deadline = std::min(options_.deadline, HelperClock::now() + time_to_exit);
  for (const Run& run : runs_) {
    if (!run.child) continue;
    if (options_.wait_for_exit) {
      run.child->finish(exit_deadline);
    } else {
      run.child->abandon();
    }
  }
}

}  // namespace whichgpu
