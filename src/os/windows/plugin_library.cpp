#include <windows.h>

#include <filesystem>
#include <system_error>

#include "os/shared_library.hpp"

namespace whichgpu::os {

SharedLibrary SharedLibrary::load_plugin(const std::filesystem::path& file) {
  // A missing dependency must be an error, and not a dialogue box.
  DWORD error_mode = 0;
  ::SetThreadErrorMode(SEM_FAILCRITICALERRORS, &error_mode);
  SharedLibrary library;
  library.handle_ = ::LoadLibraryExW(file.c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH);
  if (library.handle_ == nullptr) {
    library.error_ = std::system_category().message(static_cast<int>(::GetLastError()));
  }
  ::SetThreadErrorMode(error_mode, nullptr);
  return library;
}

}  // namespace whichgpu::os
