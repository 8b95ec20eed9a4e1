"""SYCL's rules, and the mask that selects Intel's GPUs, on constructed machines."""

import pytest

from support.binaries import elf, write
from support.command import whichgpu
from support.device_code import built, intel_native, sycl_archive, sycl_library
from support.vendors import GIB, MixedMachine

LOADER, DRIVER, COMPILER = "libze_loader.so.1", "libze_intel_gpu.so.1", "libigc.so.2"
ALDER_LAKE, ARC_A770, ARC_B580, PANTHER_LAKE, MAX_1550 = 0x46A6, 0x56A0, 0xE20B, 0xB080, 0x0BD5
COFFEE_LAKE = 0x3E92
AHEAD = sycl_archive("64.12.55.8 64.bmg generic_ir")
JIT = "compatible jit-only"


def briefs(result):
    return [
        " ".join([one["verdict"], *(finding["code"] for finding in one["findings"])])
        for one in result.json["verdicts"]
    ]


def machine_of(folder, *products):
    machine = MixedMachine(folder / "machine")
    for bus, product in enumerate(products):
        machine.add_intel(f"0000:{bus:02x}:02.0", own_memory=bus * GIB, product=product)
    return machine


@pytest.mark.parametrize(
    ("images", "gpus", "expected"),
    [
        ([AHEAD, built("single.spv")], "Arc A770,Arc A380,Arc B580,lnl-m", ["compatible"] * 4),
        ([AHEAD], "pvc,ptl-h", [JIT] * 2),
        ([built("single.spv")], "Arc A770", [JIT]),
        ([built("double.spv.zst")], "Arc B580,Arc A770", [JIT, JIT + " architecture-unsupported"]),
        ([intel_native(12, 70, 4)], "mtl-h,arl-h", ["compatible", "unknown undetermined"]),
    ],
)
def test_ahead_of_time_or_compiled_at_start(tmp_path, images, gpus, expected):
    path = write(tmp_path / "k.so", sycl_library(*images))
    assert briefs(whichgpu("check", path, "--gpu", gpus, "--json")) == expected


@pytest.mark.parametrize(
    ("absent", "product", "expected", "says"),
    [
        (None, ARC_B580, "compatible", ""),
        (LOADER, ARC_B580, "incompatible driver-library-missing", "Level Zero's loader is not"),
        (DRIVER, ARC_B580, "incompatible driver-library-missing", "Intel's GPU driver is not"),
        (COMPILER, PANTHER_LAKE, "incompatible jit-unavailable", "Intel's GPU compiler is not"),
        (COMPILER, ARC_B580, "unknown undetermined", "Intel's GPU compiler is not"),
        (None, COFFEE_LAKE, "unknown undetermined", "older than Tiger Lake"),
    ],
)
def test_which_part_of_the_system_is_missing(tmp_path, absent, product, expected, says):
    machine = machine_of(tmp_path, product)
    for name in {LOADER, DRIVER, COMPILER} - {absent}:
        write(machine.libraries / name, elf())
    result = machine.run("check", write(tmp_path / "k.so", sycl_library(AHEAD)), "--json")
    assert (briefs(result), says in result.out) == ([expected], True)


def test_the_fix_names_packages_and_opencl_leaves_a_doubt(tmp_path):
    machine, path = machine_of(tmp_path, ARC_B580), write(tmp_path / "k.so", sycl_library(AHEAD))
    machine.write("etc/os-release", 'ID=ubuntu\nVERSION_ID="24.04"')
    assert "install libze1 libze-intel-gpu1" in machine.run("check", path).out
    machine.install_intel_runtime(platforms=1)
    result = machine.run("check", path, "--depth", "runtime", "--json")
    assert briefs(result) == ["unknown undetermined"]


@pytest.mark.parametrize(
    ("products", "variables", "mask"),
    [
        ([ALDER_LAKE, ARC_A770], {}, "1"),
        ([ALDER_LAKE, ARC_B580, ARC_B580], {}, "2"),
        ([MAX_1550, MAX_1550], {"ZE_FLAT_DEVICE_HIERARCHY": "COMPOSITE"}, "1"),
        ([MAX_1550, MAX_1550], {}, None),
        ([COFFEE_LAKE, ARC_A770], {}, None),
        ([PANTHER_LAKE, ARC_A770], {}, None),
        ([ARC_A770, ARC_A770], {"ZE_AFFINITY_MASK": "0"}, None),
    ],
)
def test_the_mask_is_set_only_where_its_number_is_certain(tmp_path, products, variables, mask):
    machine = machine_of(tmp_path, *products)
    plan = machine.run("run", "--dry-run", "--json", "--", "true", **variables).json
    assert plan["enforceable"] == (mask is not None)
    assert plan["environment"].get("ZE_AFFINITY_MASK") == mask


def test_a_process_under_the_mask_sees_the_same_choice(tmp_path):
    machine = machine_of(tmp_path, ALDER_LAKE, ARC_A770, ARC_A770)
    machine.remove("dev/dri/renderD129")
    variables = machine.run("pick", "--json").json["environment"]
    assert variables == {"ZE_AFFINITY_MASK": "1", "ZE_ENABLE_PCI_ID_DEVICE_ORDER": "1"}
    seen = [device["availability"] for device in machine.devices(**variables)]
    assert seen == ["hidden", "unreachable", "available"]
    assert (
        machine.run("pick", "--json", "--by", "index", **variables).json["environment"] == variables
    )
