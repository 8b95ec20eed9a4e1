"""The masks of `pick` and `run`: by number, for shared memory, and after a failure."""

import shutil

import pytest

from support.cards import GIB, gpu
from support.command import run
from support.machine import Machine
from support.paths import WHICHGPU
from support.vendors import MixedMachine


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    """CUDA's own order is the H100, the RTX 4090 and the T4."""
    cards = [gpu("t4", 1), gpu("rtx4090", 2), gpu("h100", 3)]
    machine = MixedMachine(tmp_path_factory.mktemp("masks"), cards)
    machine.add_amd(4)
    return machine


def picked(machine, *options, **variables):
    return machine.run("pick", "--json", *options, **variables).json


def plan(machine, *options, **variables):
    return machine.run("run", "--dry-run", "--json", *options, **variables).json


@pytest.mark.parametrize("shell", ["sh", "bash", "zsh"])
def test_after_a_failure_eval_fails_and_every_vendors_gpus_are_hidden(machine, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    script = f'eval "$({WHICHGPU} pick --env --count 9)" && exit; {WHICHGPU} list --json'
    devices = run([shell, "-c", script], machine.environment()).json["devices"]
    assert [device["availability"] for device in devices] == ["hidden"] * 4


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("pick --env --min-memory 1TiB", 1),
        ("pick --env --count two", 2),
        ("pick --cuont 2 --env", 2),
        ("pick --env --for no-such-target", 2),
        ("pick --python --env", 2),
        ("pick --env --count", 2),
        ("pick --env --json", 2),
        ("pick --env=1 extra", 2),
        ("pick --env --from /no/such.json", 2),
        ("pikc --env", 2),
        ("--env", 2),
    ],
)
def test_every_failure_prints_the_same_lines(machine, words, status):
    result = machine.run(*words.split())
    assert result.status == status and result.err
    assert result.out.splitlines() == [
        "export CUDA_VISIBLE_DEVICES=-1",
        "export HIP_VISIBLE_DEVICES=-1",
        "export ROCR_VISIBLE_DEVICES=-1",
        "export ZE_AFFINITY_MASK=-1",
        "false",
    ]


def test_those_lines_are_for_eval_alone(machine):
    for words in ("pick --count 9", "run --env -- true", "doctor --env"):
        assert machine.run(*words.split()).out == ""


@pytest.mark.parametrize("given", [None, "2,1", "0"])
def test_numbers_show_a_new_process_the_same_gpus_as_uuids(machine, given):
    chosen = picked(machine, "--by", "index", "-n", "all", CUDA_VISIBLE_DEVICES=given)
    variables = chosen["environment"]
    assert variables["CUDA_DEVICE_ORDER"] == "PCI_BUS_ID"
    assert variables["CUDA_VISIBLE_DEVICES"] == {None: "2,1,0", "2,1": "1,0", "0": "2"}[given]
    seen = {
        one["index"]["cuda"]: one["id"]
        for one in machine.devices("--depth", "runtime", **variables)
    }
    del seen[None]
    assert seen == dict(enumerate(device["id"] for device in chosen["devices"]))


def test_numbers_count_only_the_gpus_within_reach(tmp_path):
    cards = [gpu("h100", 1, reachable=False), gpu("t4", 2), gpu("h100", 3)]
    variables = plan(Machine(tmp_path, cards), "--by", "index")["environment"]
    assert variables["CUDA_VISIBLE_DEVICES"] == "1"


def test_each_rank_gets_its_number(machine):
    for rank, number in enumerate("210"):
        words = ["run", "--per-rank", "--by", "index", "--", "printenv", "CUDA_VISIBLE_DEVICES"]
        assert machine.run(*words, LOCAL_RANK=rank, LOCAL_WORLD_SIZE=3).out == f"{number}\n"


def test_amd_gpus_are_numbered_in_the_kernels_order(tmp_path):
    machine = MixedMachine(tmp_path)
    machine.add_amd(9)
    machine.add_amd(2)
    variables = picked(machine, "--by", "index")["environment"]
    assert variables == {"ROCR_VISIBLE_DEVICES": "1", "HIP_VISIBLE_DEVICES": "0"}


def test_only_a_lone_mig_instance_has_a_sure_number(tmp_path):
    lone = Machine(tmp_path / "lone", [gpu("a100", 1, mig=[40])])
    assert picked(lone, "--by", "index")["environment"]["CUDA_VISIBLE_DEVICES"] == "0"
    several = Machine(tmp_path / "several", [gpu("a100", 1, mig=[40, 20])])
    result = several.run("pick", "--by", "index", "--env")
    assert result.status == 3 and result.out.endswith("false\n") and "--by index" in result.err
    result = several.run("run", "--by", "index", "--", "echo", "started")
    assert (result.status, result.out) == (125, "") and "--by index" in result.err


@pytest.mark.parametrize("driver", ["565.57.01", "580.95.05"])
def test_memory_that_mig_instances_share_counts_once(tmp_path, driver):
    """The first two are compute instances of one GPU instance, and each reports its 40 GiB."""
    card = gpu("a100", 1, mig=[40, 40, 20])
    machine = Machine(tmp_path, [card], driver=driver)
    record = card.as_scenario()
    record["mig"][1].update(gpu_instance=1, compute_instance=1)
    machine.scenario["nvml_gpus"] = [record]

    def rank(number, size, *options):
        words = ["run", "--dry-run", "--json", "--per-rank", *options]
        return machine.run(*words, LOCAL_RANK=number, LOCAL_WORLD_SIZE=size)

    sizes = [rank(number, 2).json["devices"][0]["memory_bytes"] for number in (0, 1)]
    assert sizes == [40 * GIB, 20 * GIB]
    assert rank(0, 2, "--min-memory", "30GiB").status == 125
    assert rank(0, 3, "--min-memory", "20GiB").status == 0
    warnings = [rank(number, 3).json["warnings"] for number in range(3)]
    assert [len(each) for each in warnings] == [1, 0, 1]
    assert "2 ranks share the 40.0 GiB of GPU instance 1" in warnings[0][0]


@pytest.mark.parametrize("nvml_memory", [0, 120 * GIB])
def test_run_and_pick_agree_about_unified_memory(tmp_path, nvml_memory):
    """The kernel's caches fill the memory, so NVML's free figure, if it has one, is tiny."""
    card = gpu("gb10", 1, integrated=True, free_memory=0)
    machine = Machine(tmp_path, [card])
    machine.scenario["nvml_gpus"] = [{**card.as_scenario(), "memory": nvml_memory}]
    machine.write("proc/meminfo", f"MemFree: 1000 kB\nMemAvailable:   {100 << 20} kB")
    for options, fits in [
        ([], True),
        (["--min-memory", "110GiB"], True),
        (["--min-memory", "121GiB"], False),
        (["--min-free-memory", "100GiB"], True),
        (["--min-free-memory", "101GiB"], False),
    ]:
        for answer in (picked(machine, *options), plan(machine, *options)):
            assert [one["free_memory_bytes"] for one in answer["devices"]] == [100 * GIB] * fits


@pytest.mark.parametrize(("available", "free"), [(20, 21), (90, 57)])
def test_an_apu_has_free_what_it_may_map_and_the_host_can_give(tmp_path, available, free):
    machine = MixedMachine(tmp_path)
    sizes = {"vram_total": 2, "vram_used": 1, "gtt_total": 64, "gtt_used": 8}
    machine.add_amd(1, apu=True, **{f"mem_info_{name}": n * GIB for name, n in sizes.items()})
    machine.write("proc/meminfo", f"MemAvailable:   {available << 20} kB")
    for answer in (picked(machine), plan(machine)):
        assert answer["devices"][0]["free_memory_bytes"] == free * GIB
