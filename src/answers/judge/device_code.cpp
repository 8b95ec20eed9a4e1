#include "answers/judge/device_code.hpp"

#include <algorithm>

#include "answers/judge/own_copies.hpp"
#include "base/text/strings.hpp"

namespace whichgpu {
namespace {

bool is_lack_of_code(const Problem& one) { return one.code == "no-device-code" && one.is_error(); }

/// Whether all of its code has an `a` or `f` suffix: a package's extra for some GPUs.
bool is_specialised_file(const DeviceCode& code) {
  return kernel_containers(code) != 0 &&
         std::ranges::all_of(code.groups, [](const ContainerGroup& group) {
           return group.link_stub || is_fast_path(group);
         });
}

void make_note(Problem& problem) {
  problem.severity = Severity::note;
  problem.loss = Loss::little;
}

/// Turns the errors of a file that the package can do without into a partial verdict, or into notes
/// if few would notice.
void soften(JudgedFile& file) {
  const DeviceCode& code = *file.code;
  const auto library = code.ownership == Ownership::vendors
                           ? vendor_library_of(code.file, code.toolkit_major)
                           : std::nullopt;
  const bool is_known_add_on = !library && code.ownership == Ownership::vendors &&
                               !classify_library(code.file).first->wheels;
  const bool is_minor =
      is_specialised_file(code) || is_known_add_on || (library && library->row->serves.empty());
  const std::string lost = library ? library->row->serves : "";
  for (Problem& problem : file.problems) {
    if (is_minor) make_note(problem);
    if (!problem.is_error()) continue;
    problem.severity = Severity::warning;
    problem.loss = Loss::features;
    problem.is_spared = problem.code == "no-device-code";
    problem.name = lost;
  }
  if (!is_minor &&
      std::ranges::count(file.problems, FindingCode("no-device-code"), &Problem::code) == 0) {
    file.problems.push_back({.code = "no-device-code",
                             .severity = Severity::warning,
                             .cause = Fault::features_lost,
                             .package = file.problems.front().package,
                             .file = code.file,
                             .name = lost,
                             .loss = Loss::features,
                             .device_code = &code});
  }
  file.level_needed.reset();
}

/// What the file has in common with its alternatives: the group that its data names, else its path
/// without the toolkit's version, as `libk_cuda#.so` for `libk_cuda128.so`, or `cu#/k.so` for
/// `cu13/k.so`. Empty unless the path names the major version that the file was really built for.
std::optional<std::string> family_of_alternatives(const DeviceCode& code) {
  if (!code.family.empty()) return code.family;
  if (!code.toolkit_major || code.ownership != Ownership::own) return std::nullopt;
  const std::string path = lower(code.file);
  const Names& tags = toolkit_of(code.runtime)->tags;
  std::string family;
  bool names_its_version = false;
  for (std::size_t at = 0; at < path.size();) {
    std::string_view before = family;
    if (before.ends_with('_') || before.ends_with('-')) before.remove_suffix(1);
    const bool is_digit = path[at] >= '0' && path[at] <= '9';
    if (!is_digit || std::ranges::none_of(tags, [&](auto& tag) { return before.ends_with(tag); })) {
      family += path[at++];
      continue;
    }
    names_its_version =
        std::string_view(path).substr(at).starts_with(std::to_string(*code.toolkit_major));
    at = std::min(path.find_first_not_of("0123456789._", at), path.size());
    family += '#';
  }
  return names_its_version ? std::optional(family) : std::nullopt;
}

/// For a family in which no file fits. If `cu12/k.so` lacks code for the GPU, and `cu13/k.so` both
/// lacks code and needs a newer driver, then only `cu12/k.so` is reported.
void excuse_the_worse(const std::vector<JudgedFile*>& family) {
  const auto errors_of = [](const JudgedFile* file) {
    std::set<std::string_view> codes;
    for (const Problem& one : file->problems) {
      if (one.is_error()) codes.insert(one.code.name());
    }
    return codes;
  };
  for (JudgedFile* file : family) {
    const auto own = errors_of(file);
    file->excused = std::ranges::any_of(family, [&](const JudgedFile* other) {
      const auto theirs = errors_of(other);
      return !theirs.empty() && theirs != own && std::ranges::includes(own, theirs);
    });
    if (!file->excused) continue;
    file->problems.clear();
    file->level_needed.reset();
  }
}

/// One file of a family is loaded. So a file that fits excuses the others, and the oldest driver
/// that runs any of them is enough.
void excuse_alternatives(std::vector<JudgedFile>& files) {
  std::map<std::string, std::vector<JudgedFile*>> families;
  for (JudgedFile& file : files) {
    if (const auto family = family_of_alternatives(*file.code)) families[*family].push_back(&file);
  }
  for (const auto& family : families) {
    const JudgedFile* fitting = nullptr;
    for (const JudgedFile* file : family.second) {
      if (file->fails() || file->containers == 0) continue;
      if (fitting == nullptr || file->level_needed < fitting->level_needed) fitting = file;
    }
    if (fitting == nullptr) {
      excuse_the_worse(family.second);
      continue;
    }
    for (JudgedFile* file : family.second) {
      if (file != fitting) file->level_needed.reset();
      file->excused = file->fails();
      if (!file->excused) continue;
      // A group that data names is known to choose the member that fits.
      if (!file->code->family.empty()) file->problems.clear();
      for (Problem& problem : file->problems) {
        make_note(problem);
        problem.alternative = fitting->code->file;
      }
    }
  }
}

/// A library's user can do nothing about a few kernels that are left as PTX, or made for some GPUs
/// only.
void drop_vendor_notes(JudgedFile& file) {
  const bool is_vendors = file.code->ownership == Ownership::vendors;
  std::erase_if(file.problems, [&](const Problem& one) {
    if (one.code == "jit-only") return is_vendors || one.severity == Severity::note;
    return is_vendors && one.code == "no-device-code" && !one.is_error();
  });
  for (Problem& one : file.problems) {
    if (one.code == "jit-only") make_note(one);
  }
}

bool can_be_spared(const JudgedFile& file, std::size_t working) {
  return can_stand_in(working, file.containers) ||
         (working != 0 && is_specialised_file(*file.code));
}

/// The package's own code decides. Only if it has none does that of its libraries, and a vendor's
/// last. A file that fails then refuses the device, unless a file that works can stand in for it.
void weigh_failures(std::vector<JudgedFile>& files, const LinkedPackage& package, bool is_extra) {
  Ownership deciding = Ownership::vendors;
  for (const JudgedFile& file : files) {
    if (file.containers != 0) deciding = std::min(deciding, file.code->ownership);
  }
  const auto largest = [&](const auto& counts) {
    std::size_t most = 0;
    for (const JudgedFile& file : files) {
      if (file.code->ownership == deciding && counts(file)) most = std::max(most, file.containers);
    }
    return most;
  };
  const std::size_t working = largest([](auto& file) { return !file.fails() && !file.excused; });
  for (JudgedFile& file : files) {
    const Ownership ownership = file.code->ownership;
    if (ownership > deciding || ownership == Ownership::vendors) drop_vendor_notes(file);
    // A file with no code of its own still runs the runtime that it links.
    const bool is_needed = ownership < deciding || file.code->compiler;
    // A few kernels around a far larger library are glue, as PennyLane's are around cuStateVec.
    const bool is_engine = ownership == Ownership::loaded && !is_specialised_file(*file.code) &&
                           file.containers > 10 * std::max<std::size_t>(working, 1);
    const bool spare = (ownership > deciding && !is_engine) || can_be_spared(file, working) ||
                       package.serves_features(file.code->file);
    if (file.fails() && (is_extra || (spare && !is_needed))) soften(file);
  }
  if (std::ranges::none_of(files, &JudgedFile::fails)) return;
  // Where the driver refuses every file, a module for other GPUs is no second reason.
  const std::size_t has_code = largest([](auto& file) {
    return file.fails() && std::ranges::none_of(file.problems, is_lack_of_code);
  });
  for (JudgedFile& file : files) {
    if (file.code->ownership == deciding && !file.code->compiler && can_be_spared(file, has_code)) {
      std::erase_if(file.problems, is_lack_of_code);
    }
  }
  // What would fail beside a refusal is of no interest.
  std::erase_if(files, std::not_fn(&JudgedFile::fails));
}

/// A framework also compiles kernels of its own, and calls libraries. If it has only PTX for a GPU,
/// those may not know the GPU. An installed framework's libraries are read, but not a listed one's.
bool needs_more_than_ptx(const Problem& problem, const Device& gpu) {
  const Package& package = *problem.package->package;
  if (problem.code != "jit-only" || problem.severity == Severity::note ||
      !package.rules->is_framework()) {
    return false;
  }
  const auto major = problem.device_code->toolkit_major;
  return (package.origin == PackageOrigin::catalogue && major &&
          *major < problem.build.least_toolkit) ||
         std::ranges::any_of(package.rules->conflicts, [&](const ConflictRule& rule) {
           return rule.jit_from && gpu.compute_capability >= rule.jit_from &&
                  release_meets(package.version(), rule.versions);
         });
}

void add_known_gaps(const LinkedPackage& linked, const Device& gpu, Problems& problems) {
  for (const ConflictRule& rule : linked.data().conflicts) {
    if (gpu.compute_capability && rule.generation == gpu.compute_capability->major &&
        release_meets(linked.package->version(), rule.versions)) {
      problems.push_back({.code = "architecture-unsupported",
                          .severity = Severity::warning,
                          .cause = Fault::known_gap,
                          .package = &linked,
                          .file = rule.versions,
                          .name = rule.loses,
                          .loss = Loss::features});
    }
  }
}

/// cuQuantum's Python requires CuPy, and a wheel for each of its engines. It can do without some of
/// those, but not without all.
bool has_lost_all_engines(const JudgeContext& context, const RuntimeView& view) {
  const LinkedPackage& target = *view.packages.front().package;
  if (!is_gpu_variant(target.package->name) ||
      std::ranges::any_of(target.binaries, &Binary::kernels)) {
    return false;
  }
  const Runtime& runtime = runtime_of(context.device);
  std::size_t engines = 0;
  for (const PackageCode& package : view.packages) {
    if (!package.is_extra || !is_gpu_variant(package.package->package->name)) continue;
    ++engines;
    const auto fails = [&](const DeviceCode* code) {
      return code->ownership == Ownership::own && code->runtime == runtime.name &&
             code->unread.empty() && !runtime.gate.files->unknown_architecture(context.device) &&
             judge_file(context, *package.package, *code).fails();
    };
    if (std::ranges::none_of(package.files, fails)) return false;
  }
  return engines > 1;
}

}  // namespace

Problems judge_device_code(const JudgeContext& context, const RuntimeView& view) {
  const Runtime& runtime = runtime_of(context.device);
  Problems problems;
  std::optional<Version> needed;
  const bool has_extras = !has_lost_all_engines(context, view);
  // What the target works through is to be put right before the target, which stands first.
  for (std::size_t at = 1; at <= view.packages.size(); ++at) {
    const PackageCode& package = view.packages[at % view.packages.size()];
    std::vector<JudgedFile> files;
    for (const DeviceCode* code : package.files) {
      if (code->runtime != runtime.name || !code->unread.empty()) continue;
      if (auto doubt = runtime.gate.files->unknown_architecture(context.device)) {
        return {problem_of(std::move(*doubt))};
      }
      files.push_back(judge_file(context, *package.package, *code));
    }
    std::ranges::stable_sort(files, [](const JudgedFile& a, const JudgedFile& b) {
      return std::pair(a.code->ownership, b.containers) <
             std::pair(b.code->ownership, a.containers);
    });
    excuse_alternatives(files);
    weigh_failures(files, *package.package, package.is_extra && has_extras);
    offer_own_copies(context, *package.package, files);
    if (!files.empty() && std::ranges::none_of(files, &JudgedFile::fails)) {
      add_known_gaps(*package.package, context.device, problems);
    }
    for (JudgedFile& file : files) {
      std::ranges::move(file.problems, std::back_inserter(problems));
      needed = std::max(needed, file.level_needed);
    }
  }
  const auto unproven = std::ranges::find_if(
      problems, [&](const Problem& one) { return needs_more_than_ptx(one, context.device); });
  if (unproven != problems.end()) {
    const LinkedPackage* framework = unproven->package;
    problems.push_back({"undetermined", Severity::warning, Fault::jit_unproven, framework});
  }
  if (!needed || !runtime.gate.driver || std::ranges::any_of(problems, &Problem::is_error)) {
    return problems;
  }
  if (auto finding = runtime.gate.driver->driver_needed(context, *needed)) {
    problems.push_back(problem_of(std::move(*finding)));
  }
  return problems;
}

}  // namespace whichgpu
