// Failures that another toolkit's copy of a library or a compiler would cure.
#pragma once

#include "answers/judge/judged_file.hpp"

namespace whichgpu {

/// Sets `own_copies` on the problems that wheels cure, with neither a driver nor another build.
void offer_own_copies(const JudgeContext& context, const LinkedPackage& linked,
                      std::vector<JudgedFile>& files);

}  // namespace whichgpu
