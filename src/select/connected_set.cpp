#include "select/connected_set.hpp"

namespace whichgpu {

std::vector<const Device*> best_connected_set(const Machine& /*machine*/,
                                              const std::vector<const Device*>& ranked,
                                              std::size_t count) {
  return {ranked.begin(), ranked.begin() + static_cast<std::ptrdiff_t>(count)};
}

}  // namespace whichgpu
