"""Vulkan's numbers: a fake loader on constructed machines, and the real one with Mesa."""

import json
from pathlib import Path

import pytest

from support.cards import gpu
from support.vendors import AMD, INTEL, NVIDIA, MixedMachine, address, rocm_uuid


def listed(machine, **variables):
    return machine.run("list", "--json", "--depth", "runtime", **variables).json


def vulkan_matches(device):
    return [(m["key"], m["assumed"]) for m in device["matches"] if m["source"] == "vulkan"]


def test_the_real_loader_with_mesas_software_driver_gives_no_gpu(tmp_path):
    drivers = sorted(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))
    if not drivers:
        pytest.skip("Mesa's software Vulkan driver is not installed")
    result = listed(
        MixedMachine(tmp_path),
        VK_DRIVER_FILES=drivers[-1],
        LD_PRELOAD=None,
        DISPLAY=None,
        WAYLAND_DISPLAY=None,
        XDG_RUNTIME_DIR=tmp_path,
    )
    assert (result["devices"], result["warnings"]) == ([], [])
    (ignored,) = result["ignored"]
    assert ignored["name"].startswith("llvmpipe")
    assert "software rasteriser" in ignored["reason"]


def test_each_vendor_joins_by_its_own_key(tmp_path):
    first, second = gpu("rtx4090", 0x01), gpu("rtx4090", 0x02)
    machine = MixedMachine(tmp_path, [first, second])
    machine.add_intel("0000:00:02.0")
    machine.add_amd(0x03)
    machine.add_vulkan("RADV", AMD, 0x740F, at=address(0x03))
    machine.add_vulkan(second.name, NVIDIA, second.product_id, uuid=second.uuid)
    machine.add_vulkan("llvmpipe", 0x10005, 0, "cpu")
    machine.add_vulkan(first.name, NVIDIA, first.product_id, uuid=first.uuid)
    machine.add_vulkan("AMDVLK", AMD, 0x740F, at=address(0x03))
    machine.add_vulkan("Intel", INTEL, 0x46A6, "integrated", at="0000:00:02.0")
    devices = listed(machine)["devices"]
    assert [(d["id"], d["index"]["vulkan"], vulkan_matches(d)[0]) for d in devices] == [
        ("0000:00:02.0", 5, ("pci_address", False)),
        (first.uuid, 3, ("uuid", False)),
        (second.uuid, 1, ("uuid", False)),
        (rocm_uuid(0x03), 0, ("pci_address", False)),
    ]
    assert machine.devices("vulkan:1", "--depth", "runtime")[0]["index"]["cuda"] == 1


def test_under_wsl_it_joins_by_luid(tmp_path):
    machine = MixedMachine(tmp_path, [gpu("rtx5070", 0x0B), gpu("rtx5070", 0x0C)], wsl=True)
    for luid, bus in ((0x2000, 0x0B), (0x1_0000_3000, 0x0C)):
        machine.add_dxcore_adapter(luid, NVIDIA, 0x2F04, bus)
    for luid in (0x1_0000_3000, 0x2000):
        machine.add_vulkan("Microsoft Direct3D12 (RTX 5070)", NVIDIA, 0x2F04, luid=luid)
    assert [(d["index"]["vulkan"], vulkan_matches(d)) for d in listed(machine)["devices"]] == [
        (1, [("luid", False)]),
        (0, [("luid", False)]),
    ]


def test_with_no_key_a_lone_candidate_is_assumed_and_twins_are_not_guessed(tmp_path):
    machine = MixedMachine(tmp_path)
    machine.add_intel("0000:00:02.0")
    machine.add_vulkan("Intel", INTEL, 0x46A6, "integrated")
    for bus in (0x03, 0x04):
        machine.add_amd(bus)
        machine.add_vulkan("Radeon", AMD, 0x740F)
    result = listed(machine)
    assert [device["index"]["vulkan"] for device in result["devices"]] == [0, None, None]
    assert vulkan_matches(result["devices"][0]) == [("only_candidate", True)]
    assert len(result["warnings"]) == 2


def test_a_gpu_that_only_vulkan_knows_is_listed(tmp_path):
    machine = MixedMachine(tmp_path)
    machine.add_vulkan("V3D 7.1", 0x14E4, 0x55701C33, "integrated", at="0000:00:00.0")
    machine.add_vulkan("Virtio-GPU Venus", 0x1AF4, 0x1050, "virtual")
    result = listed(machine)
    (device,) = result["devices"]
    assert (device["name"], device["integrated"], device["pci_address"]) == ("V3D 7.1", True, None)
    assert [adapter["name"] for adapter in result["ignored"]] == ["Virtio-GPU Venus"]


@pytest.fixture
def h100(tmp_path):
    card = gpu("h100", 0x17)
    machine = MixedMachine(tmp_path, [card])
    machine.add_vulkan(card.name, NVIDIA, card.product_id, uuid=card.uuid)
    return machine


@pytest.mark.parametrize(
    ("call", "fault", "warning"),
    [
        ("vkCreateInstance", "hang", "hung in vkCreateInstance: no answer within 0.5 s"),
        ("vkEnumeratePhysicalDevices", "crash", "crashed in vkEnumeratePhysicalDevices"),
        ("vkCreateInstance", -9, None),
        ("vkEnumeratePhysicalDevices", -3, None),
    ],
)
def test_a_failing_vulkan_leaves_the_cuda_answer_whole(h100, call, fault, warning):
    h100.faults[call] = fault
    result = listed(h100)
    (device,) = result["devices"]
    assert (device["cuda_index_basis"], device["index"]["vulkan"]) == ("observed", None)
    assert [warning in text for text in result["warnings"]] == ([True] if warning else [])


def test_a_slow_vulkan_is_no_alarm_for_a_cuda_job(h100):
    h100.faults["vkCreateInstance"] = "hang"
    result = h100.run("doctor", "--json", "--fail-on", "warning", CUDA_VISIBLE_DEVICES="0")
    found = [(one["code"], one["severity"]) for one in result.json["findings"]]
    assert (result.status, found) == (0, [("probe-timeout", "note")])


def test_vulkan_is_started_only_at_depth_runtime(h100):
    calls = h100.log_calls()
    assert h100.devices()[0]["index"]["vulkan"] is None
    assert "vkCreateInstance" not in calls()
    snapshot = json.loads(h100.snapshot().read_text())
    assert len(snapshot["runtime"]["vulkan"]["devices"]) == 1


@pytest.mark.parametrize(("loader", "every_layer"), [(239, True), (275, False)])
def test_layers_are_skipped_only_where_those_that_reorder_can_stay(h100, loader, every_layer):
    h100.scenario["vulkan_loader_patch"] = loader
    calls = h100.log_calls()
    listed(h100)
    assert ("every-layer" in calls()) == every_layer


def test_doctor_and_cuda_targets_wait_for_vulkan_only_under_a_mask(h100):
    calls = h100.log_calls()
    assert (h100.run("doctor").status, h100.run("check", "cuda13").status) == (0, 0)
    assert "vkCreateInstance" not in calls()
    h100.run("doctor", CUDA_VISIBLE_DEVICES="0")
    assert "vkCreateInstance" in calls()
