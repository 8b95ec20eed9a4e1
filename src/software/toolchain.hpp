// What reading software needs to know of a runtime. The table of runtimes supplies it.
#pragma once

#include <memory>
#include <vector>

#include "software/binary/binary.hpp"
#include "software/binary/host_file.hpp"

namespace whichgpu {

class Vicinity;

/// Gathers one runtime's code from a program or library, or from each member of a static library.
class CodeReader {
 public:
  virtual ~CodeReader() = default;
  virtual void read(const Region& file, const HostFile& host) = 0;
  /// Empty if nothing was built for the runtime.
  virtual std::optional<DeviceCode> code(const std::vector<std::string>& needed) = 0;
};

/// The reader of a runtime whose code is only recognised.
template <std::string_view (*built_for)(const Region& file, const HostFile& host)>
class UnreadCode : public CodeReader {
 public:
  static std::unique_ptr<CodeReader> make() { return std::make_unique<UnreadCode>(); }
  void read(const Region& file, const HostFile& host) override {
    if (title_.empty()) title_ = built_for(file, host);
  }
  std::optional<DeviceCode> code(const std::vector<std::string>& /*needed*/) override {
    return title_.empty() ? std::nullopt : std::optional(DeviceCode{.unread = title_});
  }

 private:
  std::string_view title_;
};

/// One of a vendor's libraries, as one major version of its toolkit has it.
struct VendorLibrary {
  std::string file;  ///< The name that the loader is asked for.
  int toolkit_major;
  std::string wheel;   ///< Empty if the usual index has none.
  std::string folder;  ///< Where the wheel puts it, under site-packages.
  std::string_view conda_package;
  /// What a job loses without it, such as `convolutions`. Empty if few jobs would notice.
  std::string_view serves;
  std::string conda_pin;  ///< Makes conda take the build for that toolkit.
};

struct Toolchain {
  std::string_view runtime;
  std::unique_ptr<CodeReader> (*make_reader)() = nullptr;
  /// Reads a file that is device code alone. `start` is its first bytes.
  std::optional<Binary> (*read_bare)(const Region& file, std::string_view start) = nullptr;
  /// By a library's `library_stem`.
  LibraryRole (*role_of)(std::string_view stem) = nullptr;
  /// Bytes in a file's constants that show it to find GPU code at run time, and how that is said.
  std::vector<std::pair<std::string_view, std::string_view>> signs;
  /// What stands before its version in the names of files and packages. The last is its own name.
  std::vector<std::string_view> version_tags;
  std::string_view wheel_folder;  ///< The folder of site-packages that its vendor's wheels share.
  /// Whether a package, by pip's or conda's name, is the vendor's own and only serves others.
  bool (*is_vendor_package)(std::string_view package) = nullptr;
  std::vector<std::string_view> gpu_packages;  ///< How the names start of those that reach it.
  std::vector<std::string> clashing_wheels;    ///< For any toolkit they install the same files.
  int usual_major = 0;  ///< The toolkit that the most GPUs and drivers in use can run.
  Version (*newest_toolkit)(int major) = nullptr;
  /// By the name that package data uses.
  std::optional<VendorLibrary> (*library)(std::string_view name, int major) = nullptr;
  /// The one that a file is, or is a part of. Where majors share a file's name, `major` is taken.
  std::optional<VendorLibrary> (*library_of_file)(std::string_view file,
                                                  std::optional<int> major) = nullptr;
  /// The files that one of its libraries opens when it is first used.
  std::vector<std::string> (*parts_of)(std::string_view file) = nullptr;
  std::string_view library_names_start;  ///< What the names of its main libraries have in common.
  std::string_view compiler_banner;      ///< In a compiler's constants, its version follows this.
  std::string_view toolkit;              ///< As a sentence names it.
  /// Where most builds for it are published, if the catalogue lacks those.
  std::string_view other_indexes;
  /// Where the toolkit's libraries may be installed without the loader knowing, as places of
  /// `PackageFacts`.
  std::vector<std::string_view> toolkit_places;
  /// Adds to a file's `code` what lies outside it. `loaded` is the file, then all that it loads.
  void (*look_around)(DeviceCode& code, const std::vector<const Binary*>& loaded,
                      Vicinity& vicinity) = nullptr;
};

/// What any of the toolchains makes of a library's name or path.
LibraryRole library_role(const Toolchains& toolchains, std::string_view name);

/// The runtimes for which it has code, or whose libraries it links.
std::set<std::string_view> runtimes_of(const Toolchains& toolchains, const Binary& binary);

std::optional<VendorLibrary> vendor_library(const Toolchains& toolchains, std::string_view file,
                                            std::optional<int> major);

bool is_vendor_package(const Toolchains& toolchains, std::string_view package);

/// Whether they are one library's wheels for two toolkits, which install the same files.
bool wheels_clash(const Toolchains& toolchains, std::string_view first, std::string_view second);

/// Whether a word after the first is `gpu`, or is one of a toolchain's `version_tags`.
bool names_gpu_back_end(const Toolchains& toolchains, std::string_view package);

}  // namespace whichgpu
