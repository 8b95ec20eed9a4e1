"""AMD's GPUs: real captures of KFD's topology, and constructed machines."""

import itertools
import shutil

import pytest

from support.command import whichgpu
from support.vendors import GIB, KFD_NODES, MixedMachine, address, rocm_uuid

BUSES = (0x63, 0x43, 0x03)  # In KFD's order, which is not that of the addresses.


@pytest.fixture
def machine(tmp_path):
    machine = MixedMachine(tmp_path)
    for bus in BUSES:
        machine.add_amd(bus)
    return machine


@pytest.fixture
def kfd_capture(shared, unpack, tmp_path):
    """The captures hold only the `nodes` folder. This puts it where the kernel has it."""

    def place(name):
        nodes = next(unpack(shared / f"machines/sysfs/{name}.tar.gz").rglob("nodes"))
        shutil.move(nodes, tmp_path / "root" / KFD_NODES)
        return tmp_path / "root"

    (tmp_path / "root" / KFD_NODES).parent.mkdir(parents=True)
    return place


def hip_order(devices):
    numbered = sorted(
        (d["index"]["hip"], d["id"]) for d in devices if d["index"]["hip"] is not None
    )
    assert [number for number, _ in numbered] == list(range(len(numbered)))
    return [name for _, name in numbered]


def test_the_real_mi210_server(kfd_capture):
    devices = whichgpu("list", "--json", "--root", kfd_capture("kfd-mi210-xgmi-pcie")).json[
        "devices"
    ]
    assert {(d["kind"], d["vendor"], d["gfx_target"]) for d in devices} == {
        ("gpu", "amd", "gfx90a")
    }
    by_hip = sorted(devices, key=lambda device: device["index"]["hip"])
    buses = (0x63, 0x43, 0x03, 0x26, 0xE3, 0xC3, 0x83, 0xA3)
    assert [d["pci_address"] for d in by_hip] == [address(bus) for bus in buses]
    assert [d["index"]["drm_render"] for d in by_hip] == list(range(128, 136))
    assert len({d["uuid"] for d in devices}) == 8
    assert {(d["integrated"], d["memory_bytes"]) for d in devices} == {(None, None)}


def test_the_real_mi300_server_is_eight_cards_in_partitions(kfd_capture):
    root = kfd_capture("kfd-mi300-cpx")
    devices = whichgpu("list", "--json", "--root", root).json["devices"]
    cards = {d["pci_address"]: d for d in devices if d["kind"] == "gpu"}
    parts = [d for d in devices if d["kind"] == "partition"]
    assert len(cards) == 8
    assert {(d["availability"], d["index"]["hip"]) for d in cards.values()} == {
        ("partitioned", None)
    }
    # The capture lacks the last card's eighth partition.
    assert [d["index"]["hip"] for d in parts] == list(range(63))
    assert all(d["parent"] == cards[d["pci_address"]]["uuid"] for d in parts)
    assert {(d["gfx_target"], d["uuid"]) for d in parts} == {("gfx942", None)}
    assert len({d["id"] for d in devices}) == 71
    assert {d["multiprocessors"] for d in parts} == {304 // 8}
    located = whichgpu("topo", "--json", "--root", root).json["devices"]
    assert {sum(d["peer_access"].values()) for d in located if d["kind"] == "partition"} == {62}
    for key, kind in (
        ("0000:05:00.0", "gpu"),
        ("hip:9", "partition"),
        ("0000:27:00.0/1", "partition"),
    ):
        (found,) = whichgpu("list", key, "--json", "--root", root).json["devices"]
        assert found["kind"] == kind


def test_a_card_joins_pci_drm_and_kfd(tmp_path):
    machine = MixedMachine(tmp_path)
    machine.add_amd(0x43, product_name="AMD Instinct MI210", mem_info_vram_used=GIB, numa_node=1)
    (device,) = machine.devices()
    assert (device["name"], device["uuid"]) == ("AMD Instinct MI210", rocm_uuid(0x43))
    assert (device["memory_bytes"], device["free_memory_bytes"]) == (64 * GIB, 63 * GIB)
    assert (device["gfx_target"], device["integrated"], device["numa_node"]) == ("gfx90a", False, 1)
    assert [match["source"] for match in device["matches"]] == ["pci", "drm", "kfd"]
    assert (device["availability"], device["index"]["hip"]) == ("available", 0)


def test_only_the_driver_says_which_is_the_apu(tmp_path):
    machine = MixedMachine(tmp_path)
    machine.add_amd(0x03, gfx=110001, uuid=False)
    machine.add_amd(0xC5, gfx=110003, memory=GIB // 2, apu=True, uuid=False)
    assert [(d["id"], d["gfx_target"], d["integrated"]) for d in machine.devices()] == [
        (address(0x03), "gfx1101", False),
        (address(0xC5), "gfx1103", True),
    ]
    calls = machine.log_calls()
    assert [d["integrated"] for d in machine.devices("--depth", "files")] == [None, None]
    assert calls() == []


def test_a_hung_driver_costs_only_its_own_fact(machine):
    machine.faults["ioctl"] = "hang"
    result = machine.run("list", "--json", "--timeout", "1").json
    assert hip_order(result["devices"]) == [rocm_uuid(bus) for bus in BUSES]
    assert "hung in asking /dev/dri/renderD" in " ".join(result["warnings"])


def test_a_bmc_that_takes_card0_shifts_no_number(tmp_path):
    machine = MixedMachine(tmp_path)
    machine.add_drm(machine.add_pci("0000:02:00.0", 0x0300, 0x1A03, 0x2000, "ast"), "card0")
    for bus in (0xC3, 0x83, 0x43, 0x03):
        machine.add_amd(bus)
    result = machine.run("list", "--json").json
    assert [(d["index"]["hip"], d["index"]["drm_card"]) for d in result["devices"]] == [
        (3, 4),
        (2, 3),
        (1, 2),
        (0, 1),
    ]
    assert [adapter["name"] for adapter in result["ignored"]] == ["ASPEED VGA"]


@pytest.mark.parametrize(
    ("rocr", "hip", "cuda", "order"),
    [
        (None, None, None, [0, 1, 2]),
        ("2,0", None, None, [2, 0]),
        (" 2 , 0x1", None, None, [2, 1]),
        ("1,1,0", None, None, [1]),
        ("1,7,0", None, None, [1]),
        ("", None, None, []),
        ("gpu-43C0,2", None, None, [1, 2]),
        ("GPU-", None, None, []),
        (None, "1,1,0", None, [1, 0]),
        (None, "1, 0", None, [1]),
        (None, "01", None, []),
        (None, '"2,1"', None, [2, 1]),
        (None, rocm_uuid(0x03), None, [2]),
        (None, rocm_uuid(0x03).upper(), None, []),
        (None, None, "2", [2]),
        (None, "0", "2", [0]),
        ("2,1", "1", None, [1]),
        ("1", None, "0", [1]),
        ("1", None, "1", []),
    ],
)
def test_masks_apply_in_turn(machine, rocr, hip, cuda, order):
    masks = {"ROCR_VISIBLE_DEVICES": rocr, "HIP_VISIBLE_DEVICES": hip, "CUDA_VISIBLE_DEVICES": cuda}
    devices = machine.devices("--depth", "files", **masks)
    assert hip_order(devices) == [rocm_uuid(BUSES[node]) for node in order]
    assert sum(d["availability"] == "hidden" for d in devices) == 3 - len(order)


def test_an_empty_hip_mask_gives_no_number_because_releases_disagree(machine):
    devices = machine.devices(HIP_VISIBLE_DEVICES="", CUDA_VISIBLE_DEVICES="2")
    assert [d["availability"] for d in devices] == ["unknown", "hidden", "hidden"]
    assert hip_order(devices) == []
    assert "HIP_VISIBLE_DEVICES is empty" in devices[0]["unreadable"]["hip"]


@pytest.mark.parametrize("withheld", ["dev/dri/renderD128", f"{KFD_NODES}/1/properties"])
def test_a_gpu_that_a_container_lacks_takes_no_number(machine, withheld):
    machine.remove(withheld)
    devices = machine.devices(ROCR_VISIBLE_DEVICES="1,0")
    assert hip_order(devices) == [rocm_uuid(0x03), rocm_uuid(0x43)]
    assert devices[2]["availability"] == "unreachable"


def test_partitions_have_their_own_nodes_and_memory(tmp_path):
    machine = MixedMachine(tmp_path)
    machine.add_amd(0x05, gfx=90402, memory=192 * GIB, partitions=4, product_name="MI300X")
    result = machine.run("list", "--json").json
    card, *parts = result["devices"]
    assert (card["memory_bytes"], card["availability"]) == (192 * GIB, "partitioned")
    assert [(d["id"], d["index"]["drm_render"]) for d in parts] == [
        (f"0000:05:00.0/{part}", 128 + part) for part in range(4)
    ]
    assert {(d["name"], d["memory_bytes"], d["integrated"]) for d in parts} == {
        ("MI300X", 48 * GIB, False)
    }
    assert result["ignored"] == []
    # The partitions share the card's UUID, and ROCr takes no UUID that fits several.
    assert hip_order(machine.devices(ROCR_VISIBLE_DEVICES=card["uuid"])) == []


@pytest.mark.parametrize("given", [0, 2])
def test_a_lone_partition_is_not_taken_for_the_card(tmp_path, given):
    machine = MixedMachine(tmp_path)
    nodes = machine.add_amd(0x05, partitions=4, current_compute_partition="QPX")
    for node in nodes[:given] + nodes[given + 1 :]:
        machine.remove(f"{KFD_NODES}/{node}/properties")
    assert hip_order(machine.devices()) == [f"0000:05:00.0/{given}"]


def test_a_snapshot_replays_the_same_devices(machine):
    variables = {"ROCR_VISIBLE_DEVICES": "2,0", "HSA_OVERRIDE_GFX_VERSION_2": "bad"}
    snapshot = machine.snapshot(**variables)
    replayed = whichgpu("list", "--json", "--from", snapshot).json["devices"]
    assert replayed == machine.devices("--depth", "runtime", **variables)
    assert {device["availability"] for device in replayed} == {"unreachable"}


def test_garbled_kfd_files_hide_no_card(machine):
    values = ("", "-1", "x", "9" * 30, "4294967295")
    keys = ("simd_count", "location_id", "unique_id", "gfx_target_version", "drm_render_minor")
    path = f"{KFD_NODES}/1/properties"
    good = (machine.root / path).read_text()
    for key, value in itertools.product(keys, values):
        machine.write(path, f"{key} {value}\n{good}")
        found = {device["pci_address"] for device in machine.devices("--depth", "files")}
        assert found >= {address(bus) for bus in BUSES}, (key, value)
