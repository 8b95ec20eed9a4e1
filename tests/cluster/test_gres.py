"""`list --format gres` under Debian's `slurmd -G`, and its cores beside hwloc's numbers."""

import re
import runpy
from collections import Counter
from pathlib import Path

import pytest

from support.cards import gpu
from support.command import run, whichgpu
from support.servers import Server, link_gpus, server
from support.vendors import MixedMachine

CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmdSpoolDir={folder}
ProctrackType=proctrack/pgid
SelectType=select/cons_tres
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=n1 NodeAddr=127.0.0.1 Sockets=2 CoresPerSocket=6 ThreadsPerCore=2 Gres={gres}
"""


def switched(folder):
    machine = server(folder, cpus=("0-5,12-17", "6-11,18-23"))
    machine.add_cores(sockets=2, cores=6, threads=2)
    return machine


def bridged(folder):
    """Its minors do not follow the bus."""
    cards = [gpu("a100", 1, minor=2), gpu("rtx4090", 2, minor=0), gpu("a100", 3, minor=1)]
    link_gpus(cards[0], cards[2], 12)
    return Server(folder, cards)


def sliced(folder):
    return Server(folder, [gpu("a100", 1), gpu("a100", 2, mig=[20, 20, 40])])


def amd(folder):
    machine = MixedMachine(folder)
    for bus in (1, 2):
        machine.add_amd(bus, product_name="AMD Instinct MI210")
    return machine


def intel(folder):
    machine = MixedMachine(folder)
    machine.add_intel("0000:03:00.0", own_memory=16 << 30)
    return machine


def slurmd_reads(text, folder):
    """Its log. slurmd insists that each file is a device, so they are stand-ins under `folder`."""
    text = text.replace("/dev/", f"{folder}/dev/")
    for name in re.findall(rf"{re.escape(str(folder))}/dev/[\w/-]+", text):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).unlink(missing_ok=True)
        Path(name).symlink_to("/dev/null")
    counts = Counter(re.findall(r"Type=(\S+)", text))
    gres = ",".join(f"gpu:{kind}:{count}" for kind, count in counts.items())
    (folder / "gres.conf").write_text(text)
    (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder, gres=gres))
    result = run(["/usr/sbin/slurmd", "-G", "-N", "n1", "-f", folder / "slurm.conf"])
    return result.status, (result.out + result.err).replace(f"{folder}/dev/", "/dev/")


@pytest.mark.parametrize("build", [switched, bridged, sliced, amd, intel])
def test_slurmd_takes_every_line_as_it_is_meant(build, tmp_path):
    text = build(tmp_path / "machine").run("list", "--format", "gres").out
    status, log = slurmd_reads(text, tmp_path)
    assert status == 0 and not re.search("(?i)error|fatal|warning|ignoring", log), log
    taken = re.findall(r"Gres Name=gpu (.*)", log)
    assert len(taken) == len(text.splitlines()) > 0
    for line in text.replace("MultipleFiles", "File").splitlines():
        fields = set(line.split()[1:-1])  # It does not show the flags.
        assert any(fields <= set(record.split()) for record in taken), log


@pytest.mark.parametrize(("right", "wrong"), [("Cores=6-11", "Cores=30-35"), ("=-1,0", "=0,0")])
def test_slurmd_would_notice_a_wrong_field(tmp_path, right, wrong):
    text = switched(tmp_path / "machine").run("list", "--format", "gres").out
    assert re.search("error|fatal", slurmd_reads(text.replace(right, wrong), tmp_path)[1])


@pytest.mark.parametrize(
    "name", ["llnl-coral-butte-hwloc1", "llnl-cts1-pascal", "llnl-coral-lassen"]
)
def test_cores_are_hwlocs_for_the_sockets_near_each_gpu(shared, tmp_path, name):
    """On sysfs that is derived from a real server's hwloc dump. The GPUs' minors are added."""
    dump = shared / f"machines/hwloc-xml/{name}.xml"
    runpy.run_path(str(shared / "tools/make_root.py"))["convert"](dump, tmp_path / "root")
    found = whichgpu("topo", "--json", "--root", tmp_path / "root").json["devices"]
    addresses = [device["pci_address"] for device in found]
    for minor, address in enumerate(addresses):
        folder = tmp_path / f"root/proc/driver/nvidia/gpus/{address}"
        folder.mkdir(parents=True)
        (folder / "information").write_text(f"Device Minor: {minor}\n")
    text = whichgpu("list", "--format", "gres", "--root", tmp_path / "root").out

    def near(kind, *places):
        return (
            run(["hwloc-calc", "--input", dump, "--intersect", kind, *places])
            .out.strip()
            .split(",")
        )

    expected = []
    for address in addresses:
        cores = near("core", *(f"package:{n}" for n in near("package", f"pci={address}")))
        expected.append(f"{cores[0]}-{cores[-1]}")
    assert re.findall(r"Cores=(\S+)", text) == expected != []
