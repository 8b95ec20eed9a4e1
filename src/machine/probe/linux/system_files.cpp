#include "machine/probe/linux/system_files.hpp"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <climits>
#include <utility>

namespace whichgpu {

SystemFiles SystemFiles::inside(const std::string& folder) const {
  SystemFiles files = *this;
  files.root_ = locate(folder);
  files.folder_ = std::make_shared<const os::Descriptor>(open(folder, O_PATH | O_DIRECTORY));
  return files;
}

int SystemFiles::open(const std::string& path, int flags) const {
  return folder_ ? ::openat(folder_->get(), path.c_str() + 1, flags | O_CLOEXEC)
                 : ::open(locate(path).c_str(), flags | O_CLOEXEC);
}

std::optional<std::string> SystemFiles::bytes(const std::string& path, std::size_t limit) const {
  const os::Descriptor file(open(path, O_RDONLY | O_NONBLOCK));
  if (!file) return std::nullopt;
  std::string content;
  std::array<char, 4096> buffer;
  // Never more than asked: each byte of a configuration space is a request to the device.
  while (content.size() < limit) {
    const std::size_t wanted = std::min(buffer.size(), limit - content.size());
    const ssize_t count = TEMP_FAILURE_RETRY(::read(file.get(), buffer.data(), wanted));
    if (count < 0) return std::nullopt;
    content.append(buffer.data(), static_cast<std::size_t>(count));
    // Only procfs gives less than was asked before the end of a file.
    if (count == 0 || (std::cmp_less(count, wanted) && !path.starts_with("/proc"))) break;
  }
  return content;
}

std::optional<std::string> SystemFiles::text(const std::string& path) const {
  const std::string content = bytes(path, 8 << 20).value_or("");
  // tar pads each file of sysfs to the size that it claims to have.
  const std::string_view trimmed = trim(std::string_view(content).substr(0, content.find('\0')));
  return trimmed.empty() ? std::nullopt : std::optional<std::string>(trimmed);
}

std::vector<std::string> SystemFiles::list(const std::string& folder) const {
  std::vector<std::string> names;
  const int descriptor = open(folder, O_RDONLY | O_DIRECTORY);
  if (descriptor < 0) return names;
  const auto close = [](DIR* directory) { ::closedir(directory); };
  const std::unique_ptr<DIR, decltype(close)> directory(::fdopendir(descriptor), close);
  if (!directory) ::close(descriptor);
  while (const dirent* entry = directory ? ::readdir(directory.get()) : nullptr) {
    if (entry->d_name[0] != '.') names.emplace_back(entry->d_name);
  }
  std::ranges::sort(names);
  return names;
}

bool SystemFiles::exists(const std::string& path) const {
  return (folder_ ? ::faccessat(folder_->get(), path.c_str() + 1, F_OK, 0)
                  : ::access(locate(path).c_str(), F_OK)) == 0;
}

std::optional<std::string> SystemFiles::link(const std::string& path) const {
  std::array<char, PATH_MAX> target;
  const ssize_t size =
      folder_ ? ::readlinkat(folder_->get(), path.c_str() + 1, target.data(), target.size())
              : ::readlink(locate(path).c_str(), target.data(), target.size());
  if (size <= 0) return std::nullopt;
  return std::string(target.data(), static_cast<std::size_t>(size));
}

std::optional<std::string> SystemFiles::resolve(const std::string& path) const {
  std::error_code failure;
  const std::string real = std::filesystem::canonical(locate(path), failure).string();
  if (failure) return std::nullopt;
  const auto start = real.rfind("/sys/devices/");
  return start != std::string::npos ? real.substr(start) : real;
}

std::optional<std::string> SystemFiles::link_name(const std::string& path) const {
  const auto target = link(path);
  return target ? std::optional(target->substr(target->rfind('/') + 1)) : std::nullopt;
}

}  // namespace whichgpu
