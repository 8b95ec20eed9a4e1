#include "software/link/signs.hpp"

#include <algorithm>

#include "base/text/strings.hpp"

namespace whichgpu {
namespace {

Names sought_texts() {
  Names texts;
  for (const GpuInterface& one : gpu_interfaces()) {
    texts.insert(texts.end(), one.libraries.begin(), one.libraries.end());
    texts.insert(texts.end(), one.built_in.begin(), one.built_in.end());
  }
  for (const Toolkit& one : toolkits()) {
    texts.insert(texts.end(), one.cpu_build_signs.begin(), one.cpu_build_signs.end());
  }
  return texts;
}

bool can_load_anything(const Region& file) {
  // Only ELF's symbols are read.
  if (!is_elf64(file.read_up_to(0, 8))) return false;
  bool found = false;
  visit_elf_symbols(file, Symbols::required, [&](std::string_view symbol) {
    found = found || symbol == "dlopen" || symbol == "dlmopen" || symbol.starts_with("execv") ||
            symbol.starts_with("execl") || symbol.starts_with("posix_spawn");
  });
  return found;
}

bool is_own_file(const LinkedPackage& linked, const Binary& binary) {
  return std::ranges::count(linked.binaries, binary.file, &Binary::file) != 0 &&
         !contains(binary.file, ".libs/");
}

/// The interface's libraries that a file links or names.
Names libraries_named(const Binary& binary, const GpuInterface& way) {
  Names names;
  for (const std::string& library : way.libraries) {
    if (std::ranges::count(binary.mentions, library) != 0 ||
        std::ranges::count(binary.needed, library_stem(library), library_stem) != 0) {
      names.push_back(library);
    }
  }
  return names;
}

/// Looks for an interface's parts as the file that names it would.
class InterfaceSearch {
 public:
  InterfaceSearch(InterfaceUse& use, const LinkedPackage& linked, Environment& environment)
      : use_(use),
        environment_(environment),
        process_(environment.binaries, [](std::string_view /*name*/) { return false; }) {
    // Conda's interpreter has the environment's libraries on its run path.
    if (linked.package->runs_in_python) {
      process_.load(environment.system.real_path(environment.python.interpreter));
    }
    opener_ = process_.load(text_path(use.file));
  }

  void run(const Names& named) {
    if (opener_ == nullptr || environment_.system.sight() == Sight::own_files) return;
    use_.is_searched = true;
    std::set<std::string> stems;
    for (const std::string& name : named) {
      if (name.ends_with(".dll") == environment_.system.platform().is_windows() &&
          stems.insert(library_stem(name)).second && !finds_any_version(name)) {
        use_.missing.push_back(name);
      }
    }
    for (const std::string& place : use_.way->manifests) {
      for (const FilePath& manifest : environment_.paths_at(place)) {
        add_driver(std::string(trim(environment_.system.text_of(manifest))));
      }
    }
    // With no manifest, the loader opens each vendor's driver by its name.
    for (const auto& [runtime, names] : use_.way->drivers) {
      for (const std::string& name : use_.way->manifests.empty() ? names : Names()) {
        add_driver(name);
      }
    }
    for (const FilePath& library : environment_.system.folders_in("OCL_ICD_FILENAMES")) {
      add_driver(path_text(library));
    }
  }

 private:
  bool finds_any_version(const std::string& name) {
    const auto is_found = [&](const std::string& other) {
      return library_stem(other) == library_stem(name) && process_.open(other, *opener_) != nullptr;
    };
    return std::ranges::any_of(opener_->binary->needed, is_found) ||
           std::ranges::any_of(use_.way->libraries, is_found);
  }

  void add_driver(const std::string& library) {
    for (const auto& [runtime, patterns] : use_.way->drivers) {
      if (fits_any(short_name(library), patterns) && process_.open(library, *opener_) != nullptr) {
        use_.served.insert(runtime);
      }
    }
  }

  InterfaceUse& use_;
  Environment& environment_;
  Process process_;
  const LoadedObject* opener_ = nullptr;
};

}  // namespace

void search_constants_of(LinkedPackage& linked, const System& system, const Toolchains& toolchains,
                         const Progress& progress) {
  const Package& package = *linked.package;
  const Reading reading{
      .toolchains = toolchains, .search_constants = true, .sought = sought_texts()};
  const auto search = [&](const Binary& binary) {
    const auto source = system.open(text_path(binary.file));
    const Region file(*source, binary.file, reading.expansion);
    if (auto read = read_binary(file, reading)) linked.searched.push_back(std::move(*read));
    linked.opens_any_library = linked.opens_any_library || can_load_anything(file);
  };
  if (package.contents.has_wheel) {
    linked.searched = read_contents(system, text_path(package.source), reading, progress).binaries;
  } else {
    std::ranges::for_each(linked.binaries, search);
  }
  for (const Binary& binary : linked.searched) {
    for (const Toolkit& toolkit : toolkits()) {
      if (std::ranges::find_first_of(binary.mentions, toolkit.cpu_build_signs) !=
          binary.mentions.end()) {
        linked.cpu_sign = binary.file;
      }
    }
  }
  if (!linked.dependencies || !linked.uses.empty()) return;
  const std::size_t own = linked.searched.size();
  std::ranges::for_each(linked.dependencies->libraries, search);
  // A system's library, such as MPI's, names CUDA for the sake of its other users.
  for (std::size_t at = own; package.runs_in_python && at < linked.searched.size(); ++at) {
    if (!is_in_site(linked.searched[at].file)) linked.searched[at].run_time_sign.clear();
  }
}

void search_other_backends(LinkedPackage& linked, const System& system,
                           const Toolchains& toolchains) {
  const auto is_backend = [](const Binary& one) {
    return one.kernels() == 0 || is_named_for_a_runtime(one.file);
  };
  const auto main = std::ranges::max_element(linked.binaries, {}, &Binary::kernels);
  if (main == linked.binaries.end() || main->kernels() == 0 || linked.package->contents.has_wheel ||
      !std::ranges::all_of(linked.binaries, is_backend)) {
    return;
  }
  const std::string name = lower(short_name(main->file));
  const std::size_t word = name.find(lower(main->code.front().runtime));
  if (word == std::string::npos || word <= std::string_view("lib").size()) return;
  const Reading reading{
      .toolchains = toolchains, .search_constants = true, .sought = sought_texts()};
  for (const Binary& other : linked.binaries) {
    if (other.uses_gpu() || !lower(short_name(other.file)).starts_with(name.substr(0, word))) {
      continue;
    }
    const auto source = system.open(text_path(other.file));
    if (auto read = read_binary(Region(*source, other.file, reading.expansion), reading)) {
      linked.searched.push_back(std::move(*read));
    }
  }
}

void find_interface(LinkedPackage& linked, Environment* environment) {
  Names named;
  for (const Binary& binary : linked.searched) {
    for (const GpuInterface& way : gpu_interfaces()) {
      // Any library for windows or pictures names Vulkan or OpenCL, so only the target's own files
      // count. FFmpeg's libraries are the usual way to the video engines.
      const bool is_own = is_own_file(linked, binary) || binary.has_unread_code();
      if (!is_own && way.kind != InterfaceKind::video) continue;
      // A CPU build that can open a window is still a CPU build.
      const bool has_gpu_builds = !linked.cpu_sign.empty() ||
                                  (linked.dependencies && linked.dependencies->has_backend_folder);
      if (way.kind == InterfaceKind::drawing && has_gpu_builds) continue;
      Names libraries = libraries_named(binary, way);
      const bool has_loader =
          std::ranges::find_first_of(binary.mentions, way.built_in) != binary.mentions.end();
      if (libraries.empty() && !has_loader) continue;
      const auto rank = [](const InterfaceUse& one) {
        return std::pair(!one.is_own, one.way->kind);
      };
      const InterfaceUse use{.way = &way, .file = binary.file, .is_own = is_own};
      if (linked.interface_use && rank(*linked.interface_use) <= rank(use)) continue;
      linked.interface_use = use;
      named = has_loader ? Names() : std::move(libraries);
    }
  }
  if (linked.interface_use && environment != nullptr) {
    InterfaceSearch(*linked.interface_use, linked, *environment).run(named);
  }
}

}  // namespace whichgpu
