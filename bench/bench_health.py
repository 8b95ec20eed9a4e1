"""`health` beside `nvidia-smi -q`, on a real NVIDIA GPU."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from pathlib import Path

from harness import WHICHGPU, Figure, Skipped, medians


def run(scratch: Path) -> Iterator[Figure]:
    if not shutil.which("nvidia-smi"):
        raise Skipped("no NVIDIA driver")
    quick, thorough, peer = medians(
        [[WHICHGPU, "health"], [WHICHGPU, "health", "--thorough"], ["nvidia-smi", "-q"]], pause=0.15
    )
    yield Figure("whichgpu health", quick, "nvidia-smi -q", peer, 0.4)
    yield Figure("whichgpu health --thorough", thorough, "nvidia-smi -q", peer, 1.0)
