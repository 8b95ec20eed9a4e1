// A target may have code for several vendors' GPUs. Each GPU is judged by what it would load.
#include <algorithm>

#include "answers/judge/inventory.hpp"
#include "base/text/format.hpp"
#include "base/text/strings.hpp"

namespace whichgpu {
namespace {

using RuntimeNames = std::set<std::string_view>;

/// Those for which it has kernels, or loads some, or compiles them.
RuntimeNames runtimes_with_kernels(const Inventory& inventory) {
  RuntimeNames names(inventory.facts->also_for.begin(), inventory.facts->also_for.end());
  if (const auto& compiler = inventory.facts->compiler) names.insert(compiler->runtime);
  const auto add = [&](const std::vector<Binary>& binaries) {
    for (const Binary& binary : binaries) {
      for (const DeviceCode& code : binary.code) {
        if (kernel_containers(code) != 0 && runtime_named(code.runtime).vendor_id) {
          names.insert(code.runtime);
        }
      }
    }
  };
  add(inventory.contents.binaries);
  // A library that serves every vendor, as those for messages do, says nothing of its user.
  if (names.empty() && inventory.dependencies) add(inventory.dependencies->libraries);
  return names;
}

/// Also those that its files only link.
RuntimeNames runtimes_reached(const Inventory& inventory) {
  RuntimeNames names = runtimes_with_kernels(inventory);
  const Toolchains all = toolchains();
  for (const Binary& binary : inventory.contents.binaries) names.merge(runtimes_of(all, binary));
  if (names.empty() && inventory.dependencies) {
    for (const Binary& binary : inventory.dependencies->libraries) {
      names.merge(runtimes_of(all, binary));
    }
  }
  return names;
}

std::optional<Finding> other_vendors_finding(const Inventory& one, const Runtime& runtime) {
  const RuntimeNames own = runtimes_with_kernels(one);
  if (own.empty() || runtimes_reached(one).contains(runtime.name)) return std::nullopt;
  std::vector<std::string> toolkits;
  for (const std::string_view name : own) {
    toolkits.emplace_back(runtime_named(name).toolchain.toolkit);
  }
  return make_finding("no-device-code", Severity::error,
                      formatted("{} is built for {}, and has no code for {}'s GPUs", title_of(one),
                                join(toolkits, " and "), runtime.vendor),
                      {one.source},
                      formatted("Install a build of it for {}.", runtime.toolchain.toolkit));
}

}  // namespace

bool is_extra(const Inventory& worker, const Inventory& target) {
  return &worker != &target && !worker.facts->framework &&
         std::ranges::any_of(target.through, [](auto* other) { return other->facts->framework; });
}

std::vector<const Runtime*> runtimes_served(const Inventory& target) {
  RuntimeNames with_kernels = runtimes_with_kernels(target);
  RuntimeNames names = runtimes_reached(target);
  for (const Inventory* worker : target.through) {
    if (is_extra(*worker, target)) continue;
    with_kernels.merge(runtimes_with_kernels(*worker));
    names.merge(runtimes_reached(*worker));
  }
  std::vector<const Runtime*> served;
  for (const Runtime& runtime : runtimes()) {
    if (runtime.vendor_id && runtime.api && names.contains(runtime.name)) {
      served.push_back(&runtime);
    }
  }
  std::ranges::stable_partition(served,
                                [&](auto* one) { return with_kernels.contains(one->name); });
  if (served.empty()) served.push_back(&runtimes().front());
  return served;
}

RuntimeView::RuntimeView(const Inventory& whole, const Runtime& runtime) : target(&whole) {
  Toolchains others = toolchains();
  std::erase_if(others, [&](const Toolchain* one) {
    return one == &runtime.toolchain || !runtime_named(one->runtime).vendor_id;
  });
  std::vector<const Inventory*> through;
  for (const Inventory* worker : whole.through) {
    if (auto refusal = other_vendors_finding(*worker, runtime)) {
      if (!is_extra(*worker, whole)) refusals.push_back(std::move(*refusal));
    } else if (auto part = part_for_runtime(*worker, runtime.toolchain, others)) {
      through.push_back(&parts_.emplace_back(std::move(*part)));
    } else {
      through.push_back(worker);
    }
  }
  if (auto refusal = other_vendors_finding(whole, runtime)) refusals.push_back(std::move(*refusal));
  auto part = part_for_runtime(whole, runtime.toolchain, others);
  if (!part && through == whole.through) return;
  Inventory& own = part ? parts_.emplace_back(std::move(*part)) : parts_.emplace_back(whole);
  own.through = std::move(through);
  target = &own;
}

std::optional<Requirements> part_for_device(const Requirements& whole, const Device& device) {
  if (!whole.build) return std::nullopt;
  const std::vector<Requirements>& parts = whole.build->parts;
  const auto found = std::ranges::find(parts, runtime_of(device).api, &Requirements::api);
  if (found == parts.end() || found == parts.begin()) return std::nullopt;
  Requirements part = whole;
  part.api = found->api;
  part.device_code = found->device_code;
  part.through = found->through;
  part.build = found->build;
  // A caller may have added findings of its own, which hold for every part.
  std::erase_if(part.findings, [&](const Finding& one) {
    return std::ranges::count(parts.front().findings, one.summary, &Finding::summary) != 0;
  });
  part.findings.insert(part.findings.begin(), found->findings.begin(), found->findings.end());
  return part;
}

}  // namespace whichgpu
