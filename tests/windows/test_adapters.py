"""Which GPU is which on Windows. Every machine is constructed, and runs under Wine."""

import itertools
import json
import random

import pytest

from support.cards import gpu
from support.command import whichgpu
from support.paths import EXAMPLES
from support.wine import (
    AMD,
    COMPUTE_ONLY,
    DISPLAY,
    INDIRECT,
    INTEL,
    MICROSOFT,
    NVIDIA,
    RENDER,
)


def numbers(devices, *apis):
    return {
        device["pci_address"]: tuple(device["index"][api] for api in apis) for device in devices
    }


def keys(device):
    return {match["source"]: match["key"] for match in device["matches"]}


@pytest.mark.parametrize("depth", ["management", "runtime"])
def test_a_laptop_has_both_gpus_in_every_numbering(laptop, depth):
    listing = laptop.run("list", "--json", "--depth", depth).json
    geforce, radeon = listing["devices"]
    assert numbers([geforce, radeon], "cuda", "nvml", "dxgi", "dxgi_high_performance") == {
        "0000:01:00.0": (0, 0, 1, 0),
        "0000:65:00.0": (None, None, 0, 1),
    }
    assert (geforce["integrated"], geforce["driver_version"]) == (False, "591.59")
    assert (radeon["integrated"], radeon["driver_version"]) == (True, "32.0.21025.1024")
    assert (radeon["vendor"], radeon["name"]) == ("amd", "AMD Radeon 780M Graphics")
    assert keys(geforce)["d3dkmt"] == ("luid" if depth == "runtime" else "pci_address")
    assert not any(match["assumed"] for match in geforce["matches"] + radeon["matches"])
    assert [adapter["name"] for adapter in listing["ignored"]] == [
        "Microsoft Basic Render Driver (LUID 0x000000000000e5d3)"
    ]


def test_directml_users_are_told_that_device_0_is_the_integrated_gpu(laptop):
    (warning,) = laptop.run("list", "--json").json["warnings"]
    assert "device_id 0, is AMD Radeon 780M Graphics" in warning
    assert "RTX 5060 Laptop GPU, is device_id 1" in warning


def test_orders_that_agree_raise_no_warning(windows):
    windows.add_nvidia(gpu("rtx4090", 1, luid=0x100))
    windows.add_adapter("Intel(R) UHD Graphics 770", (INTEL, 0xA780), 0x200, bus=0, slot=2)
    windows.add_basic_render_driver()
    assert windows.run("list", "--json").json["warnings"] == []


@pytest.mark.parametrize("key", ["dxgi:1", "dxgi_high_performance:0", "0xe63a", str(0xE63A)])
def test_a_gpu_is_found_by_windows_names_for_it(laptop, key):
    assert [device["index"]["cuda"] for device in laptop.devices(key)] == [0]


def test_twins_are_told_apart_by_luid_where_addresses_are_wrong(windows):
    high = 0x8000_0001_0000_0000
    windows.add_nvidia(gpu("t4", 2, luid=high | 7), bus=0)
    windows.add_nvidia(gpu("t4", 1, luid=7), bus=2)
    devices = windows.devices("--depth", "runtime")
    assert numbers(devices, "cuda", "dxgi") == {"0000:01:00.0": (0, 1), "0000:02:00.0": (1, 0)}
    assert [int(device["luid"], 16) for device in devices] == [7, high | 7]


def test_twins_that_no_key_tells_apart_get_no_dxgi_number(windows):
    windows.add_nvidia(gpu("t4", "0001:00:00.0", luid=1))
    windows.add_nvidia(gpu("t4", "0002:00:00.0", luid=2))
    listing = windows.run("list", "--json", "--depth", "management").json
    assert [device["index"]["dxgi"] for device in listing["devices"]] == [None, None]
    assert all("does not tell which" in adapter["reason"] for adapter in listing["ignored"])
    assert len(listing["ignored"]) == 2


def test_vulkan_is_joined_by_luid(laptop):
    for adapter in reversed(laptop.scenario["dxgi"][:2]):
        laptop.scenario["vulkan_devices"].append(
            {**adapter, "type": 2, "uuid": [0] * 16, "address": None}
        )
    devices = laptop.devices("--depth", "runtime")
    assert [(d["index"]["vulkan"], keys(d)["vulkan"]) for d in devices] == [
        (0, "luid"),
        (1, "luid"),
    ]


def test_a_masked_gpu_keeps_its_dxgi_number(laptop):
    geforce, _ = laptop.devices("--depth", "runtime", CUDA_VISIBLE_DEVICES="-1")
    assert (geforce["availability"], geforce["index"]["dxgi"]) == ("hidden", 1)


@pytest.mark.parametrize("depth", ["management", "runtime"])
def test_a_tcc_card_is_listed_and_takes_no_adapter(windows, depth):
    windows.add_nvidia(gpu("t4", 1))
    windows.add_nvidia(gpu("t4", 2, luid=0x200))
    windows.add_adapter("Microsoft Hyper-V Video", (MICROSOFT, 0x5353), 0x300, bus=1)
    tcc, wddm = windows.devices("--depth", depth)
    assert (tcc["luid"], tcc["index"]["cuda"], tcc["index"]["dxgi"]) == (None, 0, None)
    assert (wddm["index"]["cuda"], wddm["index"]["dxgi"]) == (1, 0)


@pytest.mark.parametrize("product", [0x008C, 0x008E])
def test_a_microsoft_adapter_is_never_a_cuda_device(windows, product):
    windows.add_nvidia(gpu("rtx4090", 1))
    windows.add_adapter("Microsoft Virtual Render Driver", (MICROSOFT, product), 0x100, bus=1)
    listing = windows.run("list", "--json", "--depth", "runtime").json
    (device,) = listing["devices"]
    assert (sorted(keys(device)), device["luid"]) == (["cuda", "nvml"], None)
    assert len(listing["ignored"]) == 1


@pytest.mark.parametrize("missing", [(), ("gdi32.dll",)])
def test_a_remote_desktops_copy_of_a_gpu_is_ignored(windows, missing):
    card = gpu("rtx4090", 1, luid=0x9000)
    windows.add_adapter(card.name, (NVIDIA, card.product_id), 0x100, 1, 0, DISPLAY | INDIRECT, 2)
    windows.add_nvidia(card, rank=0)
    windows.add_basic_render_driver(rank=1)
    windows.remove(*missing)
    listing = windows.run("list", "--json").json
    assert [(d["index"]["dxgi"], int(d["luid"], 16)) for d in listing["devices"]] == [(1, 0x9000)]
    assert sum("computes nothing" in adapter["reason"] for adapter in listing["ignored"]) == 1


def test_dxcore_names_an_npu_and_says_what_is_integrated(windows):
    windows.add_adapter("Intel® Arc™ 140V", (INTEL, 0x64A0), 1, 0, 2, dxcore={"integrated": True})
    npu = {"dxgi": None, "dxcore": {"name": "Intel(R) AI Boost"}}
    windows.add_adapter("", (INTEL, 0x643E), 2, 0, 11, COMPUTE_ONLY, **npu)
    windows.add_nvidia(gpu("h100", 5, luid=3), flags=COMPUTE_ONLY, dxgi=None)
    assert [(d["kind"], d["name"], d["integrated"]) for d in windows.devices()[:2]] == [
        ("gpu", "Intel® Arc™ 140V", True),
        ("npu", "Intel(R) AI Boost", None),
    ]
    assert [d["kind"] for d in windows.devices("nvml:0")] == ["gpu"]


def test_a_gpu_that_is_not_on_pci_is_listed_by_its_luid(windows):
    windows.remove("nvml.dll", "nvcuda.dll")
    qcom = (0x4D4F4351, 0x36334330)
    windows.add_adapter("Qualcomm(R) Adreno(TM) X1-85 GPU", qcom, 0xABC, 0xFFFFFFFF, flags=RENDER)
    (device,) = windows.devices()
    assert (device["vendor"], device["id"]) == ("qualcomm", "0x0000000000000abc")
    assert (device["pci_address"], device["index"]["dxgi"]) == (None, 0)


SOURCES = ("nvml.dll", "nvcuda.dll", "gdi32.dll", "dxgi.dll")


@pytest.mark.parametrize("missing", list(itertools.combinations(SOURCES, 2)), ids="+".join)
def test_any_two_sources_give_one_geforce(laptop, missing):
    laptop.remove("dxcore.dll", *missing)
    vendors = sorted(device["vendor"] for device in laptop.devices("--depth", "runtime"))
    assert vendors == (["nvidia"] if missing == SOURCES[2:] else ["amd", "nvidia"])


def test_wines_own_libraries_are_survived(windows):
    windows.use_wines_own_libraries()
    result = windows.run("list", "--json", "--depth", "runtime")
    assert (result.status, result.json["devices"]) == (0, [])
    assert not any("probe" in warning for warning in result.json["warnings"])


def test_an_older_dxgi_gives_only_the_default_order(laptop):
    laptop.faults["QueryInterface"] = 0x80004002 - (1 << 32)
    assert list(numbers(laptop.devices(), "dxgi", "dxgi_high_performance").values()) == [
        (1, None),
        (0, None),
    ]


def test_an_unreadable_adapter_does_not_shift_the_numbers_after_it(laptop):
    laptop.scenario["dxgi"][0]["faults"] = {"describe": -1}
    assert numbers(laptop.devices(), "dxgi") == {"0000:01:00.0": (1,), "0000:65:00.0": (None,)}


@pytest.mark.parametrize(
    ("problem", "service"), [(28, None), (43, "nvlddmkm"), (0, "BasicDisplay")]
)
def test_a_gpu_with_no_running_driver_is_listed_as_unreachable(windows, problem, service):
    windows.remove("nvml.dll", "nvcuda.dll")
    windows.add_pci((NVIDIA, 0x2684), 0x0B, problem, service)
    windows.add_pci((NVIDIA, 0x22BA), 0x0C, 28, pci_class="0403")
    windows.add_pci((AMD, 0x164E), 0x0D, service="amdwddmg")
    (device,) = windows.devices()
    assert (device["vendor"], device["pci_address"]) == ("nvidia", "0000:0b:00.0")
    assert device["availability"] == "unreachable"


def test_files_alone_say_that_they_cannot_tell(laptop):
    out = laptop.run("list", "--depth", "files").out
    assert "only the drivers can name the GPUs" in out and "No GPU was found" not in out


def test_the_example_snapshot_is_this_laptop(laptop):
    example = EXAMPLES / "windows-laptop.json"
    assert json.loads(example.read_text())["origin"].startswith("constructed")
    live = laptop.devices("--depth", "runtime")
    assert whichgpu("list", "--json", "--from", example).json["devices"] == live


def test_the_order_of_records_makes_no_difference(laptop):
    laptop.add_nvidia(gpu("t4", 7))
    laptop.add_adapter("AMD Radeon RX 7900 XTX", (AMD, 0x744C), 0x11, bus=9)
    laptop.add_adapter("AMD Radeon RX 7900 XTX", (AMD, 0x744C), 0x12, bus=9)
    laptop.add_pci((NVIDIA, 0x2684), 0x0B, 28)
    laptop.add_pci((INTEL, 0xE20B), 0x0C, 22)
    snapshot = laptop.run("snapshot").json
    facts = snapshot["management"]["d3dkmt"]
    generator = random.Random(7)
    listings = set()
    for _ in range(20):
        for records in (facts["adapters"], facts["dxgi"]["adapters"], facts["driverless"]):
            generator.shuffle(records)
        (laptop.folder / "shuffled.json").write_text(json.dumps(snapshot))
        listings.add(whichgpu("list", "--json", "--from", laptop.folder / "shuffled.json").out)
    assert len(listings) == 1 and len(json.loads(listings.pop())["devices"]) == 7
