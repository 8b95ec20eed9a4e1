// Turns an inventory into what the gate needs: device code, and findings that hold on any device.
#pragma once

#include <deque>

#include "model/fix.hpp"
#include "runtimes/runtime.hpp"
#include "software/inventory.hpp"

namespace whichgpu {

struct BuildNotes {
  std::set<Platform> platforms;
  bool runs_here = false;    ///< So this machine's processor is the one in question.
  bool has_gaps = false;     ///< Some features fail, for want of something other than device code.
  bool shows_vendor = true;  ///< If not, no GPU is refused for who made it.
  std::shared_ptr<const Provenance> package;  ///< Null unless the target came as one.
  /// The package that would have to be replaced to use a GPU at all, and another vendor's.
  std::shared_ptr<const Provenance> to_replace;
  std::shared_ptr<const Provenance> other_vendors;
  std::string processor = this_platform().processor;  ///< Of the machine in question.
  bool pypi_only = false;
  /// If it has code for several vendors: what each one's GPUs would load, the target's own first.
  std::vector<Requirements> parts;
};

/// Those for which it, or a package that does its main work, is built. Never empty: the first
/// of the table stands in if nothing shows one.
std::vector<const Runtime*> runtimes_served(const Inventory& target);

/// Whether `worker` is only required, beside the framework that does the target's main work.
bool is_extra(const Inventory& worker, const Inventory& target);

/// A target as one runtime's GPUs meet it.
class RuntimeView {
 public:
  RuntimeView(const Inventory& whole, const Runtime& runtime);
  RuntimeView(const RuntimeView&) = delete;
  RuntimeView& operator=(const RuntimeView&) = delete;

  const Inventory* target;
  std::vector<Finding> refusals;  ///< For its packages that have kernels for other runtimes alone.

 private:
  std::deque<Inventory> parts_;
};

/// The part of `whole` that this device would load. Empty if that is `whole` itself.
std::optional<Requirements> part_for_device(const Requirements& whole, const Device& device);

/// `target` is the name that the user gave.
Requirements requirements_of(const Inventory& inventory, std::string_view target,
                             const TargetOptions& options);

/// The platform, and the Python if one is named, for which the catalogue was asked about it.
std::string destination_text(const Provenance& package);

/// Its package and version, else its file's name.
std::string title_of(const Inventory& inventory);

/// Makes the summary say which package it is about.
void name_package(Finding& finding, const std::string& title);

/// What is amiss with how it and the packages around it are installed.
std::vector<Finding> installation_findings(const Inventory& inventory);

/// For a package that has no library for its framework's toolkit.
Finding unpicked_finding(const Inventory& inventory);

// For an inventory that comes from the catalogue.
std::vector<Finding> catalogue_findings(const Inventory& inventory, const Toolchain& toolchain);
std::string catalogue_description(const Inventory& inventory);
std::string variant_of(const Inventory& inventory);

struct LoadJudgement {
  std::vector<Finding> findings;
  /// Own files that cannot load here, and that the target can do without.
  std::set<std::string> unused_files;
  bool complete = true;  ///< Every library that is needed was found and read.
  bool has_gaps = false;
};

LoadJudgement judge_loading(const Inventory& inventory, const Toolchain& toolchain);

/// Whether it says of itself, or is known to be, a build with no GPU support.
bool is_cpu_build(const Inventory& inventory);

/// For a target with no kernels: `cpu-only-build` if nothing in it could reach a GPU, else
/// `undetermined`.
Finding explain_missing_code(const Inventory& inventory);

/// What is wrong with running it on that system, if anything is.
std::optional<Finding> platform_finding(const Requirements& needs, OperatingSystem os,
                                        bool os_is_assumed);

/// As `judge`, for a job that will see only the devices that are chosen for it.
std::vector<Verdict> judge_each_alone(const Machine& machine, const Requirements& requirements);

/// As `judge`, for a build that might be installed. What keeps a device from this process does not
/// count, an unknown driver refuses nothing, and no fix looks for another build.
std::vector<Verdict> judge_on_trial(const Machine& machine, const Requirements& requirements);

}  // namespace whichgpu
