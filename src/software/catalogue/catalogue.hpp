// The builds that can be installed. scripts/catalogue writes them into builds/.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "software/catalogue/stored_code.hpp"
#include "software/pip/markers.hpp"
#include "software/pip/requirement.hpp"
#include "software/pip/versions.hpp"

namespace whichgpu {

/// A symbol that a file of an extension needs, and that those releases of its framework lack.
struct LackedSymbol {
  std::string versions;  ///< A specifier.
  std::string file;
  std::string symbol;
  WHICHGPU_FIELDS(versions, file, symbol)
};

/// What comparing an extension's symbols with those of each release of its framework has shown. A
/// release that is neither in `loads_with` nor in `lacks` was not compared.
struct FrameworkLinks {
  std::string package;
  std::string loads_with;  ///< A specifier. Empty if it needs none of the framework's symbols.
  bool bound = false;      ///< It calls an interface that changes between releases.
  std::vector<LackedSymbol> lacks;
  WHICHGPU_FIELDS(package, loads_with, bound, lacks)
};

/// A compiler that a wheel holds, and runs to make its kernels.
struct BundledCompiler {
  std::string file;
  Version toolkit;
  WHICHGPU_FIELDS(file, toolkit)
};

struct BuildFacts {
  std::string variant;  ///< The tag of its toolkit, or `cpu`, or `gpu` if it has code for several.
  std::string basis;    ///< `measured` or `documented`.
  std::string toolkit;  ///< Its version, or only the major.
  std::string python;   ///< A specifier.
  std::string free_threaded;  ///< The same for free-threaded Pythons. Empty if none has a wheel.
  std::string glibc;          ///< The oldest that it runs with.
  std::string wheel;          ///< The file that was read.
  std::string index;          ///< Empty for PyPI, and for a conda channel.
  std::string channel;        ///< Only a conda package has this and the next two.
  std::vector<std::string> builds;  ///< Patterns of the build strings that it stands for.
  std::string selector;  ///< The package by which a list asks for this variant, such as `cpuonly`.
  std::vector<std::string> requirements;
  std::vector<std::string> unresolvable;  ///< Those that no release on the index meets.
  std::string sha256;
  std::vector<BundledCompiler> compilers;
  FrameworkLinks links;
  WHICHGPU_FIELDS(variant, basis, toolkit, python, free_threaded, glibc, wheel, index, channel,
                  builds, selector, requirements, unresolvable, sha256, compilers, links)

  /// `python` or `free_threaded`, whichever counts there.
  [[nodiscard]] const std::string& pythons_for(const WheelPlatform& where) const {
    return where.is_free_threaded && !where.python.empty() ? free_threaded : python;
  }
  [[nodiscard]] bool serves_python(const WheelPlatform& where) const;
  [[nodiscard]] bool serves_glibc(const WheelPlatform& where) const;
};

/// A line of the catalogue. Its parts are parsed when they are first asked for, as an answer needs
/// few of the lines.
class Build {
 public:
  /// `line` must outlive it and its binaries.
  explicit Build(std::string_view line);

  std::string_view package;
  std::string_view version;
  std::string_view platform;

  [[nodiscard]] const BuildFacts& facts() const;
  [[nodiscard]] const std::vector<PipRequirement>& requirements() const;
  [[nodiscard]] const std::vector<Binary>& binaries() const;

  [[nodiscard]] std::optional<ToolkitVersion> toolkit() const;
  [[nodiscard]] bool is_on_pypi() const { return facts().index.empty() && facts().channel.empty(); }
  /// With its variant as the local part, if it is on an index other than PyPI.
  [[nodiscard]] std::string full_version() const;
  /// Its package and `full_version`.
  [[nodiscard]] std::string title() const;
  /// The requirements that hold there, with those extras.
  [[nodiscard]] std::vector<PipRequirement> requirements_for(
      const WheelPlatform& where, const std::vector<std::string>& extras) const;
  [[nodiscard]] bool has_extra(std::string_view extra) const;
  /// Whether it stands for a conda package with that build string, such as
  /// `cuda129_mkl_py312_h2ff76c1_303`, or could for one that fits that pattern.
  [[nodiscard]] bool has_build_string(std::string_view pattern) const;

 private:
  std::string_view line_;
  mutable std::optional<BuildFacts> facts_;
  mutable std::optional<std::vector<PipRequirement>> requirements_;
  mutable std::optional<std::vector<Binary>> binaries_;
};

inline constexpr std::string_view forge_channel = "conda-forge";
/// It has no release after 2.5.1, and its builds are known from documents.
inline constexpr std::string_view pytorch_channel = "pytorch";

/// The builds for one platform. It owns them, and serves one thread.
class Catalogue {
 public:
  /// Of a release that has both a wheel for the platform and one for any, it has the one that an
  /// installer would take there.
  explicit Catalogue(WheelPlatform where) : where_(std::move(where)) {}
  explicit Catalogue(const Platform& platform) : where_{platform} {}

  /// The newest first. Of one version, PyPI's comes first, and then the newest toolkit's.
  [[nodiscard]] std::vector<const Build*> builds_of(std::string_view package) const;
  /// An empty variant stands for PyPI's build. Null if there is none.
  [[nodiscard]] const Build* find(std::string_view package, const PackageVersion& version,
                                  std::string_view variant) const;
  /// On any platform.
  [[nodiscard]] bool has_package(std::string_view package) const;
  [[nodiscard]] const std::vector<std::string>& packages() const;

  /// The channel's builds of what conda calls `name`, such as `pytorch`. The newest comes first,
  /// and of one version the newest toolkit's. Their `package` is pip's name for it.
  [[nodiscard]] std::vector<const Build*> conda_builds_of(std::string_view channel,
                                                          std::string_view name) const;

 private:
  [[nodiscard]] std::vector<const Build*> builds_in(std::string_view lines) const;

  WheelPlatform where_;
  /// By the lines that they come from: those for the platform, oldest first.
  mutable std::map<const char*, std::vector<Build>> builds_;
  mutable std::vector<std::string> packages_;
};

/// What to ask conda-forge for, and the GPUs that this serves.
struct CondaBuild {
  std::string package;  ///< As pip names it.
  Version toolkit;
  ComputeCapability oldest_gpu;
  std::optional<ComputeCapability> newest_gpu;
  std::vector<std::string> packages;  ///< What conda is asked for.
  WHICHGPU_FIELDS(package, toolkit, oldest_gpu, newest_gpu, packages)
};

/// The most wanted build of each package comes first.
const std::vector<CondaBuild>& conda_builds();

/// `2026-12-27`: the day on which a build was last added.
std::string_view catalogue_date();
/// Whether that is over 90 days ago, so that newer builds may well exist. `today` is a date
/// in the same form; the clock stands in for any other text.
bool is_catalogue_old(std::string_view today);

}  // namespace whichgpu
