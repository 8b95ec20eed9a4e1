#pragma once

#include <stdexcept>
#include <string>

#include "whichgpu/export.h"

namespace whichgpu {

enum class ErrorKind {
  invalid_argument,  ///< A malformed value or an impossible combination of options.
  not_found,         ///< No such device, profile, package or program.
  bad_input,         ///< A file that cannot be read, or is not what it should be.
  system,            ///< The operating system refused, as when a disk is full.
};

/// Thrown for a fault in what the caller supplied. A fault of the machine is never thrown: it is
/// returned as an unknown fact or a finding. The message names the cause and is fit to show.
class WHICHGPU_API Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  [[nodiscard]] ErrorKind kind() const noexcept { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace whichgpu
