#include "runtimes/product_table.hpp"

#include <algorithm>

#include "base/text/similarity.hpp"
#include "base/text/strings.hpp"

namespace whichgpu {
namespace {

constexpr std::size_t longest_product_name = 200;

/// `7900xtx` for `Navi 31 [Radeon RX 7900 XTX/7900 XT]`, `RX7900XTX` and `7900 XTX 24GB`.
std::string model_of(std::string_view name, std::string_view fillers) {
  if (const auto bracket = name.rfind('['); bracket != std::string_view::npos) {
    name.remove_prefix(bracket);
  }
  std::string text = lower(name.substr(0, name.find('/')));
  std::ranges::replace_if(
      text,
      [](char c) {
        return contains("-_()[]", {&c, 1});
      },
      ' ');
  std::vector<std::string> kept;
  const std::vector<std::string_view> all_fillers = words(fillers);
  for (const std::string_view typed : words(text)) {
    std::string word = letters_and_digits(typed);
    for (const std::string_view filler : all_fillers) {
      const bool is_glued = word.size() > filler.size() && filler.size() > 1;
      if (word == filler || (is_glued && word.starts_with(filler))) word.erase(0, filler.size());
    }
    if (word == "gb" && !kept.empty()) kept.pop_back();
    if (!word.ends_with("gb")) kept.push_back(word);
  }
  return join(kept, "");
}

std::vector<ProductMatch> all_products(const ProductTable& table) {
  std::vector<ProductMatch> all;
  for (const ProductRow& row : table.rows) {
    for (const std::string_view product : split(row.products, ',')) {
      all.push_back({row.chip, std::string(trim(product))});
    }
  }
  return all;
}

}  // namespace

std::vector<ProductMatch> ProductTable::named(std::string_view name) const {
  const bool has_letter =
      std::ranges::any_of(lower(name), [](char c) { return c >= 'a' && c <= 'z'; });
  if (name.size() > longest_product_name || !has_letter) return {};
  const std::string typed = model_of(name, fillers);
  if (typed.empty()) return {};
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  std::vector<ProductMatch> exact;
  std::vector<ProductMatch> longer;
  for (ProductMatch& one : all_products(*this)) {
    const std::string own = model_of(one.product, fillers);
    if (own == typed) {
      exact.push_back(std::move(one));
    } else if (own.starts_with(typed) && is_digit(typed.back()) && !is_digit(own[typed.size()])) {
      longer.push_back(std::move(one));
    }
  }
  return exact.empty() ? longer : exact;
}

std::vector<std::string> ProductTable::like(std::string_view name) const {
  const std::string typed = model_of(name.substr(0, longest_product_name), fillers);
  // Without one of the vendor's words, it is likelier to be a slip for another vendor's product.
  if (typed == model_of(name.substr(0, longest_product_name), "")) return {};
  std::vector<std::string> found;
  for (const ProductMatch& one : all_products(*this)) {
    if (!similar_names(typed, {model_of(one.product, fillers)}).empty()) {
      found.push_back(one.product);
    }
  }
  return found;
}

}  // namespace whichgpu
