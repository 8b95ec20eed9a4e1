#include "software/link/dlopen.hpp"

#include <algorithm>

#include "base/text/strings.hpp"
#include "software/link/tools.hpp"

namespace whichgpu {
namespace {

class DlopenResolver {
 public:
  DlopenResolver(LibraryWalk& walk, Process& process,
                 const std::vector<const LoadedObject*>& openers)
      : walk_(walk), process_(process), openers_(openers) {
    // A file whose run path is made to find a vendor's wheels is the likeliest to ask for them.
    std::stable_partition(askers_.begin(), askers_.end(), [&](const LoadedObject* one) {
      const LoaderNotes& notes = one->binary->loader;
      const std::string path = notes.runpath.value_or(notes.rpath.value_or(""));
      return std::ranges::any_of(split(path, '/'), is_wheel_folder);
    });
  }

  void run() {
    for (const auto& [library, rule] : linked_.opens) {
      if (openers_.empty()) break;
      LoadTree& tree = rule->need == LoadNeed::required ? result_.required : result_.for_features;
      if (rule->unversioned && !system_.platform().is_windows()) {
        open_unversioned(tree, library.release->so.substr(0, library.release->so.find(".so") + 3),
                         *rule, library.release->toolkit);
      } else {
        open(tree, library.file(system_.platform()), *rule);
      }
    }
    for (const Toolkit& toolkit : toolkits()) {
      if (toolkit.wheels && !walk_.context.uses_framework_libs &&
          !walk_.context.for_other_machine) {
        open_mentioned(toolkit);
      }
    }
    for (const LoadRule* rule : linked_.rules) {
      if (!rule->compiler.empty()) find_compiler(*rule);
      if (!rule->tool.empty() && is_built_for(rule->runtime)) {
        find_tool(*rule, walk_.context.environment, walk_.context.runs_here, result_);
      }
    }
  }

 private:
  [[nodiscard]] bool is_built_for(const std::string& runtime) const {
    return runtime.empty() ||
           linked_.any_binary([&](const Binary& one) { return one.runtimes().contains(runtime); });
  }

  const LoadedObject* load_from(const Names& places, const std::string& name) {
    const auto path = walk_.context.environment.find_file(places, name);
    return path ? process_.load(*path, DllSearch::python) : nullptr;
  }

  /// The loader goes by the run path of whichever file asks. TensorFlow 2.16.1 has the wheels on
  /// one file's run path, and asks from another. Where the data names no file, any may be the one.
  [[nodiscard]] std::vector<const LoadedObject*> askers_for(const LoadRule& rule) const {
    const auto named = std::ranges::find_if(askers_, [&](const LoadedObject* one) {
      return short_name(one->binary->file) == rule.opener;
    });
    return named != askers_.end() ? std::vector{*named} : askers_;
  }

  const LoadedObject* find(const std::string& name, const LoadRule& rule) {
    const LoadedObject* found = process_.find(name);
    if (found == nullptr) found = load_from(rule.first, name);
    for (const LoadedObject* opener : askers_for(rule)) {
      if (found == nullptr) found = process_.open(name, *opener, rule.search);
    }
    if (found == nullptr) found = load_from(rule.last, name);
    return found != nullptr ? found : walk_.dll_within_reach(process_, name, rule.search);
  }

  void open(LoadTree& tree, const std::string& name, const LoadRule& rule) {
    if (!opened_.insert(name).second) return;
    const LoadedObject* found = find(name, rule);
    if (found == nullptr) {
      return walk_.add_missing(tree, name, openers_.front()->binary->file, rule.search);
    }
    walk_.compare_with_wheel(name, *found, {});
    walk_.grow(tree, process_, *found);
  }

  /// Code that names a library both ways takes the name with no version only as a last resort.
  static bool is_unversioned(const std::string& name, const std::set<std::string>& texts,
                             const Toolkit& toolkit) {
    const auto row = std::ranges::find(toolkit.libraries, library_stem(name),
                                       [](auto& one) { return one.stems.front(); });
    if (row == toolkit.libraries.end() || row->serves.empty()) return false;
    const auto next = texts.lower_bound(name + '.');
    return name.ends_with(".so") && (next == texts.end() || !next->starts_with(name + '.'));
  }

  /// Such a name stands for whichever toolkit's library is installed, as Paddle's libcudnn.so does.
  void open_unversioned(LoadTree& tree, const std::string& name, const LoadRule& rule,
                        std::optional<int> major) {
    const LoadedObject* found = find(name, rule);
    if (found == nullptr) return walk_.add_missing(tree, name, openers_.front()->binary->file);
    const auto library = vendor_library_of(found->binary->loader.soname, major);
    // Where toolkits share a library's name, as for cuDNN 9, only its folder can show that it fits.
    const bool is_in_environment =
        is_in_site(path_text(found->path)) || linked_.package->installer.is_conda();
    const bool names_its_toolkit =
        library &&
        std::ranges::count(library->row->releases, library->release->so, &LibraryRelease::so) == 1;
    if (names_its_toolkit ? library->release->toolkit == major : is_in_environment) {
      walk_.grow(tree, process_, *found);
    } else {
      result_.unversioned.emplace(name, found->path);
    }
  }

  /// A build that links some of the vendor's libraries links all that it needs. A file that has
  /// kernels, links no library that holds any, and yet names some, opens those.
  void open_mentioned(const Toolkit& toolkit) {
    const Platform& platform = system_.platform();
    const auto major = linked_.opens.empty() ? linked_.toolkit_major(toolkit)
                                             : linked_.opens.front().first.release->toolkit;
    for (const LoadedObject* opener : openers_) {
      const Binary& binary = *opener->binary;
      const bool links_them =
          binary.gpu_libraries.size() > 1 ||
          std::ranges::any_of(opener->needs, [](const auto& need) {
            return need.second != nullptr && need.second->binary->kernels() != 0;
          });
      if (binary.kernels() == 0 || links_them || !binary.runtimes().contains(toolkit.runtime) ||
          library_role(binary.file) != LibraryRole::none) {
        continue;
      }
      const std::string start = (platform.is_windows() ? "" : "lib") + toolkit.wheels->name_start;
      const std::set<std::string> texts = walk_.cache.texts_in(binary.file, start);
      for (const std::string& text : texts) {
        if (is_unversioned(text, texts, toolkit) &&
            std::ranges::count(binary.needed, library_stem(text), library_stem) == 0) {
          open_unversioned(result_.mentioned, text, {}, major);
        }
        const auto library = vendor_library_of(text, major);
        if (!library || library->toolkit != &toolkit || library->file(platform) != text ||
            library->row->serves.empty()) {
          continue;
        }
        // Code that takes any of several versions names them all.
        if (library->release->toolkit == major.value_or(library->release->toolkit)) {
          open(result_.mentioned, text, {.last = {"{site}/" + library->folder(platform)}});
        }
      }
    }
  }

  /// Those at the first place that has any; else the compiler is one of the libraries that it
  /// opens.
  FilePaths compiler_files(const LoadRule& rule) {
    for (const std::string& place : rule.files) {
      if (const FilePaths& files = walk_.context.environment.paths_at(place); !files.empty()) {
        return files;
      }
    }
    for (const Binary& library : result_.libraries) {
      if (library_stem(library.file) == rule.compiler) return {text_path(library.file)};
    }
    if (rule.unversioned && !openers_.empty() && !system_.platform().is_windows()) {
      const LoadedObject* found = process_.open("lib" + rule.compiler + ".so", *openers_.front());
      if (found != nullptr) return {found->path};
    }
    // The package or its framework may hold the compiler.
    for (const auto& object : process_.objects()) {
      if (library_stem(object->binary->file) == rule.compiler) return {object->path};
    }
    return {};
  }

  /// NVRTC opens a second library, by a name that has its minor version.
  void open_builtins(const FilePath& compiler) {
    const auto library = vendor_library_of(path_text(compiler), std::nullopt);
    const LoadedObject* opener = process_.find(walk_.cache.read(compiler));
    if (!library || library->row->builtins.empty() || opener == nullptr) return;
    const auto names = walk_.cache.texts_in(path_text(compiler), system_.platform().is_windows()
                                                                     ? library->row->dll_builtins
                                                                     : library->row->builtins);
    if (names.empty() || contains(*names.begin(), " ")) return;
    const std::string& name = *names.begin();
    if (process_.open(name, *opener) == nullptr &&
        !system_.is_file(system_.real_path(compiler).parent_path() / text_path(name))) {
      walk_.add_missing(result_.required, name, path_text(compiler));
    }
  }

  void find_compiler(const LoadRule& rule) {
    const auto& banner = toolkit_of(rule.runtime)->compiler_banner;
    std::set<FilePath> seen;
    for (const FilePath& path : banner ? compiler_files(rule) : FilePaths()) {
      if (!system_.is_file(path) || !seen.insert(system_.real_path(path)).second) continue;
      std::optional<Version> toolkit;
      for (const std::string& text : walk_.cache.texts_in(path_text(path), *banner)) {
        if (!toolkit) {
          toolkit =
              Version::parse(split(std::string_view(text).substr(banner->size()), ',').front());
        }
      }
      if (std::ranges::count(result_.compilers, path_text(path), &DeviceCode::file) == 0) {
        result_.compilers.push_back(compiler_code(rule, path_text(path), toolkit));
      }
      if (rule.files.empty()) open_builtins(path);
    }
    // A compiler that is opened as a library is among the missing libraries already.
    result_.lacks_compiler = seen.empty() && !rule.files.empty();
  }

  LibraryWalk& walk_;
  Process& process_;
  const std::vector<const LoadedObject*>& openers_;
  std::vector<const LoadedObject*> askers_ = openers_;
  const LinkedPackage& linked_ = walk_.linked;
  const System& system_ = walk_.cache.system;
  Dependencies& result_ = walk_.result;
  std::set<std::string> opened_;
};

}  // namespace

DeviceCode compiler_code(const LoadRule& rule, std::string file, std::optional<Version> toolkit) {
  return {.runtime = rule.runtime,
          .file = std::move(file),
          .compiler = RunTimeCompiler{std::move(toolkit), rule.ptx == PtxOutput::always,
                                      rule.ptx.has_value(), rule.oldest_gpu},
          .family = rule.compiler};
}

void open_at_run_time(LibraryWalk& walk, Process& process,
                      const std::vector<const LoadedObject*>& openers) {
  DlopenResolver(walk, process, openers).run();
}

}  // namespace whichgpu
