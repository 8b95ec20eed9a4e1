// What a file, or a command line, asks to have installed.
#pragma once

#include <bitset>

#include "software/lists/sources.hpp"
#include "software/pip/requirement.hpp"
#include "software/pip/wheel_name.hpp"
#include "whichgpu/requirements.hpp"

namespace whichgpu {

/// Some versions of Python, each a bit that `python_at` names.
using Pythons = std::bitset<16>;
inline constexpr Pythons every_python{~0ULL};

/// `3.6` for the first bit.
std::string python_at(std::size_t bit);
/// Those of which some patch release meets the specifier.
Pythons pythons_meeting(std::string_view specifier);

/// Public channels that have no framework of their own, so that conda looks in the next one.
inline constexpr std::string_view channels_without_frameworks =
    "bioconda dglteam fvcore huggingface iopath nvidia pyg pytorch3d rapidsai xformers";

/// What only a package of conda's has.
struct CondaSpec {
  std::string name;   ///< conda's own, such as `pytorch`.
  std::string build;  ///< It may have `*`. Empty if any will do.
  /// Where it may come from, the first with priority. Each is a public channel's name, or is empty
  /// for any other, whose address may be a secret.
  Names channels;
  std::string subdir;  ///< `linux-64`. Empty if the list does not say.
};

struct ListedPackage {
  enum class Role {
    wanted,
    constraint,  ///< It is installed only if another line asks for it.
    override,    ///< The same, and it takes the place of all else that is asked of the version.
    preference,  ///< A stale lock's version, which stands unless the project now needs another.
  };
  enum class State {
    asked,      ///< An installer resolves it.
    locked,     ///< An installer takes it as it is, and adds nothing.
    installed,  ///< The same, and the list does not say where it came from.
  };

  PipRequirement required;
  std::string place;  ///< `FILE:LINE`, or empty if it was typed.
  Role role = Role::wanted;
  State state = State::asked;
  Pythons pythons = every_python;  ///< With which it is installed.
  /// For it and for what it brings. Null for a typed package, which has `PackageList::sources`.
  std::shared_ptr<const PackageSources> sources;
  std::optional<PackageIndex> index;  ///< It comes from here alone.
  bool is_from_source = false;        ///< A folder, a repository or a file of the user's own.
  std::optional<WheelName> wheel;     ///< If the line names one.
  Names hashes;                       ///< SHA-256, of the files that may be installed.
  std::optional<CondaSpec> conda;

  /// Takes it from a wheel, an archive, a repository or a folder. A wheel's address sets the name
  /// and the version.
  void set_location(std::string_view location);
};

struct PackageList {
  std::vector<ListedPackage> packages;
  std::vector<NotJudged> left_out;
  /// Those of the call's requirements files, which share their options as they do for pip.
  std::shared_ptr<PackageSources> sources = std::make_shared<PackageSources>();
  Pythons pythons = every_python;  ///< Those that its projects and environments allow.
  Names mirrors;                   ///< The addresses that the user's settings name.
  Names locks;                     ///< The lock files that were read for their projects.
  /// The folders of the projects that were read, in which only uv or only Poetry changes a package.
  FilePaths uv_projects;
  FilePaths poetry_projects;
};

}  // namespace whichgpu
