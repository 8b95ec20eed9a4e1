// What the readers of lists know beside the catalogue: public indexes, and packages by name. The
// keys are described in schemas/index.schema.json and schemas/listed.schema.json.
#pragma once

#include "software/data/package_rules.hpp"

namespace whichgpu {

/// A file of indexes/. The index has no package that none of its three lists names.
struct PublicIndex {
  Names addresses;
  std::string source;
  Names copies;
  Names own_builds;
  Names variants;
  std::map<std::string, std::string> releases;
  WHICHGPU_FIELDS(addresses, source, copies, own_builds, variants, releases)
};

struct ListedNames {
  std::string source;
  Names gpu_packages;
  Names without_code;
  std::map<std::string, Names> held_by;
  std::map<std::string, Names> required_by;
  /// Like `held_by`, for packages of which only older releases hold the framework.
  std::map<std::string, Names> held_by_old;
  Names build_words;
  WHICHGPU_FIELDS(source, gpu_packages, without_code, held_by, required_by, held_by_old,
                  build_words)
};

/// Null unless the address, which has no user or query, is a public index's.
const PublicIndex* public_index(std::string_view address);
/// PyTorch's, which has a folder for each variant.
const PublicIndex& index_of_variants();

const ListedNames& listed_names();
/// Whether a package of that name has GPU code, or compiles some. A vendor's library does not
/// count, as it is judged with the package that loads it.
bool is_known_gpu_package(std::string_view name);

}  // namespace whichgpu
