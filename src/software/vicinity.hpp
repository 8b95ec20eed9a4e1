// What lies around a target's files: on this machine, or in its wheel.
#pragma once

#include <map>

#include "software/loader/process.hpp"
#include "software/toolchain.hpp"

namespace whichgpu {

struct Inventory;

/// A toolchain's only way to files other than the one that it reads.
class Vicinity {
 public:
  /// `is_here` if the target will run on this machine, with this one's libraries. They are then
  /// also looked for under `prefix`, its environment's.
  Vicinity(const Inventory& inventory, BinaryCache& cache, bool is_here,
           std::filesystem::path prefix);

  /// If not, its files are in a wheel. They have names, but no contents and no variables.
  [[nodiscard]] bool is_on_disk() const { return is_on_disk_; }
  [[nodiscard]] bool is_here() const { return is_here_; }

  /// Empty for a folder that is not there.
  const std::vector<std::string>& names_in(const std::filesystem::path& folder);
  /// With its links resolved.
  [[nodiscard]] std::filesystem::path real_file(const std::string& file) const;
  /// Those on disk that fit a path whose parts may have `*`.
  [[nodiscard]] Folders paths_like(const std::filesystem::path& pattern) const;
  /// Does nothing if there is no such file.
  void read(const std::filesystem::path& path,
            const std::function<void(const Region& file)>& visit) const;
  /// Empty if it is not set.
  [[nodiscard]] std::string variable(const std::string& name) const;
  [[nodiscard]] Folders paths_in_variable(const std::string& name) const;
  /// Whether `file`, or a library that it loads, would find a library that it opens by name.
  bool finds_library(const Binary& file, const std::string& name);

 private:
  BinaryCache& cache_;
  bool is_on_disk_;
  bool is_here_;
  std::filesystem::path prefix_;
  std::map<std::filesystem::path, std::vector<std::string>> names_;
};

/// Has each toolchain add to the code of the target and of its libraries what lies outside them.
void look_around(Inventory& inventory, Vicinity vicinity, const Toolchains& toolchains);

}  // namespace whichgpu
