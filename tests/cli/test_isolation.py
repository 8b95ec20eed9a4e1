"""A driver costs only its own facts, and the library leaves its caller untouched. Fake drivers."""

import os
import signal

import pytest

from support.cards import gpu
from support.host import host
from support.machine import Machine


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path, [gpu("t4", 0x17), gpu("h100", 0x65)])


def numbers(listed, api="cuda"):
    return [device["index"][api] for device in listed["devices"]]


def codes(diagnosis):
    return [finding["code"] for finding in diagnosis["findings"]]


@pytest.mark.parametrize("fault", ["hang", "crash"])
@pytest.mark.parametrize(
    ("call", "cuda", "nvml"), [("nvmlInit_v2", [1, 0], [None] * 2), ("cuInit", [None] * 2, [0, 1])]
)
def test_one_driver_failing_leaves_the_others_facts(machine, fault, call, cuda, nvml):
    machine.faults[call] = fault
    result = machine.run("list", "--json", "--depth", "runtime", "--timeout", "2")
    assert (result.status, numbers(result.json), numbers(result.json, "nvml")) == (0, cuda, nvml)
    assert [d["compute_capability"] for d in result.json["devices"]] == ["7.5", "9.0"]
    assert ("hung" if fault == "hang" else "crashed") in result.json["warnings"][0]


def test_a_hung_nvml_does_not_use_up_cudas_time(machine):
    machine.faults["nvmlInit_v2"] = "hang"
    assert numbers(machine.run("list", "--json", "--timeout", "3").json) == [1, 0]


def test_a_crash_keeps_the_devices_before_it(machine):
    machine.gpus[1].faults["nvmlDeviceGetMemoryInfo"] = "crash"
    assert numbers(machine.run("list", "--json").json, "nvml") == [0, None]


def test_what_a_driver_prints_goes_nowhere(machine):
    machine.faults.update(nvmlInit_v2="print", cuInit="print")
    result = machine.run("list", "--json")
    assert (numbers(result.json), result.err) == ([1, 0], "")


def test_nvml_and_cuda_are_asked_side_by_side(machine):
    calls = machine.log_calls()
    machine.faults.update(nvmlInit_v2="hang", cuInit="hang")
    machine.run("list", "--depth", "runtime", "--timeout", "2")
    assert {"nvmlInit_v2", "cuInit"} <= set(calls())


def test_nvml_is_initialised_once_even_when_discovery_goes_deeper(machine):
    calls = machine.log_calls()
    machine.run("list")
    assert (calls().count("nvmlInit_v2"), calls().count("cuInit")) == (1, 1)


def test_files_and_root_load_no_vendor_library(machine):
    calls = machine.log_calls()
    assert len(machine.devices("--depth", "files")) == 2
    assert len(machine.devices("--root", machine.root, "--depth", "runtime")) == 2
    assert calls() == []


def test_a_sleeping_gpu_is_not_woken_by_reading_files(machine):
    folder = "sys/bus/pci/devices/0000:17:00.0"
    machine.write(f"{folder}/power/runtime_status", "suspended")
    machine.write(f"{folder}/current_link_width", 16)
    snapshot = machine.run("snapshot", "--depth", "files").json["files"]
    assert "link" not in snapshot["pci"][0] and "uuid" not in snapshot["nvidia"]["gpus"][0]
    assert numbers(machine.run("list", "--json").json, "minor") == [0, 1]


def test_the_deadline_holds_when_something_keeps_the_helpers_pipe_open(machine, tmp_path):
    helper = tmp_path / "helper"
    helper.write_text(f"#!/bin/sh\nsetsid sleep 300 &\necho $! >> {tmp_path}/pids\nwait\n")
    helper.chmod(0o755)
    try:
        steps = (f"helper={helper}", "timeout-ms=500", "list")
        (listed,) = host(*steps, env=machine.environment(), timeout=30)
    finally:
        for pid in (tmp_path / "pids").read_text().split():
            os.kill(int(pid), signal.SIGKILL)
    assert len(listed["devices"]) == 2 and "hung" in listed["warnings"][0]


def test_a_missing_helper_is_a_finding_and_not_a_verdict_on_the_gpu(machine):
    (diagnosis,) = host("helper=/no/such/helper", "runtime", "doctor", env=machine.environment())
    assert (codes(diagnosis), diagnosis["conclusive"]) == (["probe-crashed"], False)


@pytest.mark.parametrize("oddity", [[], ["ignore-sigchld"], ["close-streams"]])
def test_the_caller_is_left_as_it_was(machine, oddity):
    count = os.environ.get("WHICHGPU_STRESS_DISCOVERIES", "48")
    # Vulkan is left out: on a loaded machine it may miss its half second, and the answer says so.
    steps = ("threads=32", "state", "heap", f"threads={count}", "heap", "list", "state")
    _, before, heap, different, heap_after, listed, after = host(
        *oddity, "no-vulkan", *steps, env=machine.environment(), timeout=3000
    )
    assert (different, numbers(listed)) == (0, [1, 0])
    assert after == before and not after["children"] and not after["driver_loaded"]
    assert heap_after - heap < 32 * 1024  # What the allocator keeps for new threads.


@pytest.mark.parametrize("oddity", [[], ["ignore-sigchld"], ["close-streams"]])
def test_a_monitor_serves_many_threads_and_leaves_nothing(machine, oddity):
    steps = ("refresh-threads=1", "state", "refresh-threads=100", "state")
    _, before, different, after = host(*oddity, "no-vulkan", *steps, env=machine.environment())
    assert different == 0
    assert after == before and not after["children"] and not after["driver_loaded"]


def test_the_caller_can_still_fork_or_set_the_mask(machine):
    env = machine.environment()
    assert host("runtime", "list", "fork", "cuinit", env=env)[1] == 0
    assert host("runtime", "list", "mask=1", "cuinit", "cuda-count", env=env)[1:] == [0, 1]


def test_a_caller_that_started_cuda_gets_its_own_view(machine):
    env = machine.environment(CUDA_VISIBLE_DEVICES="1", CUDA_DEVICE_ORDER="PCI_BUS_ID")
    _, listed, diagnosis = host("cuinit", "mask=0", "list", "doctor", env=env)
    assert (numbers(listed), codes(diagnosis)[0]) == ([None, 0], "mask-changed-after-init")
    assert codes(host("cuinit", "doctor", env=env)[1]) == ["device-hidden"]


def test_loading_cuda_without_starting_it_is_not_a_view(machine):
    status, listed, still = host("cuda-count", "list", "cuda-count", env=machine.environment())
    assert (status, numbers(listed), still) == (-3, [1, 0], -3)


def test_a_child_forked_after_cuinit_is_told_so(machine):
    env = machine.environment(CUDA_DEVICE_ORDER="PCI_BUS_ID")
    assert codes(host("runtime", "cuinit", "fork", "doctor", env=env)[1]) == ["forked-after-init"]
    assert codes(host("runtime", "cuda-count", "fork", "doctor", env=env)[1]) == []
