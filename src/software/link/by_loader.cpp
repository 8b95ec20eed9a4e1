#include "software/link/by_loader.hpp"

#include <algorithm>

#include "base/text/strings.hpp"
#include "software/link/cpp_runtime.hpp"
#include "software/link/dll_loading.hpp"
#include "software/link/dlopen.hpp"

namespace whichgpu {
namespace {

/// The rules by which a file opens backends, as libggml.so does.
std::vector<const LoadRule*> backend_rules(const std::string& file) {
  std::vector<const LoadRule*> found;
  const std::string name = short_name(file);
  for (const PackageRules& data : all_package_rules()) {
    for (const LoadRule& rule : data.loads) {
      if (fits_any(name, rule.by)) found.push_back(&rule);
    }
  }
  return found;
}

class DependencyResolver {
 public:
  DependencyResolver(LinkedPackage& linked, const LoadContext& context)
      : own_(linked.binaries), walk_(linked, context) {}

  Dependencies run() {
    const std::vector<const Binary*> files = loadable_files();
    if (walk_.context.python != nullptr) import(files);
    for (const Binary* file : files) {
      if (walk_.context.python == nullptr && matters(*file)) start_alone(*file);
    }
    own_.insert(own_.end(), backends_.begin(), backends_.end());
    return std::move(walk_.result);
  }

 private:
  /// Extension modules come first, as they do on import, and then the files with the most kernels.
  std::vector<const Binary*> loadable_files() {
    std::vector<const Binary*> files;
    const Binary* foreign = nullptr;
    for (const Binary& binary : own_) {
      if (walk_.cache.is_native(binary)) {
        files.push_back(&binary);
      } else if (binary.linked && !binary.needed.empty()) {
        foreign = &binary;
      }
    }
    if (files.empty() && foreign != nullptr && needs_outside_library(*foreign, own_)) {
      walk_.result.left_unread = foreign->file;
    }
    std::ranges::stable_sort(files, std::greater(), [](const Binary* one) {
      return std::pair(one->is_extension_module(), one->kernels());
    });
    return files;
  }

  [[nodiscard]] bool matters(const Binary& binary) const {
    if ((own_.size() == 1 && walk_.linked.compiler() == nullptr) ||
        !backend_rules(binary.file).empty()) {
      return true;
    }
    const bool is_bundled =
        std::ranges::count(binary.code, Ownership::vendors, &DeviceCode::ownership) != 0;
    if (is_bundled || walk_.linked.is_optional(binary.file)) return false;
    return binary.uses_gpu() || (!has_kernels_ && needs_outside_library(binary, own_));
  }

  void add_tree(Process& process, const LoadedObject& root) {
    LoadTree tree{.root = root.binary->file,
                  .kernels = root.binary->kernels(),
                  .runtimes = root.binary->runtimes()};
    walk_.grow(tree, process, root);
    walk_.result.trees.push_back(tree);
    for (const std::string& member : tree.members) {
      for (const LoadRule* rule : backend_rules(member)) {
        open_backends(process, *rule, system_.real_path(text_path(member)).parent_path());
      }
    }
  }

  /// A package that requires a vendor's wheels and has no run path to them must load them first, as
  /// pycolmap does. So it gets those, and not the system's copies. A package that requires the
  /// vendor's finder, such as nccl-extensions, also gets the wheels' copies.
  void preload_wheels(Process& process, const std::vector<const Binary*>& files) {
    const auto leads_to_wheels = [](const Binary* one) {
      const std::string path = one->loader.runpath.value_or(one->loader.rpath.value_or(""));
      return std::ranges::any_of(split(path, '/'), is_wheel_folder);
    };
    if (std::ranges::any_of(files, leads_to_wheels)) return;
    for (const Binary* file : files) {
      for (const std::string& name : file->gpu_libraries) {
        const Toolkit& toolkit = *classify_library(name).first;
        const bool preloads = walk_.linked.requires_libraries_of(toolkit) ||
                              (toolkit.wheels && walk_.linked.requires_finder());
        if (!preloads || process.find(name) != nullptr) continue;
        if (const auto path = walk_.context.environment.find_file(toolkit.wheels->places, name)) {
          process.load(*path);
        }
      }
    }
  }

  /// Python loads all of a package into one process, where each file has what earlier ones loaded.
  void import(const std::vector<const Binary*>& files) {
    Process& process = walk_.result.python.emplace(*walk_.context.python);
    if (system_.platform().is_windows()) {
      prepare_dll_search(process, walk_.linked, walk_.context.environment);
    } else if (walk_.linked.data().names.empty() && !walk_.context.uses_framework_libs) {
      preload_wheels(process, files);
    }
    std::vector<const LoadedObject*> openers;
    for (const Binary* file : files) {
      const bool is_exported =
          fits_any(short_name(file->file), walk_.linked.data().provides.libraries);
      const bool may_open =
          !walk_.linked.opens.empty() && (file->loader.rpath || file->loader.runpath);
      const bool is_root = matters(*file);
      if (!is_root && !is_exported && !may_open && !file->is_extension_module()) continue;
      const LoadedObject* object = process.load(text_path(file->file), dll_search_for(*file));
      if (object == nullptr) continue;
      openers.push_back(object);
      if (is_root) add_tree(process, *object);
    }
    std::ranges::stable_sort(openers, std::greater(),
                             [](const LoadedObject* one) { return one->binary->kernels(); });
    open_at_run_time(walk_, process, openers);
    check_cpp_runtime(process, openers);
  }

  void check_cpp_runtime(const Process& process, const std::vector<const LoadedObject*>& roots) {
    auto& fault = walk_.result.cpp_runtime;
    if (system_.platform().is_windows() && !walk_.context.for_other_machine &&
        (!fault || !fault->stops_loading())) {
      fault = find_cpp_runtime_fault(walk_.linked, roots, process, walk_.result, walk_.cache);
    }
  }

  void start_alone(const Binary& file) {
    Process process = new_process(walk_.cache, false);
    // A program's `$ORIGIN` is where its real file lies, and a library's is where it was found.
    const FilePath path = text_path(file.file);
    const LoadedObject* root =
        process.load(is_library_name(file.file) ? path : system_.real_path(path));
    if (root == nullptr) return;
    add_tree(process, *root);
    open_at_run_time(walk_, process, {root});
    check_cpp_runtime(process, {root});
  }

  void open_backends(const Process& host, const LoadRule& rule, const FilePath& folder) {
    Environment& environment = walk_.context.environment;
    walk_.result.has_backend_folder = true;
    const std::string chosen = rule.variable.empty() ? "" : system_.variable(rule.variable);
    for (const std::string& place : rule.files) {
      for (const FilePath& path : environment.paths_at(place, folder)) {
        if (!chosen.empty() && path.parent_path().filename() != chosen) continue;
        const Binary* binary = system_.is_file(path) ? walk_.cache.read(path) : nullptr;
        if (binary == nullptr || (!binary->uses_gpu() && binary->code.empty()) ||
            host.find(binary) != nullptr || !opened_.insert(binary).second) {
          continue;
        }
        open_backend(host, rule, path, binary);
      }
    }
  }

  void open_backend(const Process& host, const LoadRule& rule, const FilePath& path,
                    const Binary* binary) {
    if (std::ranges::count(own_, binary->file, &Binary::file) == 0) {
      for (DeviceCode& code : backends_.emplace_back(*binary).code) code.family = "backend";
    }
    walk_.count_as_own(binary);
    Process process = host;
    if (system_.platform().is_windows()) process.first_folders.push_back(path.parent_path());
    for (const std::string& first : rule.first) {
      std::ranges::copy(walk_.context.environment.paths_at(first, path.parent_path()),
                        std::back_inserter(process.first_folders));
    }
    if (const LoadedObject* root = binary->uses_gpu() ? process.load(path) : nullptr) {
      add_tree(process, *root);
    }
  }

  std::vector<Binary>& own_;
  LibraryWalk walk_;
  const System& system_ = walk_.cache.system;
  bool has_kernels_ = std::ranges::any_of(own_, &Binary::kernels);
  std::vector<Binary> backends_;
  std::set<const Binary*> opened_;
};

}  // namespace

bool needs_outside_library(const Binary& binary, const std::vector<Binary>& own) {
  return std::ranges::any_of(binary.needed, [&](const std::string& name) {
    if (is_system_library(name) || library_stem(name).starts_with("python3")) return false;
    return std::ranges::none_of(
        own, [&](const Binary& other) { return short_name(other.file).starts_with(name); });
  });
}

Process new_process(BinaryCache& cache, bool is_python) {
  // Every Python for Windows comes with these two.
  return {cache, [is_python](std::string_view name) {
            return library_role(name) == LibraryRole::driver ||
                   (is_python && is_among(lower(name), "vcruntime140.dll vcruntime140_1.dll")) ||
                   (is_python && library_stem(name).starts_with("python3"));
          }};
}

Dependencies libraries_by_loader(LinkedPackage& linked, const LoadContext& context) {
  return DependencyResolver(linked, context).run();
}

}  // namespace whichgpu
