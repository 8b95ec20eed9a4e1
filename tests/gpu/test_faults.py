"""`doctor` and `check` on real hardware. Each fault is made for one child process only."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from support.command import run, whichgpu
from support.host import host
from support.paths import BUILD
from support.real_gpu import ask_cuda

TOOLKIT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))


def codes(diagnosis):
    return [finding["code"] for finding in diagnosis["findings"]]


def assert_only_cause(result, code, evidence):
    errors = [f for f in result.json["findings"] if f["severity"] == "error"]
    assert (result.status, {f["code"] for f in errors}) == (1, {code}), result.out
    assert result.json["findings"][0] == errors[0] and errors[0]["fix"]
    assert evidence in "\n".join(errors[0]["evidence"]), result.out


@pytest.fixture(scope="module")
def in_private_dev():
    if os.geteuid() != 0:
        pytest.skip("making device nodes needs root: sudo make test-gpu")
    with tempfile.TemporaryDirectory() as folder:  # Where an ordinary user can run it.
        os.chmod(folder, 0o755)
        for part in ("bin", "lib/whichgpu"):
            shutil.copytree(BUILD / part, Path(folder, part))
        script = Path(__file__).with_name("private_dev.py")

        def doctor(*changes):
            command = [f"{folder}/bin/whichgpu", "doctor", "--json"]
            return run(["unshare", "--mount", sys.executable, script, *changes, "--", *command])

        yield doctor


def test_a_healthy_machine_raises_nothing():
    result = whichgpu("doctor", "--json", env={"CUDA_DEVICE_ORDER": "PCI_BUS_ID"})
    assert (result.status, codes(result.json)) == (0, [])
    assert whichgpu("doctor").status == 0


@pytest.mark.parametrize("changes", [[], ["empty=/sys"], ["empty=/proc/driver/nvidia"]])
def test_empty_kernel_files_are_no_fault(in_private_dev, changes):
    result = in_private_dev(*changes)
    assert (result.status, set(codes(result.json)) - {"order-differs"}) == (0, set()), result.out


@pytest.mark.parametrize(
    ("change", "code", "evidence"),
    [
        ("missing=nvidia[0-9]*", "device-node-missing", "cuInit returned 100"),
        ("denied=nvidia[0-9]*", "device-node-denied", "errno 13"),
        ("missing=nvidiactl", "device-node-missing", "/dev/nvidiactl"),
        ("missing=nvidia*", "device-node-missing", "nvmlInit returned 9"),
        ("denied=nvidiactl", "device-node-denied", "nvmlInit returned 4"),
        ("missing=nvidia-uvm", "device-node-missing", "cuInit returned 999"),
        ("denied=nvidia-uvm", "device-node-denied", "/dev/nvidia-uvm"),
        ("stale=nvidia-uvm", "device-node-stale", "its major number is 120"),
    ],
)
def test_device_node_faults(in_private_dev, change, code, evidence):
    assert_only_cause(in_private_dev(change), code, evidence)


@pytest.mark.parametrize(
    ("variable", "value", "code", "status"),
    [
        ("CUDA_VISIBLE_DEVICES", "", "mask-hides-all", 100),
        ("CUDA_VISIBLE_DEVICES", "all", "mask-hides-all", 100),
        ("CUDA_VISIBLE_DEVICES", "0,0", "mask-duplicate", 101),
        ("CUDA_DEVICE_ORDER", "", "device-order-invalid", 101),
        ("CUDA_DEVICE_ORDER", "pci_bus_id", "device-order-invalid", 101),
        ("CUDA_DEVICE_ORDER", "x", "device-order-invalid", 101),
    ],
)
def test_variable_faults(variable, value, code, status):
    result = whichgpu("doctor", "--json", env={variable: value})
    assert_only_cause(result, code, f"cuInit returned {status}")


def ahead_on_the_library_path(folder):
    return {"LD_LIBRARY_PATH": f"{folder}:{os.environ.get('LD_LIBRARY_PATH', '')}".rstrip(":")}


def test_the_toolkits_stubs(tmp_path):
    stubs = [
        path
        for path in (TOOLKIT / "lib64/stubs").glob("lib*.so")
        if path.stem in ("libcuda", "libnvidia-ml")
    ]
    if not stubs:
        pytest.skip("no CUDA toolkit")
    for stub in stubs:
        (tmp_path / f"{stub.name}.1").symlink_to(stub)
    result = whichgpu("doctor", "--json", env=ahead_on_the_library_path(tmp_path))
    assert_only_cause(result, "stub-library", str(tmp_path))


def test_a_compat_library():
    variables = ahead_on_the_library_path(TOOLKIT / "compat")
    if ask_cuda(**variables)["status"] == 0:
        pytest.skip("no compat library that this driver refuses")
    assert_only_cause(
        whichgpu("doctor", "--json", env=variables), "compat-library", "compat/libcuda"
    )


def test_a_child_forked_after_cuinit():
    _, diagnosis, status = host("runtime", "cuinit", "fork", "doctor", "cuinit")
    assert (codes(diagnosis), status) == (["forked-after-init"], 3)
    assert "forked-after-init" not in codes(host("runtime", "fork", "doctor")[0])


def test_a_mask_set_after_cuinit():
    assert codes(host("runtime", "cuinit", "mask=", "doctor")[1])[0] == "mask-changed-after-init"
    assert "mask-changed-after-init" not in codes(host("runtime", "cuinit", "doctor")[1])


def test_tensorrt_rtx_refuses_an_h100_as_a_device():
    verdicts = whichgpu("check", "tensorrt-rtx", "--json").json["verdicts"]
    hoppers = [v for v in verdicts if v["compute_capability"] == "9.0"]
    if not hoppers:
        pytest.skip("no GPU of compute capability 9.0")
    assert {(v["verdict"], v["reasons_bitmask"]) for v in hoppers} == {("incompatible", 2)}


def test_the_picked_environment_shows_cuda_that_gpu():
    picked = whichgpu("pick", "--for", "cuda12", "--json").json
    seen = ask_cuda(**picked["environment"])["devices"]
    assert [device["uuid"] for device in seen] == [picked["devices"][0]["uuid"]]
