#include "software/packages/conda_offer.hpp"

#include <algorithm>

#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "software/data/list_data.hpp"
#include "software/data/toolkits.hpp"

namespace whichgpu {
namespace {

using Builds = std::vector<const Build*>;

bool is_for_platform(std::string_view subdir, const Platform& platform) {
  const bool is_arm = platform.processor == "ARM64";
  return is_among(subdir, "noarch") || subdir.empty() ||
         subdir == (platform.is_windows() ? "win-64"
                    : is_arm              ? "linux-aarch64"
                                          : "linux-64");
}

class CondaSolver {
 public:
  CondaSolver(const Requests& all, const Catalogue& catalogue, const WheelPlatform& where)
      : all_(all), catalogue_(catalogue), where_(where) {}

  [[nodiscard]] Offer offer_for(const Request& request) const {
    const CondaSpec& conda = *request.line->conda;
    const std::string channel = channel_of(conda);
    Offer unknown{.version = pinned_version(request.required.specifier),
                  .doubt = {Reason::conda, "", channel}};
    if (!is_for_platform(conda.subdir, where_.platform)) {
      unknown.doubt.reason = Reason::other_platform;
      return unknown;
    }
    const Builds release = newest_release(request, channel);
    Builds allowed;
    for (const Build* build : release) {
      const bool is_repeated =
          !allowed.empty() && allowed.back()->facts().variant == build->facts().variant;
      if (!is_repeated && is_allowed(*build, request)) allowed.push_back(build);
    }
    if (allowed.size() == 1 && is_singled_out(*allowed.front(), request)) {
      return {std::string(allowed.front()->version), allowed.front(), allowed.front()};
    }
    if (!allowed.empty()) unknown.doubt.reason = Reason::solver_chooses;
    return unknown;
  }

 private:
  using Reason = UnknownBuild::Reason;

  static bool is_exact(const CondaSpec& conda) {
    return !conda.build.empty() && !contains(conda.build, "*");
  }

  /// An exact build string shows its channel, wherever the list has that channel.
  [[nodiscard]] std::string channel_of(const CondaSpec& conda) const {
    const auto has_it = [&](const Build* one) { return one->has_build_string(conda.build); };
    for (const std::string_view channel : {forge_channel, pytorch_channel}) {
      if (is_exact(conda) &&
          (conda.channels.empty() || std::ranges::count(conda.channels, channel) != 0) &&
          std::ranges::any_of(catalogue_.conda_builds_of(channel, conda.name), has_it)) {
        return std::string(channel);
      }
    }
    const auto first = std::ranges::find_if(conda.channels, [](const std::string& one) {
      return one.empty() || !is_among(one, channels_without_frameworks);
    });
    return first != conda.channels.end() ? *first : "";
  }

  /// Null unless the list asks conda for that package.
  [[nodiscard]] const Request* request_for(std::string_view name) const {
    const auto found = std::ranges::find_if(all_.wanted, [&](const Request& one) {
      return one.line->conda && one.required.name == name;
    });
    return found != all_.wanted.end() ? &*found : nullptr;
  }

  /// The framework's build, for an extension such as torchvision. Empty for a framework itself, and
  /// null if it is not known.
  [[nodiscard]] std::optional<const Build*> framework_of(const Build& build) const {
    for (const PipRequirement& required : build.requirements()) {
      if (!rules_of(required.name).is_framework()) continue;
      const Request* framework = request_for(required.name);
      const Build* found = framework != nullptr ? offer_for(*framework).build : nullptr;
      const bool fits = found != nullptr && found->facts().channel == build.facts().channel &&
                        meets_specifier(found->version, required.specifier);
      return fits ? found : nullptr;
    }
    return std::nullopt;
  }

  /// Another package of the list may hold a framework below its newest release.
  [[nodiscard]] bool may_be_held(const Request& request) const {
    const PackageRules& rules = rules_of(request.required.name);
    return rules.is_framework() && !contains(request.required.specifier, "==") &&
           std::ranges::any_of(all_.wanted, [&](const Request& one) {
             const std::string& name = one.required.name;
             const bool follows =
                 one.required.specifier.empty() && fits_any(name, rules.install.companions);
             return &one != &request && one.line->conda && !follows && is_known_gpu_package(name);
           });
  }

  /// The solver takes the newest release that it may, in whichever variant it has to.
  [[nodiscard]] Builds newest_release(const Request& request, const std::string& channel) const {
    Builds found;
    if (may_be_held(request)) return found;
    // The Python limits only a range. For a pin, the solver picks a Python that fits.
    const bool is_range = !contains(request.required.specifier, "==");
    const std::string python = is_range && !where_.python.empty() ? where_.python + ".999" : "";
    for (const Build* build : catalogue_.conda_builds_of(channel, request.line->conda->name)) {
      if (!found.empty() && found.front()->version != build->version) break;
      if (meets_specifier(build->version, request.required.specifier) &&
          meets_specifier(python, build->facts().python) &&
          framework_of(*build) != std::optional<const Build*>(nullptr)) {
        found.push_back(build);
      }
    }
    return found;
  }

  /// What the list asks of the package that pins the build's toolkit. Null if it asks nothing.
  [[nodiscard]] const Request* selector_of(const Build& build) const {
    if (!build.facts().selector.empty()) return request_for(build.facts().selector);
    const auto toolkit = build.toolkit();
    return toolkit ? request_for(toolkit->toolkit->wheels->conda_pin) : nullptr;
  }

  [[nodiscard]] bool is_allowed(const Build& build, const Request& request) const {
    const std::string& pattern = request.line->conda->build;
    if (!pattern.empty() && !build.has_build_string(pattern)) return false;
    if (const auto framework = framework_of(build)) {
      return (*framework)->facts().variant == build.facts().variant;
    }
    const Request* selector = selector_of(build);
    const auto toolkit = build.toolkit();
    // The solver prefers any other build to a CPU build.
    if (!toolkit) return selector != nullptr || !pattern.empty();
    if (request_for(cpu_selector) != nullptr) return false;
    if (selector == nullptr) return true;
    // conda-forge's builds take any later toolkit of their major.
    const std::string& own = build.facts().toolkit;
    return can_be_met(selector->required.specifier +
                      (build.facts().selector.empty()
                           ? formatted(",>={},<{}", own, toolkit->major + 1)
                           : formatted(",=={}.*", own)));
  }

  /// Otherwise the solver goes by the driver of the machine that it runs on.
  [[nodiscard]] bool is_singled_out(const Build& build, const Request& request) const {
    const Request* selector = selector_of(build);
    return !request.line->conda->build.empty() || framework_of(build) ||
           (selector != nullptr && (!build.toolkit() || !selector->required.specifier.empty()));
  }

  static constexpr std::string_view cpu_selector = "cpuonly";

  const Requests& all_;
  const Catalogue& catalogue_;
  const WheelPlatform& where_;
};

}  // namespace

std::optional<Offer> conda_offer(const Request& request, const Requests& all,
                                 const Catalogue& catalogue, const WheelPlatform& where) {
  if (!catalogue.has_package(request.required.name)) return std::nullopt;
  return CondaSolver(all, catalogue, where).offer_for(request);
}

}  // namespace whichgpu
