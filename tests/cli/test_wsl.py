"""WSL2, on constructed machines with fake drivers."""

import pytest

from support.cards import gpu
from support.machine import Machine


def wsl(tmp_path, gpus, adapters):
    machine = Machine(tmp_path, gpus, driver="591.59", cuda_version=13010, wsl=True)
    machine.wsl_adapters(adapters)
    return machine


def assumed(device):
    return [match["source"] for match in device["matches"] if match["assumed"]]


@pytest.mark.parametrize("depth", ["management", "runtime"])
def test_without_dxcore_one_adapter_is_assumed_and_the_rest_pair_with_nothing(tmp_path, depth):
    result = wsl(tmp_path, [gpu("rtx5070", 0x0B)], 3).run("list", "--json", "--depth", depth).json
    (device,) = result["devices"]
    assert (device["vendor"], device["pci_address"], device["index"]["cuda"]) == (
        "nvidia",
        "0000:0b:00.0",
        0,
    )
    assert (device["virtual_pci_address"], assumed(device)) == ("3dc3:00:00.0", ["wsl_adapter"])
    assert [adapter["pci_address"] for adapter in result["ignored"]] == [
        "a087:00:00.0",
        "ad33:00:00.0",
    ]


def test_adapters_take_the_lowest_free_ordinals(tmp_path):
    machine = wsl(tmp_path, [gpu("rtx3060", 1), gpu("rtx4090", 2), gpu("h100", 3)], 2)
    machine.add_pci("0000:03:00.0", 0x0302, 0x10DE, 0x2330)
    pairs = {d["index"]["cuda"]: d["virtual_pci_address"] for d in machine.devices()}
    assert pairs == {0: None, 1: "3dc3:00:00.0", 2: "a087:00:00.0"}


def test_an_nvidia_address_that_cuda_does_not_know_is_not_device_0(tmp_path):
    machine = wsl(tmp_path, [gpu("rtx5070", 0x0B)], 1)
    machine.add_pci("0000:01:00.0", 0x0302, 0x10DE, 0x2F04)
    devices = machine.devices("--depth", "runtime")
    assert {d["pci_address"]: d["index"]["cuda"] for d in devices} == {
        "0000:01:00.0": None,
        "0000:0b:00.0": 0,
    }


@pytest.mark.parametrize("variant", ["", "-old"])
def test_dxcore_gives_an_exact_match_and_the_other_vendors(tmp_path, variant):
    machine = wsl(tmp_path, [gpu("rtx5070", 0x0B), gpu("rtx5070", 0x0C)], 3)
    machine.add_dxcore_adapter(0x3000, 0x10DE, 0x2F04, 0x0C)
    machine.add_dxcore_adapter(0x1000, 0x8086, 0x46A6, 0, slot=2, flags=1 | 1 << 5)
    machine.add_dxcore_adapter(0x2000, 0x10DE, 0x2F04, 0x0B)
    machine.add_dxcore_adapter(0x4000, 0x1414, 0x008C, None, flags=1 << 2)
    machine.install_library("libdxcore.so", variant)
    devices = machine.devices()
    assert [(d["vendor"], d["pci_address"], int(d["luid"], 16)) for d in devices] == [
        ("intel", "0000:00:02.0", 0x1000),
        ("nvidia", "0000:0b:00.0", 0x2000),
        ("nvidia", "0000:0c:00.0", 0x3000),
    ]
    assert devices[0]["integrated"] is True and not any(map(assumed, devices))
    assert machine.devices("0x3000")[0]["index"]["cuda"] == 1


def test_a_wrong_dxcore_address_does_not_list_the_gpu_twice(tmp_path):
    machine = wsl(tmp_path, [gpu("rtx5070", 0x0B)], 1)
    machine.add_dxcore_adapter(0x2000, 0x10DE, 0x2F04, 0x77)
    (device,) = machine.devices()
    assert (device["pci_address"], assumed(device)) == ("0000:0b:00.0", ["d3dkmt"])


def test_files_alone_say_that_they_cannot_tell(tmp_path):
    result = wsl(tmp_path, [gpu("rtx5070", 0x0B)], 1).run("list", "--depth", "files")
    assert "only the drivers can name the GPUs" in result.out
    assert "No GPU was found on this machine" not in result.out


def test_dxcore_names_what_no_vendors_library_does(tmp_path):
    machine = wsl(tmp_path, [], 2)
    machine.add_dxcore_adapter(0x1000, 0x1002, 0x1900, 0x65)
    machine.adapters[0]["dxcore"] = {"name": "AMD Radeon 780M Graphics", "integrated": True}
    machine.add_dxcore_adapter(0x2000, 0x1022, 0x17F0, 0x66, flags=1 << 11)
    radeon, npu = machine.devices()
    assert (radeon["name"], radeon["integrated"]) == ("AMD Radeon 780M Graphics", True)
    assert (npu["kind"], npu["vendor"]) == ("npu", "amd")
