// The fixes of `check` that replace a package, which are what `suggest` would say.
#pragma once

#include <map>

#include "software/installer.hpp"
#include "whichgpu/judge.hpp"

namespace whichgpu {

class Replacements {
 public:
  Replacements(const Machine& machine, const Requirements& target)
      : machine_(machine), target_(target) {}

  /// Installs a build that fits every GPU of the machine, else one that fits `device`. Empty if
  /// none is known, or if that build's `file` has no code for the device either.
  Commands commands(const Provenance& package, const Device& device, std::string_view file);

 private:
  struct Replacement {
    Commands commands;
    std::vector<Finding> gaps;
  };

  [[nodiscard]] Replacement search(const Provenance& package, const Device* only) const;
  const Replacement& known(const Provenance& package, const Device* only);

  const Machine& machine_;
  const Requirements& target_;
  std::map<std::pair<std::string, std::string>, Replacement> known_;  ///< By package and device.
};

}  // namespace whichgpu
