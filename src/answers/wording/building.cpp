#include "answers/wording/building.hpp"

#include <algorithm>

#include "base/text/escape.hpp"
#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "model/enum_names.hpp"

namespace whichgpu {
namespace {

std::string toolkit_name() { return toolkit_of(compiler_rules().runtime)->name; }

/// `/usr/bin/gcc`, or `/usr/bin/gcc-14, by CC`.
std::string chosen_text(const FilePath& program, const ToolChoice& choice) {
  return path_text(program) + (choice.variable.empty() ? "" : ", by " + choice.variable);
}

/// The Visual Studio that has this `_MSC_VER`, which is the name that its users know.
std::string visual_studio_of(int version) {
  if (version < 1930) return version < 1920 ? "Visual Studio 2017" : "Visual Studio 2019";
  if (version < 1940) return formatted("Visual Studio 2022 17.{}", version - 1930);
  return version < 1950 ? "Visual Studio 2022" : "Visual Studio 2026";
}

std::string places_of(const Builder& builder, const Platform& platform) {
  Names places;
  for (const std::string& place : builder.finds) {
    if (contains(place, "*") || (place.starts_with('/') && platform.is_windows())) continue;
    places.push_back(place.starts_with('$') ? place.substr(1, place.find('/') - 1) : place);
  }
  return join(places, ", ");
}

class ToolWording {
 public:
  ToolWording(const BuildFault& fault, const BuildSetup& setup, const Device* gpu)
      : fault_(fault), setup_(setup), gpu_(gpu) {}

  [[nodiscard]] Account run() const {
    if (fault_.kind <= BuildFaultKind::file_absent) return of_toolkit();
    if (fault_.kind <= BuildFaultKind::glibc_too_new) return of_host();
    if (fault_.kind <= BuildFaultKind::framework_refuses_host) return of_framework();
    return fault_.kind <= BuildFaultKind::list_misses_gpu ? of_list() : of_gpu();
  }

 private:
  using enum BuildFaultKind;

  [[nodiscard]] std::string nvcc() const { return setup_.toolkit->title(); }
  [[nodiscard]] std::string where_nvcc() const {
    return chosen_text(setup_.toolkit->program, setup_.toolkit_choice);
  }
  [[nodiscard]] const FrameworkLimits& framework() const { return *setup_.request.framework; }
  [[nodiscard]] std::string capability() const { return gpu_->compute_capability->to_string(); }
  [[nodiscard]] std::string some_toolkit() const {
    const auto& own = setup_.request.framework;
    return own ? formatted("a {} {} toolkit", toolkit_name(), own->toolkit->major)
               : formatted("a {} toolkit", toolkit_name());
  }

  [[nodiscard]] Account of_absent_files() const {
    const NeededFile& first = *fault_.files.front();
    Names names;
    for (const NeededFile* file : fault_.files) names.push_back(file->name());
    const std::string lost =
        first.serves.empty() || setup_.request.is_at_run_time ? "" : first.serves + " will fail: ";
    const std::string all = some_of(names, 4);
    if (!first.program.empty()) {
      return {formatted("{}{} is not on PATH", lost, all), {}, "Install it."};
    }
    if (!first.python_header.empty()) {
      return {formatted("{}Python's header {} is not installed", lost, all),
              {},
              setup_.platform.is_windows()
                  ? "Copy the folders include and libs from a full Python of the same version."
                  : "Install python3-dev on Debian and Ubuntu, or python3-devel on Fedora."};
    }
    const bool is_library = !first.library.empty();
    return {formatted("{}the {} would not find {}", lost, is_library ? "linker" : "compiler", all),
            {"with " + where_nvcc()},
            formatted("Install the toolkit's {}, or add their folder to {}.",
                      is_library ? "libraries" : "headers", is_library ? "LIBRARY_PATH" : "CPATH")};
  }

  [[nodiscard]] Account of_stray_parts() const {
    Names evidence{where_nvcc()};
    Names parts;
    for (const StrayPart& part : setup_.toolkit->stray_parts) {
      parts.push_back(
          formatted("{} of {}", path_text(part.file.filename()), part.version.to_string()));
      evidence.push_back(path_text(part.file));
    }
    return {
        formatted("{} has {}, {}", nvcc(), join(parts, " and "),
                  fault_.kind == old_assembler ? "so ptxas cannot read the PTX that cicc writes"
                                               : "and may not work with parts of another version"),
        evidence, "Install all of the toolkit at one version."};
  }

  [[nodiscard]] Account of_toolkit() const {
    const std::string& name = compiler_rules().name;
    const ToolChoice& choice = setup_.toolkit_choice;
    switch (fault_.kind) {
      case no_toolkit:
        if (choice.variable.empty()) {
          return {name + " is not found",
                  {"looked at " + places_of(setup_.builder(), setup_.platform)},
                  formatted("Install {}, or have the builder find the one that you have.",
                            some_toolkit())};
        }
        return {
            formatted("{} is {}, which has no {}", choice.variable, in_quotes(choice.value), name),
            {},
            formatted("Set {} to {}{}.", choice.variable,
                      fits_any('$' + choice.variable, setup_.builder().finds)
                          ? formatted("the {} of ", name)
                          : "",
                      some_toolkit())};
      case toolkit_unread:
        return {formatted("cannot tell which {} {} is", name, path_text(setup_.toolkit->program))};
      case no_profile:
        return {formatted("{} cannot find its parts, as no {}.profile lies beside {}", nvcc(), name,
                          path_text(setup_.toolkit->binary)),
                {"a link to it from another folder does not work"},
                "Use the toolkit's own bin folder."};
      case parts_absent:
        return {formatted("{} lacks {}", nvcc(), join(setup_.toolkit->absent_parts, ", ")),
                {where_nvcc()},
                "Install the whole toolkit."};
      case file_absent: return of_absent_files();
      default: return of_stray_parts();
    }
  }

  [[nodiscard]] Account of_host() const {
    const HostCompiler* host = fault_.is_of_cxx ? setup_.cxx : setup_.host;
    const ToolChoice& choice = fault_.is_of_cxx ? setup_.cxx_choice : setup_.host_choice;
    if (host == nullptr && !choice.variable.empty()) {
      return {
          formatted("{} names {}, which is no program", choice.variable, in_quotes(choice.value)),
          {},
          formatted("Unset {}, or have it name one compiler.", choice.variable)};
    }
    if (host == nullptr) {
      return {formatted("no C++ compiler is found: {} is not on PATH", choice.value),
              {},
              setup_.platform.is_windows()
                  ? "Install Visual Studio's C++ build tools, and use its x64 Native Tools prompt."
                  : "Install g++."};
    }
    const Names evidence{chosen_text(host->program, choice)};
    const std::string limit = HostCompiler{.kind = host->kind, .version = fault_.limit}.title();
    const std::string product =
        host->kind == HostKind::msvc ? visual_studio_of(fault_.limit) : limit;
    switch (fault_.kind) {
      case host_unread:
        return {
            formatted("cannot tell whether {} accepts {}", compiler_rules().name, host->title()),
            evidence};
      case host_lacks_cxx:
        return {host->title() + " cannot compile C++, as its cc1plus is not installed", evidence,
                formatted("Install g++ {}.", *host->version)};
      case host_too_new:
        return {
            formatted("{} is too new for {}, which accepts up to {}", host->title(), nvcc(), limit),
            evidence, formatted("Use {} or older, or a newer toolkit.", product)};
      case host_too_old:
        return {formatted("{} is too old for {}, which needs {}", host->title(),
                          host->kind == HostKind::msvc ? nvcc() : framework().title(), limit),
                evidence, formatted("Use {} or newer.", product)};
      default:
        return {formatted("glibc {} is too new for {}: their headers declare {} differently",
                          setup_.glibc->to_string(), nvcc(), setup_.toolkit->clash->function),
                evidence,
                formatted("Use a newer toolkit, or a compiler that brings a glibc before {}, as "
                          "conda's gcc does.",
                          setup_.toolkit->clash->glibc.to_string())};
    }
  }

  [[nodiscard]] Account of_framework() const {
    const std::string title = framework().title();
    const ToolkitVersion& own = *framework().toolkit;
    const std::string built = formatted("{} {}{}", own.toolkit->name, own.major,
                                        own.minor ? formatted(".{}", *own.minor) : "");
    switch (fault_.kind) {
      case other_runtime:
        return {
            formatted("{} is built for {}, whose compiler whichgpu does not judge", title, built)};
      case other_major:
        return {formatted("{} is of another major version than the {} that {} was built with",
                          nvcc(), built, title),
                {where_nvcc()},
                formatted("Use {}, or a {} that was built with this one.", some_toolkit(),
                          framework().name)};
      case other_minor:
        return {
            formatted("{} will warn that {} is not its own {}, and go on", title, nvcc(), built)};
      case minor_refused:
        return {formatted("its own table does not let {} stand in for the {} of {}", nvcc(), built,
                          title),
                {where_nvcc()},
                formatted("Use {}, or a newer release of the package.", built)};
      case standard_unknown:
        return {formatted("{} compiles its extensions as C++{}, which {} does not know", title,
                          framework().standard, nvcc()),
                {where_nvcc()},
                "Use a newer toolkit."};
      default:
        return {formatted("{} refuses {} with {}, by a table of its own", title,
                          setup_.cxx->title(), nvcc()),
                {chosen_text(setup_.cxx->program, setup_.cxx_choice)},
                formatted("Use {} or older.",
                          HostCompiler{.kind = setup_.cxx->kind, .version = fault_.limit}.title())};
    }
  }

  [[nodiscard]] Account of_list() const {
    const std::string& variable = setup_.builder().list_variable;
    const Names evidence{formatted("{}={}", variable, in_quotes(setup_.list_value))};
    const std::string advice = formatted("Set {} to your GPUs' architectures, as in {}.", variable,
                                         setup_.request.framework ? "8.0;9.0" : "80;90");
    switch (fault_.kind) {
      case list_refused:
        return {formatted("{} has {}, which {} does not accept", variable,
                          in_quotes(*setup_.list.refused),
                          setup_.request.framework ? framework().title() : setup_.builder().name),
                evidence, advice};
      case list_beyond_toolkit:
        return {formatted("{} asks for sm_{}, which {} does not know", variable,
                          fault_.architecture, nvcc()),
                evidence, advice};
      case list_unset:
        return {formatted("{} names no architecture, so the build {}", variable,
                          setup_.sees_gpu ? "would be for this machine's GPUs"
                                          : "would ask the GPUs, and fail since none is here"),
                {},
                advice};
      default:
        return {
            formatted("{} has nothing that runs on compute capability {}", variable, capability()),
            evidence, advice};
    }
  }

  [[nodiscard]] Account of_unknown_gpu() const {
    const ComputeCapability wanted = *gpu_->compute_capability;
    const bool is_dropped = std::ranges::all_of(
        setup_.toolkit->targets,
        [&](const std::string& one) { return ComputeCapability::parse(one) > wanted; });
    return {formatted("{} is too {} for compute capability {}: it does not know sm_{}", nvcc(),
                      is_dropped ? "new" : "old", capability(), fault_.architecture),
            {where_nvcc()},
            formatted("Use {} toolkit.", is_dropped ? "an older" : "a newer")};
  }

  [[nodiscard]] Account of_gpu() const {
    if (fault_.kind == gpu_unknown) return of_unknown_gpu();
    if (fault_.kind == framework_lacks_gpu) {
      return {
          formatted("{} itself has no code for compute capability {}", framework().title(),
                    capability()),
          {},
          formatted("Replace it first; `whichgpu check {}` gives the commands.", framework().name)};
    }
    const std::string driver =
        formatted("a driver for {} {}", toolkit_name(), fault_.driver_level->to_string());
    if (fault_.kind == driver_too_old) {
      const auto& own = setup_.request.framework;
      const bool is_framework_too_new =
          own && own->toolkit && own->toolkit->major > fault_.driver_level->major_number();
      return {formatted("{} makes code that {} cannot run", nvcc(), driver),
              {where_nvcc()},
              formatted("Use a {} {} toolkit{}, or update the driver.", toolkit_name(),
                        fault_.driver_level->major_number(),
                        is_framework_too_new ? " and a " + own->name + " for it" : "")};
    }
    const std::string& variable = setup_.builder().list_variable;
    const std::string target = "sm_" + BuildArchitecture{*gpu_->compute_capability}.name();
    return {formatted("{} only PTX of {} for this GPU, which {} cannot compile",
                      fault_.kind == ptx_too_new ? variable + " gives"
                                                 : "a build that names no architecture may have",
                      nvcc(), driver),
            {},
            variable.empty() ? formatted("Compile with `-arch={}`.", target)
                             : formatted("Have {} name this GPU, or update the driver.", variable)};
  }

  const BuildFault& fault_;
  const BuildSetup& setup_;
  const Device* gpu_;
};

BuildTool toolkit_tool(const ToolkitInstall& toolkit, std::string role, std::string chosen_by) {
  return {std::move(role),
          compiler_rules().name,
          toolkit.version ? toolkit.version->to_string() : "",
          path_text(toolkit.program),
          std::move(chosen_by),
          std::string(enum_name(toolkit.origin))};
}

BuildTool host_tool(const HostCompiler& host, std::string role, const ToolChoice& choice) {
  const std::string title = host.title();
  const std::size_t blank = host.version ? title.find(' ') : title.npos;
  return {
      std::move(role),         title.substr(0, blank), host.version ? title.substr(blank + 1) : "",
      path_text(host.program), choice.variable,        host.sysroot.empty() ? "system" : "conda"};
}

}  // namespace

Account account_of_tools(const BuildFault& fault, const BuildSetup& setup, const Device* gpu) {
  return ToolWording(fault, setup, gpu).run();
}

Account account_of_build(const Judgement& judgement, const Problem& problem) {
  const auto& fault = std::get<BuildFault>(problem.cause);
  const BuildUse& use = *problem.package->build;
  const std::string title = problem.package->package->title();
  if (fault.kind == BuildFaultKind::gpu_too_old) {
    return {formatted("{} needs compute capability {} or higher; this GPU has {}", title,
                      use.rule->oldest_gpu->to_string(),
                      judgement.device->compute_capability->to_string()),
            {},
            "Use a newer GPU; no build or driver changes this."};
  }
  Account account = account_of_tools(fault, use.setup, judgement.device);
  if (!use.source.empty()) {
    account.summary = formatted("{} ships CUDA sources, and could not compile them here: {}", title,
                                account.summary);
    account.evidence.push_back(use.source);
    account.advice =
        "That matters only if it compiles them. `whichgpu check --build` gives the fix.";
  } else if (use.is_asked_at_import && fault.kind == BuildFaultKind::no_toolkit) {
    account.summary =
        formatted("{} cannot be imported on a machine with a GPU, since it then runs {}: {}", title,
                  compiler_rules().name, account.summary);
  } else if (use.rule != nullptr && problem.is_doubt()) {
    account.summary =
        formatted("{} compiles {} when it runs: {}", title, use.rule->serves, account.summary);
  } else if (use.rule != nullptr) {
    account.summary = formatted(
        "{} cannot compile {}{}: {}", title, use.rule->serves,
        use.need == LoadNeed::optional ? ", beyond those that are prebuilt" : "", account.summary);
  }
  return account;
}

Account account_of_compile(const LinkedPackage& linked, const TrialOutcome& outcome) {
  const std::string nvcc = linked.build->setup.toolkit->title();
  if (outcome.timed_out) {
    return {
        formatted("{} did not compile a small kernel within {:g} s", nvcc, outcome.seconds_allowed),
        {},
        "Give it longer with `--timeout`."};
  }
  const Names& lines = outcome.error;
  return {formatted("{} cannot compile a small kernel: {}", nvcc,
                    lines.empty() ? "it ended with " + outcome.ending : lines.front()),
          {lines.begin() + (lines.empty() ? 0 : 1), lines.end()},
          "The tools' files show no cause, so go by those words."};
}

std::string builder_title(const BuildSetup& setup) {
  const auto& framework = setup.request.framework;
  return (framework ? framework->title() + "'s " : "") + setup.builder().title;
}

std::vector<BuildTool> tools_of(const LinkedPackage& linked) {
  std::vector<BuildTool> tools;
  if (!linked.build || !linked.build->source.empty()) return tools;
  const BuildSetup& setup = linked.build->setup;
  if (setup.toolkit != nullptr) {
    tools.push_back(toolkit_tool(*setup.toolkit, "compiler", setup.toolkit_choice.variable));
  }
  if (setup.host != nullptr) {
    tools.push_back(host_tool(*setup.host, "host-compiler", setup.host_choice));
  }
  if (setup.cxx != nullptr && setup.cxx != setup.host) {
    tools.push_back(host_tool(*setup.cxx, "cxx-compiler", setup.cxx_choice));
  }
  if (linked.package->kind != TargetKind::build) return tools;
  for (const ToolkitInstall* other : linked.build->tools->installed_toolkits()) {
    if (setup.toolkit == nullptr || other->real_binary != setup.toolkit->real_binary) {
      tools.push_back(toolkit_tool(*other, "other-toolkit", ""));
    }
  }
  return tools;
}

}  // namespace whichgpu
