#include "answers/wording/blockers.hpp"

#include "base/text/format.hpp"

namespace whichgpu {

std::string blocker_text(const Blocker& blocker) {
  using Kind = Blocker::Kind;
  const auto& [kind, name, title, pin, rival] = blocker;
  const std::string wanted = pin.wanted.name + pin.wanted.specifier;
  const char* verb = pin.kind == Pin::Kind::loaded ? "loads" : "requires";
  switch (kind) {
    case Kind::pin:
      if (pin.kind == Pin::Kind::unread) {
        return formatted(
            "{} works with only some releases of {}, and the catalogue cannot tell whether {} is "
            "among them",
            title, pin.wanted.name, rival);
      }
      return pin.kind == Pin::Kind::compiled
                 ? formatted("{} was compiled for the installed {}, and would not load with {}",
                             title, pin.wanted.name, rival)
                 : formatted("{} {} {}, which rules out {}", title, verb, wanted, rival);
    case Kind::overwritten:
      return formatted("{} {} {}, whose files {} would overwrite", title, verb, pin.wanted.name,
                       rival);
    case Kind::removed:
      return formatted("{} {} {}, which {} would replace", title, verb, pin.wanted.name, rival);
    case Kind::needs_other:
      return formatted("{} requires {}, and {} is there", rival, wanted, title);
    case Kind::other_source:
      return formatted("{} was not built for the installed {}, which is from no index of wheels",
                       rival, title);
    case Kind::breaks: return formatted("{} would not work with {}", rival, title);
    case Kind::own_build:
      return formatted("{} is from no index of wheels, so pip could not put it back", title);
    case Kind::python:
      return formatted("{} needs Python {}, and {} allows an older one", rival,
                       pin.wanted.specifier, title);
    case Kind::tables:
      return formatted("{} declares {} in several places", title, rival.substr(0, rival.find(' ')));
    case Kind::other_gpu:
      return formatted("no build of {} fits both this GPU and the others", title);
    case Kind::old_python: return formatted("no build of {} for {} fits this GPU", name, title);
    case Kind::closed_channel: return formatted("conda's channel {} gets no new releases", rival);
    case Kind::linux_only: break;
  }
  return formatted("{} has no GPU build for Windows", name);
}

std::string blocker_advice(const Blocker& blocker) {
  using Kind = Blocker::Kind;
  const std::string& name = blocker.member;
  if (blocker.kind == Kind::linux_only) return "Its build for Linux runs under WSL2.";
  if (blocker.kind == Kind::other_gpu) return "Give each kind of GPU an environment of its own.";
  if (blocker.kind == Kind::python) return "Raise its requires-python.";
  if (blocker.kind == Kind::old_python) return formatted("Use Python {} or later.", blocker.rival);
  if (blocker.kind == Kind::closed_channel) {
    return formatted("Take a later {} from conda-forge or from pip.", name);
  }
  if (name.empty()) return formatted("Change {} by hand.", blocker.title);
  if (blocker.kind == Kind::own_build || blocker.kind == Kind::other_source) {
    return formatted("Take the build from where {} came, or use a new environment.", name);
  }
  if (blocker.pin.kind == Pin::Kind::compiled) {
    return formatted("Remove {} first and build it again afterwards, or use a new environment.",
                     name);
  }
  return formatted("Change or remove {}, or use a new environment.", name);
}

}  // namespace whichgpu
