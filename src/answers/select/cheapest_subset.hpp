#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace whichgpu {

/// Costs add place by place, and compare by the first place in which they differ.
using Cost = std::array<std::int64_t, 7>;

/// A symmetric table: the cost of taking two items together and, on the diagonal, of each itself.
using SubsetCosts = std::vector<std::vector<Cost>>;

/// The `count` items, in ascending order, that cost least in all. Every subset is tried where there
/// are few enough, as there are of up to 16 items; otherwise a set is grown from each item in turn.
std::vector<std::size_t> cheapest_subset(const SubsetCosts& costs, std::size_t count);

}  // namespace whichgpu
