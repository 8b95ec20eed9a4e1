// Makes one answer of the judgements of a target's files.
#include "model/device_code.hpp"

#include <algorithm>
#include <map>

#include "answers/judge/inventory.hpp"
#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "model/finding_codes.hpp"

namespace whichgpu {
namespace {

struct JudgedFile {
  const DeviceCode* code;
  std::size_t containers;
  FileJudgement judgement;
  bool excused = false;  ///< It does not fit, but an alternative to it does.

  [[nodiscard]] bool fails() const {
    return std::ranges::any_of(judgement.findings,
                               [](const Finding& one) { return one.severity == Severity::error; });
  }
};

/// Whether all of its code has an `a` or `f` suffix: a package's extra for some GPUs.
bool is_specialised_file(const DeviceCode& code) {
  return kernel_containers(code) != 0 &&
         std::ranges::all_of(code.groups, [](const ContainerGroup& group) {
           return group.link_stub || std::ranges::none_of(group.images, [](const Image& image) {
                    return image.scope == ImageScope::portable;
                  });
         });
}

/// Turns the errors of a file that the target can do without into a partial verdict that says what
/// is lost, or into notes if few would notice.
void soften(JudgedFile& file) {
  const DeviceCode& code = *file.code;
  const auto library = code.ownership == Ownership::vendors
                           ? vendor_library(toolchains(), code.file, code.toolkit_major)
                           : std::nullopt;
  const bool is_minor = is_specialised_file(code) || (library && library->serves.empty());
  const std::string loss =
      (library ? std::string(library->serves) : "features that use " + short_name(code.file)) +
      " will fail";
  std::vector<Finding>& findings = file.judgement.findings;
  for (Finding& finding : findings) {
    if (is_minor) finding = {finding.code, Severity::note, finding.summary, finding.evidence};
    if (finding.severity != Severity::error) continue;
    finding.severity = Severity::warning;
    if (finding.code == "no-device-code") finding.summary += ", so " + loss;
  }
  if (std::ranges::count(findings, "no-device-code", &Finding::code) == 0 && !is_minor) {
    findings.push_back(make_finding("no-device-code", Severity::warning, loss, {code.file}, ""));
  }
  file.judgement.level_needed.reset();
}

/// What the file has in common with its alternatives: its path without the toolkit's version, as
/// `libk_cuda#.so` for `libk_cuda128.so`, or `cu#/k.so` for `cu13/k.so`. Empty unless the path
/// names the major version that the file was really built for.
std::optional<std::string> family_of_alternatives(const DeviceCode& code) {
  if (!code.family.empty()) return code.family;
  if (!code.toolkit_major || code.ownership != Ownership::own) return std::nullopt;
  const std::string path = lower(code.file);
  const auto& tags = runtime_named(code.runtime).toolchain.version_tags;
  std::string family;
  bool names_its_version = false;
  for (std::size_t at = 0; at < path.size();) {
    std::string_view before = family;
    if (before.ends_with('_') || before.ends_with('-')) before.remove_suffix(1);
    const bool is_digit = path[at] >= '0' && path[at] <= '9';
    if (!is_digit || std::ranges::none_of(tags, [&](auto tag) { return before.ends_with(tag); })) {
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

/// Of the builds of one library for several toolkits, one is loaded. So one that fits
/// excuses the others, and the oldest driver that runs any of them is enough.
void excuse_alternatives(std::vector<JudgedFile>& files) {
  std::map<std::string, std::vector<JudgedFile*>> families;
  for (JudgedFile& file : files) {
    if (const auto family = family_of_alternatives(*file.code)) families[*family].push_back(&file);
  }
  for (const auto& family : families) {
    const JudgedFile* fitting = nullptr;
    for (const JudgedFile* file : family.second) {
      if (file->fails() || file->containers == 0) continue;
      if (fitting == nullptr || file->judgement.level_needed < fitting->judgement.level_needed) {
        fitting = file;
      }
    }
    if (fitting == nullptr) continue;
    for (JudgedFile* file : family.second) {
      if (file != fitting) file->judgement.level_needed.reset();
      if (!file->fails()) continue;
      file->excused = true;
      for (Finding& finding : file->judgement.findings) {
        finding.severity = Severity::note;
        finding.commands.clear();
        finding.fix = formatted("This matters only if it is loaded in place of {}, which fits.",
                                short_name(fitting->code->file));
      }
    }
  }
}

/// What a library's user can do nothing about: a few kernels left as PTX, or made for some GPUs
/// only.
void drop_small_print(JudgedFile& file) {
  const bool is_vendors = file.code->ownership == Ownership::vendors;
  std::erase_if(file.judgement.findings, [&](const Finding& one) {
    if (one.code == "jit-only") return is_vendors || one.severity == Severity::note;
    return is_vendors && one.code == "no-device-code" && one.severity != Severity::error;
  });
  for (Finding& one : file.judgement.findings) {
    if (one.code == "jit-only") one = {one.code, Severity::note, one.summary, one.evidence};
  }
}

bool can_be_spared(const JudgedFile& file, std::size_t working) {
  return can_stand_in(working, file.containers) ||
         (working != 0 && is_specialised_file(*file.code));
}

/// Where the driver refuses every file, a module for other GPUs is no second reason.
void drop_lesser_gaps(std::vector<JudgedFile>& files, Ownership deciding) {
  const auto is_lack_of_code = [](const Finding& one) {
    return one.code == "no-device-code" && one.severity == Severity::error;
  };
  std::size_t has_code = 0;
  for (const JudgedFile& file : files) {
    if (file.code->ownership == deciding && file.fails() &&
        std::ranges::none_of(file.judgement.findings, is_lack_of_code)) {
      has_code = std::max(has_code, file.containers);
    }
  }
  for (JudgedFile& file : files) {
    if (file.code->ownership == deciding && !file.code->compiler && can_be_spared(file, has_code)) {
      std::erase_if(file.judgement.findings, is_lack_of_code);
    }
  }
}

/// The target's own code decides. Only if it has none does that of its libraries, and a vendor's
/// last. A file that fails then refuses the device, unless one that works can stand in for it.
void weigh_failures(std::vector<JudgedFile>& files) {
  Ownership deciding = Ownership::vendors;
  for (const JudgedFile& file : files) {
    if (file.containers != 0) deciding = std::min(deciding, file.code->ownership);
  }
  std::size_t working = 0;
  for (const JudgedFile& file : files) {
    if (file.code->ownership == deciding && !file.fails() && !file.excused) {
      working = std::max(working, file.containers);
    }
  }
  for (JudgedFile& file : files) {
    const Ownership ownership = file.code->ownership;
    if (ownership > deciding || ownership == Ownership::vendors) drop_small_print(file);
    if (!file.fails()) continue;
    // A file with no code of its own still runs the runtime that it links.
    const bool is_needed = ownership < deciding || file.code->compiler;
    const bool spare = ownership > deciding || can_be_spared(file, working);
    if (file.code->is_extra || (spare && !is_needed)) soften(file);
  }
  // What would fail beside a refusal is of no interest.
  if (std::ranges::none_of(files, &JudgedFile::fails)) return;
  drop_lesser_gaps(files, deciding);
  std::erase_if(files, [](const JudgedFile& file) { return !file.fails(); });
}

/// An extension is built for its framework's toolkit. Where both fail alike, the framework's fix
/// has to come first, and mostly serves both.
void follow_framework(const std::vector<JudgedFile>& earlier, std::vector<JudgedFile>& files) {
  const auto lends = [](const JudgedFile& one) {
    return one.fails() && one.code->provenance && !one.code->provenance->facts->lends.empty();
  };
  const auto framework = std::ranges::find_if(earlier, lends);
  if (framework == earlier.end()) return;
  const std::vector<Finding>& causes = framework->judgement.findings;
  for (JudgedFile& file : files) {
    for (Finding& finding : file.judgement.findings) {
      const auto cause = std::ranges::find(causes, finding.code, &Finding::code);
      if (cause != causes.end()) set_fix(finding, fix_of(*cause));
    }
  }
}

/// Files that need a newer driver are all told the one that serves the most demanding.
void agree_on_driver(std::vector<JudgedFile>& files) {
  const auto needs_driver = [](const Finding& one) {
    return one.severity == Severity::error && find_finding_code(one.code)->reason == reason_driver;
  };
  const JudgedFile* most = nullptr;
  for (const JudgedFile& file : files) {
    if (std::ranges::none_of(file.judgement.findings, needs_driver)) continue;
    if (most == nullptr || file.judgement.level_needed > most->judgement.level_needed) most = &file;
  }
  if (most == nullptr) return;
  const Fix fix = fix_of(*std::ranges::find_if(most->judgement.findings, needs_driver));
  for (JudgedFile& file : files) {
    for (Finding& finding : file.judgement.findings) {
      if (needs_driver(finding)) set_fix(finding, fix);
    }
  }
}

/// One finding for each code and severity, from the largest file; it names the others.
void merge_file_findings(const std::vector<JudgedFile>& files, std::vector<Finding>& findings) {
  constexpr std::size_t most_named = 8;
  struct Merged {
    Finding finding;
    const DeviceCode* first;
    std::vector<std::string> others;
  };
  std::vector<Merged> merged;
  for (const JudgedFile& file : files) {
    for (const Finding& finding : file.judgement.findings) {
      const auto same = std::ranges::find_if(merged, [&](const Merged& one) {
        return one.finding.code == finding.code && one.finding.severity == finding.severity &&
               one.first != file.code && one.first->package == file.code->package &&
               one.finding.commands == finding.commands;
      });
      if (same == merged.end()) {
        merged.push_back({finding, file.code, {}});
      } else if (same->others.empty() || same->others.back() != short_name(file.code->file)) {
        same->others.push_back(short_name(file.code->file));
      }
    }
  }
  for (Merged& one : merged) {
    if (!one.others.empty()) {
      one.finding.evidence.push_back("also: " + some_of(one.others, most_named));
    }
    // A vendor's library is one cause, whichever packages load it.
    if (one.first->ownership != Ownership::vendors || one.finding.severity == Severity::error) {
      name_package(one.finding, one.first->package);
    }
    findings.push_back(std::move(one.finding));
  }
}

}  // namespace

void judge_device_code(const JudgedCase& judged, std::vector<Finding>& findings) {
  const Runtime& runtime = runtime_of(judged.device);
  if (!judged.requirements.device_code) return;
  std::vector<std::vector<JudgedFile>> packages;
  for (const DeviceCode& code : *judged.requirements.device_code) {
    if (code.runtime != runtime.name || !code.unread.empty()) continue;
    if (auto doubt = runtime.gate.unknown_architecture(judged.device)) {
      return findings.push_back(std::move(*doubt));
    }
    if (packages.empty() || packages.back().front().code->package != code.package) {
      packages.emplace_back();
    }
    packages.back().push_back({&code, code.compiler ? 1 : kernel_containers(code),
                               runtime.gate.judge_file(judged, code)});
  }
  // The target's own code stands first, but what it works through is to be put right before it.
  if (packages.size() > judged.requirements.through.size()) {
    std::rotate(packages.begin(), packages.begin() + 1, packages.end());
  }
  std::vector<JudgedFile> files;
  for (std::vector<JudgedFile>& package : packages) {
    std::ranges::stable_sort(package, [](const JudgedFile& a, const JudgedFile& b) {
      return std::pair(a.code->ownership, b.containers) <
             std::pair(b.code->ownership, a.containers);
    });
    excuse_alternatives(package);
    weigh_failures(package);
    follow_framework(files, package);
    std::ranges::move(package, std::back_inserter(files));
  }
  agree_on_driver(files);
  merge_file_findings(files, findings);
  if (std::ranges::any_of(files, &JudgedFile::fails)) return;
  std::optional<Version> needed;
  for (const JudgedFile& file : files) needed = std::max(needed, file.judgement.level_needed);
  if (auto finding = needed ? runtime.gate.driver_needed(judged, *needed) : std::nullopt) {
    findings.push_back(std::move(*finding));
  }
}

}  // namespace whichgpu
