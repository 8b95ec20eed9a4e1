#include "answers/wording/commands.hpp"

#include <algorithm>

#include "answers/wording/command_line.hpp"
#include "answers/wording/project_commands.hpp"
#include "base/os/system.hpp"
#include "base/text/format.hpp"
#include "base/text/windows_shell.hpp"

namespace whichgpu {
namespace {

using Tool = Installer::Tool;
using Action = Step::Action;

std::string installer_line(const Installer& installer, std::string_view verb, const Names& packages,
                           std::string_view options) {
  const bool is_named = !installer.environment.empty();
  const std::string place = shell_quoted(installer.name_of(installer.environment));
  const std::string python = place + (installer.skips_user_site ? " -s" : "");
  const std::string program = installer.tool == Tool::conda ? installer.conda_program
                              : installer.tool == Tool::uv  ? "uv pip"
                              : installer.lacks_pip         ? "pip --python " + place
                              : is_named                    ? python + " -m pip"
                                                            : "pip";
  std::string line = command_line(formatted("{} {}", program, verb), packages, options);
  if (!is_named || installer.tool == Tool::pip || installer.conda_program == "pixi") return line;
  return line + (installer.tool == Tool::uv ? " --python " : " -p ") + place;
}

std::string conda_line(const Step& step) {
  const bool again = step.action == Action::reinstall;
  if (step.installer.conda_program == "pixi") {
    return again ? command_line("pixi reinstall",
                                {std::string(split(step.items.front(), '=').front())})
                 : command_line("pixi add", step.items);
  }
  return installer_line(step.installer, "install", step.items,
                        again ? "--force-reinstall -y -c conda-forge" : "-y -c conda-forge");
}

std::string index_option(const Installer& installer, const Wheel& wheel) {
  if (wheel.index.empty()) return "";
  return installer.tool == Tool::uv ? "--torch-backend=" + wheel.variant
                                    : "--index-url " + wheel.index;
}

// PyTorch's index has little else. Named again, its builds stay as they are when the rest is added.
Names install_lines(const Step& step) {
  const Installer& installer = step.installer;
  auto groups = wheels_by_index(step.wheels);
  const auto indexes =
      std::ranges::count_if(groups, [](auto& one) { return !one.front().index.empty(); });
  const Names all = requirements_of(step.wheels);
  if (groups.size() == 1 || (indexes == 1 && installer.tool == Tool::uv)) {
    return {
        installer_line(installer, "install", all, index_option(installer, groups.front().front()))};
  }
  groups.resize(static_cast<std::size_t>(indexes));
  Names lines;
  for (const std::vector<Wheel>& group : groups) {
    lines.push_back(installer_line(installer, "install", requirements_of(group),
                                   index_option(installer, group.front())));
  }
  lines.push_back(installer_line(installer, "install", all, ""));
  return lines;
}

// A cache would give back the wheel that was compiled without the settings.
std::string reinstall_line(const Step& step) {
  const Wheel& wheel = step.wheels.front();
  const bool is_uv = step.installer.tool == Tool::uv;
  const std::string name = shell_quoted(wheel.required.name);
  Names options{is_uv ? "--reinstall-package " + name : "--force-reinstall", "--no-deps"};
  if (step.action == Action::compile) {
    options.insert(options.end(), {is_uv ? "--no-cache" : "--no-cache-dir", "--no-binary " + name});
  }
  if (!wheel.index.empty()) options.push_back(index_option(step.installer, wheel));
  return settings_prefix(step) + installer_line(step.installer, "install",
                                                requirements_of(step.wheels), join(options, " "));
}

// pip takes each `--platform` to the letter. uv has no such command, but runs pip without
// installing it.
std::string download_line(const Step& step) {
  std::string options = "--no-deps --only-binary :all: -d " + shell_quoted(step.label);
  if (const std::string& index = step.wheels.front().index; !index.empty()) {
    options += " --index-url " + shell_quoted(index);
  }
  const WheelPlatform& where = step.installer.where;
  if (step.installer.site.empty() && !where.python.empty() && !where.is_free_threaded) {
    options += " --python-version " + where.python;
  }
  const Platform& platform = where.platform;
  if (!step.installer.is_for_host && platform.is_windows()) options += " --platform win_amd64";
  for (const std::string_view tag :
       words("linux manylinux2014 manylinux_2_17 manylinux_2_24 manylinux_2_26 manylinux_2_27 "
             "manylinux_2_28 manylinux_2_31 manylinux_2_34 manylinux_2_35 manylinux_2_39")) {
    if (step.installer.is_for_host || platform.is_windows()) break;
    options +=
        formatted(" --platform {}_{}", tag, platform.processor == "ARM64" ? "aarch64" : "x86_64");
  }
  const Names wanted = requirements_of(step.wheels);
  if (step.installer.tool == Tool::uv) {
    return "uvx " + installer_line({}, "download", wanted, options);
  }
  return installer_line(step.installer, "download", wanted, options);
}

std::string path_line(const Step& step) {
  Names folders;
  for (const std::string& one : step.items) {
    folders.push_back(step.installer.name_of(text_path(one)));
  }
  if (step.installer.where.platform.is_windows()) return windows_path_command(folders);
  return formatted("export {0}={1}${{{0}:+:${0}}}",
                   step.action == Action::extend_variable ? step.label : "LD_LIBRARY_PATH",
                   shell_quoted(join(folders, ":")));
}

// An installer's cache may hold a wheel that was compiled for another framework. If a makers' page
// has no wheel, the installer must not turn to the source, which takes hours.
std::string outside_line(const Step& step) {
  const OutsideOptions& way = step.options;
  const PipRequirement& required = step.wheels.front().required;
  const bool is_uv = step.installer.tool == Tool::uv;
  Names options;
  if (way.replaces) {
    options.push_back(is_uv ? "--reinstall-package " + required.name
                            : "--force-reinstall --no-deps");
  }
  if (!way.is_isolated) options.emplace_back("--no-build-isolation");
  if (way.compiles) options.emplace_back(is_uv ? "--no-cache" : "--no-cache-dir");
  if (!way.compiles && way.url.empty()) options.push_back("--only-binary " + required.name);
  if (!way.links.empty()) options.push_back("--find-links " + way.links);
  if (!way.extra_index.empty()) options.push_back("--extra-index-url " + way.extra_index);
  const std::string wanted =
      way.url.empty() ? required.to_string() : required.name + " @ " + way.url;
  return settings_prefix(step) +
         installer_line(step.installer, "install", {wanted}, join(options, " "));
}

std::string apart_line(const Step& step) {
  const std::string folder = shell_quoted(step.label);
  if (!step.installer.is_conda()) {
    return installer_line(step.installer, "install", requirements_of(step.wheels),
                          "--target " + folder);
  }
  return command_line(
      formatted("{} create -y -c conda-forge -p {}", step.installer.conda_program, folder),
      step.items);
}

/// A download is for whichgpu to read, so it runs here. Any other step runs where the packages
/// will.
bool runs_on_windows(const Step& step) {
  if (step.action == Action::download && !step.installer.is_for_host) return os::is_windows;
  return step.installer.where.platform.is_windows();
}

class CommandLines {
 public:
  Names run(const Steps& steps) {
    for (const Step& step : steps) {
      const std::size_t first = lines_.size();
      switch (step.action) {
        case Action::uninstall: uninstall(step); break;
        case Action::download:
          lines_.insert(lines_.end(),
                        {download_line(step), "whichgpu check " + shell_quoted(step.label)});
          break;
        case Action::preload:
          lines_.push_back(export_command(Shell::posix, "LD_PRELOAD", step.items.front()));
          break;
        case Action::install_apart: lines_.push_back(apart_line(step)); break;
        case Action::install_by_system:
          lines_.push_back(command_line("sudo apt-get install", step.items));
          break;
        case Action::link: lines_.push_back(command_line("ln -s", step.items)); break;
        case Action::set_variable:
          lines_.push_back(export_command(Shell::posix, step.label, step.items.front()));
          break;
        case Action::extend_variable:
        case Action::add_to_library_path: lines_.push_back(path_line(step)); break;
        case Action::install_cpp_runtime:
          lines_.emplace_back("winget install --exact --id Microsoft.VCRedist.2015+.x64");
          break;
        default: install(step);
      }
      if (runs_on_windows(step) && step.action != Action::add_to_library_path &&
          step.action != Action::extend_variable) {
        reword_for_windows(first);
      }
    }
    return std::move(lines_);
  }

 private:
  void reword_for_windows(std::size_t first) {
    const Names posix(lines_.begin() + static_cast<std::ptrdiff_t>(first), lines_.end());
    lines_.resize(first);
    for (const std::string& line : posix) {
      std::ranges::move(windows_lines(line), std::back_inserter(lines_));
    }
  }

  // A new environment hides the system's packages, and cannot remove them. A project's tool removes
  // only what the project declares, and pixi's environment has no pip.
  void uninstall(const Step& step) {
    removed_ = step.items;
    const Installer& installer = step.installer;
    const bool is_only_listed = installer.project && installer.site.empty();
    if (installer.new_environment || installer.is_managed_by(Project::Manager::pixi) ||
        is_only_listed) {
      return;
    }
    lines_.push_back(installer_line(step.installer, "uninstall", step.items,
                                    step.installer.tool == Tool::pip ? "-y" : ""));
  }

  void enter_new_environment(const Step& step) {
    const NewEnvironment& made = *step.installer.new_environment;
    if (made.lacks_ensurepip) add_once(lines_, "sudo apt-get install python3-venv");
    const std::string folder = path_text(made.folder);
    add_once(lines_,
             command_line(shell_quoted(path_text(made.python)) + " -m venv --system-site-packages",
                          {folder}));
    add_once(lines_, command_line(".", {folder + "/bin/activate"}));
    for (const Wheel& wheel : step.wheels) {
      if (std::ranges::count(removed_, wheel.required.name) != 0) {
        lines_.push_back(reinstall_line({Action::reinstall, step.installer, {wheel}}));
      }
    }
  }

  void install(const Step& step) {
    const Installer& installer = step.installer;
    if (installer.new_environment) enter_new_environment(step);
    if (step.action == Action::install_outside) return lines_.push_back(outside_line(step));
    // Poetry has no command that installs a package again, and does not undo pip's doing so.
    const bool by_project =
        installer.project &&
        (step.action == Action::install || !installer.is_managed_by(Project::Manager::poetry));
    const Names lines = by_project                       ? project_lines(step, removed_)
                        : installer.is_conda()           ? Names{conda_line(step)}
                        : step.action == Action::install ? install_lines(step)
                                                         : Names{reinstall_line(step)};
    lines_.insert(lines_.end(), lines.begin(), lines.end());
    removed_.clear();
  }

  Names lines_;
  Names removed_;
};

}  // namespace

Names command_lines(const Steps& steps) { return CommandLines().run(steps); }

std::string_view library_path_variable(const Installer& installer) {
  return installer.where.platform.is_windows() ? "PATH" : "LD_LIBRARY_PATH";
}

}  // namespace whichgpu
