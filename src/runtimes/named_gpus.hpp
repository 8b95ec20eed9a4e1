// GPUs as people name them, for a machine that is not at hand.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "whichgpu/machine.hpp"

namespace whichgpu {

/// One thing that a name can mean.
struct NamedGpu {
  /// Its vendor and architecture, and an `id` that is the same for all of that architecture.
  Device device;
  /// As its maker writes it. Empty if the name was an architecture's number; the device then has a
  /// `name` of the runtime's making.
  std::string product;
};

/// A runtime's part in `--gpu`.
struct GpuNames {
  /// All that one name, in any case and with any blanks inside, can mean to this runtime.
  std::vector<NamedGpu> (*meanings)(std::string_view name) = nullptr;
  /// The products that a name with no meaning may have been meant for, best first.
  std::vector<std::string> (*similar)(std::string_view name) = nullptr;
  std::string_view forms;  ///< For a message: `a product such as "RTX 4090", or 8.9`.
  /// Why the device's driver cannot drive it at all, as `needs 570 or newer`, if that is so.
  std::optional<std::string> (*unserved)(const Device& device) = nullptr;
  /// If `version` is no number of its driver's, the driver that it may stand for, or 0.
  std::optional<Version> (*driver_meant)(const Version& version) = nullptr;
};

/// The devices of a list, with commas, semicolons or line breaks between its names; blanks do too
/// where each name is one word. A product is called what the list calls it. Throws Error for a name
/// that means nothing, or several architectures.
std::vector<Device> named_gpus(std::string_view list);

}  // namespace whichgpu
