// What the one gate asks of each runtime. No rule hides another.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "model/device_code.hpp"
#include "whichgpu/machine.hpp"

namespace whichgpu {

struct JudgedCase {
  const Requirements& requirements;
  const Device& device;
  OperatingSystem os;
  const std::map<std::string, std::string>& environment;  ///< The GPU variables that are set.
  /// No real machine is in question, so an unknown driver leaves the verdict as it is.
  bool hypothetical;
  /// The driver is one that was asked about. A real one shows by itself that it knows the GPU.
  bool supposed_driver;
  const Snapshot& snapshot;
  /// Null if the job will see no device that does not fit, as after `pick`.
  const Machine* in_sight = nullptr;
  /// The commands that replace a package with a build that fits, and whose `file`, if one is named,
  /// has code for the device. Empty if none is known.
  std::function<std::vector<std::string>(const Provenance& package, std::string_view file)>
      other_build;
};

/// The findings decide the verdict: `incompatible` if one is an error, else `unknown` if one is
/// `undetermined`, else `partial` if one is a `no-device-code` warning.
using JudgeRule = void(const JudgedCase& judged, std::vector<Finding>& findings);

enum class Stops { compute, everything };

/// The one cause for which a device cannot be used.
struct Obstacle {
  Finding finding;  ///< Always an error, however little it matters to the machine as a whole.
  Stops stops = Stops::compute;
};

/// The halves of "this is ...; the target needs ...".
struct Misfit {
  std::string is;
  std::string needs;
};

/// What holds for one file on one device, as if the file were the whole target.
struct FileJudgement {
  std::vector<Finding> findings;
  /// The oldest toolkit whose driver could run it here, if it shows one.
  std::optional<Version> level_needed;
};

/// A runtime's part in a verdict. The first two are asked of the target's runtime, and the others
/// of the device's.
struct Gate {
  std::optional<Misfit> (*misfit)(const Device& device) = nullptr;
  bool (*gets_past)(const Obstacle& obstacle, const Device& device) = nullptr;
  /// The device with the driver that counts for programs, which is not always the kernel's.
  Device (*as_programs_see)(Device device, const Snapshot& snapshot) = nullptr;
  /// Judges what a profile asks of the architecture and the driver.
  JudgeRule* judge_profile = nullptr;
  /// Why no file can be judged on this device, if that is so.
  std::optional<Finding> (*unknown_architecture)(const Device& device) = nullptr;
  FileJudgement (*judge_file)(const JudgedCase& judged, const DeviceCode& code) = nullptr;
  /// What to say, if anything, of a driver for files that fit and need that level.
  std::optional<Finding> (*driver_needed)(const JudgedCase& judged, const Version& level) = nullptr;
  /// Runs last, for a driver that was only asked about.
  JudgeRule* judge_supposed_driver = nullptr;
  /// The newest toolkit that the device's driver supports, if that is known.
  std::optional<Version> (*toolkit_level)(const Device& device) = nullptr;
  /// The drivers after the device's own that serve it and support more, the oldest first.
  std::vector<Version> (*newer_drivers)(const Device& device) = nullptr;
};

}  // namespace whichgpu
