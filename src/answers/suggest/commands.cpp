#include "answers/suggest/commands.hpp"

namespace whichgpu {

Requirement exact_requirement(const Choice& choice) {
  return {.name = std::string(choice.build->package),
          .specifier = "==" + choice.build->full_version(),
          .extras = choice.extras};
}

Commands install_commands(const Found& found, const Installer& installer, PackageNames more) {
  PackageNames from_index;
  PackageNames all;
  const Build* indexed = nullptr;
  for (const auto* choices : {&found.builds, &found.pins}) {
    for (const Choice& choice : *choices) {
      Requirement required = exact_requirement(choice);
      // Not every wheel for ARM64 has its variant in its version.
      if (installer.where.platform.processor == "ARM64") {
        required.specifier = "==" + std::string(choice.build->version);
      }
      all.push_back(required.to_string());
      if (choice.build->is_on_pypi()) continue;
      indexed = choice.build;
      from_index.push_back(required.to_string());
    }
  }
  std::ranges::move(more, std::back_inserter(all));
  if (indexed == nullptr) return {installer.install(all)};
  if (installer.tool == Installer::Tool::uv) {
    return {installer.install(all, "--torch-backend=" + indexed->facts().variant)};
  }
  // That index has little else. Named again, its builds stay as they are when the rest is added.
  Commands commands{installer.install(from_index, "--index-url " + indexed->facts().index)};
  if (all.size() > from_index.size()) commands.push_back(installer.install(all));
  return commands;
}

}  // namespace whichgpu
