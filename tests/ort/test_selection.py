"""The selection delegate, and whichgpu.ort.session."""

from ort.application import NAME, ran_on, register
from support.cards import GIB, gpu
from support.machine import Machine


def test_policies_rank_as_whichgpu_pick_does(every_app, tmp_path, models):
    cards = [
        gpu("h100", 0x10),
        gpu("rtx5070", 0x20, free_memory=11 * GIB),
        gpu("rtx3060", 0x30, free_memory=2 * GIB),
        gpu("rtx4090", 0x40, free_memory=1 * GIB),
    ]
    machine = Machine(tmp_path, cards)
    machine.variables["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID"
    policies = [None, "efficiency", "free-memory"]
    runs = [["run_best", models["custom"], policy, False] for policy in policies]
    _, *outputs = every_app(machine, register(), *runs)
    assert [ran_on(output) for output in outputs] == [cards[i].uuid for i in (3, 2, 1)]


def test_better_gpu_wins_over_the_providers_name(every_app, tmp_path, models):
    machine = Machine(tmp_path, [gpu("rtx3060", 0x17), gpu("h100", 0x65)])
    *_, by_name, best = every_app(
        machine,
        *(register(name="A"), register("ort-cuda", name="Z")),
        *(["run_prefer_gpu", models["abs"]], ["run_best", models["abs"], None, False]),
    )
    assert [ran_on(by_name), ran_on(best)] == [card.uuid for card in machine.gpus]


def test_cpu_is_used_only_when_asked(every_app, tmp_path, models):
    _, refused, allowed = every_app(
        Machine(tmp_path, [gpu("h100", 0x65)]),
        register(),
        *(["run_best", models["abs"], None, allow_cpu] for allow_cpu in (False, True)),
    )
    for part in (NAME, "H100", "architecture-unsupported", "Fix: "):
        assert part in refused["error"]
    assert ran_on(allowed) == "cpu"


def test_machine_with_no_gpu_says_so(app, tmp_path, models):
    best = ["run_best", models["abs"], None, False]
    unregistered, _, refused = app(Machine(tmp_path, driver=None), best, register(), best)
    assert "no provider is registered" in unregistered["error"]
    assert "no-gpu" in refused["error"]
