#include "fronts/api/health_options.hpp"

#include "base/text/escape.hpp"
#include "base/text/format.hpp"
#include "base/text/strings.hpp"

namespace whichgpu {

HealthOptions health_options(const NamedOptions& given) {
  const auto expected = [&](const std::string& name, const char* things) -> std::optional<int> {
    const auto text = given.value(name);
    if (!text) return std::nullopt;
    if (const auto count = parse_integer<int>(trim(*text)); count >= 0) return count;
    throw Error(
        ErrorKind::invalid_argument,
        formatted("{} is not a count of {}; give a whole number from 0", in_quotes(*text), things));
  };
  HealthOptions options;
  options.expected_gpus = expected("expect_gpus", "GPUs");
  options.expected_nics = expected("expect_nics", "NICs");
  if (given.has("like")) options.like = discover({.from = given.path("like")});
  return options;
}

}  // namespace whichgpu
