"""A constructed machine of 64 GPUs and 2,000 PCI functions, and one ten times that.

Time and memory may grow only as fast as the output does, or the input where the output is fixed.
"""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import REPOSITORY, WHICHGPU, Figure, medians, peak_megabytes

sys.path.insert(0, str(REPOSITORY / "tests"))

from support.cards import gpu  # noqa: E402
from support.machine import Machine  # noqa: E402

GROWTH = 10
COMMANDS = [
    "list --json",
    "doctor",
    "check ort-webgpu --json",
    "pick --count 8",
    "topo --json",
    "snapshot",
]


def build(folder: Path, gpus: int, functions: int) -> Path:
    """Eight GPUs to a PCI domain, in pairs under a switch."""
    cards = []
    for number in range(gpus):
        domain, slot = divmod(number, 8)
        switch = 0x10 * (1 + slot // 2)
        bridges = (
            f"pci{domain:04x}:00",
            f"{domain:04x}:00:{1 + slot // 2:02x}.0",
            f"{domain:04x}:{switch:02x}:00.0",
            f"{domain:04x}:{switch + 1:02x}:{slot % 2:02x}.0",
        )
        cards.append(
            gpu(
                "h100",
                f"{domain:04x}:{switch + 2 + slot % 2:02x}:00.0",
                bridges=bridges,
                numa_node=domain % 2,
            )
        )
    machine = Machine(folder, cards)
    for number in range(functions - gpus - 1):
        domain, rest = divmod(number, 256)
        machine.add_pci(f"{domain:04x}:ff:{rest // 8:02x}.{rest % 8}", 0x0880, 0x8086, 0x344D)
    return Path(machine.root)


def run(scratch: Path) -> Iterator[Figure]:
    roots = [build(scratch / str(scale), 64 * scale, 2000 * scale) for scale in (1, GROWTH)]
    for name in COMMANDS:
        small, large = ([str(WHICHGPU), *name.split(), "--root", str(root)] for root in roots)
        outputs = [
            subprocess.run(c, capture_output=True, check=False).stdout for c in (small, large)
        ]
        limit = max(GROWTH, len(outputs[1]) / len(outputs[0]))
        times = medians([small, large], rounds=9)
        yield Figure(f"{name}, 640 GPUs", times[1], "64 GPUs", times[0], limit)
        yield Figure(
            f"{name}, 640 GPUs",
            peak_megabytes(large),
            "64 GPUs",
            peak_megabytes(small),
            limit,
            "MB",
        )
