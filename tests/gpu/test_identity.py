"""`list` against nvidia-smi and the CUDA driver, on real hardware."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.command import run, whichgpu
from support.host import host
from support.masks import measured_cases
from support.real_gpu import ask_cuda, ask_nvidia_smi


def nvidia_gpus(*arguments, **variables):
    devices = whichgpu("list", "--json", *arguments, env=variables).json["devices"]
    return [d for d in devices if d["index"]["nvml"] is not None or d["index"]["minor"] is not None]


def cuda_order(devices):
    numbered = [d for d in devices if d["index"]["cuda"] is not None]
    return [d["uuid"] for d in sorted(numbered, key=lambda d: d["index"]["cuda"])]


def test_every_field_agrees_with_nvidia_smi():
    ours = {
        d["uuid"]: d for d in nvidia_gpus("--depth", "runtime") if d["index"]["nvml"] is not None
    }
    fields = ("uuid", "index", "name", "pci.bus_id", "pci.device_id", "memory.total")
    rows = ask_nvidia_smi(*fields, "compute_cap", "driver_version", "enforced.power.limit")
    assert rows and sorted(ours) == sorted(row["uuid"] for row in rows)
    for row in rows:
        device = ours[row["uuid"]]
        assert device["index"]["nvml"] == int(row["index"])
        assert (device["name"], device["vendor"]) == (row["name"], "nvidia")
        assert device["pci_address"].rjust(16, "0") == row["pci.bus_id"].lower()
        assert device["product_id"] << 16 | device["vendor_id"] == int(row["pci.device_id"], 16)
        assert device["memory_bytes"] >> 20 == int(row["memory.total"])
        assert device["compute_capability"] == row["compute_cap"]
        assert device["driver_version"] == row["driver_version"]
        if row["enforced.power.limit"][0].isdigit():
            assert device["power_limit_watts"] == int(float(row["enforced.power.limit"]))
        minor = re.search(
            r"Minor Number\s*: (\d+)", run(["nvidia-smi", "-q", "-i", row["uuid"]]).out
        )
        assert device["index"]["minor"] == (int(minor[1]) if minor else None)


def test_every_field_agrees_with_cuda():
    cuda = ask_cuda()
    ours = {d["index"]["cuda"]: d for d in nvidia_gpus("--depth", "runtime")}
    assert cuda["devices"]
    for ordinal, theirs in enumerate(cuda["devices"]):
        device = ours[ordinal]
        assert (device["uuid"], device["pci_address"]) == (theirs["uuid"], theirs["address"])
        assert (device["name"], device["cuda_version"]) == (theirs["name"], cuda["version"])
        assert device["compute_capability"] == theirs["capability"]
        assert device["integrated"] is bool(theirs["integrated"])
        mask = theirs["decompression"]
        assert device["hardware_decompression"] is (None if mask is None else bool(mask))
        assert device["cuda_index_basis"] == "observed"


def test_every_measured_mask_is_predicted_and_observed():
    single = len(ask_cuda()["devices"]) == 1

    def compare(measured):
        variable, value, case = measured
        # With several cards, prediction needs an order that is certain.
        variables = {**({} if single else {"CUDA_DEVICE_ORDER": "PCI_BUS_ID"}), variable: value}
        cuda = ask_cuda(**variables)
        if single:
            answer = (cuda["status"], len(cuda["devices"]))
            assert answer == (case["cuInit"], case["devices"]), (value, case)
        for depth in (
            ("files", "management", "runtime") if single or value != "FASTEST_FIRST" else ()
        ):
            devices = nvidia_gpus("--depth", depth, **variables)
            assert cuda_order(devices) == [d["uuid"] for d in cuda["devices"]], (depth, case)
            bases = {d["cuda_index_basis"] for d in devices} - {None}
            assert bases <= {"observed" if depth == "runtime" else "predicted"}

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(compare, measured_cases(ask_cuda()["devices"][0]["uuid"])))


@pytest.mark.parametrize(
    "command", [["list", "--depth", "runtime"], ["doctor"], ["check", "cuda13"]]
)
def test_a_snapshot_gives_the_same_answer(tmp_path, command):
    depth = "launch" if command == ["doctor"] else "runtime"
    assert whichgpu("snapshot", "--depth", depth, "-o", tmp_path / "here.json").status == 0
    assert whichgpu(*command, "--from", tmp_path / "here.json") == whichgpu(*command)


def test_the_caller_can_still_fork_and_set_the_mask():
    assert host("runtime", "list", "fork", "cuinit")[1] == 0
    assert host("runtime", "list", "mask=", "cuinit")[1] == 100


def test_a_caller_that_started_cuda_gets_its_own_view():
    _, listed = host("cuinit", "mask=", "list")
    assert cuda_order(listed["devices"]) == [d["uuid"] for d in ask_cuda()["devices"]]
