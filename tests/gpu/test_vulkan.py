"""On a real NVIDIA machine, Vulkan's and CUDA's devices join into one record."""

import json

import pytest

from support.command import whichgpu

NVIDIA = 0x10DE


@pytest.fixture(scope="module")
def vulkan_gpus():
    """The NVIDIA devices that the real loader lists, before any join."""
    snapshot = json.loads(whichgpu("snapshot").out)
    assert [f for f in snapshot.get("failures", []) if f["source"] == "vulkan"] == []
    vulkan = snapshot["runtime"]["vulkan"]
    if "error" in vulkan["library"]:
        pytest.skip("no Vulkan loader is installed")
    gpus = [device for device in vulkan.get("devices", []) if device.get("vendor_id") == NVIDIA]
    if not gpus:
        pytest.skip(f"NVIDIA's Vulkan driver is not installed: {vulkan}")
    return gpus


def nvidia_gpus(**variables):
    devices = whichgpu("list", "--json", "--depth", "runtime", env=variables).json["devices"]
    return {d["uuid"]: d for d in devices if d["vendor"] == "nvidia" and d["kind"] == "gpu"}


def test_vulkan_and_cuda_are_one_record(vulkan_gpus):
    devices = nvidia_gpus()
    assert None not in devices
    for record in vulkan_gpus:
        device = devices[record["uuid"]]
        assert device["index"]["vulkan"] == record["index"]
        assert device["cuda_index_basis"] == "observed"
        assert device["pci_address"] == record["address"]
        keys = {match["source"]: (match["key"], match["assumed"]) for match in device["matches"]}
        assert keys["vulkan"] == keys["cuda"] == ("uuid", False)


def test_a_cuda_mask_does_not_hide_a_gpu_from_vulkan(vulkan_gpus):
    device = nvidia_gpus(CUDA_VISIBLE_DEVICES="")[vulkan_gpus[0]["uuid"]]
    assert (device["availability"], device["index"]["cuda"]) == ("hidden", None)
    assert device["index"]["vulkan"] == vulkan_gpus[0]["index"]
    findings = whichgpu("doctor", "--json", env={"CUDA_VISIBLE_DEVICES": ""}).json["findings"]
    assert "vulkan-ignores-mask" in [finding["code"] for finding in findings]
