#pragma once

#include "software/install_site.hpp"
#include "whichgpu/suggest.hpp"

namespace whichgpu {

/// `suggest`, once the environment has been read.
Suggestions suggestions_for(const std::vector<Machine>& machines,
                            const std::vector<Requirement>& packages, const InstallSite& site,
                            bool pypi_only);

}  // namespace whichgpu
