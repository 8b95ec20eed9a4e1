// The sentences for libraries that the loader does not find, or finds in the wrong place.
#pragma once

#include "answers/wording/causes.hpp"

namespace whichgpu {

class LibraryWording {
 public:
  LibraryWording(const Judgement& judgement, const LinkedPackage& linked, const Problem& problem,
                 const Steps& steps)
      : judgement_(judgement), linked_(linked), problem_(problem), steps_(steps) {}

  [[nodiscard]] Account of(const LibrariesLacking& lacking) const;
  [[nodiscard]] Account of(const OffPath& off_path) const;
  [[nodiscard]] Account of(const Shadowing& shadowing) const;

 private:
  [[nodiscard]] std::string summary(const LibrariesLacking& lacking) const;
  [[nodiscard]] std::string advice_for(const LibrariesLacking& lacking) const;
  [[nodiscard]] std::string_view path_variable() const;
  [[nodiscard]] const Toolkit& toolkit() const {
    return *toolkit_of(judgement_.view->runtime->name);
  }

  const Judgement& judgement_;
  const LinkedPackage& linked_;
  const Package& package_ = *linked_.package;
  const Problem& problem_;
  const Steps& steps_;
};

}  // namespace whichgpu
