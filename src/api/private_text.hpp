#pragma once

#include <string>

namespace whichgpu {

/// Takes the user's name out of the paths in `text`: the home folder becomes `~`, and any other
/// folder with that name becomes `$USER`.
std::string without_user_name(std::string text);

}  // namespace whichgpu
