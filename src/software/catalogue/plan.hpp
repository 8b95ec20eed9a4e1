// What a set of builds would be if it were installed.
#pragma once

#include <deque>
#include <memory>

#include "software/catalogue/catalogue.hpp"
#include "software/inventory.hpp"

namespace whichgpu {

struct Choice {
  const Build* build;
  std::vector<std::string> extras;
};

/// Builds that are to be installed together. What they require of the catalogue is resolved as an
/// installer would do it, and each becomes the inventory that it would have once installed.
class Plan {
 public:
  Plan(const Catalogue& catalogue, Installer installer, Toolchains toolchains)
      : catalogue_(catalogue),
        installer_(std::move(installer)),
        toolchains_(std::move(toolchains)) {}

  /// Two of one package are alternatives, as a lock file has for several Pythons.
  std::vector<Choice> chosen;
  /// What else is asked for: other packages, ranges, and versions that the catalogue lacks.
  std::vector<Requirement> others;

  /// It lasts as long as the plan. Unless `with_framework`, a package is taken by itself.
  const Inventory& inventory_of(const Choice& choice, bool with_framework = true);

 private:
  [[nodiscard]] std::vector<Requirement> requirements_of(const Choice& choice) const;
  [[nodiscard]] std::string all_specifiers(const std::string& package) const;
  [[nodiscard]] bool mentions(std::string_view package) const;
  [[nodiscard]] const Choice* chosen_for(const Requirement& required, const Build& user) const;
  /// Null if the catalogue lacks it, which `notes` then says.
  const Build* resolve(const Requirement& required, const Build& user, CatalogueNotes& notes) const;

  void add_parts(Inventory& inventory, const Choice& root) const;
  void add_libraries(Inventory& inventory) const;
  void add_compiler(Inventory& inventory, const Toolchain& toolchain, int major) const;
  void add_framework(Inventory& inventory);

  const Catalogue& catalogue_;
  Installer installer_;
  Toolchains toolchains_;
  std::deque<Inventory> inventories_;
};

/// The framework that a build works through, and what it asks of it. Empty if it has none.
std::optional<Requirement> framework_of(const Build& build, const Destination& where);

}  // namespace whichgpu
