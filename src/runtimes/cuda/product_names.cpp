// Matches a typed name with a product's, by whole words: A10, A100 and A1000 are three chips.
#include <algorithm>
#include <array>
#include <set>

#include "base/text/similarity.hpp"
#include "base/text/strings.hpp"
#include "runtimes/cuda/architectures.hpp"
#include "runtimes/cuda/products.hpp"

namespace whichgpu {
namespace {

using NameWords = std::set<std::string>;

constexpr std::string_view decimal_digits = "0123456789";
/// Words that many products share, and so name none.
constexpr std::string_view series_words = "quadro rtx gtx gt pro cmp jetson";
constexpr std::string_view laptop_words = "laptop mobile notebook";
/// Words that never tell one chip from another.
constexpr std::string_view filler_words =
    "nvidia corporation r tm geforce tesla grid dgx hgx gpu gpus graphics card tensor core ti "
    "super "
    "d v2 pcie pci express nvl nvlink sxm cnx fhhl dgxs mega superchip grace with max q maxq "
    "design "
    "generation gen embedded workstation server edition sff lhr oem founders fe oc agx nx nvgpu "
    "asus evga gigabyte msi pny zotac";

bool is_among(std::string_view word, std::string_view list) {
  return std::ranges::count(words(list), word) != 0;
}

bool is_number(std::string_view word) {
  return !word.empty() && word.find_first_not_of(decimal_digits) == std::string_view::npos;
}

bool has_digit(std::string_view word) {
  return word.find_first_of(decimal_digits) != std::string_view::npos;
}

/// `80gb`, `hbm3e`, `sxm4`, `nvl72`, or a virtual GPU's profile, such as the `24q` of `A10-24Q`.
bool is_memory_or_form(std::string_view word) {
  const auto letters = word.find_first_not_of(decimal_digits);
  if (letters != 0 && letters != std::string_view::npos) {
    return is_among(word.substr(letters), "gb gib g") ||
           (letters <= 2 && is_among(word.substr(letters), "a b c e q"));
  }
  return has_digit(word) &&
         is_among(word.substr(0, word.find_first_of(decimal_digits)), "hbm gddr sxm nvl");
}

/// Appends the words of `rtx4070tisuper`.
void unglue(std::string_view word, std::vector<std::string>& into) {
  for (const std::string_view first : words("nvidia geforce tesla quadro jetson titan rtx gtx gt "
                                            "pro cmp orin")) {
    if (word.size() <= first.size() || !word.starts_with(first) || word == "gtx") continue;
    into.emplace_back(first);
    return unglue(word.substr(first.size()), into);
  }
  for (const std::string_view last : words("super ti ada blackwell laptop pcie nvl sxm sxm2 sxm4 "
                                           "sxm5 d")) {
    if (word.size() <= last.size() || !word.ends_with(last) || !has_digit(word)) continue;
    unglue(word.substr(0, word.size() - last.size()), into);
    into.emplace_back(last);
    return;
  }
  into.emplace_back(word);
}

/// In lower case, without what `nvidia-smi -L` puts around a name, or a MIG instance's profile.
std::vector<std::string> plain_words(std::string_view name) {
  std::string text = lower(name);
  if (text.starts_with("gpu ") && contains(text, ": ")) text.erase(0, text.find(": "));
  for (const std::string_view end : {"(uuid:", " mig "}) {
    text.resize(std::min(text.size(), text.find(end)));
  }
  for (const std::string_view sign :
       {"\xc2\xae", "\xe2\x84\xa2", "\xc2\xa0"}) {  // (R), TM, a blank
    while (contains(text, sign)) text.replace(text.find(sign), sign.size(), " ");
  }
  for (char& c : text) c = contains("-_()[]:", {&c, 1}) ? ' ' : c;
  std::vector<std::string> found;
  for (const std::string_view word : words(text)) {
    // `80 GB`, `MX 450` and `GH 200` are one word each.
    const bool is_unit = !found.empty() && is_number(found.back()) && is_among(word, "gb gib");
    const bool is_rest =
        !found.empty() && is_number(word) && is_among(found.back(), "mx gh gb a b h k l m p t v");
    if (is_unit || is_rest) {
      found.back() += word;
    } else {
      unglue(word, found);
    }
  }
  return found;
}

NameWords telling_words(std::string_view name) {
  NameWords kept;
  for (const std::string& word : plain_words(name)) {
    if (!is_among(word, filler_words) && !is_memory_or_form(word)) kept.insert(word);
  }
  return kept;
}

/// Whether `typed` has the product's model, and no word that is not true of it.
bool can_name(const NameWords& typed, const NvidiaProduct& product, const NameWords& own) {
  const std::string generation = lower(architecture_of(product.capability).generation);
  const auto is_own = [&](const std::string& word) { return own.contains(word); };
  return std::ranges::all_of(
             typed, [&](const auto& word) { return is_own(word) || word == generation; }) &&
         std::ranges::all_of(
             own, [&](const auto& word) { return !has_digit(word) || typed.contains(word); }) &&
         std::ranges::any_of(typed, [&](const auto& word) {
           return is_own(word) && !is_among(word, series_words) && word != generation;
         });
}

struct WordedProduct {
  NvidiaProduct product;
  NameWords words;
};

/// Only those with a word of `typed`, since reading all names takes longer than a whole verdict.
std::vector<WordedProduct> products_near(const NameWords& typed) {
  std::vector<WordedProduct> near;
  for (const NvidiaProduct& product : nvidia_products()) {
    const std::string name = lower(product.name);
    if (std::ranges::any_of(typed, [&](const std::string& word) {
          return contains(name, word) && !is_among(word, series_words);
        })) {
      near.push_back({product, telling_words(name)});
    }
  }
  return near;
}

/// The products with exactly those words, else those that have more.
std::vector<NvidiaProduct> products_with(const NameWords& typed) {
  std::vector<NvidiaProduct> exact;
  std::vector<NvidiaProduct> longer;
  for (const auto& [product, own] : products_near(typed)) {
    NameWords unsaid = own;
    std::erase_if(unsaid, [&](const std::string& word) { return typed.contains(word); });
    // People drop the A of an RTX A6000, and no one says RTX 3050 for the rare RTX 3050 A.
    NameWords with_a = typed;
    for (const std::string& word : typed) {
      if (is_number(word) && word.ends_with("00") && with_a.erase(word) != 0) {
        with_a.insert('a' + word);
      }
    }
    const bool lacks_only_a = typed.contains("rtx") && can_name(with_a, product, own);
    if (lacks_only_a || (can_name(typed, product, own) && !unsaid.contains("a"))) {
      (unsaid.empty() ? exact : longer).push_back(product);
    }
  }
  return exact.empty() ? longer : exact;
}

/// The GTX 960 of a laptop is the GTX 960M, which is of another chip.
std::vector<NvidiaProduct> laptop_products_with(const NameWords& typed) {
  NameWords with_m;
  for (const std::string& word : typed) with_m.insert(has_digit(word) ? word + 'm' : word);
  return products_with(with_m);
}

}  // namespace

std::vector<NvidiaProduct> nvidia_products_named(std::string_view name) {
  constexpr std::size_t longest_name = 200;
  if (name.size() > longest_name) return {};
  NameWords typed = telling_words(name);
  const bool of_laptop = std::erase_if(typed, [](const std::string& word) {
                           return is_among(word, laptop_words);
                         }) != 0;
  // With no other word, 750 and 1030 may be CUDA's own numbers for 7.5 and 10.3, and 580 a Radeon.
  const std::string only = letters_and_digits(name);
  if (is_number(only) && (only.size() != 4 || only == "1030" || only == "1010" ||
                          (only.starts_with('1') && only.ends_with("00")))) {
    return {};
  }
  std::vector<NvidiaProduct> found =
      of_laptop ? laptop_products_with(typed) : std::vector<NvidiaProduct>();
  if (found.empty()) found = products_with(typed);
  // The name outlived the brand: there is no Quadro RTX A6000 but in speech.
  if (found.empty() && typed.erase("quadro") != 0) found = products_with(typed);
  return found;
}

std::vector<std::string> nvidia_products_like(std::string_view name) {
  constexpr std::size_t longest_name = 200;
  std::vector<std::string> in_order = plain_words(name.substr(0, longest_name));
  std::erase_if(in_order, [](const std::string& word) {
    return is_among(word, filler_words) || is_among(word, laptop_words) || is_memory_or_form(word);
  });
  std::vector<std::string> names;
  std::vector<std::string> of_that_model;
  for (const NvidiaProduct& product : nvidia_products()) {
    names.push_back(product.name);
    const std::string own = lower(product.name);
    const auto is_its_model = [&](const auto& word) {
      return has_digit(word) && is_among(word, own);
    };
    if (std::ranges::any_of(in_order, is_its_model) &&
        std::ranges::count(of_that_model, product.name) == 0) {
      of_that_model.push_back(product.name);
    }
  }
  if (!of_that_model.empty()) return of_that_model;
  std::ranges::reverse(names);
  return similar_names(join(in_order, ""), names);
}

}  // namespace whichgpu
