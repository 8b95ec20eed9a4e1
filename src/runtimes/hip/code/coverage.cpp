// The choice is that of HIP's hip_fatbin.cpp, and the features' rule that of ROCr's isa.cpp.
#include "runtimes/hip/code/coverage.hpp"

#include <algorithm>
#include <set>

namespace whichgpu {
namespace {

GfxFit processor_fit(const std::string& built_for, const std::string& processor) {
  if (built_for == processor) return GfxFit::exact;
  const GfxProcessor* known = gfx_processor(processor);
  if (known != nullptr && known->generic == built_for) return GfxFit::generic;
  const bool may_be_its_generic =
      is_gfx_generic(built_for) && gfx_generation(built_for) == gfx_generation(processor) &&
      (known == nullptr || (known->generic.empty() && gfx_processor(built_for) == nullptr));
  // As gfx1250-strict.
  return may_be_its_generic || built_for.starts_with(processor + '-') ? GfxFit::unlisted
                                                                      : GfxFit::none;
}

GfxFit best_fit(const ContainerGroup& group, const GfxTarget& gpu, bool spirv_only) {
  // A kpack binary whose archives were not read has bundles with no images.
  GfxFit best = group.images.empty() ? GfxFit::unread : GfxFit::none;
  for (const Image& image : group.images) {
    if (!spirv_only || image.kind != ImageKind::amdgpu) best = std::min(best, gfx_fit(image, gpu));
  }
  return best;
}

GfxFit bundle_fit(const ContainerGroup& group, GfxTarget gpu, bool spirv_only) {
  const GfxFit fit = best_fit(group, gpu, spirv_only);
  if (fit != GfxFit::unknown_sramecc) return fit;
  gpu.sramecc = true;
  const GfxFit with = best_fit(group, gpu, spirv_only);
  gpu.sramecc = false;
  return std::min(fit, std::max(with, best_fit(group, gpu, spirv_only)));
}

std::set<std::string> processors_of(const ContainerGroup& group) {
  std::set<std::string> processors;
  for (const Image& image : group.images) processors.insert(GfxTarget::parse(image.name).processor);
  return processors;
}

}  // namespace

GfxFit gfx_fit(const Image& image, const GfxTarget& gpu) {
  if (image.kind != ImageKind::amdgpu) {
    return image.kind == ImageKind::spirv ? GfxFit::spirv : GfxFit::unread;
  }
  const GfxTarget built = GfxTarget::parse(image.name);
  const GfxFit fit = processor_fit(built.processor, gpu.processor);
  if (fit > GfxFit::generic) return fit;
  if (built.sramecc && gpu.sramecc && built.sramecc != gpu.sramecc) return GfxFit::none;
  if (built.xnack && built.xnack != gpu.xnack) return GfxFit::other_xnack;
  return built.sramecc && !gpu.sramecc ? GfxFit::unknown_sramecc : fit;
}

GfxCoverage gfx_coverage(const DeviceCode& code, const GfxTarget& gpu, bool spirv_only) {
  std::set<std::string> all;
  for (const ContainerGroup& group : code.groups) all.merge(processors_of(group));
  GfxCoverage coverage;
  for (const ContainerGroup& group : code.groups) {
    if (group.link_stub) continue;
    coverage.bundles += group.count;
    coverage.is_compressed |= std::ranges::any_of(group.images, &Image::zstd);
    if (const GfxFit fit = bundle_fit(group, gpu, spirv_only); fit != GfxFit::none) {
      coverage.served += group.count;
      coverage.worst = std::max(coverage.worst, fit);
    } else if (2 * processors_of(group).size() > all.size()) {
      coverage.lacking += group.count;
    }
  }
  return coverage;
}

std::optional<bool> folder_serves(const KernelFolder& folder, std::string_view processor) {
  if (!folder.targets) return std::nullopt;
  // AOTriton names families, as gfx11xx.
  return std::ranges::any_of(*folder.targets, [&](const std::string& target) {
    return std::ranges::equal(target, processor, [](char a, char b) { return a == b || a == 'x'; });
  });
}

}  // namespace whichgpu
