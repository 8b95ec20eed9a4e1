#include "software/lists/package_list.hpp"

#include <algorithm>

#include "base/text/address.hpp"
#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "software/data/list_data.hpp"
#include "software/pip/versions.hpp"

namespace whichgpu {

std::string python_at(std::size_t bit) { return formatted("3.{}", 6 + bit); }

Pythons pythons_meeting(std::string_view specifier) {
  Pythons pythons;
  for (std::size_t bit = 0; bit < pythons.size(); ++bit) {
    pythons[bit] =
        can_be_met(formatted("{},>={},=={}.*", specifier, python_at(bit), python_at(bit)));
  }
  return pythons;
}

void ListedPackage::set_location(std::string_view location) {
  std::string address = bare_address(location);
  if (address.ends_with('/')) address.pop_back();
  const std::size_t slash = address.find_last_of("/\\") + 1;
  is_from_source = true;
  wheel = WheelName::parse(address);
  if (wheel) {
    required.name = wheel->name;
    required.specifier = "==" + wheel->version;
    // Anyone may have built a wheel of that name.
    is_from_source = public_index(address) == nullptr &&
                     !(address.starts_with("http") && contains(address, "/whl/"));
    if (!is_from_source) index = PackageIndex::named(address.substr(0, slash), place, false);
  }
  // A repository's name may be a secret, unless it is that of a package that everyone knows.
  const std::string repository =
      normalised_package_name(address.substr(slash, address.find_first_of(".@", slash) - slash));
  if (required.name.empty() && std::ranges::count(listed_names().gpu_packages, repository) != 0) {
    required.name = repository;
  }
}

}  // namespace whichgpu
