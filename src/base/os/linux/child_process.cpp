#include "base/os/child_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <thread>

#include "base/os/linux/descriptor.hpp"
#include "base/os/linux/spawn.hpp"
#include "base/os/system.hpp"
#include "base/text/format.hpp"

namespace whichgpu::os {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t most_output_bytes = 64 << 20;
constexpr auto time_to_die = std::chrono::milliseconds(100);

/// Children that outlived SIGKILL. There is no lock, because the host may fork at any moment.
std::array<std::atomic<pid_t>, 64> stuck_children;

void remember_stuck(pid_t pid) {
  for (auto& slot : stuck_children) {
    if (pid_t free = 0; slot.compare_exchange_strong(free, pid)) return;
  }
}

void collect_stuck() {
  for (auto& slot : stuck_children) {
    const pid_t pid = slot.exchange(0);
    if (pid != 0 && ::waitpid(pid, nullptr, WNOHANG) == 0) remember_stuck(pid);
  }
}

/// How the child ended, or nothing if it still runs at the deadline. The text is empty if the host
/// ignores SIGCHLD or has collected the child itself.
std::optional<std::string> wait_until(pid_t pid, Deadline deadline) {
  for (auto pause = std::chrono::microseconds(50);;
       pause = std::min(2 * pause, decltype(pause)(2000))) {
    int status = 0;
    const pid_t result = ::waitpid(pid, &status, WNOHANG);
    if (result < 0) return "";
    if (result > 0 && WIFEXITED(status)) return formatted("exit status {}", WEXITSTATUS(status));
    if (result > 0) {
      return formatted("signal {} ({})", WTERMSIG(status), ::strsignal(WTERMSIG(status)));
    }
    if (Clock::now() >= deadline) return std::nullopt;
    std::this_thread::sleep_for(pause);
  }
}

/// In a host that has closed its standard streams a new descriptor takes their numbers, and then
/// whatever the host prints would land in it.
Descriptor above_standard_streams(Descriptor descriptor) {
  if (descriptor.get() > STDERR_FILENO) return descriptor;
  return Descriptor(::fcntl(descriptor.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

}  // namespace

struct Pipe {
  Descriptor reader;
  Descriptor writer;

  /// Returns an errno value.
  int open() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) return errno;
    reader = above_standard_streams(Descriptor(ends[0]));
    writer = above_standard_streams(Descriptor(ends[1]));
    return reader && writer ? 0 : EMFILE;
  }

  void write_line(const std::string& line) const {
    if (!writer) return;
    ::fcntl(writer.get(), F_SETFL, O_NONBLOCK);
    write_all(writer.get(), line + '\n');
  }
};

struct ChildProcess::Handles {
  pid_t pid = 0;  ///< 0 once it is no longer ours to kill.
  Descriptor pipe;
  Pipe input;  ///< We keep its reader too, so that writing to a dead child raises no SIGPIPE.
};

ChildProcess::ChildProcess(const std::filesystem::path& program,
                           const std::vector<std::string>& arguments, bool listens)
    : handles_(std::make_unique<Handles>()) {
  collect_stuck();
  Pipe output;
  int failure = output.open();
  if (failure == 0 && listens) failure = handles_->input.open();
  if (failure == 0) {
    std::vector<std::string> command{program.string()};
    command.insert(command.end(), arguments.begin(), arguments.end());
    failure =
        spawn(handles_->pid, std::move(command), handles_->input.reader.get(), output.writer.get());
  }
  if (failure != 0) {
    throw StartError(formatted("cannot start {}: {}", program.string(), error_text(failure)),
                     failure);
  }
  handles_->pipe = std::move(output.reader);
}

void ChildProcess::tell(const std::string& line) {
  const Pipe input = std::move(handles_->input);
  input.write_line(line);
}

void ChildProcess::ask(const std::string& line) {
  output_.clear();
  handles_->input.write_line(line);
}

ChildProcess::~ChildProcess() { finish(Clock::now()); }

bool ChildProcess::read_any(const std::vector<ChildProcess*>& children, Deadline deadline) {
  std::vector<pollfd> pipes;
  for (const ChildProcess* child : children) {
    pipes.push_back({child->output_closed_ ? -1 : child->handles_->pipe.get(), POLLIN, 0});
  }
  for (int ready = 0; ready <= 0;) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    ready = ::poll(pipes.data(), pipes.size(), static_cast<int>(std::clamp<long>(left, 0, 60000)));
    if (ready <= 0 && left <= 0) return false;
  }
  for (std::size_t i = 0; i < children.size(); ++i) {
    if (pipes[i].revents == 0) continue;
    ChildProcess& child = *children[i];
    child.output_closed_ =
        read_some(pipes[i].fd, child.output_) <= 0 || child.output_.size() > most_output_bytes;
  }
  return true;
}

std::string ChildProcess::finish(Deadline deadline) {
  const pid_t pid = std::exchange(handles_->pid, 0);
  if (pid == 0) return "";
  if (auto ending = wait_until(pid, deadline)) return *ending;
  ::kill(pid, SIGKILL);
  if (!wait_until(pid, Clock::now() + time_to_die)) remember_stuck(pid);
  return "";
}

void ChildProcess::abandon() { handles_->pid = 0; }

void collect_dying_children() {
  const Deadline deadline = Clock::now() + std::chrono::seconds(2);
  for (auto& slot : stuck_children) {
    const pid_t pid = slot.exchange(0);
    if (pid != 0 && !orphans_are_collected()) wait_until(pid, deadline);
  }
}

ParentChannel::ParentChannel()
    : descriptor_(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) {
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  // A hung driver must not outlive the parent, and a crashed one must not leave a core file.
  end_with_parents_thread(true);
  const rlimit no_core{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core);
}

void ParentChannel::end_with_parents_thread(bool on) {
  ::prctl(PR_SET_PDEATHSIG, on ? SIGKILL : 0);
}

void ParentChannel::send(std::string_view text) const {
  if (!write_all(descriptor_, text)) ::_exit(1);
}

}  // namespace whichgpu::os
