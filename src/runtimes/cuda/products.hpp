// NVIDIA's products since Kepler, by their names.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "whichgpu/quantities.hpp"

namespace whichgpu {

struct NvidiaProduct {
  std::string name;
  ComputeCapability capability;
};

/// Oldest first. A name that was given to several chips is here once for each. A Ti, a SUPER and
/// each size of memory have the compute capability of the plain product, and are left out.
std::vector<NvidiaProduct> nvidia_products();

/// The products that `name` can be, as a person, nvidia-smi or a cloud writes it.
std::vector<NvidiaProduct> nvidia_products_named(std::string_view name);

/// The names of those that it nearly is.
std::vector<std::string> nvidia_products_like(std::string_view name);

}  // namespace whichgpu
