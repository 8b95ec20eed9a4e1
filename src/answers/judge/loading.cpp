#include "answers/judge/loading.hpp"

#include <algorithm>
#include <span>

#include "base/text/strings.hpp"

namespace whichgpu {
namespace {

using Use = LibrariesLacking::Use;

/// One more than its containers, so that files with no GPU code can stand in for each other.
std::size_t weight_of(const LoadTree* tree) { return 3 * tree->kernels + 1; }

class LoadJudge {
 public:
  LoadJudge(const LinkedPackage& linked, const Toolkit& toolkit, Problems& problems)
      : linked_(linked), toolkit_(toolkit), followed_(*linked.dependencies), problems_(problems) {
    for (const LoadTree& tree : followed_.trees) {
      if (tree.runtimes.contains(toolkit.runtime) ||
          std::ranges::none_of(tree.runtimes, toolkit_of)) {
        trees_.push_back(&tree);
      }
    }
    std::ranges::sort(trees_, std::greater(),
                      [](auto* one) { return std::pair(weight_of(one), one->root); });
  }

  LoadJudgement run() {
    const std::size_t first = problems_.size();
    for (const std::string& file : followed_.audited) {
      add("undetermined", Severity::warning, Fault::audit_library, file);
    }
    result_.complete = followed_.audited.empty();
    // Only a vendor that publishes wheels has libraries that are opened by name, shadowed or
    // preloaded.
    if (toolkit_.wheels) report_shadowings();
    report_linked();
    if (toolkit_.wheels) report_opened();
    if (result_.complete && !followed_.delayed.missing.empty()) {
      add("library-missing", Severity::warning, lacking(Use::delayed, followed_.delayed.missing))
          .casts_doubt = true;
    }
    report_cpp_runtime();
    if (followed_.is_partly_seen) doubt_absences(first);
    if (result_.complete && std::ranges::none_of(problems_, [](const Problem& one) {
          return one.loss == Loss::features || one.is_out_of_sight;
        })) {
      report_missing_toolkit();
    }
    share_libraries(first);
    if (toolkit_.wheels) report_preloaded();
    if (!followed_.borrowed.empty()) {
      add("undetermined", Severity::warning, OffPath{OffPath::Kind::borrowed, followed_.borrowed});
    }
    if (!followed_.if_added.empty()) {
      add("undetermined", Severity::warning,
          OffPath{OffPath::Kind::dll_directory, followed_.if_added});
    }
    if (!followed_.if_activated.empty()) {
      add("library-missing", Severity::note,
          OffPath{OffPath::Kind::activation, followed_.if_activated});
    }
    if (!followed_.left_unread.empty() && linked_.package->origin == PackageOrigin::installed &&
        linked_.reaches_gpu()) {
      add("undetermined", Severity::warning, Fault::imports_unread, followed_.left_unread);
    }
    return std::move(result_);
  }

 private:
  void report_cpp_runtime() {
    using Kind = CppRuntimeFault::Kind;
    const auto& fault = followed_.cpp_runtime;
    if (!fault) return;
    const bool is_fatal = fault->stops_loading() && fault->is_needed;
    const Severity severity = is_fatal                     ? Severity::error
                              : fault->kind == Kind::older ? Severity::note
                                                           : Severity::warning;
    add(fault->kind == Kind::absent ? FindingCode("library-missing")
                                    : FindingCode("built-for-other-version"),
        severity, *fault, fault->user)
        .casts_doubt = fault->stops_loading() && !is_fatal;
  }

  /// Only what can be seen whole shows that a library is absent.
  void doubt_absences(std::size_t first) {
    for (Problem& problem : std::span(problems_).subspan(first)) {
      const bool has_cost =
          problem.is_error() || problem.loss == Loss::features || problem.is_doubt();
      if (!has_cost || (problem.code != "library-missing" && problem.code != "compiler-missing")) {
        continue;
      }
      problem.put_out_of_sight();
    }
  }

  Problem& add(FindingCode code, Severity severity, Cause cause, std::string file = {}) {
    return problems_.emplace_back(
        Problem{code, severity, std::move(cause), &linked_, std::move(file)});
  }

  static LibrariesLacking lacking(Use use, const MissingLibraries& libraries,
                                  const MissingLibraries& more = {}) {
    LibrariesLacking cause{use, libraries};
    for (const auto& library : libraries) cause.named.push_back(library.first);
    cause.libraries.insert(more.begin(), more.end());
    return cause;
  }

  /// One command should bring all the vendor's libraries that a package lacks, however many of its
  /// files lack them.
  void share_libraries(std::size_t first) {
    MissingLibraries all;
    std::vector<LibrariesLacking*> sharers;
    for (Problem& problem : std::span(problems_).subspan(first)) {
      auto* cause = std::get_if<LibrariesLacking>(&problem.cause);
      const auto is_vendors = [](const auto& one) { return one.second.from_vendor.has_value(); };
      if (cause == nullptr || !std::ranges::all_of(cause->libraries, is_vendors)) continue;
      all.insert(cause->libraries.begin(), cause->libraries.end());
      sharers.push_back(cause);
    }
    for (LibrariesLacking* cause : sharers) cause->with_others = all;
  }

  /// A package that declares a vendor's wheels may preload them, and so get past the system's copy.
  void report_shadowings() {
    const bool may_preload = std::ranges::any_of(linked_.package->metadata.requirements,
                                                 is_vendor_package, &PipRequirement::name);
    for (const Shadowing& one : followed_.shadowings) {
      const bool is_avoidable = may_preload && one.found_by == FoundBy::system;
      if (one.lost_symbol || !is_avoidable) {
        add("conflicting-packages",
            one.lost_symbol && !is_avoidable ? Severity::error : Severity::warning, one);
      }
    }
  }

  /// A package that always brings a vendor's wheels with it will know to load them. One that has
  /// them as an extra, or that has data, is known to work with them. Of any other, nothing is
  /// known.
  void report_preloaded() {
    const Package& package = *linked_.package;
    const auto brings = [](const std::vector<PipRequirement>& requirements) {
      return std::ranges::any_of(requirements, is_vendor_package, &PipRequirement::name);
    };
    if (followed_.preloaded.empty() || !linked_.uses.empty() || finds_wheels(linked_) ||
        brings(package.requirements)) {
      return;
    }
    add("library-missing", Severity::warning,
        OffPath{OffPath::Kind::in_wheels, followed_.preloaded})
        .casts_doubt = package.kind == TargetKind::package && package.rules->names.empty() &&
                       !brings(package.metadata.requirements);
  }

  void report_linked() {
    const auto loads = std::ranges::find_if(trees_, [](auto* one) { return one->missing.empty(); });
    const LoadTree* main = nullptr;
    MissingLibraries needed;
    std::set<std::string> families;  // Of builds for several versions, one is enough.
    for (const LoadTree* tree : trees_) {
      if (tree->missing.empty()) continue;
      if (!tree->is_needed && loads != trees_.end() &&
          can_stand_in(weight_of(*loads), weight_of(tree))) {
        result_.unused_files.insert(tree->root);
      } else if (families.insert(name_without_numbers(tree->root)).second) {
        if (main == nullptr) main = tree;
        needed.insert(tree->missing.begin(), tree->missing.end());
      }
    }
    if (main != nullptr) {
      result_.complete = false;
      // One command should bring all that the package lacks.
      for (const LoadTree* tree : {&followed_.required, &followed_.for_features}) {
        if (toolkit_.wheels) needed.insert(tree->missing.begin(), tree->missing.end());
      }
      add("library-missing", Severity::error, lacking(Use::linked, needed), main->root);
      return;
    }
    std::set<std::string> reported;
    // What the package opens is reported with that, though CuPy's modules for Windows link it too.
    for (const LoadTree* tree : {&followed_.required, &followed_.for_features}) {
      for (const auto& library : tree->missing) reported.insert(library.first);
    }
    for (const LoadTree* tree : trees_) {
      // What an optional part lacks matters only if it is a GPU's library.
      const auto is_news = [&](const auto& missing) {
        return library_role(missing.first) != LibraryRole::none &&
               reported.insert(missing.first).second;
      };
      if (std::ranges::count_if(tree->missing, is_news) != 0) {
        add("library-missing", Severity::warning, lacking(Use::linked, tree->missing), tree->root);
      }
    }
  }

  /// A package that requires some of the vendor's wheels requires all that its main work needs. So
  /// DALI works without cuFFT, which only a few of its operators open.
  [[nodiscard]] bool are_left_to_user(const MissingLibraries& libraries) const {
    const auto is_required = [&](const VendorLibrary& library) {
      return std::ranges::any_of(linked_.package->requirements, [&](const PipRequirement& one) {
        return one.name == library.release->wheel ||
               std::ranges::count(one.extras, lower(library.row->name)) != 0;
      });
    };
    return linked_.requires_libraries_of(toolkit_) &&
           std::ranges::all_of(libraries, [&](const auto& one) {
             const auto& library = one.second.from_vendor;
             return library && !one.second.installed && !is_required(*library);
           });
  }

  void report_opened() {
    const MissingLibraries& for_features = followed_.for_features.missing;
    if (result_.complete && !followed_.required.missing.empty()) {
      result_.complete = false;
      add("library-missing", Severity::error,
          lacking(Use::opened, followed_.required.missing, for_features));
    } else if (result_.complete && !for_features.empty()) {
      add("library-missing", Severity::warning, lacking(Use::features, for_features)).loss =
          Loss::features;
    }
    if (result_.complete && !followed_.mentioned.missing.empty()) {
      const MissingLibraries& missing = followed_.mentioned.missing;
      if (are_left_to_user(missing)) {
        add("library-missing", Severity::warning, lacking(Use::features, missing)).loss =
            Loss::features;
      } else {
        add("undetermined", Severity::warning, lacking(Use::mentioned, missing));
      }
    }
    if (result_.complete && !followed_.unversioned.empty()) {
      add("undetermined", Severity::warning,
          OffPath{OffPath::Kind::unversioned, followed_.unversioned});
    }
    // What installs a package's libraries brings the toolkit's tools too.
    for (const AbsentTool& absent : followed_.absent_tools) {
      const bool is_needed = absent.rule->need == LoadNeed::required;
      if (!result_.complete && !absent.rule->comes_with.empty()) continue;
      add("compiler-missing", is_needed ? Severity::error : Severity::warning, absent).loss =
          is_needed ? Loss::nothing : Loss::features;
    }
    if (followed_.lacks_compiler) add("library-missing", Severity::error, Fault::compiler_absent);
    result_.complete &= !followed_.lacks_compiler;
  }

  /// A file that the package can do without may lack an add-on, or be a build for another toolkit.
  /// If it lacks a core library that no other file has, more than an extra is lost.
  void report_missing_toolkit() {
    std::set<std::string> found;
    MissingLibraries missing;
    for (const LoadTree* tree : trees_) {
      missing.insert(tree->missing.begin(), tree->missing.end());
    }
    for (const LoadTree* tree : trees_) {
      if (missing.empty() || !tree->missing.empty()) continue;
      for (const std::string& member : tree->members) found.insert(library_stem(member));
    }
    std::erase_if(missing, [&](const auto& one) {
      return library_role(one.first) != LibraryRole::core ||
             found.contains(library_stem(one.first));
    });
    if (!missing.empty()) add("undetermined", Severity::warning, lacking(Use::toolkit, missing));
  }

  const LinkedPackage& linked_;
  const Toolkit& toolkit_;
  const Dependencies& followed_;
  Problems& problems_;
  std::vector<const LoadTree*> trees_;
  LoadJudgement result_;
};

}  // namespace

bool finds_wheels(const LinkedPackage& linked) {
  return linked.package->installer.is_conda() || !linked.data().install.libraries.empty() ||
         linked.requires_finder() || std::ranges::any_of(linked.rules, [](auto* one) {
           return !one->libraries.empty() && !one->first.empty();
         });
}

bool path_serves(const LinkedPackage& linked, const OffPath& off_path) {
  if (!linked.package->installer.where.platform.is_windows() || !linked.dependencies->python) {
    return true;
  }
  // What is preloaded has been loaded by its path, so its user is found by what it needs.
  return std::ranges::none_of(linked.dependencies->python->objects(), [&](const auto& object) {
    return object->load.search == DllSearch::python &&
           std::ranges::count(linked.binaries, object->binary->file, &Binary::file) != 0 &&
           std::ranges::any_of(off_path.libraries,
                               [&](auto& one) { return object->needs.contains(one.first); });
  });
}

LoadJudgement judge_loading(const LinkedPackage& linked, const Toolkit& toolkit,
                            Problems& problems) {
  return linked.dependencies ? LoadJudge(linked, toolkit, problems).run() : LoadJudgement();
}

}  // namespace whichgpu
