#include "api/private_text.hpp"

#include "os/system.hpp"

namespace whichgpu {
namespace {

void replace_all(std::string& text, const std::string& from, const std::string& to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
}

}  // namespace

std::string without_user_name(std::string text) {
  const std::string separator = os::is_windows ? "\\" : "/";
  std::string home = os::environment_variable(os::is_windows ? "USERPROFILE" : "HOME").value_or("");
  while (home.ends_with(separator)) home.pop_back();
  if (!home.empty()) replace_all(text, home + separator, "~" + separator);
  for (const char* variable : {"USER", "LOGNAME", "USERNAME", "SUDO_USER"}) {
    if (const auto name = os::environment_variable(variable); name && !name->empty()) {
      replace_all(text, separator + *name + separator, separator + "$USER" + separator);
    }
  }
  return text;
}

}  // namespace whichgpu
