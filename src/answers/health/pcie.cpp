// Each PCIe link between a device and its CPU: how wide it came up, and what errors it has had.
#include <algorithm>

#include "answers/health/signals.hpp"
#include "model/vendors.hpp"

namespace whichgpu {
namespace {

/// One link on the way from a device to its root port.
struct Leg {
  PciAddress lower_end;
  bool is_uplink = false;  ///< Of a switch that is no part of the card.
  PcieLink link;           ///< As its lower end has it.
  PcieLink port;           ///< Its upper end. Empty if that is unknown, or made up.
};

/// What else is known of the width that a leg should have.
struct Precedent {
  std::optional<int> reference;
  std::optional<int> like;  ///< The widest among like devices of this node.
};

struct Precedents {
  Precedent own;
  Precedent uplink;
};

std::optional<int> width_of(const PciFunction* function) {
  return function != nullptr && function->link ? function->link->width : std::nullopt;
}

std::vector<Leg> legs_of(const Checkup& checkup, const PciFunction& end) {
  const PciHealth* own = checkup.hop(end.address);
  if (own == nullptr || checkup.snapshot.host.virtual_machine == true) {
    return end.link ? std::vector{Leg{end.address, false, *end.link}} : std::vector<Leg>();
  }
  std::vector<Leg> legs;
  const PciHealth* lower = own;
  // A link joins a port to what hangs from it, and a switch has a port on each side.
  for (auto above = std::ssize(end.bridges) - 1; lower != nullptr; above -= 2) {
    const PciHealth* port = above >= 0 ? checkup.hop(end.bridges[above]) : nullptr;
    if (lower->link) {
      legs.push_back({lower->address, lower != own && lower->vendor_id != own->vendor_id,
                      *lower->link,
                      port != nullptr ? port->link.value_or(PcieLink{}) : PcieLink{}});
    }
    lower = above >= 2 ? checkup.hop(end.bridges[above - 1]) : nullptr;
  }
  return legs;
}

/// Why the leg should be wider; empty if it is whole, or if nothing tells.
std::optional<std::pair<int, std::string>> shortfall(const Leg& leg, const Precedent& precedent) {
  const auto& [speed, max_speed, width, max_width] = leg.link;
  const auto short_of = [&, now = width](std::optional<int> due, const char* grounds) {
    using Reason = std::optional<std::pair<int, std::string>>;
    return now && now < due ? Reason({*due, formatted("{} x{}", grounds, *due)}) : Reason();
  };
  if (precedent.reference) {
    return short_of(std::min(precedent.reference, max_width), "the reference has");
  }
  if (leg.port.max_width) {
    return short_of(std::min(max_width, leg.port.max_width), "both of its ends can do");
  }
  if (auto reason = short_of(std::min(precedent.like, max_width), "a like device beside it has")) {
    return reason;
  }
  // Many a slot has half of a card's lanes.
  return width && 2 * *width < max_width ? short_of(max_width, "the device can do") : std::nullopt;
}

Finding link_finding(Checkup& checkup, std::string summary, std::string evidence, const Leg& leg) {
  Fix fix{"Switch the node off, and reseat the card and its riser or cable."};
  if (checkup.snapshot.host.os == OperatingSystem::linux_native) {
    fix.commands = {
        formatted("sudo lspci -vv -s {} | grep -E 'LnkCap:|LnkSta:'", leg.lower_end.to_string())};
  }
  return make_finding("link-degraded", Severity::warning, std::move(summary), {std::move(evidence)},
                      checkup.on_the_host(fix));
}

/// An idle GPU lowers its link's speed, so only the others' speeds are judged.
Outcome judge_legs(Checkup& checkup, const std::string& which, const std::vector<Leg>& legs,
                   const Precedents& precedents, bool is_gpu) {
  for (const Leg& leg : legs) {
    const std::string lead = formatted("{} {}", which, leg.is_uplink ? "is behind" : "is on");
    const std::string place = formatted("the link of {}", leg.lower_end.to_string());
    // The links inside a card have no precedent.
    const bool is_slots = !leg.is_uplink && (&leg == &legs.back() || (&leg + 1)->is_uplink);
    const Precedent& own = is_slots ? precedents.own : Precedent();
    if (const auto due = shortfall(leg, leg.is_uplink ? precedents.uplink : own)) {
      return link_finding(
          checkup, formatted("{} a PCIe link of x{}, not x{}", lead, *leg.link.width, due->first),
          formatted("{} has come up x{}, and {}", place, *leg.link.width, due->second), leg);
    }
    const auto speed = std::min(leg.link.max_speed, leg.port.max_speed);
    if ((leg.is_uplink || !is_gpu) && leg.link.speed && leg.link.speed < speed) {
      return link_finding(
          checkup,
          formatted("{} a PCIe link of {:g} GT/s, not {:g}", lead, *leg.link.speed, *speed),
          formatted("both ends of {} can do {:g} GT/s", place, *speed), leg);
    }
  }
  if (legs.empty() || !legs.front().link.width) return unread("its link is not shown");
  const Leg& own = legs.front();
  if (own.link.width >= own.link.max_width || precedents.own.reference) return healthy();
  const std::string widths = formatted("x{} of x{}", *own.link.width, *own.link.max_width);
  return own.port.max_width ? healthy(widths + ", which is all that its slot has")
                            : unread(widths + ", and the width of its slot is unknown");
}

/// The port above may be the one that counts a device's errors.
Outcome judge_aer(Checkup& checkup, const std::string& which, const std::string& id,
                  const PciFunction* end) {
  std::vector<PciAddress> way;
  if (end != nullptr) way = end->bridges;
  if (end != nullptr) way.push_back(end->address);
  Counter corrected;
  Counter uncorrected;
  std::vector<std::string> evidence;
  for (const PciAddress& address : way) {
    const PciHealth* hop = checkup.hop(address);
    if (hop == nullptr || (!hop->aer_corrected && !hop->aer_nonfatal && !hop->aer_fatal)) continue;
    const std::uint64_t fatal = hop->aer_fatal.value_or(0);
    const std::uint64_t nonfatal = hop->aer_nonfatal.value_or(0);
    corrected = corrected.value_or(0) + hop->aer_corrected.value_or(0);
    uncorrected = uncorrected.value_or(0) + fatal + nonfatal;
    if (fatal + nonfatal == 0) continue;
    evidence.push_back(formatted("{} has counted {} fatal and {} non-fatal AER errors since boot",
                                 address.to_string(), fatal, nonfatal));
  }
  checkup.note("pcie_corrected_errors",
               "Corrected AER errors of a device and the bridges above it.", id, corrected);
  checkup.note("pcie_uncorrected_errors", "Other AER errors of a device and the bridges above it.",
               id, uncorrected);
  if (!corrected) return checkup.unread_file("no count of its AER errors was read");
  if (evidence.empty()) return healthy(*corrected != 0 ? tally(*corrected, "corrected error") : "");
  return make_finding(
      "link-degraded", Severity::warning,
      which + " has had uncorrected errors on its way over PCIe", evidence,
      checkup.on_the_host({"If the counts grow, reseat the card and its riser or cable.",
                           {"sudo dmesg | grep AER"}}));
}

void keep_least(std::optional<int>& least, std::optional<int> width) {
  if (width) least = std::min(*width, least.value_or(*width));
}

Outcome judge_gpu_link(Checkup& checkup, const Device& gpu, const PciFunction* function,
                       Precedents precedents) {
  const auto ask = runtime_of(gpu).health.link_notes;
  const LinkNotes notes = ask != nullptr ? ask(gpu, checkup.snapshot) : LinkNotes();
  checkup.note("pcie_width_lanes", "The width of a device's PCIe link.", gpu.id,
               width_of(function) ? width_of(function) : notes.width);
  if (!notes.why_not_judged.empty()) return unread(notes.why_not_judged);
  if (gpu.integrated == true) return unread("it is part of the processor");
  if (is_in_laptop(checkup, gpu)) return unread("a laptop narrows the link by design");
  if (function != nullptr && function->asleep) return unread("it is asleep, and was not woken");
  auto legs = function != nullptr ? legs_of(checkup, *function) : std::vector<Leg>();
  if (legs.empty() && notes.width && gpu.pci_address) {
    legs = {{*gpu.pci_address, false, {.width = notes.width, .max_width = notes.max_width}}};
  }
  if (!legs.empty() && !legs.front().port.max_width) {
    keep_least(legs.front().link.max_width, notes.max_width);
  }
  for (const Device* other : checkup.counterparts(gpu)) {
    const PciFunction* usual = snapshot_of(*checkup.like).pci_function(other->pci_address);
    keep_least(precedents.own.reference, width_of(usual));
    if (usual != nullptr) keep_least(precedents.uplink.reference, usual->uplink_width);
  }
  return judge_legs(checkup, describe(gpu), legs, precedents, true);
}

}  // namespace

void examine_gpu_links(Checkup& checkup) {
  std::vector<std::pair<const Device*, const PciFunction*>> gpus;
  std::map<decltype(model_of(Device())), Precedents> by_model;
  for (const Device* gpu : checkup.gpus()) {
    const PciFunction* function = checkup.snapshot.pci_function(gpu->pci_address);
    gpus.emplace_back(gpu, function);
    if (function == nullptr) continue;
    Precedents& widest = by_model[model_of(*gpu)];
    widest.own.like = std::max(widest.own.like, width_of(function));
    widest.uplink.like = std::max(widest.uplink.like, function->uplink_width);
  }
  for (const auto& [gpu, function] : gpus) {
    checkup.record("pcie-link", *gpu,
                   judge_gpu_link(checkup, *gpu, function, by_model[model_of(*gpu)]));
    checkup.record("pcie-errors", *gpu, judge_aer(checkup, describe(*gpu), gpu->id, function));
  }
}

void examine_nic_links(Checkup& checkup, const std::vector<const NicFacts*>& nics) {
  for (const NicFacts* nic : nics) {
    if (!nic->pci) continue;
    Precedents precedents;
    if (checkup.like != nullptr && snapshot_of(*checkup.like).files.topology) {
      for (const NicFacts& usual : snapshot_of(*checkup.like).files.topology->nics) {
        if (usual.pci && usual.pci->address == nic->pci->address) {
          precedents.own.reference = width_of(&*usual.pci);
        }
      }
    }
    // A switch that it shares with a GPU has been judged.
    auto legs = legs_of(checkup, *nic->pci);
    std::erase_if(legs, [&](const Leg& leg) {
      return std::ranges::any_of(checkup.gpus(), [&](const Device* gpu) {
        const PciFunction* function = checkup.snapshot.pci_function(gpu->pci_address);
        return function != nullptr && std::ranges::count(function->bridges, leg.lower_end) != 0;
      });
    });
    checkup.note("pcie_width_lanes", "The width of a device's PCIe link.", nic->name,
                 width_of(&*nic->pci));
    checkup.record("pcie-link", judge_legs(checkup, nic->name, legs, precedents, false), nic->name);
    checkup.record("pcie-errors", judge_aer(checkup, nic->name, nic->name, &*nic->pci), nic->name);
  }
}

}  // namespace whichgpu
