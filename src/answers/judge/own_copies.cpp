#include "answers/judge/own_copies.hpp"

namespace whichgpu {
namespace {

/// CUDA 12 and 13 give some libraries the same name, so a package for 12 may get the system's copy
/// for 13. If that copy fails, the cure is the wheel for 12.
void offer_libraries(const LinkedPackage& linked, std::vector<JudgedFile>& files) {
  std::vector<VendorLibrary> copies;
  std::vector<Problem*> cured;
  for (JudgedFile& file : files) {
    const DeviceCode& code = *file.code;
    if (code.ownership != Ownership::vendors || is_in_site(code.file)) continue;
    const auto major = linked.toolkit_major(*toolkit_of(code.runtime));
    const auto copy =
        major && major < code.toolkit_major ? vendor_library_of(code.file, major) : std::nullopt;
    if (!copy || copy->release == nullptr || copy->release->toolkit != major) continue;
    for (Problem& problem : file.problems) {
      if (problem.to_replace == nullptr) continue;
      copies.push_back(*copy);
      cured.push_back(&problem);
    }
  }
  for (Problem* problem : cured) {
    problem->own_copies = copies;
    problem->to_replace = nullptr;
  }
}

/// numba works with any toolkit. It takes the compiler that one of its extras has brought, or else
/// the system's. If that fails and the usual toolkit's would work, the cure is that toolkit's
/// extra.
void offer_compiler(const JudgeContext& context, const LinkedPackage& linked, JudgedFile& file) {
  const DeviceCode& code = *file.code;
  if (!code.compiler || !file.fails() || linked.data().install.libraries.empty()) return;
  const Toolkit& toolkit = *toolkit_of(code.runtime);
  const int major = toolkit.wheels->usual_major;
  const auto& own = code.compiler->toolkit;
  if (is_in_site(code.file) && (!own || own->major_number() == major)) return;
  const auto wheel = vendor_library(toolkit, code.family, major);
  DeviceCode brought = code;
  brought.compiler->toolkit = Version(major, 0);
  brought.compiler->is_newest_of_major = true;
  if (!wheel || linked.toolkit_major(toolkit) || judge_file(context, linked, brought).fails()) {
    return;
  }
  for (Problem& problem : file.problems) {
    problem.own_copies = {*wheel};
    problem.to_replace = nullptr;
  }
}

}  // namespace

void offer_own_copies(const JudgeContext& context, const LinkedPackage& linked,
                      std::vector<JudgedFile>& files) {
  const Package& package = *linked.package;
  if (package.origin != PackageOrigin::installed || package.installer.is_conda()) return;
  if (!package.installer.site.empty()) offer_libraries(linked, files);
  for (JudgedFile& file : files) offer_compiler(context, linked, file);
}

}  // namespace whichgpu
