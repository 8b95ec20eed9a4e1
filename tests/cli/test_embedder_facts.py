"""What a runtime asks of a device before it loads a model. Fake drivers."""

import pytest

from support.cards import GIB, gpu
from support.machine import Machine
from support.vendors import MixedMachine


def facts(devices, *names):
    return [tuple(device[name] for name in names) for device in devices]


def reach(devices):
    """A row for each device: 1 where it can use another's memory, 0 where not, else a dash."""
    return [
        "".join({True: "1", False: "0", None: "-"}[a["peer_access"].get(b["id"])] for b in devices)
        for a in devices
    ]


def test_cudas_facts_go_to_the_device_and_not_to_its_ordinal(tmp_path):
    cards = [
        gpu("t4", 1, multiprocessors=40, virtual_memory=False),
        gpu("a100", 2, multiprocessors=108, peers=["0000:03:00.0", "0000:01:00.0"]),
        gpu("h100", 3, multiprocessors=132, peers=["0000:02:00.0"]),
    ]
    machine = Machine(tmp_path, cards)
    names = ("multiprocessors", "virtual_memory", "unified_memory")
    devices = machine.devices("--depth", "runtime")
    assert facts(devices, *names) == [(40, False, False), (108, True, False), (132, True, False)]
    assert reach(devices) == ["-00", "1-1", "01-"]
    assert machine.devices("--from", machine.snapshot()) == devices
    assert reach(machine.devices("--depth", "runtime", CUDA_VISIBLE_DEVICES="1,0")) == [
        "---",
        "--1",
        "-1-",
    ]

    shallow = machine.devices("--depth", "management")
    assert facts(shallow, *names) == [(None, None, False)] * 3 and reach(shallow) == ["---"] * 3
    numbers = facts(shallow, "compute_capability_major", "compute_capability_minor")
    assert numbers == [(7, 5), (8, 0), (9, 0)]
    assert facts(machine.devices("--depth", "files"), "unified_memory") == [(None,)] * 3


@pytest.mark.parametrize("fault", [999, "crash"])
def test_a_failed_question_about_peers_is_no_refusal(tmp_path, fault):
    cards = [gpu("t4", 1, peers=["0000:02:00.0"]), gpu("t4", 2, multiprocessors=40)]
    cards[1].faults["cuDeviceCanAccessPeer"] = fault
    devices = Machine(tmp_path, cards).devices("--depth", "runtime")
    assert reach(devices) == (["-1", "--"] if fault == 999 else ["--", "--"])
    assert ("peer_access" in devices[1]["unreadable"]) == (fault == 999)
    assert devices[1]["multiprocessors"] == 40


@pytest.mark.parametrize("model", ["gb10", "orin"])
@pytest.mark.parametrize("nvml_answer", [0, 3])
def test_unified_memory_is_what_the_kernel_could_give_at_any_depth(tmp_path, model, nvml_answer):
    card = gpu(model, 1, integrated=True, free_memory=0)
    card.faults["nvmlDeviceGetMemoryInfo"] = nvml_answer
    machine = Machine(tmp_path, [card])
    machine.write("proc/meminfo", f"MemAvailable: {20 << 20} kB")
    for depth in ([], ["--depth", "management"], ["--depth", "runtime"]):
        devices = machine.devices(*depth)
        assert facts(devices, "unified_memory", "free_memory_bytes") == [(True, 20 * GIB)]
        assert devices[0]["memory_bytes"] == card.memory or "management" in depth


def test_a_card_with_its_own_memory_costs_no_start_of_cuda(tmp_path):
    machine = Machine(tmp_path, [gpu("h100", 1)])
    calls = machine.log_calls()
    assert machine.devices()[0]["unified_memory"] is False and "cuInit" not in calls()


@pytest.mark.parametrize(
    ("listed", "expected"),
    [(True, ["-110", "1-0-", "10-0", "0-0-"]), (False, ["-1--", "1---", "----", "----"])],
)
def test_amds_peers_are_those_that_the_kernel_lists_both_ways(tmp_path, listed, expected):
    machine = MixedMachine(tmp_path)
    a, b, c, d = (machine.add_amd(bus)[0] for bus in (1, 2, 3, 4))
    machine.add_xgmi(a, b)
    if listed:
        for node, peers in {a: [c], b: [d], c: [a], d: []}.items():
            machine.set_pcie_peers(node, peers)
    assert reach(machine.devices("--depth", "runtime")) == expected
