#include "software/install_site.hpp"

#include <algorithm>

#include "base/os/system.hpp"
#include "base/text/escape.hpp"
#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "software/catalogue/catalogue.hpp"
#include "software/package.hpp"
#include "whichgpu/error.hpp"

namespace whichgpu {
namespace {

/// `3.12` for `3.12`, `3.12.4`, `312`, `cp312` and `python3.12`.
std::string typed_python(std::string_view text) {
  std::string_view rest = trim(text);
  rest.remove_prefix(std::min(rest.find_first_not_of("cPpython "), rest.size()));
  const bool is_third = rest.starts_with('3');
  if (is_third) rest.remove_prefix(rest.starts_with("3.") ? 2 : 1);
  const auto minor = parse_integer<int>(rest.substr(0, rest.find('.')));
  if (is_third && minor >= 6 && minor < 100) return formatted("3.{}", *minor);
  throw Error(ErrorKind::invalid_argument,
              formatted("{} is not a version of Python; write one such as 3.12", in_quotes(text)));
}

std::string typed_processor(std::string_view text) {
  std::string name(trim(text));
  std::ranges::replace(name, '-', '_');
  std::string processor = processor_named(name);
  if (processor == "x86-64" || processor == "ARM64") return processor;
  throw Error(
      ErrorKind::invalid_argument,
      formatted("{} is not a processor of the catalogue; use x86_64 or aarch64", in_quotes(text)));
}

void add_installed(InstallSite& site, const Installation& installation,
                   const Toolchains& toolchains) {
  const Catalogue catalogue(site.installer.where.platform);
  for (const Distribution& one : installation.distributions.all()) {
    const bool is_catalogued =
        catalogue.has_package(one.name) || !facts_of_package(one.name).installed_as.empty();
    if (!is_catalogued || is_vendor_package(toolchains, one.name)) continue;
    const auto provenance = installation.provenance_of(one);
    InstalledBuild& build = site.installed.emplace_back(InstalledBuild{
        one.name, one.metadata().version, "", {one.name}, one.metadata().requirements});
    for (const Distribution* wheel : clashing_wheels(one, installation.distributions, toolchains)) {
      build.parts.push_back(wheel->name);
    }
    if (provenance->installer.tool == Installer::Tool::conda) {
      build.conda_name = provenance->name;
      site.conda = provenance->installer;
    } else {
      site.installer.tool = provenance->installer.tool;
    }
  }
}

}  // namespace

InstallSite install_site(const TargetOptions& options, const Toolchains& toolchains) {
  PythonEnvironment environment = python_environment(options.python);
  Platform platform = this_platform();
  if (options.os) platform.system = system_named(*options.os);
  if (!options.processor.empty()) platform.processor = typed_processor(options.processor);
  const std::string python =
      options.python_version.empty() ? environment.version : typed_python(options.python_version);
  // The system's Python says nothing about another machine's.
  const bool is_meant =
      !options.for_another_machine || environment.is_isolated || !options.python.empty();
  InstallSite site;
  if (is_meant && platform == this_platform() && python == environment.version) {
    const Installation installation(std::move(environment));
    site.installer = installation.wheel_installer();
    site.folder = installation.environment.own_site;
    add_installed(site, installation, toolchains);
  }
  Destination& where = site.installer.where;
  where.platform = platform;
  where.python = is_meant || !options.python_version.empty() ? python : "";
  where.glibc =
      options.for_another_machine || platform != this_platform() ? "" : os::c_library_version();
  return site;
}

}  // namespace whichgpu
