#include "answers/judge/inventory.hpp"

#include <algorithm>

#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "model/finding_codes.hpp"
#include "software/catalogue/catalogue.hpp"

namespace whichgpu {
namespace {

bool is_worth_judging(const DeviceCode& code) {
  return !code.unread.empty() || code.toolkit_major || kernel_containers(code) != 0 ||
         !code.folders.empty();
}

/// A vendor's library is replaced by itself if builds of it are known, else with what brought it.
std::shared_ptr<const Provenance> provenance_of(const DeviceCode& code,
                                                const Inventory& inventory) {
  if (!inventory.provenance || code.ownership != Ownership::vendors) return inventory.provenance;
  const auto library = vendor_library(toolchains(), code.file, code.toolkit_major);
  const PackageFacts& facts = facts_of_package(library ? library->wheel : "");
  if (facts.conda_builds.empty()) return inventory.provenance;
  const Installer& installer = inventory.provenance->installer;
  return std::make_shared<Provenance>(
      Provenance{installer.tool == Installer::Tool::conda ? facts.conda_name : library->wheel, "",
                 &facts, installer});
}

/// Loose images are alternatives for different GPUs, so they are judged as one file.
std::vector<DeviceCode> code_to_judge(const Inventory& inventory,
                                      const std::set<std::string>& unused_files) {
  std::vector<DeviceCode> files;
  std::map<std::string_view, DeviceCode> loose;
  const auto& followed = inventory.dependencies;
  const auto add = [&](const Binary& binary, std::optional<Ownership> ownership) {
    if (fits_any(short_name(binary.file), inventory.facts->optional_files)) return;
    for (const DeviceCode& code : binary.code) {
      if (inventory.contents.packaging != Packaging::file && !binary.is_host_file) {
        DeviceCode& all =
            loose.try_emplace(code.runtime, DeviceCode{code.runtime, inventory.source})
                .first->second;
        if (inventory.kind == TargetKind::package) {
          all.file = path_text(text_path(code.file).parent_path());
        }
        std::ranges::copy(code.groups, std::back_inserter(all.groups));
      } else if (is_worth_judging(code) &&
                 (!code.unread.empty() || !unused_files.contains(code.file))) {
        files.emplace_back(code).ownership = ownership.value_or(code.ownership);
      }
    }
  };
  for (const Binary& binary : inventory.contents.binaries) add(binary, std::nullopt);
  for (auto& entry : loose) files.push_back(std::move(entry.second));
  for (const std::string& runtime : inventory.facts->also_for) {
    const std::string_view name = runtime_named(runtime).name;
    files.push_back({.runtime = name, .file = inventory.source, .unread = name});
  }
  // Nothing more is known of such a compiler than that it is there for any of its runtime's GPUs.
  if (const auto& compiler = inventory.facts->compiler;
      compiler && runtime_named(compiler->runtime).toolchain.library == nullptr) {
    files.push_back(
        {.runtime = compiler->runtime, .file = compiler->name, .compiler = RunTimeCompiler()});
  }
  if (!followed) return files;
  for (DeviceCode& code : files) {
    if (code.toolkit_major || code.groups.empty() || followed->needed.members.empty()) continue;
    code.toolkit_major = followed->toolkit_major;
    code.toolkit_evidence = "opens " + short_name(followed->needed.members.front());
  }
  for (const Binary& library : followed->libraries) {
    const bool is_vendors = library_role(toolchains(), library.file) != LibraryRole::none;
    add(library, is_vendors ? Ownership::vendors : Ownership::loaded);
  }
  std::ranges::copy(followed->compilers, std::back_inserter(files));
  return files;
}

std::string description_of(const Inventory& inventory, const std::vector<DeviceCode>& device_code) {
  std::size_t files = 0;
  std::size_t containers = 0;
  for (const DeviceCode& code : device_code) {
    if (code.ownership != Ownership::own || code.groups.empty()) continue;
    ++files;
    for (const ContainerGroup& group : code.groups) containers += group.count;
  }
  std::vector<std::string> parts;
  if (!inventory.metadata.name.empty()) parts.push_back(title_of(inventory));
  if (files != 0) {
    parts.push_back(counted(containers, "container") + " of GPU code" +
                    (files > 1 ? " in " + counted(files, "file") : ""));
  }
  if (const auto& compiler = inventory.facts->compiler) {
    parts.push_back("compiles kernels with " + compiler->name);
  } else if (files == 0 && inventory.through.empty()) {
    parts.emplace_back("no GPU code of its own");
  }
  std::vector<std::string> through;
  for (const Inventory* worker : inventory.through) through.push_back(title_of(*worker));
  if (!through.empty()) parts.push_back("through " + join(through, " and "));
  return join(parts, ", ");
}

class Assessment {
 public:
  Assessment(const RuntimeView& view, const Runtime& runtime, Requirements& needs)
      : target_(*view.target),
        toolchain_(runtime.toolchain),
        is_refused_(!view.refusals.empty()),
        needs_(needs) {
    needs_.api = *runtime.api;
    needs_.findings = view.refusals;
  }

  void run(const TargetOptions& options) {
    notes_ = {.platforms = target_.platforms,
              .runs_here = options.follow_libraries &&
                           (target_.is_installed || !options.for_another_machine),
              .package = target_.provenance,
              .pypi_only = options.pypi_only};
    add(target_);
    needs_.description = description_of(target_, code_);
    if (target_.catalogued) describe_by_catalogue();
    for (const Inventory* worker : target_.through) {
      needs_.through.push_back(worker->provenance->name);
      add(*worker);
    }
    needs_.device_code = std::make_shared<const std::vector<DeviceCode>>(std::move(code_));
    needs_.build = std::make_shared<const BuildNotes>(std::move(notes_));
  }

 private:
  void describe_by_catalogue() {
    notes_.processor = target_.provenance->installer.where.platform.processor;
    needs_.description = catalogue_description(target_);
    needs_.variant = variant_of(target_);
    needs_.basis = target_.catalogued->builds.front()->facts().basis;
    needs_.catalogue_date = catalogue_date();
  }

  [[nodiscard]] bool is_extra(const Inventory& one) const {
    return whichgpu::is_extra(one, target_);
  }

  void add(const Inventory& one) {
    std::vector<Finding> findings =
        one.catalogued ? catalogue_findings(one, toolchain_) : installation_findings(one);
    if (one.unpicked) findings.push_back(unpicked_finding(one));
    const LoadJudgement loading =
        one.dependencies ? judge_loading(one, toolchain_) : LoadJudgement();
    std::ranges::copy(loading.findings, std::back_inserter(findings));
    notes_.has_gaps = notes_.has_gaps || loading.has_gaps;
    const std::string title =
        one.provenance && one.kind == TargetKind::package ? title_of(one) : "";
    for (DeviceCode& code : code_to_judge(one, loading.unused_files)) {
      code.provenance = provenance_of(code, one);
      code.package = title;
      code.is_extra = is_extra(one);
      code_.push_back(std::move(code));
    }
    const bool is_explained = !loading.complete || !one.absent_frameworks.empty() || one.unpicked ||
                              is_refused_ ||
                              std::ranges::count(one.facts->also_for, toolchain_.runtime) != 0 ||
                              (one.catalogued && !one.catalogued->lacking.empty());
    if (!one.has_kernels() && !is_explained) explain_lack_of_kernels(one, findings);
    if (one.uses_gpu() && !is_extra(one) && (!notes_.other_vendors || one.facts->framework)) {
      notes_.other_vendors = one.provenance;
    }
    for (Finding& finding : findings) {
      name_package(finding, title);
      set_fix(finding, fix_of(finding));  // So that its `fix` tells the commands too.
      if (is_extra(one) && finding.code == "undetermined") continue;
      needs_.findings.push_back(std::move(finding));
    }
  }

  void explain_lack_of_kernels(const Inventory& one, std::vector<Finding>& findings) {
    if (const DeviceCode* code = one.unread_build()) {
      const Runtime& runtime = runtime_named(code->runtime);
      const auto has_kernels = [](const Inventory* other) { return other->has_kernels(); };
      if (is_extra(one) ||
          (&one != &target_ && std::ranges::any_of(target_.through, has_kernels))) {
        return;
      }
      needs_.api = *runtime.api;
      notes_.other_vendors = one.provenance;
      findings.push_back(
          make_finding("undetermined", Severity::warning,
                       formatted("{} is built for {}, whose code whichgpu does not judge",
                                 title_of(one), code->unread),
                       {code->file}, ""));
    } else if (one.through.empty() || is_cpu_build(one)) {
      findings.push_back(explain_missing_code(one));
      if (!target_.uses_gpu()) notes_.shows_vendor = false;
      if (!notes_.to_replace || one.facts->framework) notes_.to_replace = one.provenance;
    }
  }

  const Inventory& target_;
  const Toolchain& toolchain_;
  bool is_refused_;
  Requirements& needs_;
  BuildNotes notes_;
  std::vector<DeviceCode> code_;
};

}  // namespace

std::string title_of(const Inventory& inventory) {
  const PackageMetadata& metadata = inventory.metadata;
  return metadata.name.empty() ? short_name(inventory.source)
                               : metadata.name + ' ' + metadata.version;
}

void name_package(Finding& finding, const std::string& title) {
  if (title.empty() || finding.summary.starts_with(title.substr(0, title.find(' ') + 1)) ||
      finding.code == "conflicting-packages" || finding.code == "documented-build") {
    return;
  }
  if (finding.summary.starts_with("it ")) {
    finding.summary.replace(0, 2, title);
  } else {
    finding.summary = title + ": " + finding.summary;
  }
}

Requirements requirements_of(const Inventory& inventory, std::string_view target,
                             const TargetOptions& options) {
  Requirements needs{std::string(target), inventory.kind, "a script", inventory.source};
  needs.version = inventory.metadata.version;
  if (inventory.is_script) {
    needs.findings.push_back(make_finding("undetermined", Severity::warning,
                                          formatted("{} is a script", target), {inventory.source},
                                          "Check the program or the Python package that it runs."));
    return needs;
  }
  std::vector<Requirements> parts;
  std::vector<DeviceCode> all_code;
  const std::vector<const Runtime*> served = runtimes_served(inventory);
  for (const Runtime* runtime : served) {
    const RuntimeView view(inventory, *runtime);
    Assessment(view, *runtime, parts.emplace_back(needs)).run(options);
    if (served.size() == 1) return std::move(parts.front());
    std::ranges::copy_if(*parts.back().device_code, std::back_inserter(all_code),
                         [&](const DeviceCode& code) {
                           return code.package.empty() || code.package == title_of(inventory);
                         });
  }
  needs = parts.front();
  if (!inventory.catalogued) needs.description = description_of(inventory, all_code);
  auto notes = std::make_shared<BuildNotes>(*needs.build);
  notes->parts = std::move(parts);
  needs.build = std::move(notes);
  return needs;
}

}  // namespace whichgpu
