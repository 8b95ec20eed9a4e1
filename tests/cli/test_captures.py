"""Real machines' kernel files, read with --root."""

import json

import pytest

from support.command import whichgpu
from support.masks import measured_cases
from support.paths import FIXTURES

H100_UUID = "GPU-5a1c7e20-0b3d-4f68-9c42-7d10e6b8a931"


def listed(root, **variables):
    return whichgpu("list", "--json", "--root", root, env=variables).json


def test_the_h100_virtual_machine(unpack):
    (device,) = listed(unpack(FIXTURES / "h100-vm.tar.gz"))["devices"]
    assert (device["name"], device["uuid"]) == ("NVIDIA H100 80GB HBM3", H100_UUID)
    assert (device["pci_address"], device["driver_version"]) == ("0000:00:06.0", "580.178.04")
    assert (device["numa_node"], device["compute_capability"]) == (None, None)
    assert [device["index"][api] for api in ("cuda", "minor", "drm_card")] == [0, 0, None]


@pytest.mark.parametrize("start", ["5a", "0b"])
def test_every_mask_measured_on_hardware_is_predicted(unpack, start):
    """The second machine is derived: its UUID starts with a zero."""
    root = unpack(FIXTURES / "h100-vm.tar.gz")
    uuid = H100_UUID.replace("GPU-5a", f"GPU-{start}")
    (information,) = root.glob("proc/driver/nvidia/gpus/*/information")
    information.write_text(information.read_text().replace(H100_UUID, uuid))
    for variable, value, case in measured_cases(uuid):
        (device,) = listed(root, **{variable: value})["devices"]
        assert device["index"]["cuda"] == (0 if case["devices"] else None), json.dumps(case)


@pytest.mark.parametrize(
    ("archive", "vendors", "ignored"),
    [
        ("ghw-vm-tesla-p100.tar.gz", ["nvidia"], ["virtio display"]),
        ("ghw-intel-igpu-nvme.tar.gz", ["intel"], []),
        ("ghw-xeon-server.tar.gz", [], ["Matrox VGA"]),
        ("hwloc-2pa-pcidomain32bits.tar.bz2", [], ["Cirrus VGA"]),
        ("hwloc-32em64t-2n8c+dax+nvme+mic+dimms.tar.bz2", [], ["ASPEED VGA"]),
        ("hwloc-40intel64-2g2n4c+pcilocality.tar.bz2", [], ["Matrox VGA"]),
        ("hwloc-nvidia-dgx-gb10.tar.bz2", [], []),
        ("hwloc-nvidiagpunumanodes.tar.bz2", ["nvidia"] * 6, []),
    ],
)
def test_other_peoples_captures(shared, unpack, archive, vendors, ignored):
    result = listed(unpack(shared / "machines/sysfs" / archive))
    assert [device["vendor"] for device in result["devices"]] == vendors
    assert [adapter["name"] for adapter in result["ignored"]] == ignored
