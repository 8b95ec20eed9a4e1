#include "answers/health/pcie.hpp"

#include <algorithm>

#include "base/text/strings.hpp"
#include "model/vendors.hpp"

namespace whichgpu {
namespace {

/// One link on the way from a device to its root port.
struct PcieHop {
  PciAddress lower_end;
  bool is_uplink = false;  ///< Of a switch that is no part of the card.
  PcieLink link;           ///< As its lower end has it.
  PcieLink port;           ///< Its upper end. Empty if that is unknown, or made up.
};

/// The width that a link should have, as other devices show it.
struct ExpectedWidth {
  std::optional<int> reference;
  std::optional<int> like;  ///< The widest among like devices of this node.
};

struct ExpectedWidths {
  ExpectedWidth own;
  ExpectedWidth uplink;
};

std::optional<int> width_of(const PciFunction* function) {
  return function != nullptr && function->link ? function->link->width : std::nullopt;
}

std::vector<PcieHop> hops_of(const HealthContext& context, const PciFunction& end) {
  const PciHealth* own = context.hop(end.address);
  if (own == nullptr || context.snapshot.host.virtual_machine == true) {
    return end.link ? std::vector{PcieHop{end.address, false, *end.link}} : std::vector<PcieHop>();
  }
  std::vector<PcieHop> hops;
  const PciHealth* lower = own;
  // A link joins a port to what hangs from it, and a switch has a port on each side.
  for (auto above = std::ssize(end.bridges) - 1; lower != nullptr; above -= 2) {
    const PciHealth* port = above >= 0 ? context.hop(end.bridges[above]) : nullptr;
    if (lower->link) {
      hops.push_back({lower->address, lower != own && lower->vendor_id != own->vendor_id,
                      *lower->link,
                      port != nullptr ? port->link.value_or(PcieLink{}) : PcieLink{}});
    }
    lower = above >= 2 ? context.hop(end.bridges[above - 1]) : nullptr;
  }
  return hops;
}

/// The width that the link should have, and why; empty if it has its full width or that is unknown.
std::optional<std::pair<int, std::string>> shortfall(const PcieHop& hop,
                                                     const ExpectedWidth& expected) {
  const auto& [speed, max_speed, width, max_width] = hop.link;
  const auto short_of = [&, now = width](std::optional<int> due, const char* grounds) {
    using Reason = std::optional<std::pair<int, std::string>>;
    return now && now < due ? Reason({*due, formatted("{} x{}", grounds, *due)}) : Reason();
  };
  if (expected.reference) {
    return short_of(std::min(expected.reference, max_width), "the reference has");
  }
  if (hop.port.max_width) {
    return short_of(std::min(max_width, hop.port.max_width), "both of its ends can do");
  }
  if (auto reason =
          short_of(std::min(expected.like, max_width), "another device of its model has")) {
    return reason;
  }
  // Many a slot has half of a card's lanes.
  return width && 2 * *width < max_width ? short_of(max_width, "the device can do") : std::nullopt;
}

Finding link_finding(HealthContext& context, std::string summary, std::string evidence,
                     const PcieHop& hop) {
  Fix fix{"Switch the node off, and reseat the card and its riser or cable."};
  if (context.snapshot.host.os == OperatingSystem::linux_native) {
    fix.commands = {
        formatted("sudo lspci -vv -s {} | grep -E 'LnkCap:|LnkSta:'", hop.lower_end.to_string())};
  }
  return make_finding("link-degraded", Severity::warning, std::move(summary), {std::move(evidence)},
                      context.on_the_host(fix));
}

/// An idle GPU lowers its link's speed, so only the others' speeds are judged.
Outcome judge_hops(HealthContext& context, const std::string& which,
                   const std::vector<PcieHop>& hops, const ExpectedWidths& expected, bool is_gpu) {
  for (const PcieHop& hop : hops) {
    const std::string lead = formatted("{} {}", which, hop.is_uplink ? "is behind" : "is on");
    const std::string place = formatted("the link of {}", hop.lower_end.to_string());
    // The links inside a card have no expected width.
    const bool is_slots = !hop.is_uplink && (&hop == &hops.back() || (&hop + 1)->is_uplink);
    const ExpectedWidth& own = is_slots ? expected.own : ExpectedWidth();
    if (const auto due = shortfall(hop, hop.is_uplink ? expected.uplink : own)) {
      return link_finding(
          context, formatted("{} a PCIe link of x{}, not x{}", lead, *hop.link.width, due->first),
          formatted("{} has come up x{}, and {}", place, *hop.link.width, due->second), hop);
    }
    const auto speed = std::min(hop.link.max_speed, hop.port.max_speed);
    if ((hop.is_uplink || !is_gpu) && hop.link.speed && hop.link.speed < speed) {
      return link_finding(
          context,
          formatted("{} a PCIe link of {:g} GT/s, not {:g}", lead, *hop.link.speed, *speed),
          formatted("both ends of {} can do {:g} GT/s", place, *speed), hop);
    }
  }
  if (hops.empty() || !hops.front().link.width) return unread("its link is not shown");
  const PcieHop& own = hops.front();
  if (own.link.width >= own.link.max_width || expected.own.reference) return healthy();
  const std::string widths = formatted("x{} of x{}", *own.link.width, *own.link.max_width);
  return own.port.max_width ? healthy(widths + ", which is all that its slot has")
                            : unread(widths + ", and the width of its slot is unknown");
}

/// The port above may be the one that counts a device's errors.
Outcome judge_aer(HealthContext& context, const std::string& which, const std::string& id,
                  const PciFunction* end) {
  std::vector<PciAddress> way;
  if (end != nullptr) way = end->bridges;
  if (end != nullptr) way.push_back(end->address);
  Counter corrected;
  Counter uncorrected;
  std::vector<std::string> evidence;
  for (const PciAddress& address : way) {
    const PciHealth* hop = context.hop(address);
    if (hop == nullptr || (!hop->aer_corrected && !hop->aer_nonfatal && !hop->aer_fatal)) continue;
    const std::uint64_t fatal = hop->aer_fatal.value_or(0);
    const std::uint64_t nonfatal = hop->aer_nonfatal.value_or(0);
    corrected = corrected.value_or(0) + hop->aer_corrected.value_or(0);
    uncorrected = uncorrected.value_or(0) + fatal + nonfatal;
    if (fatal + nonfatal == 0) continue;
    evidence.push_back(formatted("{} has counted {} fatal and {} non-fatal AER errors since boot",
                                 address.to_string(), fatal, nonfatal));
  }
  context.note("pcie_corrected_errors",
               "Corrected AER errors of a device and the bridges above it.", id, corrected);
  context.note("pcie_uncorrected_errors", "Other AER errors of a device and the bridges above it.",
               id, uncorrected);
  if (!corrected) return context.unread_file("no count of its AER errors was read");
  if (evidence.empty()) {
    return healthy(*corrected != 0 ? counted(*corrected, "corrected error") : "");
  }
  return make_finding(
      "link-degraded", Severity::warning,
      which + " has had uncorrected errors on its way over PCIe", evidence,
      context.on_the_host({"If the counts grow, reseat the card and its riser or cable.",
                           {"sudo dmesg | grep AER"}}));
}

void keep_least(std::optional<int>& least, std::optional<int> width) {
  if (width) least = std::min(*width, least.value_or(*width));
}

Outcome judge_gpu_link(HealthContext& context, const Device& gpu, const PciFunction* function,
                       ExpectedWidths expected) {
  const auto ask = runtime_of(gpu).health.link_notes;
  const LinkNotes notes = ask != nullptr ? ask(gpu, context.snapshot) : LinkNotes();
  context.note("pcie_width_lanes", "The width of a device's PCIe link.", gpu.id,
               width_of(function) ? width_of(function) : notes.width);
  if (!notes.why_not_judged.empty()) return unread(notes.why_not_judged);
  if (gpu.integrated == true) return unread("it is part of the processor");
  if (is_in_laptop(context, gpu)) return unread("a laptop narrows the link by design");
  if (function != nullptr && function->asleep) return unread("it is asleep, and was not woken");
  auto hops = function != nullptr ? hops_of(context, *function) : std::vector<PcieHop>();
  if (hops.empty() && notes.width && gpu.pci_address) {
    hops = {{*gpu.pci_address, false, {.width = notes.width, .max_width = notes.max_width}}};
  }
  if (!hops.empty() && !hops.front().port.max_width) {
    keep_least(hops.front().link.max_width, notes.max_width);
  }
  for (const Device* other : context.counterparts(gpu)) {
    const PciFunction* usual = snapshot_of(*context.like).pci_function(other->pci_address);
    keep_least(expected.own.reference, width_of(usual));
    if (usual != nullptr) keep_least(expected.uplink.reference, usual->uplink_width);
  }
  return judge_hops(context, describe(gpu), hops, expected, true);
}

}  // namespace

void examine_gpu_links(HealthContext& context) {
  std::vector<std::pair<const Device*, const PciFunction*>> gpus;
  std::map<decltype(model_of(Device())), ExpectedWidths> by_model;
  for (const Device* gpu : context.gpus()) {
    const PciFunction* function = context.snapshot.pci_function(gpu->pci_address);
    gpus.emplace_back(gpu, function);
    if (function == nullptr) continue;
    ExpectedWidths& widest = by_model[model_of(*gpu)];
    widest.own.like = std::max(widest.own.like, width_of(function));
    widest.uplink.like = std::max(widest.uplink.like, function->uplink_width);
  }
  for (const auto& [gpu, function] : gpus) {
    context.record("pcie-link", *gpu,
                   judge_gpu_link(context, *gpu, function, by_model[model_of(*gpu)]));
    context.record("pcie-errors", *gpu, judge_aer(context, describe(*gpu), gpu->id, function));
  }
}

void examine_nic_links(HealthContext& context, const std::vector<const NicFacts*>& nics) {
  for (const NicFacts* nic : nics) {
    if (!nic->pci) continue;
    ExpectedWidths expected;
    if (context.like != nullptr && snapshot_of(*context.like).files.topology) {
      for (const NicFacts& usual : snapshot_of(*context.like).files.topology->nics) {
        if (usual.pci && usual.pci->address == nic->pci->address) {
          expected.own.reference = width_of(&*usual.pci);
        }
      }
    }
    // A switch that the NIC shares with a GPU was judged with the GPU.
    auto hops = hops_of(context, *nic->pci);
    std::erase_if(hops, [&](const PcieHop& hop) {
      return std::ranges::any_of(context.gpus(), [&](const Device* gpu) {
        const PciFunction* function = context.snapshot.pci_function(gpu->pci_address);
        return function != nullptr && std::ranges::count(function->bridges, hop.lower_end) != 0;
      });
    });
    context.note("pcie_width_lanes", "The width of a device's PCIe link.", nic->name,
                 width_of(&*nic->pci));
    context.record("pcie-link", judge_hops(context, nic->name, hops, expected, false), nic->name);
    context.record("pcie-errors", judge_aer(context, nic->name, nic->name, &*nic->pci), nic->name);
  }
}

}  // namespace whichgpu
