"""`topo` on real servers' sysfs, captured by others or derived from their hwloc and lspci dumps."""

import functools
import re
import runpy
import tarfile
import tempfile
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest

from support.cards import gpu
from support.command import whichgpu
from support.paths import SHARED
from support.servers import Server

HWLOC_DUMPS = sorted(path.name for path in SHARED.glob("machines/hwloc-xml/*.xml"))


@pytest.fixture(scope="module")
def scratch():
    """In memory if possible: the trees have tens of thousands of files."""
    with tempfile.TemporaryDirectory(dir="/dev/shm" if Path("/dev/shm").is_dir() else None) as name:
        yield Path(name)


@pytest.fixture(scope="module")
def rebuilt(shared, scratch):
    """Rebuilds a server's sysfs from its hwloc XML, once."""
    convert = runpy.run_path(str(shared / "tools/make_root.py"))["convert"]
    convert.__globals__["add_core"] = lambda *_: None  # Most of the files, and never read.

    @functools.cache
    def root_of(xml):
        convert(shared / "machines" / xml, scratch / Path(xml).stem)
        return scratch / Path(xml).stem

    return root_of


def topo(root, *arguments):
    return whichgpu("topo", "--json", "--root", root, *arguments).json


def hwloc_members(text):
    mask = int("".join(word.removeprefix("0x").zfill(8) for word in text.split(",")), 16)
    return {bit for bit in range(mask.bit_length()) if mask >> bit & 1}


def list_members(text):
    ranges = [[int(end) for end in part.split("-")] for part in text.split(",") if part]
    return {member for ends in ranges for member in range(ends[0], ends[-1] + 1)}


def hwloc_gpus(element, cpus=None, nodes=None):
    """Each NVIDIA or AMD GPU's address, with the CPUs and nodes of the object that it hangs on."""
    if hwloc_members(element.get("cpuset", "0x0")):
        cpus, nodes = (hwloc_members(element.get(key, "0x1")) for key in ("cpuset", "nodeset"))
    if re.match(r"03\w\w \[(10de|1002):(?!515e)", element.get("pci_type", "")):
        yield element.get("pci_busid"), (cpus, nodes)
    for child in element.findall("object"):
        yield from hwloc_gpus(child, cpus, nodes)


@pytest.mark.parametrize("dump", HWLOC_DUMPS or ["none"])
def test_gpus_nodes_and_cpus_agree_with_hwloc(shared, rebuilt, dump):
    xml = ET.parse(shared / "machines/hwloc-xml" / dump).getroot()
    expected = dict(hwloc_gpus(xml))
    found = topo(rebuilt(f"hwloc-xml/{dump}"))
    assert {device["pci_address"] for device in found["devices"]} == set(expected)
    for device in found["devices"]:
        cpus, nodes = expected[device["pci_address"]]
        assert list_members(device["cpus"]) == cpus
        assert device["numa_node"] in nodes
    assert {n["id"]: (list_members(n["cpus"]), n["memory_bytes"]) for n in found["numa_nodes"]} == {
        int(node.get("os_index", 0)): (
            hwloc_members(node.get("cpuset")),
            int(node.get("local_memory", 0)),
        )
        for node in xml.iterfind(".//object[@type='NUMANode']")
    }


def test_each_gpu_of_a_p5_gets_the_four_nics_of_awss_nccl_file(shared, rebuilt):
    nccl = ET.parse(shared / "machines/nccl-xml/aws-p5.48xl-topo.xml")
    expected = [
        (int(cpu.get("numaid")), [nic.get("busid") for nic in switch])
        for cpu in nccl.iter("cpu")
        for switch in cpu
    ]
    found = topo(rebuilt("hwloc-xml/aws-p5.48xl-topo.xml"))
    address = {nic["name"]: nic["pci_address"] for nic in found["nics"]}
    assert len(expected) == 8
    assert expected == [
        (device["numa_node"], [address[name] for name in device["nearest_nics"]])
        for device in found["devices"]
    ]


def matrix_rows(text):
    return [line.split() for line in text.splitlines() if re.match(r"(GPU|NIC)\d+\s", line)]


def test_the_matrix_of_four_h200s_is_reproduced(shared, rebuilt, tmp_path):
    """The PCI tree is the dump's. The fake NVML is given the dump's NVLinks, at 25 GB/s each."""
    folder = "paired/turin-4xh200"
    xml = ET.parse(shared / "machines" / folder / "hwloc-nvml.xml").getroot()
    addresses = sorted(dict(hwloc_gpus(xml)))
    values = xml.iterfind("distances2[@name='NVLinkBandwidth']/u64values")
    bandwidths = iter(int(value) for part in values for value in part.text.split())
    cards = []
    for address in addresses:
        row = {peer: next(bandwidths) // 25_000 for peer in addresses}
        links = [peer for peer in addresses if peer != address for _ in range(row[peer])]
        cards.append(gpu("h100", address, nvlinks=links))
    machine = Server(tmp_path, cards)
    machine.link("sys", rebuilt(f"{folder}/hwloc-plain.xml") / "sys")
    expected = matrix_rows((shared / "machines" / folder / "topo-m.txt").read_text())
    ours = matrix_rows(machine.run("topo").out)[:4]
    assert [row[:5] + row[-3:-1] for row in ours] == expected


def test_the_matrix_of_four_rtx_6000s_and_four_nics_is_reproduced(shared, tmp_path):
    folder = shared / "machines/paired/esc8000a-4xrtx6000ada"
    details = (folder / "lspci-vvv-selected.txt").read_text()
    nodes = dict(re.findall(r"^(\w\w):00\.0 .*?NUMA node: (\d)", details, re.M | re.S))
    cpus = {
        node: ",".join(members.split())
        for node, members in re.findall(
            r"node (\d) cpus: (.*)", (folder / "numactl.txt").read_text()
        )
    }
    machine = Server(tmp_path, driver=None)
    nics = 0
    for line in (folder / "lspci-tv.txt").read_text().splitlines():
        if root := re.search(r"\[0000:(\w\w)\]", line):
            root_bus = root[1]
        if card := re.search(r"(\w\w\.\w)-\[(\w\w)\]--\+-00\.0  (NVIDIA|Mellanox)", line):
            port, bus, vendor = card.groups()
            way, node = (f"pci0000:{root_bus}", f"0000:{root_bus}:{port}"), nodes[bus]
            if vendor == "NVIDIA":
                files = {"numa_node": node, "local_cpulist": cpus[node]}
                machine.add_pci(f"0000:{bus}:00.0", 0x0300, 0x10DE, 0x26B1, None, way, **files)
                continue
            for function in (0, 1):
                machine.add_nic(f"mlx5_{nics}", f"0000:{bus}:00.{function}", way, node, ["1: DOWN"])
                nics += 1
    expected = matrix_rows((folder / "topo-m.txt").read_text())
    assert len(expected) == 8
    assert matrix_rows(whichgpu("topo", "--root", machine.root).out) == expected


def unpack_to(folder, archive):
    with tarfile.open(archive) as tar:
        tar.extraction_filter = getattr(tarfile, "fully_trusted_filter", None)
        tar.extractall(folder, [m for m in tar if not re.search("/cpu/cpu|counters", m.name)])
    return folder


def test_power9s_gpu_memory_nodes_are_device_memory(shared, scratch):
    archive = shared / "machines/sysfs/hwloc-nvidiagpunumanodes.tar.bz2"
    (root,) = unpack_to(scratch / "power9", archive).iterdir()
    found = topo(root)
    assert {node["id"]: node["device_memory"] for node in found["numa_nodes"]} == {
        0: False,
        8: False,
        **dict.fromkeys(range(250, 256), True),
    }
    nodes = {device["pci_address"]: device["device_memory_node"] for device in found["devices"]}
    assert nodes["0004:05:00.0"] == 255


def test_a_real_hosts_ports_are_read(shared, scratch):
    archive = shared / "machines/sysfs/infiniband-class-h100-host.tar.gz"
    folder = unpack_to(scratch / "host/sys/class/infiniband", archive)
    nics = topo(scratch / "host")["nics"]
    assert {nic["name"] for nic in nics} == {path.name for path in folder.iterdir()}
    for nic in nics:
        port = folder / nic["name"] / "ports/1"
        assert nic["ports"][0]["rate_gbps"] == float((port / "rate").read_text().split()[0])
        assert (nic["level"] == "active") == ("ACTIVE" in (port / "state").read_text())
