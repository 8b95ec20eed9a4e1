"""What `nvidia-smi -q -x` says of a GPU's health, under the names of `health`'s readings."""

CLOCK_EVENTS = {
    "gpu_idle": 0x1,
    "applications_clocks_setting": 0x2,
    "sw_power_cap": 0x4,
    "hw_slowdown": 0x8,
    "sync_boost": 0x10,
    "sw_thermal_slowdown": 0x20,
    "hw_thermal_slowdown": 0x40,
    "hw_power_brake_slowdown": 0x80,
    "display_clocks_setting": 0x100,
}
RECOVERY_ACTIONS = ("None", "Reset", "Reboot", "Drain P2P", "Drain and Reset")
FABRIC_STATES = ("Not Supported", "Not Started", "In Progress", "Completed")
PATHS = {
    "remapped_rows_corrected": "remapped_rows/remapped_row_corr",
    "remapped_rows_uncorrected": "remapped_rows/remapped_row_unc",
    "remap_pending": "remapped_rows/remapped_row_pending",
    "remap_failed": "remapped_rows/remapped_row_failure",
    "retired_pages_corrected": "retired_pages/multiple_single_bit_retirement/retired_count",
    "retired_pages_uncorrected": "retired_pages/double_bit_retirement/retired_count",
    "retirement_pending": "retired_pages/pending_retirement",
    "sram_threshold_exceeded": "ecc_errors/aggregate/sram_threshold_exceeded",
    "unrepairable_memory": "ecc_errors/unrepairable_memory",
    "pcie_replays": "pci/replay_counter",
    "pcie_replay_rollovers": "pci/replay_rollover_counter",
    "pcie_width_lanes": "pci/pci_gpu_link_info/link_widths/current_link_width",
}


def number(text):
    """None for N/A and its like."""
    text = (text or "").strip().removesuffix("x")
    return int(text) if text.isdigit() else {"No": 0, "Yes": 1}.get(text)


def total(counts, kind):
    known = [number(each.text) for each in counts if f"_{kind}" in each.tag and not len(each)]
    return None if not known or None in known else sum(known)


def place_in(names, text):
    return names.index(text) if text in names else None


def readings(gpu):
    """`gpu` is a <gpu> element. What it gives as N/A is left out."""
    values = {name: number(gpu.findtext(path)) for name, path in PATHS.items()}
    for period, prefix in (("volatile", "ecc"), ("aggregate", "ecc_lifetime")):
        counts = gpu.findall(f"ecc_errors/{period}/*")
        values[f"{prefix}_corrected_errors"] = total(counts, "correctable")
        values[f"{prefix}_uncorrected_errors"] = total(counts, "uncorrectable")
    values["recovery_action"] = place_in(RECOVERY_ACTIONS, gpu.findtext("gpu_recovery_action"))
    values["fabric_state"] = place_in(FABRIC_STATES, gpu.findtext("fabric/state"))
    events = gpu.findall("clocks_event_reasons/*") + gpu.findall("clocks_throttle_reasons/*")
    if any(each.text != "N/A" for each in events):
        active = [each.tag.split("_reason_")[1] for each in events if each.text == "Active"]
        values["clock_event_reasons"] = sum(CLOCK_EVENTS[name] for name in active)
    return {name: value for name, value in values.items() if value is not None}


def readings_of(result, device):
    """Those of `health --json` for one device."""
    return {r["name"]: r["value"] for r in result.json["readings"] if r["device"] == device}
