// Products by name, for a vendor whose models differ in their numbers and suffixes alone.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace whichgpu {

struct ProductRow {
  std::string_view chip;
  std::string_view products;  ///< With commas between them.
};

struct ProductMatch {
  std::string_view chip;
  std::string product;
};

struct ProductTable {
  std::span<const ProductRow> rows;
  std::string_view fillers;  ///< Words that tell no product from another, with blanks between them.

  /// Those of that name, else those that only add a suffix to it. A bare number names none.
  [[nodiscard]] std::vector<ProductMatch> named(std::string_view name) const;
  /// Those that are a slip away from it.
  [[nodiscard]] std::vector<std::string> like(std::string_view name) const;
};

}  // namespace whichgpu
