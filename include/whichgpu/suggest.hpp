// What to install: the newest builds of the catalogue that fit a machine and each other.
#pragma once

#include <string>
#include <vector>

#include "whichgpu/export.h"
#include "whichgpu/judge.hpp"

namespace whichgpu {

struct Suggestion {
  std::string package;  ///< As an installer knows it: `cupy-cuda12x`.
  std::string version;
  std::string variant;  ///< `cu126`; `cu12` if it shows no minor; `gpu` if it is for several.
  /// `measured`: its wheel was read. `documented`: its makers' documents say what it holds.
  std::string basis;
  std::string requirement;  ///< What `resolve_packages` takes: `jax[cuda12]==0.6.2`.
  std::string python;       ///< The versions that it has wheels for, as a specifier.
};

struct Suggestions {
  Answer answer = Answer::unknown;
  std::string catalogue_date;
  std::string platform;              ///< `Linux on x86-64`.
  std::string python;                ///< That they were chosen for. Empty if any would do.
  std::vector<std::string> devices;  ///< The `Device::id` of one GPU of each kind that counts.
  /// Those asked for, in order, then a framework that they need and libraries that must be pinned.
  std::vector<Suggestion> suggestions;
  std::vector<std::string> commands;
  /// Why nothing fits; or why these are not the newest, and what to know about them.
  std::vector<Finding> findings;
};

/// Each package is a name, which may have extras and a specifier. The builds fit every GPU of the
/// machine's main vendor, even one that a mask or a fault keeps from this process. Nothing is
/// installed. `options.os` is the machine's. Throws Error for a package that the catalogue lacks.
WHICHGPU_API Suggestions suggest(const Machine& machine, const std::vector<std::string>& packages,
                                 const TargetOptions& options = {});
/// One set of builds for several machines of one system.
WHICHGPU_API Suggestions suggest(const std::vector<Machine>& machines,
                                 const std::vector<std::string>& packages,
                                 const TargetOptions& options = {});

/// What `whichgpu suggest --json` prints.
WHICHGPU_API std::string as_json(const Suggestions& suggestions);

}  // namespace whichgpu
