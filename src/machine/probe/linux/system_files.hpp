// The one door to sys/, proc/ and dev/. A file that is missing, unreadable or garbled is an empty
// result, and never an error.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/os/linux/descriptor.hpp"
#include "base/text/strings.hpp"
#include "machine/probe/source.hpp"

namespace whichgpu {

class SystemFiles {
 public:
  explicit SystemFiles(const ProbeRequest& request) : root_(request.root.string()) {}

  /// The files of one sysfs folder, as `/class` and so on. The way there, which is long and passes
  /// through links, is then walked once and not for each file.
  [[nodiscard]] SystemFiles inside(const std::string& folder) const;

  /// Whether `inside` found no such folder.
  [[nodiscard]] bool is_missing() const { return folder_ && !*folder_; }

  /// Where an absolute path such as `/sys/class` really is.
  [[nodiscard]] std::string locate(const std::string& path) const { return root_ + path; }

  /// At most `limit` bytes, as they are.
  [[nodiscard]] std::optional<std::string> bytes(const std::string& path, std::size_t limit) const;
  /// Up to the first NUL, and trimmed; empty if that leaves nothing.
  [[nodiscard]] std::optional<std::string> text(const std::string& path) const;

  template <typename Integer = int>
  [[nodiscard]] std::optional<Integer> number(const std::string& path, int base = 10) const {
    return parse_integer<Integer>(text(path).value_or(""), base);
  }

  /// The names in a folder, sorted.
  [[nodiscard]] std::vector<std::string> list(const std::string& folder) const;
  [[nodiscard]] bool exists(const std::string& path) const;
  /// What a symbolic link holds.
  [[nodiscard]] std::optional<std::string> link(const std::string& path) const;
  /// The folder of /sys/devices that `path` leads to, once every link is followed.
  [[nodiscard]] std::optional<std::string> resolve(const std::string& path) const;
  /// The last part of what a symbolic link holds, such as a `driver` link's driver.
  [[nodiscard]] std::optional<std::string> link_name(const std::string& path) const;

 private:
  [[nodiscard]] int open(const std::string& path, int flags) const;

  std::string root_;
  std::shared_ptr<const os::Descriptor> folder_;  ///< `root_`, opened by `inside`.
};

}  // namespace whichgpu
