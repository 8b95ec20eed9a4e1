// A target's software as each runtime's GPUs meet it, with the problems that hold on any of them.
#pragma once

#include "answers/judge/problem.hpp"
#include "runtimes/runtime.hpp"
#include "software/packages/unknown_build.hpp"

namespace whichgpu {

struct PackageCode {
  const LinkedPackage* package;
  std::vector<const DeviceCode*> files;
  bool is_extra;  ///< The target does its main work without this package.
};

struct RuntimeView {
  const Runtime* runtime;
  GpuApi
      api;  ///< The runtime's, unless the target has only code of another kind, such as DirectML's.
  Problems problems;
  std::vector<PackageCode> packages;  ///< The target, then those that it works through.
  bool shows_vendor = true;           ///< If not, no GPU is refused for who made it.
  /// The package that would have to be replaced to use a GPU at all, and another vendor's.
  const LinkedPackage* cpu_build = nullptr;
  const LinkedPackage* gpu_build = nullptr;
  bool by_interface = false;  ///< The target reaches a GPU by its `interface_use`.
  bool by_adapter = false;    ///< It has no device code, but calls an API such as DirectML.
};

struct TargetSoftware {
  /// Null unless it lies in an image or a container. It holds the files that `root` refers to.
  std::shared_ptr<const ImageFacts> image;
  std::shared_ptr<const LinkedPackage> root;
  /// One for each runtime that the target has code for, its main runtime first. Never empty.
  std::vector<RuntimeView> views;
  bool runs_here = false;  ///< So this machine's processor is the one in question.
  bool pypi_only = false;
  /// Set if nobody has named it, and it is an optional part of another package, as Triton is of
  /// torch.
  const UseRule* optional_by = nullptr;
  std::string processor;  ///< Of the machine that is to start that image. Empty if it is not known.
  std::size_t own_findings = 0;  ///< Those of `Target::findings` that stand for its problems.
  UnknownBuild unknown;          ///< These two concern a package that the catalogue lacks.
  Download download;
  /// Its list names a private index, whose address may be a secret. A command would go to another
  /// index, so there is none.
  bool has_private_index = false;
  bool is_in_file = false;  ///< A file asks for it, and will again at the next install.
  /// Targets that must pass too: the rest of a list, or the same package with another Python.
  std::vector<Target> others;
  std::shared_ptr<const TrialResults> trials;  ///< Null unless it was tried.

  /// Whether it was read as this process would load it, and so could be tried.
  [[nodiscard]] bool is_on_host() const { return !image || !image->system; }
};

TargetSoftware assess(std::shared_ptr<const LinkedPackage> root);

}  // namespace whichgpu
