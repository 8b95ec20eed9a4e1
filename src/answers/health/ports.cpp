#include "answers/health/ports.hpp"

#include <algorithm>

#include "base/text/strings.hpp"
#include "machine/identify/nic_roles.hpp"

namespace whichgpu {
namespace {

using PortList = std::vector<const JobPort*>;

bool is_up(const JobPort* port) { return port->active == true; }

/// Its cable has a signal, and it waits for the subnet manager.
bool is_coming_up(const JobPort& port) {
  return port.facts->state == "INIT" || port.facts->state == "ARMED";
}

/// A port that has had a link and lost it is down. One that never had a link has been Polling since
/// the boot, as with a dead cable, and only soon after that may be about to find its peer.
bool may_be_training(const JobPort& port, Counter uptime_seconds) {
  constexpr std::uint64_t settling_seconds = 600;
  if (port.health == nullptr || port.health->link_downed > 0U) return false;
  const std::string state = port.health->physical_state.value_or("");
  if (state == "Polling") return uptime_seconds.value_or(settling_seconds) < settling_seconds;
  return contains(state, "Training") || contains(state, "Recovery");
}

std::string state_line(const JobPort& port) {
  if (port.facts->state == "ACTIVE" && port.active == false) {
    return port.name() + "'s interface has no carrier";
  }
  const auto physical = port.health != nullptr ? port.health->physical_state : std::nullopt;
  return formatted("{} is {}{}", port.name(), port.facts->state.value_or("in an unknown state"),
                   physical ? formatted(" ({})", *physical) : "");
}

Fix cable_fix(HealthContext& context, const char* otherwise) {
  return context.on_the_host(
      {formatted("Check the cable, its transceivers and the switch's port. {}", otherwise),
       {"rdma link show"}});
}

/// The functions of one card share a slot. A virtual machine may give each card a function.
std::string card_of(const NicFacts& nic) { return nic.pci ? nic.slot().to_string() : nic.name; }

/// What like cards have in common. A card for the management network is of another model, or on
/// another kind of network.
std::string kind_of_card(const HealthContext& context, const PortList& card) {
  const NicFacts& nic = *card.front()->nic;
  const NicHealth* health = context.nic(nic.name);
  std::string kind = health != nullptr && health->model
                         ? *health->model
                         : nic.name.substr(0, nic.name.find_first_of("0123456789"));
  for (const JobPort* port : card) kind += ' ' + port->facts->link_layer.value_or("?");
  return kind;
}

/// The commonest of the values above zero or, in a tie, the greatest of them.
template <typename Number>
Number commonest(const std::vector<Number>& values) {
  std::map<Number, int> votes;
  for (const Number value : values) {
    if (value > 0) ++votes[value];
  }
  std::pair<int, Number> best{};
  for (const auto& [value, count] : votes) best = std::max(best, std::pair(count, value));
  return best.second;
}

using Verdicts = std::map<const JobPort*, Finding>;

void judge_like_cards(HealthContext& context, const std::vector<PortList>& cards,
                      Verdicts& verdicts) {
  std::vector<std::ptrdiff_t> ups;
  std::vector<double> rates;
  std::vector<int> ups_by_place(cards.front().size());
  for (const PortList& card : cards) {
    ups.push_back(std::ranges::count_if(card, is_up));
    for (std::size_t i = 0; i < card.size(); ++i) {
      if (!is_up(card[i])) continue;
      rates.push_back(card[i]->facts->rate_gbps.value_or(0));
      ++ups_by_place[i];
    }
  }
  const std::ptrdiff_t usual = commonest(ups);
  const double usual_rate = commonest(rates);
  for (const PortList& card : cards) {
    const auto up = std::ranges::count_if(card, is_up);
    // To blame are the ports that the other cards have up.
    std::vector<std::size_t> down;
    for (std::size_t i = 0; i < card.size(); ++i) {
      if (card[i]->active == false) down.push_back(i);
      if (const auto rate = card[i]->facts->rate_gbps;
          is_up(card[i]) && rate && *rate < usual_rate) {
        verdicts[card[i]] = make_finding(
            "link-degraded", Severity::warning,
            formatted("{} runs at {:g} Gb/s, not {:g}", card[i]->name(), *rate, usual_rate),
            {formatted("most ports of like cards run at {:g} Gb/s", usual_rate)},
            cable_fix(context, "If it is meant to be so, give a reference with --like."));
      }
    }
    std::ranges::stable_sort(down, std::greater(), [&](std::size_t i) { return ups_by_place[i]; });
    const auto unknown = std::ssize(card) - up - std::ssize(down);
    down.resize(std::clamp<std::ptrdiff_t>(usual - up - unknown, 0, std::ssize(down)));
    for (const std::size_t i : down) {
      const bool passing =
          is_coming_up(*card[i]) || may_be_training(*card[i], context.files.uptime_seconds);
      verdicts[card[i]] = make_finding(
          "nic-down", passing ? Severity::warning : Severity::error,
          card[i]->name() + (passing ? " has not come up" : " is down"),
          {state_line(*card[i]),
           formatted("its card has {} up, and the other cards of its model have {}",
                     counted(static_cast<std::size_t>(up), "port"), usual)},
          cable_fix(context,
                    "If it is not meant to be up, give `health` --expect-nics or --like."));
    }
  }
}

void judge_among_themselves(HealthContext& context, const std::vector<JobPort>& ports,
                            Verdicts& verdicts) {
  std::map<std::string, PortList> cards;
  for (const JobPort& port : ports) {
    if (port.nic->pci || !context.snapshot.files.pci) cards[card_of(*port.nic)].push_back(&port);
  }
  std::map<std::pair<std::string, std::size_t>, std::vector<PortList>> by_kind;
  for (const auto& [slot, card] : cards) {
    by_kind[{kind_of_card(context, card), card.size()}].push_back(card);
  }
  for (const auto& entry : by_kind) judge_like_cards(context, entry.second, verdicts);
  for (const JobPort& port : ports) {
    if (!is_coming_up(port)) continue;
    verdicts[&port] = make_finding(
        "nic-down", Severity::warning, port.name() + " has a link, and has not come up",
        {state_line(port)},
        {"If it stays so, see that the fabric's subnet manager runs.", {"sudo sminfo"}});
  }
}

/// The port of `ports` in the same place; null if there is none.
const JobPort* same_place(const JobPort& port, const std::vector<JobPort>& ports) {
  const auto place = [](const JobPort& one) {
    return std::pair(one.nic->pci ? one.nic->pci->address.to_string() : one.nic->name,
                     one.facts->number);
  };
  const auto found = std::ranges::find(ports, place(port), place);
  return found != ports.end() ? &*found : nullptr;
}

/// Active, of that kind of network, fastest first.
PortList up_on(const std::vector<JobPort>& ports, const std::optional<std::string>& layer) {
  PortList up;
  for (const JobPort& port : ports) {
    if (is_up(&port) && port.facts->link_layer == layer) up.push_back(&port);
  }
  std::ranges::stable_sort(up, std::greater(),
                           [](const JobPort* port) { return port->facts->rate_gbps; });
  return up;
}

/// Addresses and names differ between like nodes, so it is counts and rates that must agree.
Outcome judge_against(HealthContext& context, const std::vector<JobPort>& usual_ports,
                      const std::vector<JobPort>& ports, const std::optional<std::string>& layer,
                      Verdicts& verdicts) {
  const PortList usual = up_on(usual_ports, layer);
  const PortList own = up_on(ports, layer);
  const std::string counts =
      formatted("this node has {} up, and the reference has {}",
                counted(own.size(), layer.value_or("RDMA") + " port"), usual.size());
  if (own.size() > usual.size()) {
    return make_finding("unexpected-hardware", Severity::warning, counts, {counts},
                        {"If the node is meant to be so, take a new reference."});
  }
  // The ports that are missing may be the fast ones or the slow ones.
  for (std::size_t i = 0; i < own.size(); ++i) {
    const auto rate = own[i]->facts->rate_gbps;
    const auto due = usual[i + usual.size() - own.size()]->facts->rate_gbps;
    if (!rate || rate >= due) continue;
    verdicts[own[i]] =
        make_finding("link-degraded", Severity::error,
                     formatted("{} runs at {:g} Gb/s, not {:g}", own[i]->name(), *rate, *due),
                     {formatted("the reference's port runs at {:g} Gb/s", *due)},
                     cable_fix(context, "Reseat both ends."));
  }
  if (own.size() == usual.size()) return healthy();
  std::vector<std::string> evidence;
  for (const JobPort* port : usual) {
    const JobPort* here = same_place(*port, ports);
    if (here == nullptr) {
      evidence.push_back(formatted("nothing is in the place of the reference's {}", port->name()));
    } else if (!is_up(here)) {
      evidence.push_back(state_line(*here));
    }
  }
  if (evidence.empty()) evidence.push_back(counts);
  return make_finding("nic-down", Severity::error, counts, evidence,
                      cable_fix(context, "If a card is missing, reseat it."));
}

Outcome judge_nic_count(HealthContext& context, const std::vector<JobPort>& ports, int expected) {
  const auto nics = active_nics(ports);
  if (std::ssize(nics) == expected) return healthy();
  std::vector<std::string> names;
  for (const NicFacts* nic : nics) names.push_back(nic->name);
  std::vector<std::string> evidence;
  for (const JobPort& port : ports) {
    if (!is_up(&port)) evidence.push_back(state_line(port));
  }
  evidence.push_back(names.empty() ? "no RDMA port is active" : "up: " + some_of(names, 16));
  const std::string summary =
      formatted("this node has {} up, and should have {}", counted(nics.size(), "NIC"), expected);
  if (std::ssize(nics) > expected) {
    return make_finding("unexpected-hardware", Severity::warning, summary, {evidence.back()},
                        {"If the node is meant to be so, change what is expected of it."});
  }
  return make_finding("nic-down", Severity::error, summary, evidence,
                      cable_fix(context, "If a card is missing, reseat it."));
}

void record_ports(HealthContext& context, const std::vector<JobPort>& ports, Verdicts& verdicts) {
  for (const JobPort& port : ports) {
    const std::string name = port.name();
    context.note("port_active", "1 if an RDMA port is active.", name, port.active);
    if (is_up(&port) && port.facts->rate_gbps) {
      context.note("port_rate_bytes_per_second", "The rate of an active RDMA port.", name,
                   std::optional(*port.facts->rate_gbps * 1e9 / 8));
    }
    if (const auto verdict = verdicts.find(&port); verdict != verdicts.end()) {
      context.record("nic-port", std::move(verdict->second), name);
    } else if (port.active == true) {
      context.record("nic-port", healthy(), name);
    } else {
      context.record("nic-port", unread(state_line(port) + ", and may have no cable"), name);
    }
  }
}

}  // namespace

std::string JobPort::name() const {
  return nic->ports.size() == 1 ? nic->name : formatted("{}:{}", nic->name, facts->number);
}

std::vector<JobPort> job_ports(const Machine& machine) {
  const Snapshot& snapshot = snapshot_of(machine);
  std::vector<JobPort> ports;
  if (!snapshot.files.topology) return ports;
  std::map<std::string_view, const NicHealth*> healths;
  if (snapshot.files.health) {
    for (const NicHealth& nic : snapshot.files.health->nics) healths.emplace(nic.name, &nic);
  }
  const std::vector<NicRole> roles = nic_roles(machine);
  for (std::size_t i = 0; i < roles.size(); ++i) {
    if (roles[i] != NicRole::network) continue;
    const NicFacts& nic = snapshot.files.topology->nics[i];
    const NicHealth* health = healths[nic.name];
    for (const NicPortFacts& facts : nic.ports) {
      JobPort& port = ports.emplace_back(JobPort{&nic, &facts, nullptr});
      if (facts.state) port.active = facts.state->starts_with("ACTIVE");
      if (health == nullptr) continue;
      if (health->carrier == false) port.active = false;
      const auto own = std::ranges::find(health->ports, facts.number, &PortHealth::number);
      if (own != health->ports.end()) port.health = &*own;
    }
  }
  return ports;
}

std::vector<const NicFacts*> active_nics(const std::vector<JobPort>& ports) {
  std::vector<const NicFacts*> nics;
  for (const JobPort& port : ports) {
    if (port.active == true && (nics.empty() || nics.back() != port.nic)) nics.push_back(port.nic);
  }
  return nics;
}

void examine_ports(HealthContext& context, const std::vector<JobPort>& ports,
                   std::optional<int> expected_nics) {
  const bool has_reference = context.like != nullptr && snapshot_of(*context.like).files.topology;
  if (!context.snapshot.files.topology) {
    if (expected_nics || has_reference) {
      context.record("nic-count", unread("the NICs were not read"));
    }
    return;
  }
  Verdicts verdicts;
  if (has_reference) {
    const auto usual = job_ports(*context.like);
    std::set<std::optional<std::string>> layers;
    for (const JobPort& port : usual) layers.insert(port.facts->link_layer);
    for (const JobPort& port : ports) layers.insert(port.facts->link_layer);
    for (const auto& layer : layers) {
      context.record("nic-ports", judge_against(context, usual, ports, layer, verdicts), layer);
    }
  } else {
    judge_among_themselves(context, ports, verdicts);
  }
  if (expected_nics) {
    // The count says which ports are meant to be down.
    std::erase_if(verdicts, [](const auto& entry) { return has_code(entry.second, "nic-down"); });
    context.record("nic-count", judge_nic_count(context, ports, *expected_nics));
  }
  record_ports(context, ports, verdicts);
}

}  // namespace whichgpu
