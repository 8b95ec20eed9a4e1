// All that a set of packages holds, and what each asks of the others: what a plan starts from.
#pragma once

#include "software/link/linked_package.hpp"

namespace whichgpu {

/// What a package asks of another.
struct Pin {
  enum class Kind {
    required,
    compiled,  ///< It links the libraries of that release of a framework.
    loaded,    ///< It loads a vendor's wheel that an extra or another package has brought.
    unread,    ///< It is known to hold a framework to some releases, but not to which.
  };

  Kind kind;
  PipRequirement wanted;
  std::optional<int> toolkit_major;  ///< That it was compiled with.
};

struct Member {
  enum class Source {
    index,
    conda,
    own,      ///< A vendor's or the user's own build, which no index could give back.
    project,  ///< It stands for the file that asks for the packages.
  };

  std::string name;
  std::string version;
  std::string title;
  Source source = Source::index;
  bool was_compiled_here = false;        ///< Or so its wheel's tag suggests.
  std::vector<Pin> pins;                 ///< Without those that the set fails already.
  std::vector<PipRequirement> declared;  ///< With those of its extras.

  // Only a package that does GPU work, or works through one that does, has these.
  /// It and its parts, as they would be among packages that are not installed.
  std::vector<std::shared_ptr<const Package>> parts;
  Names frameworks;
  bool is_broken = false;  ///< It is damaged, or does not load with its framework.

  [[nodiscard]] bool is_replaceable() const { return source == Source::index; }
  /// `cu128` for `2.7.1+cu128`.
  [[nodiscard]] std::string label() const {
    return version.substr(std::min(version.find('+'), version.size() - 1) + 1);
  }
};

struct Installation {
  std::map<std::string, Member> members;  ///< By name.
  bool is_real = false;                   ///< Otherwise it is what a list would install.
  std::optional<Installer> conda;         ///< If it is a conda environment.
  /// `NAME=VERSION=BUILD` for each of conda's packages, by conda's title for it and by pip's.
  std::map<std::string, std::string> conda_specs;

  /// Null if there is none.
  [[nodiscard]] const Member* find(const std::string& name) const {
    const auto found = members.find(name);
    return found != members.end() ? &found->second : nullptr;
  }
};

/// Links every package of the linker's set. A package that cannot be read keeps its requirements.
Installation read_installation(Linker& linker);

}  // namespace whichgpu
