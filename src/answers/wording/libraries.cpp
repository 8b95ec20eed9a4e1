#include "answers/wording/libraries.hpp"

#include <algorithm>
#include <map>

#include "answers/judge/loading.hpp"
#include "answers/wording/commands.hpp"
#include "answers/wording/dlls.hpp"
#include "base/text/format.hpp"
#include "base/text/strings.hpp"

namespace whichgpu {
namespace {

/// The folder of site-packages in which a file lies.
std::string top_folder_of(const std::string& file) {
  const std::string_view below = path_in_site(file);
  return below.empty() ? "*" : std::string(below.substr(0, below.find_first_of("/\\")));
}

}  // namespace

Account LibraryWording::of(const LibrariesLacking& lacking) const {
  Account account{summary(lacking),
                  {},
                  advice_for(lacking),
                  lacking.use == LibrariesLacking::Use::opened ||
                      lacking.use == LibrariesLacking::Use::mentioned};
  std::map<std::string, Names> needs;
  for (const auto& [name, missing] : lacking.libraries) {
    needs[missing.needed_by].push_back(name);
    if (missing.installed) {
      account.evidence.push_back(path_text(*missing.installed) +
                                 " is installed, but off the loader's path");
    }
    if (!missing.cpu_build) continue;
    account.evidence = {formatted("{} needs {}", missing.needed_by, name)};
    account.advice = formatted(
        "The installed {0} is a build without {1}. Install a {1} build of {0}, or a CPU build of "
        "what needs it.",
        *missing.cpu_build, toolkit().name);
    return account;
  }
  for (const auto& [file, names] : needs) {
    account.evidence.push_back(formatted("{} needs {}", file, join(names, ", ")));
  }
  return account;
}

Account LibraryWording::of(const OffPath& off_path) const {
  if (off_path.kind == OffPath::Kind::dll_directory || off_path.kind == OffPath::Kind::activation) {
    return account_of_dlls(package_, off_path);
  }
  const bool is_path_of_use = path_serves(linked_, off_path);
  Names names;
  Names paths;
  for (const auto& [name, path] : off_path.libraries) {
    names.push_back(name);
    paths.push_back(path_text(path));
  }
  const std::string some = some_of(names, 3);
  if (off_path.kind == OffPath::Kind::unversioned) {
    const auto major = linked_.toolkit_major(toolkit());
    return {formatted("{} opens {} with no version, and would get the system's, which may be for "
                      "another {} than its own{}",
                      package_.title(), some_of(names, 4), toolkit().name,
                      major ? formatted(" ({})", *major) : ""),
            paths,
            formatted(
                "Put the libraries that it was built for first on {}, or run a small job with it.",
                path_variable())};
  }
  if (off_path.kind == OffPath::Kind::borrowed) {
    return {formatted("{} needs {}, which lies only in a package that it does not require, off "
                      "the loader's path",
                      package_.title(), some),
            paths,
            is_path_of_use
                ? formatted("Import that package first, or add its folder to {}.", path_variable())
                : "Import that package first, if it loads them. " +
                      dll_directory_advice(package_, off_path)};
  }
  const std::string& call = linked_.data().install.preload;
  return {formatted("installed under site-packages/{} but off the loader's path, so found only "
                    "if preloaded: {}",
                    top_folder_of(paths.front()), some),
          paths,
          is_path_of_use ? formatted("Preload them{}, or add their folders to {}.",
                                     call.empty() ? "" : " with `" + call + '`', path_variable())
                         : dll_directory_advice(package_, off_path),
          false};
}

Account LibraryWording::of(const Shadowing& shadowing) const {
  const auto& [loaded, found_by, installed, lost] = shadowing;
  const std::string folder = path_text(installed.parent_path());
  std::string way = found_by == FoundBy::run_path ? "through a run path that is built into its user"
                                                  : "through LD_PRELOAD";
  std::string advice = "Have LD_PRELOAD name pip's copy, and no other.";
  if (found_by == FoundBy::system) {
    way = "from the system's libraries";
    advice = formatted("Put {} on {}.", folder, path_variable());
  } else if (found_by == FoundBy::path_variable) {
    way = formatted("through {}", path_variable());
    advice = formatted("Take {} off {}, or put {} ahead of it.", path_text(loaded.parent_path()),
                       path_variable(), folder);
  }
  Names evidence{formatted("loaded: {}, {}", path_text(loaded), way),
                 "installed: " + path_text(installed)};
  if (lost) {
    evidence.push_back(
        formatted("{} needs {}, which only pip's copy has", lost->first, lost->second));
  }
  return {formatted("{} is loaded {}, in place of pip's copy{}{}", path_text(loaded.filename()),
                    way, lost ? ", and is too old" : "",
                    lost && !problem_.is_error() ? ", unless it is preloaded" : ""),
          evidence, advice, false};
}

std::string LibraryWording::summary(const LibrariesLacking& lacking) const {
  using Use = LibrariesLacking::Use;
  const std::string names = some_of(lacking.named, 3);
  if (lacking.use == Use::linked) {
    return formatted("{} cannot be loaded without {}", short_name(problem_.file), names);
  }
  if (lacking.use == Use::opened) {
    return formatted("{} cannot use a GPU without {}, which it opens when it runs",
                     package_.title(), names);
  }
  if (lacking.use == Use::mentioned) {
    return formatted("{} may open {} when it runs, which is not found", package_.title(), names);
  }
  if (lacking.use == Use::delayed) {
    return formatted("{} will fail at its first call to {}",
                     short_name(lacking.libraries.begin()->second.needed_by), names);
  }
  if (lacking.use == Use::toolkit) {
    return formatted("cannot tell how much works without the {} toolkit's {}", toolkit().name,
                     names);
  }
  Names uses;
  for (const auto& [name, missing] : lacking.libraries) {
    if (missing.from_vendor && !missing.from_vendor->row->serves.empty()) {
      add_once(uses, missing.from_vendor->row->serves);
    }
  }
  return formatted("{} will fail without {}", uses.empty() ? "some features" : join(uses, ", "),
                   names);
}

std::string LibraryWording::advice_for(const LibrariesLacking& lacking) const {
  for (const LoadRule* rule : linked_.rules) {
    if (steps_.empty() && rule->tool.empty() && !rule->advice.empty() &&
        fits_any(short_name(problem_.file), rule->files)) {
      return rule->advice;
    }
  }
  if (const std::string call = dll_directory_advice(linked_, lacking.libraries); !call.empty()) {
    const bool installs = !steps_.empty() && steps_.front().action == Step::Action::install;
    return (installs ? "Install the libraries. " : "") + call;
  }
  if (steps_.size() > 1 && steps_.back().action == Step::Action::add_to_library_path) {
    return formatted("Install the libraries, and put their folders on {}.", path_variable());
  }
  if (!steps_.empty() && steps_.back().action == Step::Action::install) {
    return "Install the libraries.";
  }
  if (!steps_.empty()) {
    return formatted("Add {} to {}.",
                     package_.installer.name_of(text_path(steps_.front().items.front())),
                     path_variable());
  }
  const auto has_wheel = [](const auto& one) {
    return one.second.from_vendor && one.second.from_vendor->release != nullptr;
  };
  if (std::ranges::all_of(lacking.libraries, has_wheel) && !package_.name.empty()) {
    return "Install the libraries.";
  }
  for (const auto& library : lacking.libraries) {
    const Toolkit* own = classify_library(library.first).first;
    if (own == nullptr || own->wheels) continue;
    const auto major = linked_.toolkit_major(*own);
    return formatted(
        "Install {}{} and put its libraries on {}, or use a build for the version that you have.",
        own->name, major ? formatted(" {}", *major) : "", path_variable());
  }
  const bool ignores_path = std::ranges::any_of(
      lacking.libraries, [](const auto& one) { return one.second.ignores_path; });
  return formatted(
      "Install what is missing under exactly that name, and {}. Or use a build for the versions "
      "that you have.",
      ignores_path ? "give its folder to `os.add_dll_directory`"
                   : formatted("put its folder on {}", path_variable()));
}

std::string_view LibraryWording::path_variable() const {
  return library_path_variable(package_.installer);
}

}  // namespace whichgpu
