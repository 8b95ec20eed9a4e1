#include "probe/linux/system_files.hpp"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <climits>
#include <memory>

#include "os/linux/descriptor.hpp"

namespace whichgpu {

std::optional<std::string> SystemFiles::bytes(const std::string& path, std::size_t limit) const {
  const os::Descriptor file(::open(locate(path).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) return std::nullopt;
  std::string content;
  std::array<char, 4096> buffer;
  // Never more than asked: each byte of a configuration space is a request to the device.
  while (content.size() < limit) {
    const std::size_t wanted = std::min(buffer.size(), limit - content.size());
    const ssize_t count = TEMP_FAILURE_RETRY(::read(file.get(), buffer.data(), wanted));
    if (count < 0) return std::nullopt;
    if (count == 0) break;
    content.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return content;
}

std::optional<std::string> SystemFiles::text(const std::string& path) const {
  const std::string content = bytes(path, 8 << 20).value_or("");
  const std::string_view trimmed = trim(content);
  return trimmed.empty() ? std::nullopt : std::optional<std::string>(trimmed);
}

std::vector<std::string> SystemFiles::list(const std::string& folder) const {
  std::vector<std::string> names;
  const auto close = [](DIR* directory) { ::closedir(directory); };
  const std::unique_ptr<DIR, decltype(close)> directory(::opendir(locate(folder).c_str()), close);
  while (const dirent* entry = directory ? ::readdir(directory.get()) : nullptr) {
    if (entry->d_name[0] != '.') names.emplace_back(entry->d_name);
  }
  std::ranges::sort(names);
  return names;
}

bool SystemFiles::exists(const std::string& path) const {
  return ::access(locate(path).c_str(), F_OK) == 0;
}

std::optional<std::string> SystemFiles::link(const std::string& path) const {
  std::array<char, PATH_MAX> target;
  const ssize_t size = ::readlink(locate(path).c_str(), target.data(), target.size());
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
