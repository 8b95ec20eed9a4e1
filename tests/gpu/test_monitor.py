"""A monitor's refresh against nvidia-smi, and what embedders ask against CUDA, on real hardware."""

import importlib
import os
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from support.bindings import LIBRARY, PACKAGE_FROM_SOURCE
from support.command import STEERING, clean_environment, run
from support.paths import BUILD, REPOSITORY
from support.real_gpu import ask_cuda, ask_nvidia_smi

TEN_GB = 10**10
MIB = 1 << 20

# One plain allocation, which it holds until its input ends.
TAKE_MEMORY = """
import ctypes, sys
cuda = ctypes.CDLL("libcuda.so.1")
context, memory = ctypes.c_void_p(), ctypes.c_void_p()
print(
    cuda.cuInit(0)
    or cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    or cuda.cuCtxSetCurrent(context)
    or cuda.cuMemAlloc_v2(ctypes.byref(memory), ctypes.c_size_t(int(sys.argv[1]))),
    flush=True,
)
sys.stdin.read()
"""


@pytest.fixture
def monitor(monkeypatch):
    for name in [name for name in os.environ if name.startswith(STEERING)]:
        monkeypatch.delenv(name)
    monkeypatch.syspath_prepend(PACKAGE_FROM_SOURCE["PYTHONPATH"])
    monkeypatch.setenv("WHICHGPU_LIBRARY_FOLDER", str(BUILD / "lib"))
    with importlib.import_module("whichgpu").Monitor() as opened:
        yield opened


@contextmanager
def another_process_with(size, uuid):
    with subprocess.Popen(
        [sys.executable, "-IS", "-c", TAKE_MEMORY, str(size)],
        env=clean_environment(CUDA_VISIBLE_DEVICES=uuid),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as holder:
        assert holder.stdout.readline() == "0\n"
        yield


def agreed_free_memory(monitor, uuid):
    """Ours, from a moment when it stood still around nvidia-smi's, which is rounded to MiB."""
    for _ in range(20):
        before = monitor.free_memory(uuid)
        rows = ask_nvidia_smi("uuid", "memory.free")
        theirs = next(int(row["memory.free"]) * MIB for row in rows if row["uuid"] == uuid)
        assert before is not None, [device.unreadable for device in monitor.refresh()]
        if before == monitor.free_memory(uuid) and abs(before - theirs) <= MIB:
            print(f"free: {before / MIB:.1f} MiB; nvidia-smi: {theirs // MIB} MiB")
            return before
        time.sleep(0.25)
    return pytest.fail(f"a refresh gives {before} bytes, and nvidia-smi {theirs}")


def test_a_refresh_agrees_with_nvidia_smi_after_another_process_takes_10_gb(monitor):
    gpu = next(device for device in monitor.refresh() if device.index.cuda == 0)
    if gpu.kind != "gpu" or gpu.unified_memory or gpu.free_memory_bytes < 1.2 * TEN_GB:
        pytest.skip("it needs a whole GPU with 12 GB of its own free")
    idle = agreed_free_memory(monitor, gpu.uuid)
    with another_process_with(TEN_GB, gpu.uuid):
        at_once = monitor.free_memory(gpu.uuid)
        # The rest is that process's context.
        for taken in (idle - at_once, idle - agreed_free_memory(monitor, gpu.uuid)):
            assert TEN_GB <= taken <= TEN_GB + 2048 * MIB
        chosen = monitor.pick(count="all", min_free_memory=idle - TEN_GB // 2)
        assert gpu.id not in [device.id for device in chosen]
    assert abs(agreed_free_memory(monitor, gpu.uuid) - idle) < 256 * MIB


def test_the_kept_helper_has_no_context(monitor):
    assert any(device.free_memory_bytes for device in monitor.refresh())
    listed = run(["nvidia-smi", "--query-compute-apps=process_name", "--format=csv,noheader"])
    assert listed.status == 0 and "whichgpu" not in listed.out


def test_the_facts_for_embedders_are_cudas_own(monitor):
    ours = {device.index.cuda: device for device in monitor.refresh()}
    theirs = ask_cuda()["devices"]
    assert theirs
    for ordinal, facts in enumerate(theirs):
        device = ours[ordinal]
        assert device.multiprocessors == facts["multiprocessors"] > 0
        assert device.virtual_memory is bool(facts["virtual_memory"])
        assert device.unified_memory is bool(facts["integrated"])
        numbers = (device.compute_capability_major, device.compute_capability_minor)
        assert "{}.{}".format(*numbers) == facts["capability"]
        others = [peer for peer in range(len(theirs)) if peer != ordinal]
        assert device.peer_access == {ours[peer].id: peer in facts["peers"] for peer in others}


def test_the_start_up_example_takes_a_gpu(tmp_path):
    source, program = REPOSITORY / "examples/c/start_up.c", tmp_path / "start_up"
    built = run(
        [
            "cc",
            f"-I{REPOSITORY}/include",
            source,
            LIBRARY,
            f"-Wl,-rpath,{LIBRARY.parent}",
            "-o",
            program,
        ]
    )
    assert built.status == 0, built.err
    result = run([program, "cuda12", "1GiB"])
    assert result.status == 0 and " multiprocessors" in result.out, result.out
