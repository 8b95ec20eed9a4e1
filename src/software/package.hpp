// The files of an installed package, and how they fit the packages around it.
#pragma once

#include "software/inventory.hpp"

namespace whichgpu {

/// The distributions that make up one package with `main`, which comes first: its parts, and the
/// GPU plugins that are named for it.
std::vector<const Distribution*> parts_of(const Distribution& main,
                                          const Installation& installation,
                                          const Toolchains& toolchains);

/// All but its libraries and the packages that it works through.
Inventory read_package(const std::vector<const Distribution*>& parts,
                       const Installation& installation, BinaryCache& cache,
                       const Toolchains& toolchains);
Inventory read_package(const CondaPackage& package, const Installation& installation,
                       BinaryCache& cache, const Toolchains& toolchains);

/// The major version of a toolkit that one of their names has after its tag.
std::optional<int> toolkit_in_names(const std::vector<const Distribution*>& parts,
                                    const Toolchains& toolchains);

/// Leaves it the one library that it would pick beside `framework`.
void pick_library(Inventory& inventory, const Inventory& framework);

bool links_to(const Inventory& inventory, const PackageFacts& lender);

/// Its libraries must have been followed.
std::optional<Mismatch> mismatch_with(const Inventory& inventory, const Inventory& framework);

/// The vendor's wheels that it asks for, and that another toolkit's would overwrite.
std::vector<const Distribution*> clashing_wheels(const Distribution& package,
                                                 const Distributions& installed,
                                                 const Toolchains& toolchains);

}  // namespace whichgpu
