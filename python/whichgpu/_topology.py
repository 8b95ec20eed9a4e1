"""The result of `topology`, as the JSON has it. CPUs are written as Linux does: "0-47,96-143"."""

from dataclasses import dataclass
from typing import Optional

from ._html import Tabular
from ._results import Device, _DeviceCore


@dataclass(frozen=True)
class Pcie:
    """Speeds are GT/s for each lane. An idle GPU lowers its `speed` to save power."""

    speed: Optional[float]
    max_speed: Optional[float]
    width: Optional[int]
    max_width: Optional[int]


@dataclass(frozen=True)
class _Attachment:
    pci_address: Optional[str]
    numa_node: Optional[int]
    root_bus: Optional[str]
    bridges: tuple[str, ...]
    pcie: Pcie


@dataclass(frozen=True)
class _Surroundings(_Attachment, _DeviceCore):
    cpus: Optional[str]
    memory_nodes: tuple[int, ...]
    device_memory_node: Optional[int]
    nvlinks: Optional[int]
    nvswitch_links: Optional[int]
    nearest_nics: tuple[str, ...]
    nearest_storage: tuple[str, ...]
    uplink_width: Optional[int] = None
    uplink_max_width: Optional[int] = None


@dataclass(frozen=True)
class DeviceTopology(Device, _Surroundings):
    """A device and its surroundings. A MIG instance has those of its GPU."""


@dataclass(frozen=True)
class NicPort:
    """One port of a NIC."""

    number: int
    state: Optional[str]
    link_layer: Optional[str]
    rate_gbps: Optional[float]


@dataclass(frozen=True)
class Nic(_Attachment):
    """An RDMA device: InfiniBand, RoCE or EFA."""

    name: str
    level: str
    ports: tuple[NicPort, ...]
    interfaces: tuple[str, ...]
    has_verbs_node: Optional[bool]
    has_ip_address: Optional[bool]
    role: str = "network"
    physical_function: Optional[str] = None
    slow: bool = False


@dataclass(frozen=True)
class Drive(_Attachment):
    """An NVMe controller."""

    name: str
    model: Optional[str]


@dataclass(frozen=True)
class NumaNode:
    """`device_memory` is true if the node is a GPU's memory, as on Grace Hopper."""

    id: int
    cpus: str
    memory_bytes: Optional[int]
    free_memory_bytes: Optional[int]
    device_memory: Optional[bool]


@dataclass(frozen=True)
class Path:
    """How two PCI addresses are joined. `type` is the PCIe path, from "PIX" to "SYS"."""

    a: str
    b: str
    type: Optional[str]
    nvlinks: Optional[int]
    xgmi: Optional[bool]


@dataclass(frozen=True)
class Topology(Tabular):
    """What stands beside each GPU, and the paths between GPUs, NICs and drives."""

    devices: tuple[DeviceTopology, ...]
    nics: tuple[Nic, ...]
    storage: tuple[Drive, ...]
    numa_nodes: tuple[NumaNode, ...]
    paths: tuple[Path, ...]
    warnings: tuple[str, ...]
