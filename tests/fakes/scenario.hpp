// What the fake drivers share: the scenario file that tests/support/machine.py writes.
#pragma once

#include <nlohmann/json.hpp>

#include <cstring>
#include <string>

#ifdef _WIN32
#define FAKE_EXPORT extern "C" __declspec(dllexport)
#else
#define FAKE_EXPORT extern "C" __attribute__((visibility("default")))
#endif

/// Starts every fake function. It ends the call with the status that the scenario injects, if any.
#define FAKE_ENTER(...) \
  if (const int injected = fake::enter(__func__, __VA_ARGS__)) return injected

namespace fake {

using Json = nlohmann::json;

/// The file named by WHICHGPU_FAKE_SCENARIO.
const Json& scenario();

/// Logs the call, then acts on `owner["faults"][function]`: a status to return, or `hang`, `crash`,
/// `print`, or `sleep` (for 0.3 s).
int enter(const char* function, const Json& owner);

void copy_text(const std::string& text, char* buffer, std::size_t size);

}  // namespace fake
