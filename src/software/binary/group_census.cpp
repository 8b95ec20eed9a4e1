#include "software/binary/group_census.hpp"

#include <algorithm>

#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "software/binary/limits.hpp"

namespace whichgpu {
namespace {

bool is_target_name(const std::string& name) {
  return !name.empty() && name.size() <= limits::target_bytes &&
         lower(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789:+-._") == name.npos;
}

}  // namespace

void GroupCensus::add(const Region& file, ContainerGroup group) {
  if (group.images.size() > limits::images_in_container) {
    file.reject(
        formatted("over the limit of {} images in a container", limits::images_in_container));
  }
  images_ += std::max<std::size_t>(1, group.images.size());
  if (images_ > limits::images_in_file) {
    file.reject(formatted("over the limit of {} images", limits::images_in_file));
  }
  std::string key = group.link_stub ? "stub" : "";
  for (const Image& image : group.images) {
    if (!is_target_name(image.name)) file.reject("damaged: an image has no target's name");
    key += formatted(" {} {:d}{:d}", image.name, image.zstd, image.uses_doubles);
  }
  const auto [place, is_new] = places_.emplace(std::move(key), groups_.size());
  if (!is_new) {
    groups_[place->second].count += group.count;
  } else if (groups_.size() == limits::target_sets_in_file) {
    file.reject(formatted("over the limit of {} sets of targets", limits::target_sets_in_file));
  } else {
    groups_.push_back(std::move(group));
  }
}

ContainerGroup unread_container(std::string_view why) {
  return {.images = {{.kind = ImageKind::other, .name = std::string(why)}}};
}

std::uint64_t skip_zeros(const Region& section, std::uint64_t offset) {
  for (std::string bytes; !(bytes = section.read_up_to(offset, 4096)).empty();
       offset += bytes.size()) {
    if (const auto at = bytes.find_first_not_of('\0'); at != bytes.npos) return offset + at;
  }
  return section.size();
}

}  // namespace whichgpu
