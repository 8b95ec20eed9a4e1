#include "model/device_code.hpp"

#include <algorithm>
#include <array>

#include "base/text/format.hpp"

namespace whichgpu {

std::string Image::target() const {
  if (!name.empty()) return name;
  constexpr std::array prefixes{"sm", "compute", "lto", "other"};
  constexpr std::array suffixes{"", "a", "f"};
  return formatted("{}_{}{}{}", prefixes.at(static_cast<std::size_t>(kind)),
                   compute_capability.major, compute_capability.minor,
                   suffixes.at(static_cast<std::size_t>(scope)));
}

std::string short_name(std::string_view file) {
  return std::string(file.substr(file.find_last_of("/\\") + 1));
}

std::string_view path_in_site(std::string_view file) {
  std::string_view below;
  for (std::size_t at = 0, end = 0; (end = file.find_first_of("/\\", at)) != file.npos;
       at = end + 1) {
    const std::string_view folder = file.substr(at, end - at);
    if (folder == "site-packages" || folder == "dist-packages") below = file.substr(end + 1);
  }
  return below;
}

bool is_fast_path(const ContainerGroup& group) {
  return !group.images.empty() &&
         std::ranges::count(group.images, ImageScope::portable, &Image::scope) == 0;
}

std::size_t kernel_containers(const DeviceCode& code) {
  std::size_t count = 0;
  for (const ContainerGroup& group : code.groups) count += group.link_stub ? 0 : group.count;
  return count;
}

}  // namespace whichgpu
