"""`run` on constructed machines. The CPUs and memory that it binds are this host's own."""

import json
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

from support.cards import gpu
from support.command import run, whichgpu
from support.paths import EXAMPLES, WHICHGPU
from support.servers import Server, behind_switch, server
from support.vendors import MixedMachine, rocm_uuid

CPUS = sorted(os.sched_getaffinity(0))
two_cpus = pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")
# One short write, so that the lines of several ranks do not mix.
REPORT_SCRIPT = """
import json, os
prefixes = ("CUDA_", "UCX_NET", "NCCL_", "OMPI_COMM_WORLD_LOCAL_RANK")
seen = {name: value for name, value in os.environ.items() if name.startswith(prefixes)}
os.write(1, json.dumps({**seen, "cpus": sorted(os.sched_getaffinity(0))}).encode() + b"\\n")
"""
REPORT = (sys.executable, "-ISc", REPORT_SCRIPT)


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    """Four GPUs: two beside this host's first CPU, and two beside its last."""
    return server(tmp_path_factory.mktemp("node"), cpus=(str(CPUS[0]), str(CPUS[-1])))


def uuids(machine, *numbers):
    return ",".join(machine.gpus[number].uuid for number in numbers)


def job(machine, *options, **variables):
    result = machine.run("run", *options, "--", *REPORT, **variables)
    assert result.status == 0, result.err
    return result.json


def plan(machine, *options, **variables):
    return machine.run("run", "--dry-run", "--json", *options, **variables).json


def mask(machine, *options, **variables):
    environment = plan(machine, "--per-rank", *options, **variables)["environment"]
    return environment.get("CUDA_VISIBLE_DEVICES")


def torchrun(rank, size):
    return {"LOCAL_RANK": rank, "LOCAL_WORLD_SIZE": size}


def refusal(machine, *options, **variables):
    result = machine.run("run", *options, "--", "echo", "started", **variables)
    assert (result.status, result.out) == (125, "")
    return result.err


def test_the_job_gets_the_gpu_and_what_is_beside_it(node):
    seen = job(node, CUDA_VISIBLE_DEVICES="3")
    assert seen["CUDA_VISIBLE_DEVICES"] == uuids(node, 3)
    assert seen["cpus"] == CPUS[-1:]
    assert seen["UCX_NET_DEVICES"] == "mlx5_3:1"


@pytest.mark.parametrize("options", [[], ["--per-rank"]])
def test_nccl_is_left_to_find_its_own_nics(node, options):
    assert "NCCL_IB_HCA" not in job(node, *options, **torchrun(1, 4))
    assert job(node, *options, NCCL_IB_HCA="^mlx5_0", **torchrun(1, 4))["NCCL_IB_HCA"] == "^mlx5_0"


def test_several_gpus_bring_all_their_neighbours(node):
    seen = job(node, "--count", 2, CUDA_VISIBLE_DEVICES="1,2")
    assert seen["cpus"] == sorted({CPUS[0], CPUS[-1]})
    assert seen["UCX_NET_DEVICES"] == "mlx5_1:1,mlx5_2:1"


def test_the_users_own_settings_are_kept(node):
    seen = job(node, "--no-bind-cpus", UCX_NET_DEVICES="eth0")
    assert (seen["UCX_NET_DEVICES"], seen["cpus"]) == ("eth0", CPUS)


def test_only_ports_that_are_up_are_named(tmp_path):
    machine = Server(tmp_path, [gpu("t4", "0000:00:01.0")])
    assert "UCX_NET_DEVICES" not in job(machine)
    machine.add_nic("mlx5_0", "0000:00:02.0", states=["1: DOWN"])
    machine.add_nic("mlx5_1", "0000:00:03.0", states=["1: DOWN", "4: ACTIVE"])
    assert job(machine)["UCX_NET_DEVICES"] == "mlx5_1:2"


def test_nics_keep_to_the_hosts_main_link_layer(tmp_path):
    machine = server(tmp_path)
    machine.add_nic("mlx5_9", "0000:1f:00.0", behind_switch(0x10, 9), 0)
    machine.write("sys/class/infiniband/mlx5_9/ports/1/link_layer", "Ethernet")
    assert plan(machine, CUDA_VISIBLE_DEVICES="0")["nics"] == ["mlx5_0"]
    # The Ethernet port is now the nearest, but the other ranks could not reach it.
    machine.write("sys/class/infiniband/mlx5_0/ports/1/state", "1: DOWN")
    assert plan(machine, CUDA_VISIBLE_DEVICES="0")["nics"] == ["mlx5_1"]
    for number in (1, 2):
        machine.write(f"sys/class/infiniband/mlx5_{number}/ports/1/link_layer", "Ethernet")
    assert plan(machine, CUDA_VISIBLE_DEVICES="3")["nics"] == ["mlx5_2"]


def test_a_nic_level_that_none_reaches_is_pointed_out(node):
    planned = plan(node, "--nic-level", "ip")
    assert (planned["nics"], len(planned["warnings"])) == ([], 1)
    assert "IP address" in planned["warnings"][0]


def test_a_command_without_dashes_is_explained(node):
    result = node.run("run", "echo", "started")
    assert (result.status, result.out) == (125, "")
    assert "follows `--`" in result.err


def test_a_plan_for_a_copy_of_sysfs_has_that_machines_cpus(tmp_path):
    assert plan(server(tmp_path), "--root", tmp_path / "root")["cpus"] == "0-47"


@two_cpus
def test_the_job_stays_on_the_cpus_that_it_was_given(node):
    command = ["taskset", "-c", CPUS[-1], WHICHGPU, "run", "--", *REPORT]
    result = run(command, node.environment())
    assert result.json["cpus"] == CPUS[-1:]
    assert "--bind-to none" in result.err
    assert run(command, node.environment(CUDA_VISIBLE_DEVICES="2")).err == ""


@pytest.fixture
def memory_policy(node):
    """Runs a job, and returns the policy that the kernel shows for its memory."""

    def policy_of(*options):
        result = node.run("run", *options, "--", "head", "-1", "/proc/self/numa_maps")
        return result.out.split()[1] if result.status == 0 else result.err

    if not Path("/proc/self/numa_maps").exists():
        pytest.skip("this kernel has no NUMA support")
    if "not permitted" in policy_of("--memory-policy", "bind"):
        pytest.skip("this container forbids NUMA calls")
    return policy_of


def test_memory_is_kept_beside_the_gpu(memory_policy):
    assert memory_policy() == "prefer:0"
    assert memory_policy("--memory-policy", "bind") == "bind:0"
    assert memory_policy("--memory-policy", "none") == "default"


def test_an_inherited_memory_policy_is_kept(memory_policy):
    assert memory_policy("--memory-policy", "bind", "--", WHICHGPU, "run") == "bind:0"


def test_a_memory_node_that_is_not_ours_is_not_used(tmp_path):
    machine = Server(tmp_path, [gpu("t4", 1, numa_node=900, cpus=str(CPUS[0]))])
    result = machine.run("run", "--memory-policy", "bind", "--", "true")
    if "not permitted" in result.err:
        pytest.skip("this container forbids NUMA calls")
    assert result.status == 0
    assert "may not use" in result.err


def test_the_job_replaces_run_and_inherits_nothing_of_it(node):
    script = (
        "import os, sys\n"
        "print(os.getppid(), sorted(os.listdir('/proc/self/fd')), sys.argv[1:])\n"
        "try: os.waitpid(-1, os.WNOHANG)\n"
        "except ChildProcessError: sys.exit(42)"
    )
    words = ["$HOME; `id`", "", "--", "--json", "*"]
    command = [sys.executable, "-ISc", script, *words]
    result = node.run("run", "--depth", "runtime", "--", *command)
    assert (result.status, result.out) == (42, run(command).out)
    signals = ["grep", "-E", "^Sig(Ign|Blk)", "/proc/self/status"]
    assert node.run("run", "--", *signals).out == run(signals).out
    assert node.run("run", "--", "sh", "-c", "kill $$").status == -signal.SIGTERM


def test_cuda_is_not_started_for_a_plan_that_does_not_need_it(tmp_path):
    machine = server(tmp_path, 2)
    calls = machine.log_calls()
    job(machine)
    assert "nvmlInit_v2" in calls()
    assert "cuInit" not in calls()


def test_failures_to_start_have_the_statuses_of_env(node, tmp_path):
    script = tmp_path / "script"
    script.write_text("echo run by a shell\n")
    assert node.run("run", "--", "no-such-program").status == 127
    assert node.run("run", "--", "").status == 127
    assert node.run("run", "--", "script", PATH=tmp_path).status == 126
    script.chmod(0o755)
    result = node.run("run", "--", script)
    assert (result.status, result.out) == (126, "")
    assert "#!" in result.err
    assert node.run("run").status == 125


@pytest.mark.parametrize(
    ("options", "variables", "cause"),
    [
        (["--count", 5], {}, "no device matches"),
        (["--count", 2], {"CUDA_VISIBLE_DEVICES": "1"}, "hidden"),
        ([], {"CUDA_VISIBLE_DEVICES": ""}, "hides every GPU"),
        (["--json"], {}, "--dry-run"),
        (["--share"], {}, "needs --per-rank"),
        (["--memory-policy", "local"], {}, "preferred, bind, none"),
        (["--per-rank"], {}, "needs a launcher"),
        (["--per-rank"], {"LOCAL_RANK": "-1"}, 'LOCAL_RANK is "-1"'),
        (["--per-rank"], torchrun(2, 2), "gives this host 2 ranks"),
        (["--per-rank"], torchrun(0, 5), "--share"),
        (["--per-rank"], {"LOCAL_RANK": 4}, "at least 5 ranks"),
        (["--per-rank", "--count", 2], torchrun(0, 3), "2 GPUs each"),
        (["--per-rank", "--count", "all"], {"LOCAL_RANK": 0}, "number of ranks"),
        (["--per-rank", "--policy", "free-memory"], torchrun(0, 2), "disagree"),
        (["--per-rank", "--min-memory", "1TiB"], torchrun(0, 2), "no device matches"),
        (["--per-rank"], {"SLURM_LOCALID": 0, "SLURM_STEP_TASKS_PER_NODE": "2(x"}, "4(x2),3"),
        (["--from", EXAMPLES / "server.json"], {"CUDA_VISIBLE_DEVICES": "1"}, "not given"),
    ],
)
def test_a_refusal_names_its_cause_and_starts_nothing(node, options, variables, cause):
    assert cause in refusal(node, *options, **variables)


def test_gpus_that_no_variable_can_name_are_refused(tmp_path):
    machine = Server(tmp_path, driver=None)
    for number in (0, 1):
        assert number == 0 or machine.run("run", "--", "true").status == 0
        folder = machine.add_pci(f"0000:0{number + 1}:00.0", 0x0300, 0x8086, 0x3E92, "i915")
        machine.add_drm(folder, f"card{number}", f"renderD{128 + number}")
    assert "no variable" in refusal(machine)


@pytest.mark.parametrize(
    ("rank", "size", "launcher"),
    [
        ("OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE", "openmpi"),
        ("MPI_LOCALRANKID", "MPI_LOCALNRANKS", "mpich"),
        ("SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE", "slurm"),
        ("LOCAL_RANK", "LOCAL_WORLD_SIZE", "torchrun"),
    ],
)
def test_each_launchers_rank_is_read_even_inside_a_slurm_job(node, rank, size, launcher):
    planned = plan(node, "--per-rank", **{"SLURM_LOCALID": 0, rank: 2, size: 3})
    assert planned["local_rank"] == {"launcher": launcher, "rank": 2, "size": 3}
    assert planned["environment"]["CUDA_VISIBLE_DEVICES"] == uuids(node, 2)


@pytest.mark.parametrize(("host", "size"), [(0, 4), (1, 4), (2, 3), (3, 2)])
def test_slurms_task_counts_are_expanded(node, host, size):
    variables = {"SLURM_LOCALID": 1, "SLURM_STEP_TASKS_PER_NODE": "4(x2),3,2", "SLURM_NODEID": host}
    assert plan(node, "--per-rank", **variables)["local_rank"]["size"] == size


def test_ranks_divide_the_mask_and_share_only_when_asked(node):
    given = {"CUDA_VISIBLE_DEVICES": "3,1"}
    masks = [mask(node, "--share", **torchrun(rank, 3), **given) for rank in range(3)]
    assert masks == [uuids(node, 1), uuids(node, 3), uuids(node, 1)]
    assert mask(node, "--count", "all", **torchrun(1, 2)) == uuids(node, 2, 3)


def test_the_assignment_does_not_change_once_a_rank_has_started(tmp_path):
    machine = server(tmp_path, card={"compute_mode": 3})
    before = [mask(machine, **torchrun(rank, 4)) for rank in range(4)]
    machine.gpus[2].processes, machine.gpus[2].free_memory = 1, 1 << 20
    assert [mask(machine, **torchrun(rank, 4)) for rank in range(4)] == before
    assert len(set(before)) == 4


def test_ranks_get_linked_gpus(tmp_path):
    peers = {1: 3, 3: 1, 2: 4, 4: 2}
    machine = Server(
        tmp_path, [gpu("a100", a, nvlinks=[f"0000:0{peers[a]}:00.0"]) for a in range(1, 5)]
    )
    pairs = [uuids(machine, 0, 2), uuids(machine, 1, 3)]
    assert ",".join(mask(machine, **torchrun(rank, 2)) for rank in (0, 1)) == pairs[0]
    assert [mask(machine, "--count", 2, **torchrun(rank, 2)) for rank in (0, 1)] == pairs


def test_keep_visible_puts_each_ranks_gpu_at_its_local_rank(node):
    for rank, cpu in enumerate((CPUS[0], CPUS[-1], CPUS[-1])):
        given = {"CUDA_VISIBLE_DEVICES": "3,2,1", **torchrun(rank, 3)}
        seen = job(node, "--per-rank", "--keep-visible", **given)
        assert seen["CUDA_VISIBLE_DEVICES"] == uuids(node, 1, 2, 3)
        assert (seen["cpus"], seen["UCX_NET_DEVICES"]) == ([cpu], f"mlx5_{rank + 1}:1")


def test_each_rank_gets_a_mig_instance(tmp_path):
    card = gpu("h100", 1, mig=[20, 20, 20])
    machine = Server(tmp_path, [card], driver="565.57.01")
    masks = {mask(machine, **torchrun(rank, 3)) for rank in range(3)}
    assert masks == {card.instance_uuid(number) for number in range(3)}
    assert "MIG" in refusal(machine, "--per-rank", "--keep-visible", **torchrun(0, 3))


def test_ranks_get_amd_gpus_through_rocms_variables(tmp_path):
    machine = MixedMachine(tmp_path)
    for bus in (1, 2, 3):
        machine.add_amd(bus)
    for rank, bus in enumerate((2, 3)):
        planned = plan(machine, "--per-rank", HIP_VISIBLE_DEVICES="1,2", **torchrun(rank, 2))
        assert planned["environment"] == {
            "ROCR_VISIBLE_DEVICES": rocm_uuid(bus),
            "HIP_VISIBLE_DEVICES": "0",
        }


SLURM_TASK = {"SLURM_LOCALID": 3, "SLURM_STEP_TASKS_PER_NODE": 4, "CUDA_VISIBLE_DEVICES": "2"}


@pytest.mark.parametrize(
    "variables",
    [
        {"SLURM_GPUS_PER_TASK": "h100:1", "SLURM_GPUS_ON_NODE": 1},
        {"SLURM_TRES_BIND": "gres/gpu:single:1"},
        {"SLURM_GPU_BIND": "per_task:2", "CUDA_VISIBLE_DEVICES": "2,3"},
        {"SLURM_GPUS_ON_NODE": 4},
        {},
    ],
)
def test_a_mask_that_slurm_set_for_the_task_is_accepted_as_it_is(node, variables):
    given = {**SLURM_TASK, **variables}
    seen = job(node, "--per-rank", **given)
    assert seen["CUDA_VISIBLE_DEVICES"] == given["CUDA_VISIBLE_DEVICES"]
    assert seen["cpus"] == CPUS[-1:]
    assert seen["UCX_NET_DEVICES"].startswith("mlx5_2:1")


@pytest.mark.parametrize(
    "variables",
    [
        {"SLURM_GPUS_ON_NODE": 1},
        {"SLURM_STEP_GPUS": "2"},
        {"SLURM_GPUS_PER_TASK": 1, "SLURM_TRES_BIND": "gres/gpu:none"},
        {"SLURM_GPUS_PER_TASK": 1, **torchrun(0, 2)},
    ],
)
def test_a_mask_that_all_tasks_share_is_not_mistaken_for_one(node, variables):
    assert "--share" in refusal(node, "--per-rank", **SLURM_TASK, **variables)


def test_the_whole_jobs_mask_is_divided_under_slurm(node):
    given = {**SLURM_TASK, "CUDA_VISIBLE_DEVICES": "0,1,2,3", "SLURM_GPUS_ON_NODE": 4}
    assert mask(node, **given) == uuids(node, 3)


def test_a_dry_run_shows_the_plan_and_starts_nothing(tmp_path):
    command = ["touch", tmp_path / "a b"]
    result = whichgpu("run", "--dry-run", "--from", EXAMPLES / "server.json", "--", *command)
    lines = [line.split(None, 1) for line in result.out.splitlines()]
    assert ["CPUs", "0-47"] in lines
    assert ["Memory", "NUMA node 0 (preferred)"] in lines
    assert lines[-1] == ["Command", f"touch '{tmp_path}/a b'"]
    assert not list(tmp_path.iterdir())


def mpirun(machine, ranks, *arguments):
    if "Open MPI" not in (run(["mpirun", "--version"]).out if shutil.which("mpirun") else ""):
        pytest.skip("Open MPI is not installed")
    options = ["--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--host", "localhost"]
    return run(["mpirun", *options, "-np", ranks, WHICHGPU, *arguments], machine.environment())


def test_under_mpirun_each_rank_has_its_own_gpu(node):
    result = mpirun(node, 4, "run", "--per-rank", "--", *REPORT)
    assert result.status == 0, result.err
    ranks = [json.loads(line) for line in result.out.splitlines()]
    assert {
        int(seen["OMPI_COMM_WORLD_LOCAL_RANK"]): (seen["CUDA_VISIBLE_DEVICES"], seen["cpus"])
        for seen in ranks
    } == {rank: (uuids(node, rank), [CPUS[0 if rank < 2 else -1]]) for rank in range(4)}


def test_under_mpirun_too_many_ranks_start_nothing(node):
    result = mpirun(node, 5, "run", "--per-rank", "--", "echo", "started")
    assert (result.status, "started" in result.out) == (125, False)
    assert "--share" in result.err


def test_under_mpirun_ranks_of_one_host_write_one_whole_snapshot(node, tmp_path):
    result = mpirun(node, 6, "snapshot", "-o", f"{tmp_path}/new/folder/")
    assert result.status == 0, result.err
    host = os.uname().nodename
    assert [file.name for file in (tmp_path / "new/folder").iterdir()] == [f"{host}.json"]
    assert whichgpu("diff", "--json", tmp_path / "new/folder").json["groups"][0]["machines"] == [
        host
    ]
