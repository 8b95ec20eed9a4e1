// What a target opens by name when it runs, which no header of its files shows.
#include <algorithm>

#include "base/os/system.hpp"
#include "base/text/strings.hpp"
#include "software/library_walk.hpp"

namespace whichgpu {
namespace {

namespace fs = std::filesystem;

class RunTime {
 public:
  RunTime(LibraryWalk& walk, Process& process, const std::vector<const LoadedObject*>& openers,
          const LoadingContext& context, Dependencies& result, const Toolchain& toolchain)
      : walk_(walk),
        process_(process),
        openers_(openers),
        context_(context),
        result_(result),
        toolchain_(toolchain) {
    // The loader goes by the run path of whichever file asks, and that one is made to find them.
    std::stable_partition(askers_.begin(), askers_.end(), [&](const LoadedObject* one) {
      const LoaderNotes& notes = one->binary->loader;
      return contains(notes.runpath.value_or(notes.rpath.value_or("")), toolchain.wheel_folder);
    });
  }

  void run() {
    const PackageFacts& facts = context_.facts;
    const auto opening = std::ranges::find_if(facts.opens, [&](const Opening& one) {
      return meets_specifier(context_.version, one.versions);
    });
    if (opening != facts.opens.end()) {
      open_known(*opening);
    } else if (facts.names.empty() && !context_.borrows) {
      open_mentioned();
    }
    if (facts.compiler && facts.compiler->runtime == toolchain_.runtime) {
      find_compiler(*facts.compiler);
    }
  }

 private:
  [[nodiscard]] bool is_for_it(const Binary& binary) const {
    return runtimes_of(context_.toolchains, binary).contains(toolchain_.runtime);
  }

  const LoadedObject* load_from(const std::vector<std::string>& places, const std::string& name) {
    for (const std::string& place : places) {
      const auto path = find_file_in(context_.installation.paths_at(place), name);
      if (const LoadedObject* found = path ? process_.load(*path) : nullptr) return found;
    }
    return nullptr;
  }

  void open(LoadTree& tree, const std::string& name, const Opening& opening) {
    const LoadedObject* found = process_.find(name);
    if (found == nullptr) found = load_from(opening.first, name);
    for (const LoadedObject* opener : askers_) {
      if (found == nullptr) found = process_.open(name, *opener);
    }
    if (found == nullptr) found = load_from(opening.last, name);
    if (found == nullptr) return walk_.add_missing(tree, name, openers_.front()->binary->file);
    walk_.compare_with_wheel(name, *found, {});
    walk_.grow(tree, process_, *found);
  }

  void open_known(const Opening& opening) {
    const bool is_gpu_build =
        context_.named_toolkit ||
        std::ranges::any_of(openers_, [&](auto* one) { return is_for_it(*one->binary); });
    if (!is_gpu_build || openers_.empty()) return;
    if (!result_.toolkit_major) result_.toolkit_major = opening.toolkit;
    const int major = result_.toolkit_major.value_or(toolchain_.usual_major);
    for (const auto& [names, tree] : {std::pair(&opening.needed, &result_.needed),
                                      std::pair(&opening.wanted, &result_.wanted)}) {
      for (const std::string& name : *names) {
        if (const auto library = toolchain_.library(name, major)) {
          open(*tree, library->file, opening);
        }
      }
    }
  }

  /// A build that links some of the vendor's libraries links all that it needs. One that has
  /// kernels, links none of those that hold any, and yet names them, opens them.
  void open_mentioned() {
    for (const LoadedObject* opener : openers_) {
      const Binary& binary = *opener->binary;
      const bool links_them =
          binary.gpu_libraries.size() > 1 ||
          std::ranges::any_of(opener->needs, [](const auto& need) {
            return need.second != nullptr && need.second->binary->kernels() != 0;
          });
      if (binary.kernels() == 0 || !is_for_it(binary) || links_them || context_.travels ||
          library_role(context_.toolchains, binary.file) != LibraryRole::none) {
        continue;
      }
      for (const std::string& text : texts_in_file(binary.file, toolchain_.library_names_start)) {
        const auto library = toolchain_.library_of_file(text, result_.toolkit_major);
        if (!library || library->file != text || library->serves.empty()) continue;
        // Code that takes any of several versions names them all.
        if (library->toolkit_major == result_.toolkit_major.value_or(library->toolkit_major)) {
          open(result_.mentioned, text, {.last = {"{site}/" + library->folder}});
        }
      }
    }
  }

  [[nodiscard]] Folders compiler_files(const CompilerFacts& facts) const {
    for (const std::string& place : facts.places) {
      if (Folders files = context_.installation.paths_at(place); !files.empty()) return files;
    }
    for (const std::string& member : result_.needed.members) {
      if (library_stem(member) == facts.name) return {text_path(member)};
    }
    return {};
  }

  void find_compiler(const CompilerFacts& facts) {
    std::set<fs::path> seen;
    for (const fs::path& path : compiler_files(facts)) {
      if (!is_file(path) || !seen.insert(real_path(path)).second) continue;
      RunTimeCompiler compiler{{}, facts.emits_ptx, facts.can_emit_ptx, facts.oldest_gpu};
      const std::string_view banner = toolchain_.compiler_banner;
      for (const std::string& text : texts_in_file(path_text(path), banner)) {
        const std::size_t end = text.find(',', banner.size());
        if (!compiler.toolkit) {
          compiler.toolkit = Version::parse(text.substr(banner.size(), end - banner.size()));
        }
      }
      result_.compilers.push_back({.runtime = toolchain_.runtime,
                                   .file = path_text(path),
                                   .compiler = compiler,
                                   .family = facts.name});
    }
    // One that it opens as a library is among the missing libraries already.
    result_.lacks_compiler = seen.empty() && !facts.places.empty();
    if (result_.lacks_compiler) {
      result_.missing_compiler = toolchain_.library(facts.name, toolchain_.usual_major);
    }
    result_.lacks_host_compiler =
        !os::is_windows && !facts.host_compilers.empty() && !os::environment_variable("CC") &&
        std::ranges::none_of(facts.host_compilers, [](const std::string& name) {
          return find_program(name).has_value();
        });
  }

  LibraryWalk& walk_;
  Process& process_;
  const std::vector<const LoadedObject*>& openers_;
  std::vector<const LoadedObject*> askers_ = openers_;
  const LoadingContext& context_;
  Dependencies& result_;
  const Toolchain& toolchain_;
};

}  // namespace

void open_at_run_time(LibraryWalk& walk, Process& process,
                      const std::vector<const LoadedObject*>& openers,
                      const LoadingContext& context, Dependencies& result) {
  for (const Toolchain* toolchain : context.toolchains) {
    if (toolchain->library == nullptr) continue;
    RunTime(walk, process, openers, context, result, *toolchain).run();
  }
}

}  // namespace whichgpu
