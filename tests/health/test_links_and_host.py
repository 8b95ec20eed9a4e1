"""PCIe links, RDMA ports, and the host's settings."""

import pytest

from support.cards import gpu
from support.nodes import (
    alarms,
    at,
    health,
    health_of_edited,
    node,
    set_acs,
    set_aer,
    set_limits,
    set_port,
    statuses,
)
from support.servers import Server

ROOT_PORT, SWITCH, GPU_PORT = "0000:10:01.0", "0000:11:00.0", "0000:12:00.0"
GPU, NIC = "0000:13:00.0", "0000:14:00.0"
LINK, SETTING = ["warning link-degraded"], ["warning host-setting"]


@pytest.fixture
def machine(tmp_path):
    return node(tmp_path)


def outcome(machine, check, **variables):
    """The alarms, and the status of that check's first device."""
    result = health(machine, **variables)
    return alarms(result), statuses(result, check)[0]


def make_virtual(machine):
    machine.write("proc/cpuinfo", "flags\t\t: fpu hypervisor")


def test_a_narrow_link_warns_unless_its_other_end_is_as_narrow(machine):
    machine.set_link(GPU, speed=2.5)
    assert outcome(machine, "pcie-link") == ([], "ok")
    machine.set_link(GPU, width=4)
    assert outcome(machine, "pcie-link") == (LINK, "failed")
    result = machine.run("health", "--fail-on", "warning")
    verdict = result.out.splitlines()[0]
    assert result.status == 1 and verdict.startswith("Drain: ") and "x4, not x16" in verdict
    assert machine.run("health").out.startswith("Fit for jobs, with 1 warning")
    machine.set_link(GPU_PORT, width=4, max_width=4)
    assert outcome(machine, "pcie-link") == ([], "ok")


def test_every_hop_is_judged(machine):
    for address, link in ((SWITCH, {"width": 8}), (SWITCH, {"speed": 8.0}), (NIC, {"width": 8})):
        machine.set_link(address, **link)
        result = health(machine)
        assert alarms(result) == LINK and address in result.json["findings"][0]["evidence"][0]
        machine.set_link(address)
    machine.set_link(SWITCH, width=1)
    make_virtual(machine)
    assert alarms(health(machine)) == []


@pytest.mark.parametrize(
    ("model", "link", "expected"),
    [("t4", {"width": 8}, []), ("t4", {"width": 4}, LINK), ("gb10", {"width": 1}, [])],
)
def test_a_link_whose_other_end_is_unknown(tmp_path, model, link, expected):
    machine = Server(tmp_path, [gpu(model, 1)])
    machine.set_link("0000:01:00.0", speed=2.5, **link)
    assert alarms(health(machine)) == expected


def test_aer(machine):
    set_aer(machine, GPU, corrected=9000)
    assert outcome(machine, "pcie-errors") == ([], "ok")
    set_aer(machine, GPU_PORT, nonfatal=1)
    assert outcome(machine, "pcie-errors") == (LINK, "failed")
    set_aer(machine, GPU_PORT)
    set_aer(machine, NIC, fatal=1)
    assert alarms(health(machine)) == LINK


@pytest.mark.parametrize(
    ("state", "physical", "counters", "expected"),
    [
        ("1: DOWN", "3: Disabled", {}, ["error nic-down"]),
        ("1: DOWN", "2: Polling", {"link_downed": 1}, ["error nic-down"]),
        ("1: DOWN", "2: Polling", {}, ["error nic-down"]),
        ("1: DOWN", "4: PortConfigurationTraining", {}, ["warning nic-down"]),
        ("2: INIT", "5: LinkUp", {}, ["warning nic-down"]),
        ("3: ARMED", "5: LinkUp", {}, ["warning nic-down"]),
        ("4: ACTIVE", "5: LinkUp", {"link_downed": 255}, LINK),
        ("4: ACTIVE", "5: LinkUp", {"local_link_integrity_errors": 1}, LINK),
        ("4: ACTIVE", "5: LinkUp", {"excessive_buffer_overrun_errors": 1}, LINK),
        ("4: ACTIVE", "5: LinkUp", {"symbol_error": 12000}, LINK),
        ("4: ACTIVE", "5: LinkUp", {"symbol_error": 11999}, []),
    ],
)
def test_a_port_beside_a_like_card(machine, state, physical, counters, expected):
    set_port(machine, "mlx5_1", state, physical, **counters)
    assert alarms(health(machine)) == expected


def test_a_port_may_poll_for_ten_minutes_after_the_boot(machine):
    set_port(machine, "mlx5_1", "1: DOWN", "2: Polling")
    for uptime, severity in ((599, "warning"), (600, "error")):
        machine.write("proc/uptime", f"{uptime}.00 1.00")
        assert alarms(health(machine)) == [f"{severity} nic-down"]


def test_a_count_says_how_many_nics_are_meant_to_be_up(machine):
    machine.write("sys/class/infiniband/mlx5_1/ports/1/rate", "100 Gb/sec (1X NDR)")
    assert alarms(health(machine, "--expect-nics", 2)) == LINK
    set_port(machine, "mlx5_1", "1: DOWN", "3: Disabled")
    assert alarms(health(machine, "--expect-nics", 1)) == []
    assert alarms(health(machine, "--expect-nics", 2)) == ["error nic-down"]
    assert alarms(health(machine, "--expect-nics", 0)) == ["warning unexpected-hardware"]


def test_ports_that_are_not_meant_to_be_up(machine):
    down = ("1: DOWN",)
    for number, address in enumerate((NIC, "0000:30:00.0"), 2):  # Each card's second port.
        machine.add_nic(f"mlx5_{number}", address.replace(".0", ".1"), states=down)
    machine.add_nic("mlx5_4", "0000:80:00.0", states=down)  # For the management network.
    machine.write(f"{at('0000:80:00.0')}/device", "0x101d")
    machine.add_nic("mlx5_5", "0000:14:00.2", states=down)
    machine.link(f"{at('0000:14:00.2')}/physfn", at(NIC))
    assert alarms(health(machine)) == []
    set_port(machine, "mlx5_1", "1: DOWN", "3: Disabled")
    (finding,) = health(machine).json["findings"]
    assert finding["summary"] == "mlx5_1 is down"


def test_the_switches_management_ports_are_no_nics(tmp_path):
    machine = node(tmp_path, card={"name": "NVIDIA B200", "capability": (10, 0)})
    for function in range(4):
        machine.add_nic(f"mlx5_{4 + function}", f"0000:80:00.{function}", states=("2: INIT",))
    assert alarms(health(machine, "--expect-nics", 2)) == alarms(health(machine)) == []


def test_efa_is_judged_by_its_carrier(tmp_path):
    machine = Server(tmp_path, [gpu("h100", 1)])
    for number in range(2):
        address = f"0000:5{number}:00.0"
        machine.add_nic(f"rdmap_{number}", address, interface=f"enp{number}")
        machine.write(f"{at(address)}/vendor", "0x1d0f")
        machine.write(f"{at(address)}/device", "0xefa1")
        machine.write(f"sys/class/net/enp{number}/carrier", 1)
    set_limits(machine)
    assert alarms(health(machine)) == []
    machine.write("sys/class/net/enp1/carrier", 0)
    assert alarms(health(machine)) == ["error nic-down"]


def test_acs(machine):
    set_acs(machine, ROOT_PORT, 0x1D)  # No traffic between peers crosses it.
    assert outcome(machine, "acs") == ([], "ok")
    set_acs(machine, GPU_PORT, 0x1D)
    assert outcome(machine, "acs") == (SETTING, "failed")
    (machine.root / at(GPU_PORT) / "config").write_bytes(bytes(64))  # As a user reads it.
    assert outcome(machine, "acs") == ([], "not-read")
    set_acs(machine, GPU_PORT, 0x1D)
    make_virtual(machine)
    assert outcome(machine, "acs") == ([], "ok")


def test_iommu(machine):
    for kind in ("DMA", "DMA-FQ"):
        machine.write(f"{at(GPU)}/iommu_group/type", kind)
        assert outcome(machine, "iommu") == (SETTING, "failed")
    machine.write("proc/cpuinfo", "Features\t: fp asimd")
    assert outcome(machine, "iommu") == ([], "ok")
    make_virtual(machine)
    assert outcome(machine, "iommu") == ([], "ok")


def test_one_gpu_with_no_nic_needs_no_setting(tmp_path):
    machine = Server(tmp_path, [gpu("rtx4090", 1)], open_module=False)
    machine.write(f"{at('0000:01:00.0')}/iommu_group/type", "DMA")
    set_limits(machine, locked=65536, stack="unlimited")
    assert alarms(health(machine)) == []


def test_gpudirect_needs_peermem_or_the_open_modules(tmp_path):
    machine = node(tmp_path, open_module=False)
    assert outcome(machine, "gpudirect") == (SETTING, "failed")
    machine.write("sys/module/nvidia_peermem/version", "580.95.05")
    assert outcome(machine, "gpudirect") == ([], "ok")


def test_limits(machine):
    set_limits(machine, stack="unlimited")
    assert outcome(machine, "stack") == (SETTING, "failed")
    set_limits(machine, locked=8 << 20)
    assert outcome(machine, "locked-memory") == (SETTING, "failed")
    in_prolog = outcome(machine, "locked-memory", SLURM_SCRIPT_CONTEXT="prolog_slurmd")
    assert in_prolog == ([], "not-read")
    machine.write("proc/self/status", "CapEff:\t0000000000004000")
    assert outcome(machine, "locked-memory") == ([], "ok")


@pytest.mark.parametrize(("size", "expected"), [(64 << 20, SETTING), (1 << 30, [])])
def test_shared_memory(machine, size, expected):
    def resize(snapshot):
        snapshot["files"]["health"].update(shared_memory_bytes=size, free_shared_memory_bytes=size)

    assert alarms(health_of_edited(machine, resize)) == expected


def test_verbs_nodes(machine):
    def refuse(snapshot):
        snapshot["files"]["health"]["nics"][0]["verbs_errno"] = 1

    assert alarms(health_of_edited(machine, refuse)) == SETTING
    machine.remove("dev/infiniband/uverbs1")
    assert outcome(machine, "verbs-nodes") == (SETTING, "failed")


def test_nvlink_between_nodes_needs_an_imex_channel(machine):
    machine.gpus[0].fabric_cluster = 1
    assert outcome(machine, "imex") == (SETTING, "failed")
    machine.write("dev/nvidia-caps-imex-channels/channel0", "")
    assert outcome(machine, "imex") == ([], "ok")
