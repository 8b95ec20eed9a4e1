"""What `doctor`, `check`, `pick`, `run`, `snapshot` and `diff` make of a node's health."""

import json
import random
import re

import pytest

from support.cards import gpu
from support.command import whichgpu
from support.machine import Machine
from support.nodes import ECC_UNCORRECTED, alarms, health, log_kernel, node, set_port
from support.paths import EXAMPLES
from support.schemas import validator
from support.servers import behind_switch


@pytest.fixture
def machine(tmp_path):
    return node(tmp_path)


def picked(machine, *arguments):
    return [device["uuid"] for device in machine.run("pick", "--json", *arguments).json["devices"]]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"fields": {ECC_UNCORRECTED: 2}}, "error memory-errors"),
        ({"remapped_rows": (0, 1, 1, 0)}, "error reset-required"),
        ({"nvlinks": ["down"] + ["switch"] * 17}, "error nvlink-down"),
        ({"fabric_status": 999}, "error fabric-not-ready"),
    ],
)
def test_a_gpu_that_must_be_drained_is_reported_and_passed_over(machine, change, expected):
    sick, sound = machine.gpus
    vars(sick).update(change)
    assert alarms(machine.run("doctor", "--json")) == [expected]
    assert picked(machine) == picked(machine, "--count", "all") == [sound.uuid]
    plan = machine.run("run", "--dry-run", "--json", "--", "true").json
    assert plan["environment"]["CUDA_VISIBLE_DEVICES"] == sound.uuid
    refused = machine.run("pick", "--count", 2)
    assert refused.status == 1 and health(machine).json["findings"][0]["summary"] in refused.err
    assert machine.run("doctor", CUDA_VISIBLE_DEVICES=sound.uuid).status == 0


@pytest.mark.parametrize("has_a_handle", [True, False])
def test_a_gpu_that_nvml_has_lost_is_passed_over_though_cuda_lists_it(machine, has_a_handle):
    lost, sound = machine.gpus
    if has_a_handle:
        lost.faults["nvmlDeviceGetHandleByIndex_v2"] = 15
    else:
        machine.scenario["nvml_gpus"] = [sound.as_scenario()]
    assert picked(machine) == picked(machine, "--count", "all") == [sound.uuid]
    plan = machine.run("run", "--dry-run", "--json", "--", "true").json
    assert plan["environment"]["CUDA_VISIBLE_DEVICES"] == sound.uuid
    assert alarms(machine.run("doctor", "--json")) == ["warning gpu-missing"]
    machine.scenario["nvml_gpus"] = []  # Then NVML is likelier to be at fault than the GPUs.
    assert len(picked(machine, "--count", "all")) == 2


def test_whoever_needs_every_gpu_is_told_of_a_sick_one(machine):
    machine.gpus[0].fields[ECC_UNCORRECTED] = 1
    cause = "(0000:13:00.0) has had 1 uncorrectable memory error, and must be drained"
    assert cause in machine.run("pick", "--count", "all").err
    assert machine.run("pick").err == ""
    rank = machine.run("run", "--per-rank", "--dry-run", LOCAL_RANK=0, LOCAL_WORLD_SIZE=2)
    assert rank.status == 125 and cause in rank.err


def test_warnings_stop_no_job(machine):
    machine.gpus[0].clock_events = 0x40
    machine.set_link(machine.gpus[0].address, width=4)
    assert alarms(machine.run("doctor", "--json")) == []
    set_port(machine, "mlx5_1", "1: DOWN", "3: Disabled")
    assert alarms(machine.run("doctor", "--json")) == ["warning nic-down"]
    assert len(picked(machine, "--count", 2)) == 2


def test_a_whole_link_is_preferred(tmp_path):
    machine = node(tmp_path, 4)
    machine.set_link(machine.gpus[0].address, width=4)
    others = [card.uuid for card in machine.gpus[1:]]
    assert (picked(machine), picked(machine, "--count", 3)) == (others[:1], others)
    plan = machine.run("run", "--dry-run", "--json", "--", "true").json
    assert plan["environment"]["CUDA_VISIBLE_DEVICES"] == others[0]


def test_the_instances_of_a_sick_gpu_are_passed_over(tmp_path):
    cards = [gpu("a100", 1, mig=[40], fields={ECC_UNCORRECTED: 1}), gpu("a100", 2, mig=[10])]
    assert picked(Machine(tmp_path, cards)) == [cards[1].instance_uuid(0)]


def test_a_snapshot_gives_the_same_answer(machine):
    machine.gpus[0].fields |= {ECC_UNCORRECTED: 1, 220: 3 << 8 | 9}
    log_kernel(machine, (60, "NVRM: Xid (PCI:0000:2f:00): 79, GPU has fallen off the bus."))
    set_port(machine, "mlx5_0", link_downed=3)
    validator("snapshot").validate(machine.run("snapshot").json)
    live = health(machine, "--thorough")
    validator("health").validate(live.json)
    assert len(alarms(live)) == 4
    assert whichgpu("health", "--json", "--from", machine.snapshot()).json == live.json


def test_a_snapshot_records_only_the_bridges_that_it_could_read(tmp_path):
    """With a record for every name on the way, a large machine's list would be too long to load."""
    card = gpu("h100", 0x13, bridges=behind_switch(0x10, 0))
    hops = Machine(tmp_path, [card]).run("snapshot").json["files"]["health"]["pci"]
    assert [hop["address"] for hop in hops] == [card.address]


def test_a_snapshot_with_facts_missing_gets_an_answer_and_no_new_drain(machine):
    def thinned(value):
        if isinstance(value, list):
            return [thinned(each) for each in value]
        if not isinstance(value, dict):
            return value
        kept = (key for key in value if key in ("address", "name") or chance.random() < 0.8)
        return {key: thinned(value[key]) for key in kept}

    chance = random.Random(16)
    reference = machine.snapshot()
    for _ in range(25):
        snapshot = json.loads(reference.read_text())
        for owner in (snapshot["files"], *snapshot["management"]["nvml"]["devices"]):
            owner["health"] = thinned(owner["health"])
        (machine.folder / "thinned.json").write_text(json.dumps(snapshot))
        result = whichgpu("health", "--from", machine.folder / "thinned.json", "--like", reference)
        assert result.status == 0, result.out + result.err


def test_diff_shows_a_gpu_that_nvml_has_lost_and_no_mere_count(tmp_path):
    machine = node(tmp_path)
    first = machine.snapshot("first.json")
    machine.gpus[0].fields[3] = 12
    assert whichgpu("diff", first, machine.snapshot("counted.json")).status == 0
    machine.gpus[1].reachable = False
    result = whichgpu("diff", first, machine.snapshot("lost.json"))
    assert result.status == 1 and "0000:2f:00.0) is on the bus, but lost to NVML" in result.out
    machine.gpus[1].reachable = True
    machine.gpus[1].fields[ECC_UNCORRECTED] = 1
    assert "[memory-errors]" in whichgpu("diff", first, machine.snapshot("ecc.json")).out


def test_the_example_servers():
    def of(name, *arguments):
        return alarms(whichgpu("health", "--json", "--from", EXAMPLES / name, *arguments))

    assert of("server.json") == []
    assert of("server-degraded.json") == ["error nic-down", "warning link-degraded"]
    assert "error gpu-missing" in of("server-degraded.json", "--like", EXAMPLES / "server.json")


def test_prometheus_has_the_values_of_the_json(machine):
    machine.gpus[0].name = 'H100 "a"\\\nb'
    machine.gpus[1].fields[ECC_UNCORRECTED] = 2**40
    result = machine.run("health", "--format", "prometheus")
    lines = [line.rsplit(" ", 1) for line in result.out.splitlines() if line[0] != "#"]
    samples = {series: float(value) for series, value in lines}
    assert result.status == 1 and result.out.endswith("\n") and len(samples) == len(lines)
    label = r'\w+="(?:[^"\\\n]|\\[\\"n])*"'
    assert all(re.fullmatch(rf"whichgpu_\w+(\{{{label}(,{label})*\}})?", each) for each in samples)
    assert samples["whichgpu_health_fit"] == 0
    assert samples['whichgpu_health_findings{severity="error"}'] == 1
    for reading in health(machine).json["readings"]:
        series = f'whichgpu_{reading["name"]}{{device="{reading["device"]}"}}'
        assert samples[series] == reading["value"]
