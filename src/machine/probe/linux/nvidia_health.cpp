// NVIDIA's Xids in the kernel's log, and the module's settings that bear on a node's health.
#include <unistd.h>

#include <algorithm>

#include "machine/probe/linux/health_files.hpp"

namespace whichgpu {
namespace {

/// From `NVRM: Xid (PCI:0000:01:00 GPU-I:05): 94, ...`. Older drivers leave out `PCI:`.
std::optional<XidEvent> parse_xid(std::string_view message) {
  constexpr std::string_view lead = "NVRM: Xid (";
  const auto close = message.find("): ");
  if (!message.starts_with(lead) || close == std::string_view::npos) return std::nullopt;
  std::string_view place = message.substr(lead.size(), close - lead.size());
  if (place.starts_with("PCI:")) place.remove_prefix(4);
  const std::string slot(place.substr(0, place.find_first_of(" .")));
  const std::string_view rest = message.substr(close + 3);
  const auto address = PciAddress::parse(slot + ".0");
  const auto number = parse_integer<int>(rest.substr(0, rest.find_first_not_of("0123456789")));
  if (!address || !number) return std::nullopt;
  // A process's name may be on the line too, so the word counts only where the driver puts it.
  const auto parts = words(rest);
  const auto fatal = std::ranges::find(parts, "Fatal");
  return XidEvent{*address, *number,
                  fatal != parts.end() && (fatal + 1 == parts.end() || !fatal[1].ends_with(',')),
                  1};
}

std::vector<XidEvent> xids_in(std::string_view records, Counter uptime_seconds) {
  constexpr std::size_t most_kinds = 256;
  std::vector<XidEvent> events;
  for (const std::string_view record : split(records, '\n')) {
    // `priority,sequence,microseconds,flags;message`
    const auto end = record.find(';');
    auto event = end != std::string_view::npos ? parse_xid(record.substr(end + 1)) : std::nullopt;
    if (!event) continue;
    const auto head = split(record.substr(0, end), ',');
    const auto time = head.size() > 2 ? parse_integer<std::uint64_t>(head[2]) : std::nullopt;
    if (time && uptime_seconds) {
      event->age_seconds = *uptime_seconds - std::min(*uptime_seconds, *time / 1'000'000);
    }
    const auto same = std::ranges::find_if(events, [&](const XidEvent& known) {
      return known.address == event->address && known.number == event->number &&
             known.fatal == event->fatal;
    });
    if (same != events.end()) {
      event->times += same->times;
      events.erase(same);
    }
    if (events.size() == most_kinds) events.erase(events.begin());
    events.push_back(*event);
  }
  return events;
}

std::optional<bool> has_imex_channel(const ProbeRequest& request, const SystemFiles& files) {
  if (!files.exists("/dev")) return std::nullopt;
  const std::string folder = "/dev/nvidia-caps-imex-channels/";
  return std::ranges::any_of(files.list(folder), [&](const std::string& name) {
    return name.starts_with("channel") &&
           (request.captured || ::access(files.locate(folder + name).c_str(), W_OK) == 0);
  });
}

}  // namespace

NvidiaHealthFiles read_nvidia_health(const ProbeRequest& request, Counter uptime_seconds) {
  const SystemFiles files(request);
  NvidiaHealthFiles facts;
  if (const auto records = read_log_records(files)) facts.xids = xids_in(*records, uptime_seconds);
  const std::string parameters = files.text("/proc/driver/nvidia/params").value_or("");
  facts.nvlink_disabled = field_of(parameters, "NvLinkDisable", ':').value_or("0") != "0";
  // Where NCCL looks.
  facts.has_peer_memory = files.exists("/sys/module/nvidia_peermem/version") ||
                          files.exists("/sys/kernel/mm/memory_peers/nv_mem/version") ||
                          files.exists("/sys/kernel/mm/memory_peers/nv_mem_nc/version");
  facts.has_imex_channel = has_imex_channel(request, files);
  return facts;
}

}  // namespace whichgpu
