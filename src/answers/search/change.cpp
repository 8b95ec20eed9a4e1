#include "answers/search/change.hpp"

#include <algorithm>

#include "base/text/strings.hpp"

namespace whichgpu {
namespace {

class ChangeFinder {
 public:
  ChangeFinder(const Catalogue& catalogue, const Goals& goals)
      : catalogue_(catalogue), first_(goals) {}

  Change run(const Names& to_cure) {
    if (widen(first_)) return std::move(change_);
    Goals unchanged = first_;
    unchanged.packages.clear();
    const Beside as_it_is(catalogue_, unchanged);
    Goals lenient = first_;
    for (const bool even_if_movable : {false, true}) {
      const std::size_t before = lenient.excused.size();
      // Excusing one package may bring the search as far as the next.
      for (std::size_t count = 0; count != in_the_way_.size();) {
        count = in_the_way_.size();
        for (const Member* member : in_the_way_) {
          if ((even_if_movable || !can_move(*member)) &&
              std::ranges::count(to_cure, member->name) == 0 && !as_it_is.is_sound(*member)) {
            lenient.excused.insert(member->name);
          }
        }
        if (lenient.excused.size() != before && widen(lenient)) return std::move(change_);
      }
    }
    return std::move(change_);
  }

 private:
  [[nodiscard]] bool can_move(const Member& member) const {
    return member.is_replaceable() &&
           !ways_to_install({family_name(member.name)}, catalogue_, first_.runtime()).empty();
  }

  /// Adds the packages that are in the way to the goals, until builds are found or none is left.
  bool widen(Goals goals) {
    std::optional<Blocker> fixed;
    std::optional<Blocker> latest;  // Those before it have been moved out of the way.
    for (std::size_t count = 0; count != goals.packages.size();) {
      count = goals.packages.size();
      change_ = {std::make_unique<Search>(catalogue_, goals)};
      change_.found = change_.search->run();
      if (change_.found) return true;
      std::optional<Blocker> first;
      for (const auto& rejections : change_.search->rejections()) {
        for (const Rejection& one : rejections) {
          if (!one.blocker) continue;
          const Member& member = *goals.installation->find(one.blocker->member);
          add_once(in_the_way_, &member);
          if (!first) first = one.blocker;
          if (can_move(member) && !goals.excused.contains(member.name)) {
            move(member, goals);
          } else if (!fixed) {
            fixed = one.blocker;
          }
        }
      }
      if (first) latest = first;
    }
    change_.blocker = fixed ? fixed : latest;
    return false;
  }

  /// The first goal gets its first choice, and a framework is the largest thing to change.
  static void move(const Member& member, Goals& goals) {
    const std::string& name = family_name(member.name);
    if (std::ranges::count(goals.packages, name, &PipRequirement::name) != 0) return;
    goals.nearest.insert(name);
    goals.packages.insert(
        rules_of(name).is_framework() ? goals.packages.begin() : goals.packages.end(), {name});
  }

  const Catalogue& catalogue_;
  const Goals& first_;
  Change change_;
  std::vector<const Member*> in_the_way_;
};

}  // namespace

Change find_change(const Catalogue& catalogue, const Goals& goals, const Names& to_cure) {
  return ChangeFinder(catalogue, goals).run(to_cure);
}

}  // namespace whichgpu
