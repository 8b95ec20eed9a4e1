// What the packages that stay ask of those that an installer would add or change.
#pragma once

#include "software/link/installation.hpp"

namespace whichgpu {

/// Why a change must not be made.
struct Blocker {
  enum class Kind {
    pin,             ///< The member's pin rules out `rival`.
    overwritten,     ///< `rival` would overwrite the files of the wheel that the pin names.
    removed,         ///< `rival` would take the place of the package that the pin names.
    needs_other,     ///< `rival` has the pin, which the member does not meet.
    other_source,    ///< `rival` was built for an index's build of the member.
    breaks,          ///< The member and `rival` do not work together.
    own_build,       ///< The member itself would have to go.
    python,          ///< The project allows a Python that `rival` does not. The pin has its range.
    tables,          ///< The project declares `rival` in several tables.
    other_gpu,       ///< No build serves both this GPU and `rival`, which is another.
    linux_only,      ///< The member has GPU builds, but none for Windows.
    old_python,      ///< Only its builds for Python `rival` and later fit the GPU.
    closed_channel,  ///< The member comes from conda's channel `rival`, which gets no more
                     ///< releases.
  };

  Kind kind;
  std::string member;  ///< Its name.
  std::string title;
  Pin pin{};
  std::string rival;  ///< A build's title, or a requirement.

  /// Otherwise a command exists, but would do harm.
  [[nodiscard]] bool lacks_build() const {
    return kind == Kind::linux_only || kind == Kind::old_python || kind == Kind::closed_channel;
  }
};

class Pins {
 public:
  /// The members that are `leaving` are to be replaced, so what they ask no longer counts.
  Pins(const Installation& installation, const std::set<std::string>& leaving);

  /// Adds a package that is to be installed.
  void add(const Package& package);
  /// Takes out a package that is to be uninstalled, with its pins.
  void remove(const std::string& name);
  /// If `wanted` names extras, drops the pins that come from that package's other extras. Otherwise
  /// the pins of `[cu13]` would rule out `[cu12]`.
  void choose_extras(const PipRequirement& wanted);

  /// Whether a package that stays meets it, so that an installer would do nothing.
  [[nodiscard]] bool is_met(const PipRequirement& wanted) const;
  /// Empty if `wanted` can be installed, and every pin kept. Its own requirements are not followed.
  [[nodiscard]] std::optional<Blocker> against(const PipRequirement& wanted,
                                               const std::string& rival) const;
  /// The same for removing the package.
  [[nodiscard]] std::optional<Blocker> against_removing(const std::string& name,
                                                        const std::string& rival) const;
  /// pip and uv ignore what installed packages require. So if `wanted` would change a package, a
  /// command must ask for these too. Empty if there is nothing to add.
  [[nodiscard]] std::optional<PipRequirement> constraint_on(const PipRequirement& wanted) const;
  /// Empty unless the package stays, or was added.
  [[nodiscard]] std::string version_of(const std::string& name) const;

 private:
  std::map<std::string, std::string> versions_;
  std::multimap<std::string, Blocker> pins_;  ///< By the package that each is about.
};

}  // namespace whichgpu
