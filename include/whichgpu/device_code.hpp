// The GPU code that a binary carries.
#pragma once

#include <string>

namespace whichgpu {

struct DeviceCode {
  std::string file;
};

}  // namespace whichgpu
