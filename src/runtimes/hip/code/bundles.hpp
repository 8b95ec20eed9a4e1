// Clang's offload bundles, in which HIP keeps one code object for each target.
#pragma once

#include "software/binary/group_census.hpp"

namespace whichgpu {

inline constexpr std::string_view bundle_signature = "__CLANG_OFFLOAD_BUNDLE__";
inline constexpr std::string_view packed_bundle_signature = "CCOB";
inline constexpr std::string_view amd_spirv_target = "amdgcnspirv";

/// `section` holds bundles, plain or compressed, with zeros between them. Only their tables are
/// read.
void read_bundles(const Region& section, GroupCensus& census);

/// By a target ID, or `amdgcnspirv`.
Image hip_image(std::string_view target);

/// The target of a code object, by its ELF header.
Image code_object_image(std::string_view header);

}  // namespace whichgpu
