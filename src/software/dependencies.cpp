#include "software/dependencies.hpp"

#include <algorithm>

#include "base/os/system.hpp"
#include "base/text/strings.hpp"
#include "software/library_walk.hpp"

namespace whichgpu {
namespace {

namespace fs = std::filesystem;

class Loading {
 public:
  Loading(std::vector<Binary>& own, const LoadingContext& context)
      : own_(own), context_(context), walk_(own, context, result_) {}

  Dependencies run() {
    result_.toolkit_major = toolkit_of_own_code();
    std::vector<const Binary*> files = loadable_files();
    if (context_.python) {
      import(files);
    } else {
      for (const Binary* file : files) {
        if (matters(*file)) start_alone(*file);
      }
    }
    own_.insert(own_.end(), back_ends_.begin(), back_ends_.end());
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::optional<int> toolkit_of_own_code() const {
    std::optional<int> major = context_.named_toolkit;
    for (const Binary& binary : own_) {
      for (const DeviceCode& code : binary.code) {
        const Toolchain* toolchain =
            *std::ranges::find(context_.toolchains, code.runtime, &Toolchain::runtime);
        if (!major && toolchain->library != nullptr) major = code.toolkit_major;
      }
    }
    return major;
  }

  /// Extension modules come first, as they do when it is imported, and then the largest.
  std::vector<const Binary*> loadable_files() {
    std::vector<const Binary*> files;
    const Binary* foreign = nullptr;
    for (const Binary& binary : own_) {
      if (binary.linked && is_native(binary)) files.push_back(&binary);
      if (binary.linked && !is_native(binary) && !binary.needed.empty()) foreign = &binary;
    }
    if (files.empty() && foreign != nullptr) {
      if (needs_outside_library(*foreign, own_)) result_.left_unread = foreign->file;
    }
    std::ranges::stable_sort(files, std::greater(), [](const Binary* one) {
      return std::pair(is_extension_module(*one), one->kernels());
    });
    return files;
  }

  [[nodiscard]] bool matters(const Binary& binary) const {
    if ((own_.size() == 1 && !context_.facts.compiler) || !facts_of_file(binary.file).empty()) {
      return true;
    }
    const bool is_bundled =
        std::ranges::count(binary.code, Ownership::vendors, &DeviceCode::ownership) != 0;
    if (is_bundled || fits_any(short_name(binary.file), context_.facts.optional_files)) {
      return false;
    }
    return binary.uses_gpu() || (!has_kernels_ && needs_outside_library(binary, own_));
  }

  static std::vector<const PackageFacts*> facts_of_file(const std::string& file) {
    std::vector<const PackageFacts*> found;
    for (const PackageFacts& facts : all_package_facts()) {
      if (fits_any(short_name(file), facts.files)) found.push_back(&facts);
    }
    return found;
  }

  void add_tree(Process& process, const LoadedObject& root) {
    LoadTree tree{root.binary->file, root.binary->kernels()};
    tree.runtimes = runtimes_of(context_.toolchains, *root.binary);
    walk_.grow(tree, process, root);
    result_.trees.push_back(tree);
    for (const std::string& member : tree.members) {
      for (const PackageFacts* facts : facts_of_file(member)) {
        open_back_ends(process, *facts, real_path(text_path(member)).parent_path());
      }
    }
  }

  /// Python loads all of a package into one process, where each file has what earlier ones loaded.
  void import(const std::vector<const Binary*>& files) {
    Process& process = result_.python.emplace(*context_.python);
    std::vector<const LoadedObject*> openers;
    for (const Binary* file : files) {
      const bool lends = fits_any(short_name(file->file), context_.facts.lends);
      const bool may_open =
          !context_.facts.opens.empty() && (file->loader.rpath || file->loader.runpath);
      if (!matters(*file) && !lends && !may_open && !is_extension_module(*file)) continue;
      const LoadedObject* object = process.load(text_path(file->file));
      if (object == nullptr) continue;
      openers.push_back(object);
      if (matters(*file)) add_tree(process, *object);
    }
    std::ranges::stable_sort(openers, std::greater(),
                             [](const LoadedObject* one) { return one->binary->kernels(); });
    open_at_run_time(walk_, process, openers, context_, result_);
  }

  void start_alone(const Binary& file) {
    Process process = new_process(context_.cache, context_.toolchains, false);
    // A program's `$ORIGIN` is where its real file lies, and a library's is where it was found.
    const fs::path path = text_path(file.file);
    const LoadedObject* root = process.load(is_library_name(file.file) ? path : real_path(path));
    if (root == nullptr) return;
    add_tree(process, *root);
    open_at_run_time(walk_, process, {root}, context_, result_);
  }

  void open_back_end(const Process& host, const PackageFacts& facts, const fs::path& path) {
    const Binary* binary = is_file(path) ? context_.cache.read(path) : nullptr;
    if (binary == nullptr || (!binary->uses_gpu() && binary->code.empty()) ||
        host.find(binary) != nullptr || !opened_.insert(binary).second) {
      return;
    }
    if (std::ranges::count(own_, binary->file, &Binary::file) == 0) {
      back_ends_.push_back(*binary);
    }
    walk_.count_as_own(binary);
    Process process = host;
    if (facts.sets_library_path) {
      process.first_folders = {path.parent_path(), path.parent_path().parent_path()};
    }
    const LoadedObject* root = binary->uses_gpu() ? process.load(path) : nullptr;
    if (root != nullptr) add_tree(process, *root);
  }

  void open_back_ends(const Process& host, const PackageFacts& facts, const fs::path& folder) {
    const auto chosen = facts.back_end_variable.empty()
                            ? std::nullopt
                            : os::environment_variable(facts.back_end_variable);
    for (const std::string& place : facts.back_ends) {
      for (const fs::path& path : context_.installation.paths_at(place, folder)) {
        if (chosen && !chosen->empty() && path.parent_path().filename() != *chosen) continue;
        open_back_end(host, facts, path);
      }
    }
    for (Binary& binary : back_ends_) {
      for (DeviceCode& code : binary.code) code.family = "back end";
    }
  }

  std::vector<Binary>& own_;
  const LoadingContext& context_;
  bool has_kernels_ = std::ranges::any_of(own_, &Binary::kernels);
  Dependencies result_;
  LibraryWalk walk_;
  std::vector<Binary> back_ends_;
  std::set<const Binary*> opened_;
};

}  // namespace

bool is_extension_module(const Binary& binary) {
  const std::string name = short_name(binary.file);
  return contains(name, ".cpython-") || contains(name, ".abi3.") || name.ends_with(".pyd");
}

bool needs_outside_library(const Binary& binary, const std::vector<Binary>& own) {
  return std::ranges::any_of(binary.needed, [&](const std::string& name) {
    if (is_system_library(name) || contains(lower(name), "python3")) return false;
    return std::ranges::none_of(
        own, [&](const Binary& other) { return short_name(other.file).starts_with(name); });
  });
}

Process new_process(BinaryCache& cache, const Toolchains& toolchains, bool is_python) {
  return {cache, [&toolchains, is_python](std::string_view name) {
            return library_role(toolchains, name) == LibraryRole::driver ||
                   (is_python && contains(name, "python3"));
          }};
}

Dependencies follow_dependencies(std::vector<Binary>& own, const LoadingContext& context) {
  return Loading(own, context).run();
}

}  // namespace whichgpu
