// The rules that each runtime contributes to a verdict. No rule hides another's findings.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/device_code.hpp"
#include "model/fix.hpp"
#include "software/image/image_facts.hpp"
#include "whichgpu/machine.hpp"

namespace whichgpu {

struct JudgeContext {
  const Target& target;
  GpuApi api;  ///< By which the target would reach this device.
  const Device& device;
  OperatingSystem os;
  const std::map<std::string, std::string>& environment;  ///< The GPU variables that are set.
  /// No real machine is in question, so an unknown driver leaves the verdict as it is.
  bool hypothetical;
  /// The driver is one that was asked about. A real one shows by itself that it knows the GPU.
  bool supposed_driver;
  const Snapshot& snapshot;
  /// Null if the job will see no device that does not fit, as after `pick`.
  const Machine* covisible = nullptr;
};

/// The findings decide the verdict: `incompatible` if one is an error, else `unknown` if one is
/// `undetermined`, else `partial` if one is a `no-device-code` warning.
using JudgeRule = void(const JudgeContext& judged, std::vector<Finding>& findings);

enum class Stops { compute, everything };

/// The one cause for which a device cannot be used.
struct Obstacle {
  Finding finding;  ///< Always an error, however little it matters to the machine as a whole.
  Stops stops = Stops::compute;
};

/// The halves of "this is ...; the target needs ...".
struct WrongDevice {
  std::string is;
  std::string needs;
};

/// The other build that would cure a file's problem. `remedy` finds that build, and `wording` says
/// so.
struct BuildNeed {
  std::string quality;        ///< Ends the words "a build": `that includes gfx1100`.
  std::string compiler_flag;  ///< Gives a build of the user's own that quality.
  /// If a newer driver is the first choice: the newest toolkit that the present driver runs.
  std::optional<Version> older_toolkit;
  bool is_sought = false;  ///< A published build may be better than this one.
  int least_toolkit = 0;   ///< The first major version of the toolkit that knows the GPU.
};

/// A fix that the runtime can give by itself, or the build that is needed.
struct Advice {
  // NOLINTBEGIN(google-explicit-constructor): either is advice.
  Advice(Fix own = {}, BuildNeed other = {}) : fix(std::move(own)), build(std::move(other)) {}
  Advice(BuildNeed other) : build(std::move(other)) {}
  // NOLINTEND(google-explicit-constructor)
  Fix fix;
  BuildNeed build;
};

/// What holds for one file on one device, as if the file were the whole target.
struct FileJudgement {
  std::vector<std::pair<Finding, BuildNeed>> problems;
  /// The oldest toolkit whose driver could run it here, if it shows one.
  std::optional<Version> level_needed;

  void add(FindingCode code, Severity severity, std::string summary,
           std::vector<std::string> evidence, Advice advice = {}) {
    problems.emplace_back(make_finding(code, severity, std::move(summary), std::move(evidence),
                                       std::move(advice.fix)),
                          std::move(advice.build));
  }
};

/// For a runtime that reaches any vendor's GPU, as Vulkan and Direct3D do.
struct AnyVendorRules {
  std::optional<WrongDevice> (*wrong_device)(const Device& device);
  bool (*gets_past)(const Obstacle& obstacle, const Device& device);
  /// Why the API does not offer a device that nothing else keeps from this process.
  std::optional<Finding> (*unlisted)(const JudgeContext& judged);
  /// An API whose builds run on every adapter that has it, and why a device is no such adapter.
  std::string_view adapter_api;
  std::optional<Finding> (*lacks_adapter)(const JudgeContext& judged);
};

/// For a runtime whose device code is read.
struct FileRules {
  /// Why no file can be judged on this device, if that is so.
  std::optional<Finding> (*unknown_architecture)(const Device& device);
  FileJudgement (*judge_file)(const JudgeContext& judged, const DeviceCode& code);
};

/// For a runtime whose driver's version limits the toolkits that it runs, as NVIDIA's does.
struct DriverLevels {
  /// The device with the driver that counts for programs, which is not always the kernel's.
  Device (*as_programs_see)(Device device, const Snapshot& snapshot);
  /// What to say, if anything, of a driver for files that fit and need that level.
  std::optional<Finding> (*driver_needed)(const JudgeContext& judged, const Version& level);
  /// Why a driver that was only asked about could not drive the device, if nothing else refuses it.
  std::optional<Finding> (*judge_supposed_driver)(const Device& device);
  /// Why the device's driver cannot drive it at all, as `needs 570 or newer`, if that is so.
  std::optional<std::string> (*unserved)(const Device& device);
  /// The newest toolkit that the device's driver supports, if that is known.
  std::optional<Version> (*toolkit_level)(const Device& device);
  /// The drivers after the device's own that serve it and support more, the oldest first.
  std::vector<Version> (*newer_drivers)(const Device& device);
  /// If `version` is no number of a driver: the driver that it may stand for, or 0.
  std::optional<Version> (*driver_meant)(const Version& version);
};

/// What a target in an image asks of the toolkit that starts the image.
struct ImageUse {
  const ImageFacts& image;
  std::vector<std::string> driver_libraries;  ///< Those that its main code loads.
  bool is_otherwise_usable;                   ///< None of its packages needs a newer driver.
};

/// For a runtime whose driver a toolkit mounts into containers, as NVIDIA's does.
struct ImageRules {
  DriverMount mount;
  /// The device with the driver that counts in the container, which may be the image's own.
  Device (*as_container_sees)(const JudgeContext& host, const ImageFacts& image);
  void (*judge_image)(const JudgeContext& host, const ImageUse& use,
                      std::vector<Finding>& findings);
};

/// A runtime's part in a verdict. `any_vendor` is asked of the target's runtime, and the rest of
/// the device's.
struct Gate {
  std::optional<AnyVendorRules> any_vendor;
  /// The rules that read no file, such as a profile's ranges or HSA_OVERRIDE_GFX_VERSION.
  JudgeRule* judge_device = nullptr;
  std::optional<FileRules> files;
  std::optional<DriverLevels> driver;
  std::optional<ImageRules> image;
};

}  // namespace whichgpu
