#include "scenario.hpp"

#include <chrono>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <thread>

namespace fake {

const Json& scenario() {
  static const Json loaded = Json::parse(std::ifstream(std::getenv("WHICHGPU_FAKE_SCENARIO")));
  return loaded;
}

int enter(const char* function, const Json& owner) {
  if (scenario().contains("log")) {
    std::ofstream(scenario()["log"].get<std::string>(), std::ios::app) << function << '\n';
  }
  if (!owner.contains("faults") || !owner["faults"].contains(function)) return 0;
  const Json& fault = owner["faults"][function];
  if (fault.is_number()) return fault.get<int>();
  if (fault == "hang") std::this_thread::sleep_for(std::chrono::minutes(5));
  if (fault == "sleep") std::this_thread::sleep_for(std::chrono::milliseconds(300));
  if (fault == "crash") std::raise(SIGSEGV);
  if (fault == "print") {
    std::fputs("done\tA DRIVER'S BANNER\n", stdout);
    std::fputs("A DRIVER'S WARNING\n", stderr);
    std::fflush(nullptr);
  }
  return 0;
}

void copy_text(const std::string& text, char* buffer, std::size_t size) {
  std::snprintf(buffer, size, "%s", text.c_str());
}

}  // namespace fake
