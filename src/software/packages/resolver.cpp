#include "software/packages/resolver.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "base/text/strings.hpp"
#include "software/data/list_data.hpp"
#include "software/packages/conda_offer.hpp"

namespace whichgpu {
namespace {

class Resolver {
 public:
  Resolver(Requests& requests, const OfferFinder& finder, const Catalogue& catalogue,
           const WheelPlatform& where)
      : requests_(requests),
        all_(requests.wanted),
        finder_(finder),
        catalogue_(catalogue),
        where_(where) {}

  void run() {
    for (std::size_t at = 0; at < all_.size(); ++at) start(at);
    // The list grows meanwhile.
    for (std::size_t at = 0; at < all_.size(); ++at) follow_frameworks(at);
    limit_by_settled();
    order_open();
    give_up_beside_conda();
    do {
      give_up_held();
    } while (!solve_or_drop_one());
  }

 private:
  using Needs = std::vector<PipRequirement>;
  using Reason = UnknownBuild::Reason;

  /// A list whose ranges cannot be met might otherwise take every combination of releases.
  static constexpr int most_steps = 5000;

  struct Open {
    std::size_t at;  ///< In `all_`.
    std::vector<Offer> offers;
    int depth = 0;  ///< How many open packages require it, one through the other.
  };

  void give_up(std::size_t at, UnknownBuild doubt) {
    all_[at].offer = {.version = pinned_version(all_[at].required.specifier),
                      .doubt = std::move(doubt)};
    all_[at].is_newest = false;
    std::erase_if(open_, [&](const Open& one) { return one.at == at; });
  }

  /// Settles a pin, and finds the offers for a range.
  void start(std::size_t at) {
    Request& request = all_[at];
    const PipRequirement& required = request.required;
    if (request.line->conda) {
      request.offer = conda_offer(request, requests_, catalogue_, where_);
      // conda's `=2.0.1` leaves only a fourth number open.
      request.is_newest = request.build() != nullptr &&
                          pinned_version(required.specifier).empty() &&
                          required.specifier != "==" + request.offer->version + ".*";
      return;
    }
    if (!catalogue_.has_package(required.name)) return;
    if (!can_be_met(required.specifier)) {
      return give_up(at, {Reason::contradiction, "", required.specifier});
    }
    Offers offers = finder_.find(required, *request.line);
    const auto& not_newest = finder_.sources_of(*request.line).not_newest;
    if (offers.found.empty()) return give_up(at, offers.doubt);
    if (!pinned_version(required.specifier).empty()) {
      request.offer = offers.found.front();
      return;
    }
    if (not_newest) return give_up(at, {Reason::not_newest, not_newest->place, not_newest->value});
    if (!request.preferred.empty()) {
      const Offers locked = finder_.find({required.name, "==" + request.preferred}, *request.line);
      offers.found.insert(offers.found.begin(), locked.found.begin(), locked.found.end());
    }
    open_.push_back({at, std::move(offers.found)});
  }

  [[nodiscard]] Open* open_called(const std::string& name) {
    const auto found = std::ranges::find_if(
        open_, [&](const Open& one) { return all_[one.at].required.name == name; });
    return found != open_.end() ? &*found : nullptr;
  }

  /// What the offer requires, with what its parts do, as JAX's plugins. Empty if a part has no
  /// wheel, so that an installer would turn to an older release.
  const std::optional<Needs>& needs_of(const Offer& offer, const Names& extras) {
    const auto [entry, is_new] = needs_.try_emplace({offer.sibling, extras}, Needs());
    if (!is_new || offer.sibling == nullptr || !offer.sibling->facts().channel.empty()) {
      return entry->second;
    }
    Needs needs = offer.sibling->requirements_for(where_, extras);
    Names parts;
    for (std::size_t at = 0; at < needs.size(); ++at) {
      const PipRequirement need = needs[at];
      if (requests_.overrides.contains(need.name)) {
        needs[at].specifier = requests_.overrides.at(need.name);
      }
      const auto pin = PackageVersion::parse(pinned_version(need.specifier));
      if (!pin || !catalogue_.has_package(need.name) ||
          !fits_any(need.name, rules_of(offer.sibling->package).provides.parts) ||
          !add_once(parts, need.to_string())) {
        continue;
      }
      const Build* part = catalogue_.find(need.name, *pin, "");
      if (part == nullptr || !is_installable(*part, where_)) return entry->second = std::nullopt;
      std::ranges::move(part->requirements_for(where_, need.extras), std::back_inserter(needs));
    }
    return entry->second = std::move(needs);
  }

  /// Those of its offer, or of the newest while it is open.
  Needs likely_needs(std::size_t at) {
    const Request& request = all_[at];
    const Open* open = request.offer ? nullptr : open_called(request.required.name);
    if (!request.offer && open == nullptr) return {};
    return needs_of(open != nullptr ? open->offers.front() : *request.offer,
                    request.required.extras)
        .value_or(Needs());
  }

  /// A pinned package's own pin settles an open one. A framework that no line names is added,
  /// since the list's indexes choose its build too.
  void follow_frameworks(std::size_t user) {
    const ListedPackage* line = all_[user].line;
    const bool is_settled = all_[user].offer.has_value();
    for (const PipRequirement& need : likely_needs(user)) {
      const std::string pin = is_settled ? pinned_version(need.specifier) : "";
      if (const Open* open = open_called(need.name)) {
        const std::size_t at = open->at;
        if (pin.empty() || !meets_specifier(pin, all_[at].required.specifier)) continue;
        const std::string listed = std::exchange(all_[at].required.specifier, "==" + pin);
        std::erase_if(open_, [&](const Open& one) { return one.at == at; });
        start(at);
        all_[at].required.specifier = listed;
        all_[at].is_newest = true;
        continue;
      }
      const PackageRules& rules = rules_of(need.name);
      const auto has_name = [&](const Request& one) { return one.required.name == need.name; };
      if (!rules.is_framework() || fits_any(need.name, rules.provides.parts) ||
          !catalogue_.has_package(need.name) || !installs_needs(all_[user]) ||
          std::ranges::any_of(all_, has_name)) {
        continue;
      }
      std::string specifier = is_settled ? need.specifier : "";
      if (requests_.constraints.contains(need.name)) {
        specifier += ',' + requests_.constraints.at(need.name);
      }
      // The conflict is reported of the package that requires it.
      if (!can_be_met(specifier)) continue;
      all_.push_back({.required = {need.name, specifier},
                      .line = &requests_.line_for_need(*line, need.name),
                      .is_listed = false});
      start(all_.size() - 1);
    }
  }

  /// A pin that is typed is judged with only what it pins itself, and a lock file with only what
  /// it has.
  [[nodiscard]] bool installs_needs(const Request& user) const {
    const ListedPackage& line = *user.line;
    return line.state == ListedPackage::State::asked && !line.conda &&
           !finder_.sources_of(line).has_no_deps && (!user.offer || !line.place.empty());
  }

  void limit_by_settled() {
    for (const auto& [name, specifier] : requests_.constraints) limits_[name] = specifier;
    for (std::size_t at = 0; at < all_.size(); ++at) {
      const Request& request = all_[at];
      if (request.line->conda && !request.offer) continue;  // pip replaces it if it must.
      limits_[request.required.name] += ',' + request.required.specifier;
      if (!request.offer) continue;
      if (!request.offer->version.empty()) {
        limits_[request.required.name] += ",==" + request.offer->version;
      }
      for (const PipRequirement& need : likely_needs(at)) {
        limits_[need.name] += ',' + need.specifier;
      }
    }
    // Pins that clash are reported as such, and say nothing about the ranges.
    std::erase_if(limits_, [&](const auto& one) {
      return open_called(one.first) == nullptr && std::ranges::count(one.second, ',') > 1 &&
             !can_be_met(one.second);
    });
  }

  /// pip and uv both keep the newest release of a package, and lower what it requires.
  void order_open() {
    for (std::size_t round = 0; round < std::min<std::size_t>(open_.size(), 4); ++round) {
      for (const Open& user : open_) {
        for (const PipRequirement& need : likely_needs(user.at)) {
          if (Open* other = open_called(need.name); other != nullptr && other != &user) {
            other->depth = std::max(other->depth, user.depth + 1);
          }
        }
      }
    }
    // A locked version stands before any newest one.
    std::ranges::stable_sort(open_, {}, [&](const Open& one) {
      return std::pair(all_[one.at].preferred.empty(), one.depth);
    });
  }

  void give_up_beside_conda() {
    for (const Request& framework : all_) {
      const auto holders = listed_names().held_by.find(framework.required.name);
      if (!framework.line->conda || holders == listed_names().held_by.end()) continue;
      for (const std::string& name : holders->second) {
        if (const Open* open = open_called(name)) {
          give_up(open->at, {Reason::beside_conda, "", framework.line->conda->name});
        }
      }
    }
  }

  /// A framework's release is not known while that of a package that pins it is not, and then
  /// neither is that of another open package that requires the framework.
  void give_up_held() {
    for (const auto& [framework, holders] : listed_names().held_by) {
      const auto holder = std::ranges::find_if(all_, [&, &names = holders](const Request& one) {
        const bool is_unknown =
            one.offer ? one.offer->sibling == nullptr : open_called(one.required.name) == nullptr;
        return is_unknown && !one.line->conda && fits_any(one.required.name, names);
      });
      const Open* open = open_called(framework);
      if (holder == all_.end() || open == nullptr) continue;
      const UnknownBuild doubt{Reason::held, holder->line->place, holder->required.name};
      std::vector<std::size_t> held{open->at};
      for (const Open& other : open_) {
        if (std::ranges::count(likely_needs(other.at), framework, &PipRequirement::name) != 0) {
          held.push_back(other.at);
        }
      }
      for (const std::size_t at : held) give_up(at, doubt);
    }
  }

  [[nodiscard]] bool is_allowed(const Offer& offer, const std::string& name,
                                const std::string& more) {
    return (offer.sibling == nullptr || is_installable(*offer.sibling, where_)) &&
           meets_specifier(offer.version, limits_[name] + ',' + more);
  }

  /// Looking ahead keeps a dead end at the framework from being met for every choice before it.
  bool can_have(const PipRequirement& need, std::span<const Open> later) {
    for (const Open& other : later) {
      if (all_[other.at].required.name != need.name) continue;
      return std::ranges::any_of(other.offers, [&](const Offer& one) {
        return is_allowed(one, need.name, need.specifier);
      });
    }
    const std::string& limit = limits_[need.name];
    return limit.size() < 2 || can_be_met(limit + ',' + need.specifier);
  }

  bool solve(std::span<const Open> open) {
    if (open.empty()) return true;
    Request& request = all_[open.front().at];
    const std::string& name = request.required.name;
    for (const Offer& offer : open.front().offers) {
      if (!is_allowed(offer, name, "")) continue;
      if (++steps_ > most_steps) return false;
      const std::optional<Needs>& known = needs_of(offer, request.required.extras);
      const auto is_possible = [&](const PipRequirement& one) {
        return can_have(one, open.subspan(1));
      };
      if (!known || !std::ranges::all_of(*known, is_possible)) continue;
      Needs added = *known;
      added.push_back({name, "==" + offer.version});
      for (const PipRequirement& one : added) limits_[one.name] += ',' + one.specifier;
      const bool is_solved = solve(open.subspan(1));
      for (const PipRequirement& one : added) {
        limits_[one.name].resize(limits_[one.name].size() - one.specifier.size() - 1);
      }
      if (!is_solved) continue;
      picks_[open.front().at] = &offer;
      return true;
    }
    return false;
  }

  bool try_solving(std::span<const Open> open) {
    steps_ = 0;
    return solve(open);
  }

  /// If not all fit together, the first that does not fit beside those after it is given up. Those
  /// are what it requires, or what the list names later.
  bool solve_or_drop_one() {
    if (try_solving(open_)) {
      for (const Open& one : open_) {
        all_[one.at].offer = *picks_.at(one.at);
        all_[one.at].is_newest = true;
      }
      return true;
    }
    std::size_t first = open_.size() - 1;
    while (first > 0 && try_solving(std::span(open_).subspan(first))) --first;
    give_up(open_[first].at, {Reason::no_release});
    return false;
  }

  Requests& requests_;
  std::vector<Request>& all_;
  const OfferFinder& finder_;
  const Catalogue& catalogue_;
  const WheelPlatform& where_;
  std::vector<Open> open_;
  std::map<std::string, std::string> limits_;  ///< All that is asked of each package's version.
  std::map<std::pair<const Build*, Names>, std::optional<Needs>> needs_;
  std::map<std::size_t, const Offer*> picks_;
  int steps_ = 0;
};

}  // namespace

bool is_installable(const Build& build, const WheelPlatform& where) {
  return build.facts().serves_python(where) && build.facts().serves_glibc(where);
}

void resolve_requests(Requests& requests, const OfferFinder& finder, const Catalogue& catalogue,
                      const WheelPlatform& where) {
  Resolver(requests, finder, catalogue, where).run();
}

}  // namespace whichgpu
