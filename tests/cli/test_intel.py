"""Intel's GPUs, and NPUs."""

import pytest

from support.command import whichgpu
from support.vendors import GIB, INTEL, MixedMachine


def test_the_real_laptop_is_not_called_integrated_for_its_address(shared, unpack):
    root = unpack(shared / "machines/sysfs/ghw-intel-igpu-nvme.tar.gz")
    (device,) = whichgpu("list", "--json", "--root", root).json["devices"]
    assert (device["vendor"], device["product_id"]) == ("intel", 0x46A6)
    assert (device["pci_address"], device["kernel_driver"]) == ("0000:00:02.0", "i915")
    assert (device["integrated"], device["availability"]) == (None, "unknown")


def test_a_real_accelerator_with_no_driver_is_no_npu(shared, unpack):
    root = unpack(shared / "machines/sysfs/ghw-vm-accel.tar.gz")
    result = whichgpu("list", "--json", "--root", root).json
    assert result["devices"] == []
    assert any("no GPU or NPU driver" in adapter["reason"] for adapter in result["ignored"])


@pytest.mark.parametrize("driver", ["i915", "xe"])
def test_the_driver_says_which_is_integrated(tmp_path, driver):
    # As in a virtual machine: the card has the address at which an integrated GPU usually is.
    machine = MixedMachine(tmp_path)
    machine.add_intel("0000:00:02.0", driver, own_memory=8 * GIB, product=0x56A1)
    machine.add_intel("0000:06:00.0", driver)
    assert [(d["integrated"], d["memory_bytes"], d["availability"]) for d in machine.devices()] == [
        (False, 8 * GIB, "available"),
        (True, None, "available"),
    ]


def test_a_kernel_too_old_to_ask_leaves_it_unknown(tmp_path):
    machine = MixedMachine(tmp_path)
    machine.add_intel("0000:00:02.0", "i915-old")
    (device,) = machine.devices()
    assert device["integrated"] is None
    assert device["unreadable"] == {"integrated": "/dev/dri/renderD128: Invalid argument"}


def test_another_driver_is_sent_no_request(tmp_path):
    machine = MixedMachine(tmp_path)
    machine.add_render_node(
        machine.add_pci("0000:01:00.0", 0x0300, 0x10DE, 1, "nouveau"), "nouveau"
    )
    machine.add_intel("0000:00:02.0")
    calls = machine.log_calls()
    assert [device["integrated"] for device in machine.devices()] == [True, None]
    assert calls() == ["ioctl", "ioctl"]


def test_an_affinity_mask_leaves_availability_unknown(tmp_path):
    machine = MixedMachine(tmp_path)
    machine.add_intel("0000:00:02.0")
    assert machine.devices(ZE_AFFINITY_MASK="1")[0]["availability"] == "unknown"


def test_npus_on_pci_and_on_the_platform_bus(tmp_path):
    machine = MixedMachine(tmp_path)
    machine.add_npu(machine.add_pci("0000:00:0b.0", 0x1200, INTEL, 0x7D1D, "intel_vpu"), 1)
    machine.add_npu(machine.add_pci("0000:c6:00.1", 0x1180, 0x1022, 0x1502, "amdxdna"), 0)
    machine.add_pci("0000:00:04.0", 0x1180, INTEL, 0x7D03, "proc_thermal_pci")
    machine.add_npu("sys/devices/platform/4a900000.npu", 2)
    machine.link("sys/devices/platform/4a900000.npu/driver", "sys/bus/platform/drivers/ethosu")
    machine.remove("dev/accel/accel0")
    result = machine.run("list", "--json").json
    assert [
        (d["id"], d["kind"], d["vendor"], d["index"]["accel"], d["availability"])
        for d in result["devices"]
    ] == [
        ("4a900000.npu", "npu", "arm", 2, "available"),
        ("0000:00:0b.0", "npu", "intel", 1, "available"),
        ("0000:c6:00.1", "npu", "amd", 0, "unreachable"),
    ]
    assert result["ignored"] == []
