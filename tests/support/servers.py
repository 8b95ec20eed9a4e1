"""Constructed servers: NUMA nodes, PCIe switches, NICs and drives around the GPUs.

Run in tests/, `python -m support.servers NAME FILE` writes a snapshot: `server` and
`server-degraded` for examples/snapshots/, or `large` and `islands` for the benchmarks.
"""

import itertools
import json
import sys
import tempfile
from pathlib import Path

from support.cards import GIB, gpu
from support.machine import Machine


def link_files(width=16, speed=32.0, max_width=16, max_speed=32.0):
    return {
        "current_link_width": width,
        "max_link_width": max_width,
        "current_link_speed": f"{speed} GT/s PCIe",
        "max_link_speed": f"{max_speed} GT/s PCIe",
    }


def behind_switch(root_bus, port):
    """The way to one port of a switch that hangs on the root port of `root_bus`."""
    return (
        f"pci0000:{root_bus:02x}",
        f"0000:{root_bus:02x}:01.0",
        f"0000:{root_bus + 1:02x}:00.0",
        f"0000:{root_bus + 2:02x}:{port:02x}.0",
    )


class Server(Machine):
    def set_link(self, address, **link):
        for name, value in link_files(**link).items():
            self.write(f"sys/bus/pci/devices/{address}/{name}", value)

    def add_node(self, number, cpus, gibibytes=512, distances=None, free_kibibytes=1000):
        folder = f"sys/devices/system/node/node{number}"
        self.write(f"{folder}/cpulist", cpus)
        self.write(
            f"{folder}/meminfo",
            f"Node {number} MemTotal:  {int(gibibytes * GIB) // 1024} kB\n"
            f"Node {number} MemFree:   {free_kibibytes} kB",
        )
        if distances:
            self.write(f"{folder}/distance", distances)

    def add_core(self, cpus, socket):
        for cpu in cpus:
            folder = f"sys/devices/system/cpu/cpu{cpu}/topology"
            self.write(f"{folder}/thread_siblings_list", ",".join(map(str, cpus)))
            self.write(f"{folder}/physical_package_id", socket)

    def add_cores(self, sockets, cores, threads):
        """As x86 numbers them: every core's first thread, socket by socket, and then the next."""
        for core in range(sockets * cores):
            self.add_core(range(core, sockets * cores * threads, sockets * cores), core // cores)

    def add_nic(self, name, address, bridges=(), node=-1, states=("4: ACTIVE",), interface=None):
        parent = self.add_pci(
            address, 0x0207, 0x15B3, 0x1021, "mlx5_core", bridges, numa_node=node, **link_files()
        )
        folder = self._add_class_device(parent, "infiniband", name)
        for number, state in enumerate(states, 1):
            self.write(f"{folder}/ports/{number}/state", state)
            self.write(f"{folder}/ports/{number}/link_layer", "InfiniBand")
            self.write(f"{folder}/ports/{number}/rate", "400 Gb/sec (4X NDR)")
        self.write(f"{folder}/node_guid", "a088:c203:00de:ad01")
        verbs = f"uverbs{name.rsplit('_', 1)[-1]}"
        self.write(f"{self._add_class_device(parent, 'infiniband_verbs', verbs)}/ibdev", name)
        self.write(f"dev/infiniband/{verbs}", "")
        if interface:
            folder = self._add_class_device(parent, "net", interface)
            self.write(f"{folder}/address", "a0:88:c2:de:ad:01")

    def add_drive(self, name, address, bridges=(), node=-1, model="NVMe SSD 3.84TB"):
        link = link_files(4, 16.0, 4, 16.0)
        parent = self.add_pci(
            address, 0x0108, 0x144D, 0xA80A, "nvme", bridges, numa_node=node, **link
        )
        folder = self._add_class_device(parent, "nvme", name)
        self.write(f"{folder}/model", model)
        self.write(f"{folder}/serial", "S64HNE0DEAD01")

    def _add_class_device(self, parent, kind, name):
        folder = f"{parent}/{kind}/{name}"
        self.link(f"{folder}/device", parent)
        self.link(f"sys/class/{kind}/{name}", folder)
        return folder


def server(
    folder, count=4, cpus=("0-47", "48-95"), nics_per_gpu=1, without=(), card=None, **options
):
    """`count` H100s on NVSwitches and two sockets. Each shares a PCIe switch with NICs and a drive.

    `without` leaves out GPUs by number, and `card` changes the rest.
    """
    places = [(0x10 + 0x1C * number, 2 * number // count) for number in range(count)]
    cards = [
        gpu(
            "h100",
            bus + 3,
            bridges=behind_switch(bus, 0),
            numa_node=node,
            cpus=cpus[node],
            **{"nvlinks": ["switch"] * 18, **(card or {})},
        )
        for number, (bus, node) in enumerate(places)
        if number not in without
    ]
    machine = Server(folder, cards, **options)
    machine.add_node(0, cpus[0], distances="10 21")
    machine.add_node(1, cpus[1], distances="21 10")
    for one in cards:
        machine.set_link(one.address)
    for number, (bus, node) in enumerate(places):
        for port in range(1, nics_per_gpu + 1):
            name = f"mlx5_{number * nics_per_gpu + port - 1}"
            address = f"0000:{bus + 3 + port:02x}:00.0"
            machine.add_nic(name, address, behind_switch(bus, port), node)
        port = nics_per_gpu + 1
        address = f"0000:{bus + 3 + port:02x}:00.0"
        machine.add_drive(f"nvme{number}", address, behind_switch(bus, port), node)
    return machine


def link_gpus(a, b, count):
    a.nvlinks += [b.address] * count
    b.nvlinks += [a.address] * count


def islands(folder):
    """64 GPUs in eight interleaved NVLink islands. Only the sixth has all of its eight linked."""
    cards = [gpu("h100", bus) for bus in range(1, 65)]
    for number in range(8):
        for a, b in itertools.combinations(cards[number : 64 if number == 5 else 56 : 8], 2):
            link_gpus(a, b, 2)
    return Server(folder, cards)


def degraded_server(folder):
    machine = server(folder, without=[3], driver="580.65.06")
    machine.set_link(machine.gpus[1].address, width=8)
    machine.write("sys/class/infiniband/mlx5_2/ports/1/state", "1: DOWN")
    return machine


def example_snapshot(machine):
    """With no path of this host in it."""
    machine.add_cores(sockets=2, cores=48, threads=1)
    snapshot = json.loads(machine.snapshot().read_text())
    snapshot["origin"] = "constructed: H100s on NVSwitches, by tests/support/servers.py"
    for source in ("nvml", "libcuda"):
        library = snapshot["management"][source]["library"]
        path = f"/usr/lib/x86_64-linux-gnu/{Path(library['path']).name}"
        snapshot["management"][source]["library"] = {"path": path}
    snapshot["runtime"].pop("vulkan", None)
    return json.dumps(snapshot, indent=2) + "\n"


if __name__ == "__main__":
    machines = {
        "server": server,
        "server-degraded": degraded_server,
        "large": lambda folder: server(folder, 8, nics_per_gpu=4),
        "islands": islands,
    }
    with tempfile.TemporaryDirectory() as scratch:
        Path(sys.argv[2]).write_text(example_snapshot(machines[sys.argv[1]](Path(scratch))))
