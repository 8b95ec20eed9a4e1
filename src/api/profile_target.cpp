#include "judge/profiles.hpp"
#include "os/files.hpp"
#include "text/escape.hpp"
#include "text/strings.hpp"
#include "whichgpu/error.hpp"

namespace whichgpu {

Requirements resolve_target(std::string_view target, const TargetOptions& /*options*/) {
  if (target.ends_with(".json")) {
    return parse_profile(os::read_file(text_path(target), most_profile_bytes), target);
  }
  if (auto profile = find_builtin_profile(target)) return *profile;
  throw Error(ErrorKind::not_found, in_quotes(target) + " is not a profile");
}

}  // namespace whichgpu
