"""The cores and NICs that count as a GPU's, and narrow uplinks, on constructed servers."""

import json
import os
import random

import pytest

from support.cards import gpu
from support.command import run, whichgpu
from support.paths import EXAMPLES, WHICHGPU
from support.servers import Server, behind_switch, server

CPUS = sorted(os.sched_getaffinity(0))


def members(text):
    ranges = [[int(end) for end in part.split("-")] for part in text.split(",")]
    return [member for ends in ranges for member in range(ends[0], ends[-1] + 1)]


@pytest.fixture(scope="module")
def threaded(tmp_path_factory):
    """Four GPUs on two sockets of six cores, whose second threads are CPUs 12 to 23."""
    machine = server(tmp_path_factory.mktemp("threaded"), cpus=("0-5,12-17", "6-11,18-23"))
    machine.add_cores(sockets=2, cores=6, threads=2)
    return machine


@pytest.fixture(scope="module")
def cpus_of(threaded):
    snapshot = threaded.snapshot()

    def cpus_of_ranks(size, *options):
        words = ["run", "--dry-run", "--json", "--per-rank", "--from", snapshot, *options]
        ranks = [{"LOCAL_RANK": rank, "LOCAL_WORLD_SIZE": size} for rank in range(size)]
        return [whichgpu(*words, env=rank).json["cpus"] for rank in ranks]

    return cpus_of_ranks


def test_ranks_of_one_node_divide_its_cores_and_keep_threads_together(cpus_of):
    assert cpus_of(4) == ["0-2,12-14", "3-5,15-17", "6-8,18-20", "9-11,21-23"]
    assert cpus_of(4, "--keep-visible") == cpus_of(4)
    assert cpus_of(3) == ["0-2,12-14", "3-5,15-17", "6-11,18-23"]
    assert cpus_of(2, "--count", 2) == ["0-5,12-17", "6-11,18-23"]
    assert cpus_of(1) == ["0-5,12-17"]
    assert cpus_of(2, "--no-bind-cpus") == [None, None]


def test_however_many_ranks_share_each_cpu_has_one_and_the_parts_are_even(cpus_of):
    for size in random.Random(16).sample(range(5, 23), 3):
        parts = [members(text) for text in cpus_of(size, "--share")]
        assert sorted(sum(parts, [])) == list(range(24)), size
        for first_node in (True, False):
            sizes = [len(part) for rank, part in enumerate(parts) if (rank % 4 < 2) == first_node]
            assert min(sizes) > 0 and max(sizes) - min(sizes) <= 2, size


def test_slurms_own_masks_divide_the_cores_only_if_the_job_has_every_gpu(threaded):
    def cpus(task, tasks):
        variables = {"SLURM_LOCALID": task, "SLURM_STEP_TASKS_PER_NODE": tasks}
        variables |= {"SLURM_GPUS_PER_TASK": 1, "CUDA_VISIBLE_DEVICES": task}
        words = ["run", "--dry-run", "--json", "--per-rank", "--root", threaded.root]
        return threaded.run(*words, **variables).json["cpus"]

    assert [cpus(0, 4), cpus(1, 4), cpus(1, 2)] == ["0-2,12-14", "3-5,15-17", "0-5,12-17"]


@pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")
def test_real_ranks_get_other_cpus_unless_their_launcher_has_bound_them(tmp_path):
    near = ",".join(map(str, CPUS))
    machine = Server(tmp_path, [gpu("t4", bus, numa_node=0, cpus=near) for bus in (1, 2)])
    job = [WHICHGPU, "run", "--per-rank", "--", "grep", "Cpus_allowed_list", "/proc/self/status"]

    def cpus(rank, *wrapper):
        result = run([*wrapper, *job], machine.environment(LOCAL_RANK=rank, LOCAL_WORLD_SIZE=2))
        return members(result.out.split()[1])

    assert sorted(cpus(0) + cpus(1)) == CPUS
    given = CPUS[1:]
    bound = ["taskset", "-c", ",".join(map(str, given)), "sh", "-c", '"$@"; true', "sh"]
    assert cpus(0, *bound) == cpus(1, *bound) == given


def nearest(machine, *options):
    """By `topo`, with which `run` must agree."""
    found = machine.run("topo", "--json", *options).json["devices"][0]["nearest_nics"]
    assert machine.run("run", "--dry-run", "--json", *options).json["nics"] == found
    return found


def test_a_port_that_is_down_or_far_slower_is_not_the_nearest(tmp_path):
    machine = server(tmp_path)
    rate = "sys/class/infiniband/mlx5_0/ports/1/rate"
    machine.write(rate, "200 Gb/sec (4X HDR)")
    assert nearest(machine) == ["mlx5_0"]
    machine.write(rate, "100 Gb/sec (4X EDR)")
    assert nearest(machine) == ["mlx5_1"]
    assert "100 Gb/s, active, slower than the rest" in machine.run("topo").out
    for number in (1, 2, 3):
        machine.write(f"sys/class/infiniband/mlx5_{number}/ports/1/state", "1: DOWN")
    assert nearest(machine) == ["mlx5_0"]


def test_a_virtual_function_counts_only_where_its_parent_will_not_do(tmp_path):
    machine = server(tmp_path, 2)
    machine.add_nic("mlx5_8", "0000:14:00.2", behind_switch(0x10, 1), 0)
    parent = "/".join(("sys/devices", *behind_switch(0x10, 1), "0000:14:00.0"))
    machine.link(f"{parent[:-1]}2/physfn", parent)
    assert nearest(machine) == ["mlx5_0"]
    assert "virtual function of 0000:14:00.0" in machine.run("topo").out
    machine.remove("dev/infiniband/uverbs0")  # As in a pod that was given the function.
    assert nearest(machine) == ["mlx5_8"]
    machine.remove("sys/class/infiniband/mlx5_0")
    assert nearest(machine) == ["mlx5_8"]


@pytest.mark.parametrize(
    ("card", "vpd", "manages"),
    [
        ({}, "PN=x SMDL=SW_MNG", True),
        ({"capability": (10, 0)}, None, True),  # Only root can read the VPD.
        ({"capability": (10, 0)}, "PN=x", False),
        ({}, None, False),
    ],
)
def test_the_ports_that_manage_nvswitches_are_not_the_nearest(tmp_path, card, vpd, manages):
    machine = server(tmp_path, 2, card=card)
    for function in range(4):
        machine.add_nic(f"mlx5_1{function}", f"0000:1f:00.{function}", behind_switch(0x10, 9), 0)
    if vpd:
        machine.write("sys/bus/pci/devices/0000:1f:00.2/vpd", vpd)
    assert len(nearest(machine, "--nic-level", "present")) == (1 if manages else 5)
    roles = [nic["role"] for nic in machine.run("topo", "--json").json["nics"]]
    assert roles.count("switch-management") == 4 * manages


@pytest.mark.parametrize(
    ("width", "root_port", "shown"),
    [(16, 16, "Gen5 x16"), (4, 16, "Gen5 x16, uplink x4 (max x16)"), (8, 8, "Gen5 x16, uplink x8")],
)
def test_every_view_shows_a_narrow_uplink(tmp_path, width, root_port, shown):
    machine = server(tmp_path, 2)
    way = behind_switch(0x10, 0)
    for depth, most in ((1, root_port), (2, 16)):
        machine.add_pci(way[depth], 0x0604, 0x1000, 0xC030, bridges=way[:depth])
        machine.set_link(way[depth], width=width, max_width=most)
    first = machine.run("topo", "--json").json["devices"][0]
    assert (first["uplink_width"], first["uplink_max_width"]) == (width, root_port)
    for view in ("matrix", "tree", "dot"):
        text = machine.run("topo", "--format", view).out
        assert shown in text and text.count("uplink") == (width < 16) and shown + " (" not in text


def test_topo_alone_refuses_a_machine_past_its_limit(tmp_path):
    snapshot = json.loads((EXAMPLES / "server.json").read_text())
    card = snapshot["files"]["pci"][0]
    functions = [{**card, "address": f"{domain:04x}:13:00.0"} for domain in range(1025)]
    snapshot = {**snapshot, "depth": "files", "files": {"pci": functions}}
    del snapshot["management"], snapshot["runtime"]
    (tmp_path / "huge.json").write_text(json.dumps(snapshot))
    result = whichgpu("topo", "--from", tmp_path / "huge.json")
    assert (result.status, result.out) == (2, "")
    assert "1025 GPUs" in result.err and "at most 1024" in result.err
    assert whichgpu("list", "--from", tmp_path / "huge.json").out.count(":13:00.0") == 1025
