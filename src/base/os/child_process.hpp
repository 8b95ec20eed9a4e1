// Programs whose output we read under a deadline, and whose hang or crash we survive.
#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "whichgpu/error.hpp"

namespace whichgpu::os {

using Deadline = std::chrono::steady_clock::time_point;

class StartError : public Error {
 public:
  StartError(const std::string& message, int errno_value)
      : Error(ErrorKind::system, message), number(errno_value) {}
  int number;  ///< An errno value, or 0 on Windows.
};

/// A spawned (never merely forked) program. Its standard output comes to us; its standard error
/// is the null device, as is its input unless it `listens`, and it inherits no other descriptor.
class ChildProcess {
 public:
  /// Throws StartError if the program cannot be started.
  ChildProcess(const std::filesystem::path& program, const std::vector<std::string>& arguments,
               bool listens = false);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  /// Kills the child unless it was finished or abandoned.
  ~ChildProcess();

  /// Waits until one of `children` has more output or has closed it. False at the deadline.
  static bool read_any(const std::vector<ChildProcess*>& children, Deadline deadline);

  /// Gives a child that listens its one line, of at most 64 KiB. It never waits.
  void tell(const std::string& line);
  /// The same for a child that takes many. The output so far is forgotten.
  void ask(const std::string& line);

  /// Everything read so far.
  [[nodiscard]] const std::string& output() const { return output_; }
  [[nodiscard]] bool output_closed() const { return output_closed_; }

  /// Waits for the exit until `deadline`, then kills. A child stuck in a driver may outlive even
  /// that; it is then left for a later call to collect. Returns how it ended: `exit status 0`,
  /// `signal 11 (Segmentation fault)`, or nothing if that is not known.
  std::string finish(Deadline deadline);

  /// Lets the child end by itself, uncollected.
  void abandon();

 private:
  struct Handles;
  std::unique_ptr<Handles> handles_;
  std::string output_;
  bool output_closed_ = false;
};

/// Whether the children that this process leaves behind are sure to be collected, and so become no
/// zombies. A container's first process is often a program that collects only its own.
bool orphans_are_collected();

/// For a program about to exit, where orphans may not be collected: gives the children that were
/// killed and are still ending a last two seconds. A driver can be that slow to release them.
void collect_dying_children();

/// The child's end. It takes over standard output and points that stream at the null device, so
/// that what a driver prints never reaches the parent.
class ParentChannel {
 public:
  ParentChannel();
  /// Ends the process if the parent has gone.
  void send(std::string_view text) const;
  /// Waits for the parent's line. Empty if none will come.
  static std::string receive();
  /// A child is killed when the thread that started it ends. One that idles in `receive` may do
  /// without that, and so outlast the thread: its input ends with the parent's process.
  static void end_with_parents_thread(bool on);

 private:
  int descriptor_;
};

}  // namespace whichgpu::os
