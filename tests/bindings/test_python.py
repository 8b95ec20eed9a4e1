"""The Python package gives the command's answers, as frozen values, and leaves its host alone."""

import dataclasses
import json
import os
import pickle
from pathlib import Path

import pytest

from support.binaries import container, elf, install, virtual_environment
from support.bindings import COMPAT, needs_plain_build, python
from support.command import whichgpu
from support.machine import Machine
from support.paths import EXAMPLES, FIXTURES

pytestmark = needs_plain_build

PINNED = COMPAT / "machine.json"


def as_json(result):
    return json.loads(json.dumps({"schema": 1, **dataclasses.asdict(result)}))


def test_every_json_key_is_a_field_with_the_commands_value(package, machine, enter):
    nic = machine.add_pci("0000:00:06.0", 0x0207, 0x15B3, 0x1021, "mlx5_core", numa_node=0)
    machine.write(f"{nic}/infiniband/mlx5_0/ports/1/state", "4: ACTIVE")
    machine.link(f"{nic}/infiniband/mlx5_0/device", nic)
    machine.link("sys/class/infiniband/mlx5_0", f"{nic}/infiniband/mlx5_0")
    drive = machine.add_pci("0000:00:07.0", 0x0108, 0x144D, 0xA808, "nvme", numa_node=0)
    machine.link(f"{drive}/nvme/nvme0/device", drive)
    machine.link("sys/class/nvme/nvme0", f"{drive}/nvme/nvme0")
    machine.write("sys/devices/system/node/node0/cpulist", "0-1")
    enter(machine)

    def printed(*arguments):
        return machine.run(*arguments, "--json").json

    devices = [as_json(device) for device in package.devices()]
    assert devices == [{"schema": 1, **device} for device in printed("list")["devices"]]
    assert len(devices) == 2
    assert as_json(package.doctor(depth="launch")) == printed("doctor")
    assert as_json(package.health(expect_nics=2)) == printed("health", "--expect-nics", 2)
    assert package.health(thorough=True) and not package.health(expect_gpus=3)
    assert as_json(package.pick("tensorrt-rtx")) == printed("pick", "--for", "tensorrt-rtx")
    checked = as_json(package.check("tensorrt-rtx"))
    assert checked == {"answer": "yes", **printed("check", "tensorrt-rtx")}
    topology = package.topology()
    assert topology.nics[0].ports and topology.storage and topology.numa_nodes and topology.paths
    assert as_json(topology) == printed("topo")
    assert as_json(package.inspect(COMPAT / "kernel.ptx")) == printed(
        "inspect", COMPAT / "kernel.ptx"
    )


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"count": 3},
        {"per_rank": True, "keep_visible": True, "by": "index"},
        {"per_rank": True, "share": True, "no_bind_cpus": True, "memory_policy": "none"},
    ],
)
def test_place_is_the_plan_of_run(package, machine, enter, options):
    machine.variables.update(LOCAL_RANK="1", LOCAL_WORLD_SIZE="3" if "share" in options else "2")
    enter(machine)
    words = [
        f"--{name.replace('_', '-')}={value}".removesuffix("=True")
        for name, value in options.items()
    ]
    printed = machine.run("run", "--dry-run", "--json", *words)
    plan = package.place(**options)
    assert (as_json(plan), bool(plan)) == (printed.json, printed.status == 0)
    assert dataclasses.replace(plan, cpus="0-2,7").cpu_set == {0, 1, 2, 7}


@pytest.mark.parametrize("files", [[PINNED, PINNED], [EXAMPLES], [PINNED, COMPAT / "kernel.ptx"]])
def test_diff_is_the_commands(package, files):
    printed = whichgpu("diff", "--json", *files)
    comparison = package.diff(*files)
    assert (as_json(comparison), bool(comparison)) == (printed.json, printed.status == 0)
    assert package.diff(map(str, files)) == comparison


def test_what_the_command_takes_as_typed_is_taken_here(package, machine, enter, tmp_path):
    enter(machine)
    assert package.device("/dev/nvidia1") == package.device("Xid (PCI:0000:00:05): 79")
    assert package.pick(by="index").environment["CUDA_VISIBLE_DEVICES"] == "1"
    assert package.check("cuda13", gpu="8xH100", cuda=12.2).answer == "no"
    assert package.check("cuda13", gpu=["RTX 4090", "89-real"], driver="580-server").answer == "yes"
    (tmp_path / "mine.json").write_text('{"api": "cuda", "min_driver": "590"}')
    assert package.check(tmp_path / "mine.json").answer == "unknown"
    script = "import whichgpu; print(len(whichgpu.devices(from_='-')))"
    assert python("-c", script, input=PINNED.read_text()).out == "2\n"


def test_only_depth_launch_runs_a_kernel(package, machine, enter):
    enter(machine)
    for result, status in ((package.doctor(), "not-read"), (package.doctor(depth="launch"), "ok")):
        assert {check.status for check in result.checks if check.name == "launch"} == {status}
    assert package.pick(min_free_memory="1GiB") and not package.pick(min_free_memory=1 << 40)


def test_results_are_frozen_values(package):
    results = [
        package.device("cuda:0", from_=PINNED),
        package.doctor(from_=PINNED),
        package.check("cuda12", from_=PINNED),
        package.pick(from_=PINNED),
        package.topology(from_=PINNED),
        package.place(from_=PINNED),
        package.diff(PINNED),
    ]
    for result in results:
        assert pickle.loads(pickle.dumps(result)) in {result}
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(result, dataclasses.fields(result)[0].name, None)


def test_a_result_is_true_only_for_yes(package, machine, enter):
    enter(machine)
    assert package.doctor() and package.check("tensorrt-rtx") and package.pick()
    assert not package.check("tensorrt-rtx", require="all")
    assert not package.pick(count=3)
    assert package.check("cuda12", depth="files").answer == "unknown"
    assert not package.check("cuda12", depth="files")
    enter(machine, CUDA_VISIBLE_DEVICES="")
    assert not package.doctor()
    assert next(iter(package.doctor())).code == "mask-hides-all"


@pytest.mark.parametrize(
    ("request_", "chosen"),
    [
        ({}, ["9.0"]),
        ({"count": "all"}, ["9.0", "8.9"]),
        ({"policy": "efficiency"}, ["8.9"]),
        ({"policy": "efficiency", "min_memory": "26 GB"}, ["9.0"]),
        ({"policy": "efficiency", "min_memory": 24 << 30}, ["8.9"]),
        ({"policy": "efficiency", "min_memory": (24 << 30) + 1}, ["9.0"]),
        ({"for_": "tensorrt-rtx", "count": 2}, []),
    ],
)
def test_pick(package, request_, chosen):
    assert [each.compute_capability for each in package.pick(**request_, from_=PINNED)] == chosen


@pytest.mark.parametrize("gpu", ["8.9", 8.9, 89, ["sm_89"], ("8.9",)])
def test_a_gpu_as_people_write_it(package, gpu):
    (verdict,) = package.check("tensorrt-rtx", gpu=gpu, driver="580.95")
    assert (verdict.compute_capability, verdict.usable) == ("8.9", True)


@pytest.mark.parametrize(
    ("function", "arguments", "error", "cause"),
    [
        ("devices", {"depth": "deep"}, ValueError, "files, management, runtime"),
        ("devices", {"from_": "absent.json"}, ValueError, "absent.json"),
        ("devices", {"from_": ""}, ValueError, "empty"),
        ("devices", {"from_": f"{PINNED}\0x"}, ValueError, "null character"),
        ("devices", {"timeout": 0}, ValueError, "timeout"),
        ("device", {"key": 0, "from_": PINNED}, ValueError, "cuda:0"),
        ("device", {"key": "cuda:2", "from_": PINNED}, LookupError, "cuda:2"),
        ("check", {"target": "profile:cuda1", "from_": PINNED}, LookupError, "cuda1"),
        ("check", {"target": "cuda12", "gpu": "8.9", "driver": 570.10}, ValueError, "string"),
        ("check", {"target": "cuda12", "gpu": "8.9", "from_": PINNED}, ValueError, "only one"),
        ("check", {"target": "cuda12", "gpu": []}, ValueError, "gpu"),
        ("check", {"target": "cuda12", "os": "windows"}, ValueError, "needs gpu"),
        ("check", {"target": Path("cuda12"), "gpu": "8.9"}, Exception, "./cuda12"),
        ("pick", {"count": 0, "from_": PINNED}, ValueError, "count"),
        ("pick", {"count": "some", "from_": PINNED}, ValueError, "all"),
        ("pick", {"min_memory": 24, "from_": PINNED}, ValueError, "24GiB"),
        ("pick", {"min_memory": "24", "from_": PINNED}, ValueError, "GiB"),
        ("diff", {}, ValueError, "at least one snapshot"),
        ("place", {"memory_policy": "tight", "from_": PINNED}, ValueError, "preferred"),
        ("Monitor", {"from_": "absent.json"}, ValueError, "absent.json"),
        ("inspect", {"path": PINNED}, ValueError, "machine.json"),
    ],
)
def test_bad_input_raises_with_its_cause(package, function, arguments, error, cause):
    with pytest.raises(error, match=cause) as raised:
        getattr(package, function)(**arguments)
    assert isinstance(raised.value, package.Error)


def test_a_snapshot_replays_from_any_path(package, machine, enter, tmp_path):
    enter(machine)
    file = tmp_path / "grafikkårt =\udcff.json"
    assert package.snapshot(file) == file.read_text()
    assert package.devices(from_=file) == package.devices(depth="runtime")


def test_a_captured_tree(package, unpack):
    (device,) = package.devices(root=unpack(FIXTURES / "h100-vm.tar.gz"))
    assert (device.vendor, device.kernel_driver) == ("nvidia", "nvidia")


def test_an_empty_list_warns_if_a_source_failed(package, tmp_path, enter):
    machine = Machine(tmp_path, wsl=True)
    machine.faults.update(nvmlInit_v2="crash", cuInit="crash")
    enter(machine)
    with pytest.warns(RuntimeWarning):
        assert package.devices() == []


UNTOUCHED = """
import os, sys, threading
before = set(sys.modules), dict(os.environ)
import whichgpu
assert whichgpu.doctor() and whichgpu.check("cuda12") and whichgpu.pick()
imported = {name.partition(".")[0] for name in set(sys.modules) - before[0]}
assert imported - sys.stdlib_module_names == {"whichgpu"}, imported
assert dict(os.environ) == before[1] and os.listdir("/proc/self/task") == [str(os.getpid())]
maps = open("/proc/self/maps").read()
assert "libcuda" not in maps and "libnvidia-ml" not in maps
if os.fork() == 0:
    os.environ.update(whichgpu.pick("tensorrt-rtx").environment)
    print(whichgpu.device("cuda:0").name, bool(whichgpu.doctor()), flush=True)
    os._exit(0)
assert os.wait()[1] == 0
"""


def test_no_framework_or_driver_is_loaded_and_a_forked_child_can_choose(machine):
    result = python("-c", UNTOUCHED, env=machine.environment())
    assert (result.out, result.err) == ("NVIDIA GeForce RTX 4090 True\n", "")


def test_a_missing_library_is_named(tmp_path):
    result = python(
        "-c", "import whichgpu; whichgpu.devices()", env={"WHICHGPU_LIBRARY_FOLDER": tmp_path}
    )
    assert f"ImportError: whichgpu cannot load its library: {tmp_path}/libwhichgpu" in result.err


def test_the_version_is_the_commands(package):
    assert whichgpu("--version").out.split() == ["whichgpu", package.__version__]


def test_running_the_source_package_says_that_it_has_no_command():
    result = python("-S", "-m", "whichgpu")
    assert result.status == 2 and result.err.startswith("whichgpu: pip did not install")


def test_check_with_no_target_takes_the_environment(package, tmp_path):
    site = virtual_environment(tmp_path)
    assert package.check(gpu="8.6", python=tmp_path).answer == "unknown"
    files = {"p/main.so": elf(container("sm_80") * 9), "p/extra.so": elf(container("sm_90"))}
    install(site, "p", files)
    checked = package.check(gpu="8.6", python=tmp_path)
    assert [(one.target, one.verdict) for one in checked.verdicts] == [("p", "partial")]
    assert (checked.answer, checked.targets[0].version) == ("yes", "1.0")
    assert package.check(gpu="8.6", python=tmp_path, fail_on="partial").answer == "no"


def test_explain_takes_an_exception_a_text_or_a_log(package, machine, enter, tmp_path):
    enter(machine, CUDA_VISIBLE_DEVICES="")
    text = "No CUDA GPUs are available"
    (tmp_path / "job.log").write_text(text)
    try:
        raise ValueError("training failed") from RuntimeError(text + "\0\udcff")
    except ValueError as error:
        subjects = [error, text, tmp_path / "job.log", str(tmp_path / "job.log")]
    assert [package.explain(one).cause.code for one in subjects] == ["mask-hides-all"] * 4
    command = machine.run("explain", text, "--json", CUDA_VISIBLE_DEVICES="")
    assert as_json(package.explain(text)) == command.json
    assert package.explain("").cause is None
    assert package.explain(pid=os.getpid()).devices == ()
    with pytest.raises(package.InvalidArgumentError, match="give one of"):
        package.explain()
