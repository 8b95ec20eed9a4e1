// The commands that install what a search has found.
#pragma once

#include "answers/suggest/search.hpp"

namespace whichgpu {

/// What installs exactly that build.
Requirement exact_requirement(const Choice& choice);

/// `more` are further requirements, which come from PyPI.
Commands install_commands(const Found& found, const Installer& installer, PackageNames more = {});

}  // namespace whichgpu
