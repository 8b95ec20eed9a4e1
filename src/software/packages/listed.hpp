// The reader of lists: the set in which each listed package would be installed.
#pragma once

#include "software/lists/package_list.hpp"
#include "software/packages/package_set.hpp"
#include "software/packages/unknown_build.hpp"

namespace whichgpu {

struct ListedSets {
  std::string title;  ///< As a requirement.
  std::string name;
  /// The package's set for each Python with which the list installs something else, newest first.
  std::vector<PackageSet> sets;
  bool has_private_index = false;
  bool is_in_file = false;  ///< It was not typed.
  // These concern an `unknown` package.
  UnknownBuild unknown;
  Download download;
};

/// What the verdicts on a list take for granted.
struct ListAssumptions {
  struct Index {
    std::string place;
    std::string variant;  ///< Empty for a mirror of PyPI.
    bool is_public;
    bool operator==(const Index&) const = default;
  };

  std::map<std::string, Names> newest;  ///< By installer, the builds that no line pins.
  std::vector<Index> indexes;           ///< The mirrors, and the settings that choose a variant.
  Names locks;
};

struct ResolvedList {
  /// Each package of the catalogue in the list, and each that was typed.
  std::vector<ListedSets> packages;
  std::vector<NotJudged> not_judged;
  ListAssumptions assumptions;
};

/// A list that allows other Pythons than the installer's is resolved for its own, unless `options`
/// name one.
ResolvedList resolve_list(const System& system, const PackageList& list, Installer installer,
                          const TargetOptions& options);

/// Whether `options.skip` names the package, or the project that it is a distribution of.
bool is_skipped(const std::string& package, const TargetOptions& options);
inline constexpr const char* skipped_reason = "--skip names it";

}  // namespace whichgpu
