#include "answers/suggest/reasons.hpp"

#include <algorithm>
#include <functional>

#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "model/finding_codes.hpp"
#include "runtimes/runtime.hpp"

namespace whichgpu {
namespace {

std::uint32_t reason_bit_of(const Rejection& one) {
  return find_finding_code(one.reason.code)->reason;
}

bool any_rejection(const Search& search, const std::function<bool(const Rejection&)>& test) {
  return std::ranges::any_of(search.rejections(),
                             [&](const auto& some) { return std::ranges::any_of(some, test); });
}

/// A sentence that starts with the build, or with one that it conflicts with.
std::string reason_text(const Rejection& one) {
  const std::string title = one.build->title();
  return contains(one.reason.summary, title) ? one.reason.summary
                                             : title + ": " + one.reason.summary;
}

std::vector<std::optional<PackageVersion>> versions_in(const std::optional<Found>& found,
                                                       std::size_t count) {
  std::vector<std::optional<PackageVersion>> versions;
  for (std::size_t at = 0; found && at < count; ++at) {
    versions.push_back(PackageVersion::parse(found->builds[at].build->version));
  }
  return versions;
}

/// Names the oldest driver with which the best builds fit. Empty if none gives better than `now`.
std::string what_a_driver_allows(const Catalogue& catalogue, const Demands& demands,
                                 const Search& search, const std::optional<Found>& now) {
  if (!any_rejection(search,
                     [](const Rejection& one) { return reason_bit_of(one) == reason_driver; })) {
    return {};
  }
  const Device* oldest = &demands.machines.front().devices.front();
  for (const Machine& machine : demands.machines) {
    for (const Device& device : machine.devices) {
      if (device.driver_version < oldest->driver_version) oldest = &device;
    }
  }
  const auto newer_drivers = runtime_of(*oldest).gate.newer_drivers;
  const std::size_t count = demands.packages.size();
  std::optional<Found> best = now;
  std::optional<Version> least;
  const std::vector<Version> drivers =
      newer_drivers != nullptr ? newer_drivers(*oldest) : std::vector<Version>();
  for (auto driver = drivers.rbegin(); driver != drivers.rend(); ++driver) {
    Demands changed = demands;
    changed.machines = {with_driver(demands.machines.front(), *driver)};
    const auto found = Search(catalogue, std::move(changed)).run();
    const auto order = versions_in(found, count) <=> versions_in(best, count);
    if (order > 0 || (least && order == 0)) {
      best = found;
      least = *driver;
    } else if (found || least) {
      break;
    }
  }
  if (!least) return {};
  std::vector<std::string> titles;
  for (std::size_t at = 0; at < count; ++at) {
    const Build* build = best->builds[at].build;
    if (!now || now->builds[at].build->version != build->version) titles.push_back(build->title());
  }
  return formatted("Driver {} would allow {}.", least->to_string(), join(titles, ", "));
}

/// Drops, one after the other, each demand without which still nothing fits.
class Narrowing {
 public:
  Narrowing(const Catalogue& catalogue, Demands demands)
      : catalogue_(catalogue), demands_(std::move(demands)) {}

  Demands run() {
    for (std::size_t at = demands_.packages.size(); at-- > 0;) {
      if (demands_.packages.size() > 1 &&
          drop([&](Demands& less) { erase_at(less.packages, at); })) {
        continue;
      }
      drop([&](Demands& less) { less.packages[at].specifier.clear(); });
    }
    drop([](Demands& less) { less.installer.where.python.clear(); });
    drop([](Demands& less) { less.installer.where.glibc.clear(); });
    drop([](Demands& less) { less.pypi_only = false; });
    for (std::size_t at = demands_.machines.size(); at-- > 0 && demands_.machines.size() > 1;) {
      drop([&](Demands& less) { erase_at(less.machines, at); });
    }
    drop([](Demands& less) { forget_drivers(less); });
    for (std::size_t at = gpus(); at-- > 0 && gpus() > 1;) {
      drop([&](Demands& less) {
        for (Machine& machine : less.machines) {
          if (at < machine.devices.size()) erase_at(machine.devices, at);
        }
      });
    }
    return demands_;
  }

 private:
  template <typename Item>
  static void erase_at(std::vector<Item>& items, std::size_t at) {
    items.erase(items.begin() + static_cast<std::ptrdiff_t>(at));
  }

  static void forget_drivers(Demands& demands) {
    for (Machine& machine : demands.machines) {
      for (Device& device : machine.devices) {
        device.driver_version = device.cuda_version = std::nullopt;
      }
    }
  }

  [[nodiscard]] std::size_t gpus() const { return demands_.machines.front().devices.size(); }

  bool drop(const std::function<void(Demands&)>& relax) {
    Demands less = demands_;
    relax(less);
    if (Search(catalogue_, less).run()) return false;
    demands_ = std::move(less);
    return true;
  }

  const Catalogue& catalogue_;
  Demands demands_;
};

std::string gpu_text(const Device& device) {
  std::string name = device.name.value_or("a GPU");
  if (!device.compute_capability || contains(name, device.compute_capability->to_string())) {
    return name;
  }
  return formatted("{} ({})", name, device.compute_capability->to_string());
}

/// What the builds are held to, beside each other.
std::vector<std::string> other_demands(const Demands& core, const Search& search) {
  std::vector<std::string> texts;
  const auto add = [&](const std::string& text) {
    if (std::ranges::count(texts, text) == 0) texts.push_back(text);
  };
  // One GPU always stays, as nothing is judged without one.
  const bool gpu_matters = any_rejection(search, [](const Rejection& one) {
    return reason_bit_of(one) == reason_device || one.reason.code == "ptx-too-new" ||
           (reason_bit_of(one) == reason_driver && !contains(one.reason.summary, "built for"));
  });
  for (const Machine& machine : core.machines) {
    for (const Device& device : gpu_matters ? machine.devices : std::vector<Device>()) {
      add(gpu_text(device));
    }
    if (const auto& driver = machine.devices.front().driver_version) {
      add("driver " + driver->to_string());
    }
  }
  const Destination& where = core.installer.where;
  if (!where.python.empty()) add("Python " + where.python);
  if (!where.glibc.empty()) add("glibc " + where.glibc);
  if (core.pypi_only) add("PyPI as the only index");
  if (texts.empty() && core.packages.size() == 1) add("a GPU in " + where.platform.to_string());
  return texts;
}

/// The newest build's reason, and the next that is of another kind or about another GPU.
std::vector<std::string> kinds_of_rejection(const std::vector<Rejection>& rejections) {
  if (rejections.empty()) return {};
  const Finding& first = rejections.front().reason;
  const auto other = std::ranges::find_if(rejections, [&](const Rejection& one) {
    return one.reason.code != "cpu-only-build" &&
           (one.reason.code != first.code || one.reason.device != first.device);
  });
  if (other == rejections.end()) return {reason_text(rejections.front())};
  return {reason_text(rejections.front()), reason_text(*other)};
}

std::string way_out(const Demands& core, std::size_t other_demands) {
  if (core.packages.size() > 1) return "Give each an environment of its own.";
  if (core.machines.front().devices.size() > 1) {
    return "Give each kind of GPU an environment of its own.";
  }
  if (other_demands > 1 || !core.installer.where.python.empty() || core.pypi_only) {
    return "Give up one of those demands.";
  }
  return "A build from source may fit.";
}

/// Empty if a version was asked for.
std::string what_is_too_old_to_know(const Catalogue& catalogue, const Demands& core) {
  const Requirement& wanted = core.packages.front();
  if (core.packages.size() > 1 || !wanted.specifier.empty()) return {};
  const auto builds = catalogue.builds_of(ways_to_install(wanted, catalogue).back().name);
  if (builds.empty()) return {};
  return formatted(" Releases before {} are not in the catalogue.", builds.back()->version);
}

/// Most builds for this runtime are not in the catalogue, so that finding none there proves
/// nothing.
Finding doubt_of_catalogue(const Demands& demands, const Search& search, const Runtime& runtime) {
  std::vector<std::string> names;
  for (const Requirement& one : demands.packages) names.push_back(one.to_string());
  std::vector<std::string> evidence;
  for (const std::vector<Rejection>& rejections : search.rejections()) {
    const auto telling = std::ranges::find_if(rejections, [](const Rejection& one) {
      return one.reason.code != "architecture-unsupported" && one.reason.code != "cpu-only-build";
    });
    if (telling != rejections.end()) evidence.push_back(reason_text(*telling));
  }
  return make_finding(
      "undetermined", Severity::warning,
      formatted("the catalogue has no {} build of {} that is known to fit",
                runtime.toolchain.toolkit, join(names, " and ")),
      std::move(evidence),
      formatted("It has only PyPI's. Look on {}, and give `whichgpu check` the wheel.",
                runtime.toolchain.other_indexes));
}

}  // namespace

std::vector<Finding> why_not_newer(const Catalogue& catalogue, const Demands& demands,
                                   Search& search, const Found& found) {
  std::vector<Finding> findings;
  std::set<std::string> codes;
  bool blames_driver = false;
  for (std::size_t goal = 0; goal < demands.packages.size(); ++goal) {
    const auto rejection = search.rejection_of_newest(goal);
    // Those that follow another for the same reason need no line of their own.
    if (!rejection || !codes.insert(rejection->reason.code).second) continue;
    blames_driver = reason_bit_of(*rejection) == reason_driver;
    findings.push_back(make_finding("older-build", Severity::note,
                                    "not the newest, as " + reason_text(*rejection), {}, ""));
  }
  if (findings.empty()) return findings;
  std::string& fix = findings.back().fix;
  fix = what_a_driver_allows(catalogue, demands, search, found);
  if (!fix.empty()) return findings;
  fix = blames_driver && found.builds.size() > 1
            ? "Even with a newer driver, it would not fit the other packages."
            : "No newer driver would change that.";
  return findings;
}

Finding why_nothing_fits(const Catalogue& catalogue, const Demands& demands, const Search& search) {
  const Runtime& runtime = runtime_of(demands.machines.front().devices.front());
  if (!runtime.toolchain.other_indexes.empty()) return doubt_of_catalogue(demands, search, runtime);
  const Demands core = Narrowing(catalogue, demands).run();
  Search narrow(catalogue, core);
  narrow.run();
  std::vector<std::string> names;
  std::vector<std::string> evidence;
  for (std::size_t goal = 0; goal < core.packages.size(); ++goal) {
    names.push_back(core.packages[goal].to_string());
    std::ranges::move(kinds_of_rejection(narrow.rejections()[goal]), std::back_inserter(evidence));
  }
  const std::vector<std::string> others = other_demands(core, narrow);
  const std::string held_to =
      (others.size() == 2 && names.size() == 1 ? "both " : "") + join(others, " and ");
  std::string summary = names.size() == 1
                            ? formatted("no build of {} fits {}", names.front(), held_to)
                            : formatted("no builds of {} fit each other{}", join(names, " and "),
                                        others.empty() ? "" : " with " + held_to);
  std::string fix = what_a_driver_allows(catalogue, demands, search, std::nullopt);
  if (fix.empty()) fix = way_out(core, others.size());
  fix += what_is_too_old_to_know(catalogue, core);
  // A build that could not be judged may fit.
  const bool is_in_doubt = any_rejection(
      narrow, [](const Rejection& one) { return reason_bit_of(one) == reason_unknown; });
  if (!is_in_doubt && !evidence.empty()) {
    return make_finding("no-build-fits", Severity::error, std::move(summary), std::move(evidence),
                        std::move(fix));
  }
  if (evidence.empty() && core.packages.front().specifier.empty()) {
    return make_finding("no-build-fits", Severity::error, std::move(summary), {},
                        "On Windows, WSL2 runs the builds for Linux.");
  }
  return make_finding(
      "undetermined", Severity::warning,
      formatted("the catalogue has no build of {} that is known to fit", join(names, " and ")),
      std::move(evidence), "");
}

}  // namespace whichgpu
