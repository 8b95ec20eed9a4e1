// The sentences for two packages that do not go together.
#pragma once

#include "answers/wording/causes.hpp"

namespace whichgpu {

/// `linked` is the package whose verdict shows the conflict.
Account account_of_conflict(const LinkedPackage& linked, const Conflict& conflict);

/// `cu128`, or `CUDA 12` if the minor is not known.
std::string toolkit_text(const ToolkitVersion& version);

}  // namespace whichgpu
