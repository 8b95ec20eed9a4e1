#include "runtimes/cuda/code/advice.hpp"

#include <set>

#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "runtimes/cuda/architectures.hpp"
#include "runtimes/cuda/code/device_link.hpp"
#include "runtimes/cuda/gate.hpp"

namespace whichgpu {
namespace {

std::string_view mismatch_text(const std::vector<ComputeCapability>& targets,
                               ComputeCapability device) {
  if (!targets.empty() && device < targets.front()) return "this GPU is too old for the build";
  if (!targets.empty() && device > targets.back()) return "this GPU is too new for the build";
  return "the build leaves this GPU out";
}

}  // namespace

BuildNeed other_build_advice(const JudgeContext& judged) {
  const ComputeCapability gpu = *judged.device.compute_capability;
  const Architecture& row = architecture_of(gpu);
  return {.quality = formatted("made with {} that includes sm_{}{}", toolkits_for(gpu), gpu.major,
                               gpu.minor),
          .compiler_flag =
              formatted("-gencode arch=compute_{0}{1},code=sm_{0}{1}", gpu.major, gpu.minor),
          .is_sought = true,
          .least_toolkit = row.last_branch ? 0 : row.toolkit.first};
}

BuildNeed native_build_advice(const JudgeContext& judged, std::optional<int> toolkit_major) {
  const ComputeCapability gpu = *judged.device.compute_capability;
  BuildNeed need = other_build_advice(judged);
  need.is_sought = false;
  if (toolkit_major > need.least_toolkit) {
    need.quality = formatted("that includes sm_{}{}", gpu.major, gpu.minor);
  }
  return need;
}

BuildNeed whole_build_advice(const JudgeContext& judged) {
  const ComputeCapability gpu = *judged.device.compute_capability;
  BuildNeed need = native_build_advice(judged, std::nullopt);
  need.quality = formatted("that has every kernel for sm_{}{}, if you need those operations",
                           gpu.major, gpu.minor);
  return need;
}

std::optional<Version> first_driver_for(const Device& device, const Version& level) {
  auto driver = first_driver_with(level);
  if (!driver || !device.compute_capability) return driver;
  const int branch = architecture_of(*device.compute_capability).first_branch;
  return std::max(driver, Version::parse(std::to_string(branch)));
}

Advice newer_driver_advice(const JudgeContext& judged, const Version& level) {
  const Device& device = judged.device;
  const auto driver = first_driver_for(device, level);
  Fix advice =
      driver ? driver_update_fix(*driver, judged) : Fix{"Install the newest NVIDIA driver."};
  // No build helps a driver that does not know the GPU.
  if (device.driver_version && judged.supposed_driver &&
      device.driver_version->major_number() <
          architecture_of(*device.compute_capability).first_branch) {
    return advice;
  }
  const auto has = driver_cuda_level(device);
  return {advice, {.older_toolkit = has, .is_sought = has->major_number() < level.major_number()}};
}

FileJudgement unsupported_device(const JudgeContext& judged, const DeviceCode& code,
                                 const Coverage& coverage) {
  const ComputeCapability device = *judged.device.compute_capability;
  std::set<std::pair<ImageKind, std::pair<ComputeCapability, std::string>>> targets;
  std::set<std::string> confined_ptx;
  for (const ContainerGroup& group : code.groups) {
    if (group.link_stub) continue;
    for (const Image& image : images_built(group)) {
      targets.insert({image.kind, {image.compute_capability, image.target()}});
      if (image.kind == ImageKind::ptx && image.scope != ImageScope::portable &&
          image.compute_capability < device) {
        confined_ptx.insert(image.target());
      }
    }
  }
  std::vector<std::string> names;
  for (const auto& target : targets) names.push_back(target.second.second);

  std::vector evidence{formatted("{} has {}", code.file, join(names, ", "))};
  if (coverage.served != 0) {
    evidence.push_back(formatted("only {} of its {} with kernels would load, too few to be support",
                                 coverage.served, counted(coverage.containers, "container")));
  }
  if (std::ranges::any_of(code.groups, [](const auto& one) { return !one.link_inputs.empty(); })) {
    evidence.emplace_back(
        "its device code is relocatable, so every object needs code for this GPU");
  }
  for (const std::string& target : confined_ptx) {
    evidence.push_back(target + " is PTX with a suffix, which later generations cannot compile");
  }
  FileJudgement result;
  result.add("no-device-code", Severity::error,
             formatted("{} has no code for compute capability {}: {}", short_name(code.file),
                       device.to_string(), mismatch_text(coverage.supported_targets, device)),
             std::move(evidence), other_build_advice(judged));
  return result;
}

}  // namespace whichgpu
