// What the rules find. No rule reads or writes a problem's sentences: `wording` makes those last.
#pragma once

#include <variant>

#include "answers/judge/build_fault.hpp"
#include "model/finding_codes.hpp"
#include "runtimes/gate.hpp"
#include "software/link/linked_package.hpp"
#include "software/trial/outcome.hpp"

namespace whichgpu {

/// A cause that the problem's package, `file` and `name` describe in full.
enum class Fault {
  framework_absent,
  framework_unchosen,
  variant_absent,
  compiler_absent,
  toolkit_unknown,
  audit_library,
  imports_unread,  ///< `file` is for another system than its environment.
  other_vendors_build,
  cpu_build,
  has_plugin,  ///< It is a CPU build, and the package `name` can give it a GPU.
  no_gpu_use,
  script,
  rests_on_host,
  kept_off,       ///< `name` says why no trial was put on the device.
  features_lost,  ///< `file` cannot be used, and the package can do without it.
  jit_unproven,   ///< The driver can compile its PTX, but it is older than the GPU in other ways.
  known_gap,      ///< `name` fails on this GPU in the releases that the specifier `file` names.
  // `name` is the runtime or the API for which `file` has code that is not read.
  only_unread_code,
  unread_build,
  unread_backend,
  through_api,  ///< No code is in question, since every adapter that has the API runs it.
  // These concern a package that is not installed.
  build_unknown,
  need_unknown,
  requirement_unpublished,
  python_unserved,
  glibc_too_old,
  libraries_not_brought,
  libraries_off_path,
  toolkit_not_judged,
  system_not_judged,
  documented_build,
};

struct LibrariesLacking {
  enum class Use { linked, opened, features, mentioned, toolkit, delayed };
  Use use;
  MissingLibraries libraries;    ///< All that one command should bring.
  Names named;                   ///< Those of them that cause the problem.
  MissingLibraries with_others;  ///< If not empty, also those that the package's other files lack.
};

/// Why a package with no kernels may use a GPU all the same.
struct GpuSign {
  enum class Kind {
    links,
    gpu_compiler,
    constants,
    not_compiled,
    requirement,
    import,
    ships,
    unread_needs
  };
  Kind kind;
  std::string file;
  std::string name;
};

/// Libraries that are there, but that the package may not get.
struct OffPath {
  enum class Kind {
    in_wheels,      ///< They are found only if something loads them first.
    borrowed,       ///< The same, and their package has nothing to do with this one.
    unversioned,    ///< They are found, but may be another toolkit's.
    dll_directory,  ///< They are found only if their folder is given to `os.add_dll_directory`.
    activation,     ///< They are found only while the conda environment is active.
  };
  Kind kind;
  std::map<std::string, FilePath> libraries;
};

enum class InterfaceFault { used, libraries_absent, driver_absent, vendor_unknown };

struct TrialFailure {
  const TrialOutcome* outcome;
};

struct WrongPlatform {
  Platform wanted;
  std::optional<Platform> image;  ///< Set if the whole image is for that other platform.
};

/// A `Finding` is the account of a runtime's rule, of `doctor` or of a caller. It is passed on
/// unread.
using Cause = std::variant<Finding, Fault, Conflict, Overlap, Shadowing, LibrariesLacking, GpuSign,
                           WrongPlatform, WrongDevice, Damage, Unmet, AbsentSymbol, CpuSetting,
                           OffPath, AbsentTool, OptionalHelper, InterfaceFault, TrialFailure,
                           CppRuntimeFault, BuildFault>;

/// What a problem that refuses no device costs.
enum class Loss {
  nothing,
  features,  ///< The verdict is `partial`.
  little,    ///< Too little to act on.
};

struct Problem {
  FindingCode code;
  Severity severity;
  Cause cause;
  const LinkedPackage* package = nullptr;
  std::string file;
  std::string name;
  const Package* other = nullptr;  ///< The part or the library that it is about.
  Loss loss = Loss::nothing;
  bool casts_doubt = false;  ///< What it costs is not known, so the verdict is at best `unknown`.
  bool is_out_of_sight = false;
  bool is_of_image = false;  ///< Its account's commands are lines of a Dockerfile.
  BuildNeed build;
  const LinkedPackage* to_replace = nullptr;  ///< The package of which another build may cure it.

  // These concern a problem of a file's device code.
  const DeviceCode* device_code = nullptr;
  std::optional<Version> driver_level;  ///< The oldest toolkit whose driver could run the file.
  bool is_spared = false;               ///< It would refuse the device, but for the other files.
  /// What to install from wheels, if another toolkit's copy of a library or a compiler fails.
  std::vector<VendorLibrary> own_copies;
  std::string alternative;  ///< A file that fits, and may be loaded in its place.

  // These are set by `--try`.
  const TrialOutcome* confirmed_by = nullptr;  ///< The problem explains that failure.
  const TrialOutcome* survived = nullptr;      ///< The package was imported in spite of it.

  /// Turns a lack into a doubt, since what is lacking may lie where whichgpu cannot look.
  void put_out_of_sight() {
    severity = Severity::warning;
    loss = Loss::nothing;
    casts_doubt = is_out_of_sight = true;
  }

  [[nodiscard]] bool is_doubt() const { return casts_doubt || code.reason() == reason_unknown; }
  [[nodiscard]] bool is_error() const { return severity == Severity::error; }
  /// A build whose kernels do not load may be kept, but is never chosen.
  [[nodiscard]] bool bars_choice() const {
    return is_error() || (code == "built-for-other-version" && loss == Loss::features);
  }
  [[nodiscard]] bool is_about_driver() const {
    return code == "driver-too-old" || code == "ptx-too-new" || code == "driver-needed";
  }
};

using Problems = std::vector<Problem>;

inline Problem problem_of(Finding account) {
  const FindingCode code = FindingCode::of(account);
  const bool is_gap = code == "no-device-code" && account.severity == Severity::warning;
  const Severity severity = account.severity;
  return {.code = code,
          .severity = severity,
          .cause = std::move(account),
          .loss = is_gap ? Loss::features : Loss::nothing};
}

}  // namespace whichgpu
