// One pip or conda environment: what is installed in it, and by what.
#pragma once

#include <memory>

#include "software/conda/records.hpp"
#include "software/installer.hpp"
#include "software/pip/distributions.hpp"
#include "software/pip/environment.hpp"

namespace whichgpu {

class Installation {
 public:
  explicit Installation(PythonEnvironment found)
      : environment(std::move(found)),
        distributions(environment.sites),
        conda(conda_packages(environment.prefix)) {}

  const PythonEnvironment environment;
  const Distributions distributions;
  const std::vector<CondaPackage> conda;

  /// By its own name, its module's or conda's. Each is null if there is none.
  [[nodiscard]] const Distribution* distribution_called(std::string_view name) const;
  [[nodiscard]] const CondaPackage* conda_package_called(std::string_view name) const;
  [[nodiscard]] const CondaPackage* conda_owner_of(const std::filesystem::path& file) const;

  /// The tool that would install a wheel here.
  [[nodiscard]] Installer wheel_installer() const;
  [[nodiscard]] Installer installer_of(const Distribution& package) const;
  [[nodiscard]] std::shared_ptr<Provenance> provenance_of(const Distribution& package) const;
  [[nodiscard]] std::shared_ptr<Provenance> provenance_of(const CondaPackage& package) const;

  /// The files and folders at one of the places of `PackageFacts`.
  [[nodiscard]] Folders paths_at(std::string_view place,
                                 const std::filesystem::path& folder = {}) const;
  /// Where the vendors' wheels have their libraries.
  [[nodiscard]] Folders vendor_folders(const Toolchains& toolchains) const;
  /// Where other packages may have libraries that they load before an extension needs them.
  [[nodiscard]] Folders package_folders() const;

 private:
  [[nodiscard]] Installer conda_installer() const;
};

/// The environment that a path lies in; empty if it lies in none.
std::optional<PythonEnvironment> environment_around(const std::filesystem::path& path);

}  // namespace whichgpu
