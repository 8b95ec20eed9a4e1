// A program that uses the shared library. Each argument is one step, so that a test can put the
// process in any state before or after a discovery. Results are JSON values on standard output.
#include <dlfcn.h>
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <thread>

#include "whichgpu/discover.hpp"
#include "whichgpu/json.hpp"
#include "whichgpu/monitor.hpp"

namespace {

whichgpu::DiscoverOptions options;
int output = STDOUT_FILENO;

void say(const std::string& json) { dprintf(output, "%s\n", json.c_str()); }

int call_cuda(const char* name, void* argument) {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  return reinterpret_cast<int (*)(void*)>(dlsym(library, name))(argument);
}

long entries(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

/// What a discovery must leave as it found it.
std::string process_state() {
  std::string handlers;
  for (int number = 1; number < SIGRTMIN - 2; ++number) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    handlers += action.sa_handler == SIG_DFL ? '-' : '+';
  }
  std::string variables;
  for (char** variable = environ; *variable != nullptr; ++variable) variables += *variable;
  const bool driver_loaded = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) != nullptr ||
                             dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_NOLOAD) != nullptr;
  const bool children = waitpid(-1, nullptr, WNOHANG) >= 0;
  return R"({"descriptors": )" + std::to_string(entries("/proc/self/fd")) + R"(, "threads": )" +
         std::to_string(entries("/proc/self/task")) + R"(, "children": )" +
         (children ? "true" : "false") + R"(, "driver_loaded": )" +
         (driver_loaded ? "true" : "false") + R"(, "environment": )" +
         std::to_string(std::hash<std::string>()(variables)) + R"(, "handlers": ")" + handlers +
         "\"}";
}

/// Says how many of `count` looks, from 16 threads, differed from the first.
void look_from_threads(int count, const std::function<whichgpu::Machine()>& look) {
  const std::string expected = whichgpu::as_json(look());
  std::atomic<int> left = count;
  std::atomic<int> different = 0;
  {
    std::vector<std::jthread> threads;
    threads.reserve(16);
    for (int i = 0; i < 16; ++i) {
      threads.emplace_back([&] {
        while (left-- > 0) {
          different += whichgpu::as_json(look()) != expected ? 1 : 0;
        }
      });
    }
  }
  say(std::to_string(different));
}

void continue_in_child() {
  const pid_t child = fork();
  if (child == 0) return;
  int status = 0;
  waitpid(child, &status, 0);
  _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 1);
}

void close_standard_streams() {
  output = dup(STDOUT_FILENO);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) close(stream);
}

using Text = const std::string&;
const std::map<std::string, std::function<void(Text)>> steps{
    {"mask", [](Text value) { setenv("CUDA_VISIBLE_DEVICES", value.c_str(), 1); }},
    {"helper", [](Text path) { options.helper_path = path; }},
    {"timeout-ms",
     [](Text value) { options.timeout = std::chrono::milliseconds(std::stoi(value)); }},
    {"runtime", [](Text) { options.depth = whichgpu::Depth::runtime; }},
    {"no-vulkan", [](Text) { options.vulkan = false; }},
    {"ignore-sigchld", [](Text) { std::signal(SIGCHLD, SIG_IGN); }},
    {"close-streams", [](Text) { close_standard_streams(); }},
    {"chdir", [](Text path) { std::filesystem::current_path(path); }},
    {"fork", [](Text) { continue_in_child(); }},
    {"cuinit", [](Text) { say(std::to_string(call_cuda("cuInit", nullptr))); }},
    {"cuda-count",
     [](Text) {
       int count = 0;
       const int status = call_cuda("cuDeviceGetCount", &count);
       say(std::to_string(status == 0 ? count : -status));
     }},
    {"list", [](Text) { say(whichgpu::as_json(whichgpu::discover(options))); }},
    {"doctor",
     [](Text) { say(whichgpu::as_json(whichgpu::diagnose(whichgpu::discover(options)))); }},
    {"threads",
     [](Text count) {
       look_from_threads(std::stoi(count), [] { return whichgpu::discover(options); });
     }},
    {"refresh-threads",
     [](Text count) {
       const whichgpu::Monitor monitor(options);
       look_from_threads(std::stoi(count), [&] { return monitor.refresh(); });
     }},
    {"state", [](Text) { say(process_state()); }},
    {"heap", [](Text) { say(std::to_string(mallinfo2().uordblks)); }},
};

}  // namespace

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    const std::string step = argv[i];
    const auto equals = step.find('=');
    steps.at(step.substr(0, equals))(step.substr(equals + 1));
  }
}
