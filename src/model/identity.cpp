#include "whichgpu/identity.hpp"

#include "base/text/format.hpp"
#include "base/text/strings.hpp"

namespace whichgpu {
namespace {

/// As `{:0Nx}` in a tenth of the time: a large topology's JSON is mostly addresses.
void append_hex(std::string& text, std::uint32_t number, int least_digits) {
  if (number > 15 || least_digits > 1) append_hex(text, number / 16, least_digits - 1);
  text += "0123456789abcdef"[number % 16];
}

}  // namespace

std::optional<PciAddress> PciAddress::parse(std::string_view text) {
  text = trim(text);
  // Takes the field after the last `separator`, or all that is left if there is none.
  const auto take_last = [&](char separator) {
    const auto at = text.rfind(separator);
    const std::string_view field = text.substr(at + 1);
    text = text.substr(0, at == std::string_view::npos ? 0 : at);
    return field;
  };
  if (text.starts_with(':')) return std::nullopt;
  const auto function = parse_integer<std::uint8_t>(take_last('.'), 16);
  const auto device = parse_integer<std::uint8_t>(take_last(':'), 16);
  const auto bus = parse_integer<std::uint8_t>(take_last(':'), 16);
  const auto domain = parse_integer<std::uint32_t>(text.empty() ? "0" : text, 16);
  if (!domain || !bus || !device || !function || *device > 31 || *function > 7) return {};
  return PciAddress{*domain, *bus, *device, *function};
}

std::string PciAddress::to_string() const {
  std::string text;
  append_hex(text, domain, 4);
  append_hex(text += ':', bus, 2);
  append_hex(text += ':', device, 2);
  append_hex(text += '.', function, 1);
  return text;
}

std::optional<Uuid> Uuid::parse(std::string_view text) {
  std::string digits = lower(trim(text));
  Uuid uuid;
  const bool prefixed = digits.starts_with("gpu-") || digits.starts_with("mig-");
  if (digits.starts_with("mig-")) uuid.style = Style::mig;
  if (prefixed) digits.erase(0, 4);
  if (prefixed && uuid.style == Style::gpu && digits.size() == 16 && !contains(digits, "-")) {
    uuid.style = Style::rocm;
    digits.append(16, '0');
  }
  std::erase(digits, '-');
  if (digits.size() != 2 * uuid.bytes.size()) return std::nullopt;
  for (std::size_t i = 0; i < uuid.bytes.size(); ++i) {
    const auto byte = parse_integer<std::uint8_t>(std::string_view(digits).substr(2 * i, 2), 16);
    if (!byte) return std::nullopt;
    uuid.bytes[i] = *byte;
  }
  return uuid;
}

std::string Uuid::to_string() const {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text = style == Style::mig ? "MIG-" : "GPU-";
  for (std::size_t i = 0; i < (style == Style::rocm ? 8 : bytes.size()); ++i) {
    if (style != Style::rocm && (i == 4 || i == 6 || i == 8 || i == 10)) text += '-';
    text += digits[bytes[i] / 16];
    text += digits[bytes[i] % 16];
  }
  return text;
}

std::optional<Luid> Luid::parse(std::string_view text) {
  const std::string digits = lower(trim(text));
  const auto value = parse_integer<std::uint64_t>(digits, digits.starts_with("0x") ? 16 : 10);
  return value ? std::optional(Luid{*value}) : std::nullopt;
}

std::string Luid::to_string() const { return formatted("0x{:016x}", value); }

}  // namespace whichgpu
