#pragma once

#include <memory>
#include <vector>

#include "base/os/child_process.hpp"
#include "machine/probe/probe.hpp"

namespace whichgpu {

/// How long a helper that has answered, or closed its output, may take to exit.
inline constexpr auto time_to_exit = std::chrono::seconds(2);

/// An empty `program` is looked for. Throws os::StartError.
std::unique_ptr<os::ChildProcess> start_helper(const std::filesystem::path& program,
                                               const Source& source, const ProbeRequest& request,
                                               bool listens);

/// The helpers of one probe, one for each source, so that a driver can take down only its own.
class HelperRuns {
 public:
  HelperRuns(ProbeRequest request, HelperOptions options);

  void start(const Source& source);
  [[nodiscard]] bool any_started() const;
  /// False if an essential helper is still silent at `deadline`.
  bool wait_for_answers(os::Deadline deadline);
  /// Tells the helpers that wait for it where they may launch, from what NVML has said by
  /// `deadline`.
  void give_leave_to_launch(os::Deadline deadline);
  /// Waits for every answer or the deadline, and adds the facts and the failures to `snapshot`.
  void collect(Snapshot& snapshot);

 private:
  struct Run {
    const Source* source;
    std::unique_ptr<os::ChildProcess> child;  ///< Null if it could not be started.
    std::string start_error;
    std::optional<int> start_errno;

    [[nodiscard]] bool answered() const;
    [[nodiscard]] bool pending() const;
  };

  std::optional<ProbeFailure> take_answer(Run& run, Snapshot& snapshot) const;

  ProbeRequest request_;
  HelperOptions options_;
  std::vector<Run> runs_;
};

}  // namespace whichgpu
