"""A monitor's refresh of free memory on a real NVIDIA GPU, against 2 ms and a new discovery."""

from __future__ import annotations

import importlib
import os
import shutil
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import BUILD, REPOSITORY, Figure, Skipped

BUDGET = 0.002


def times(call: Callable[[], object], rounds: int, pause: float) -> list[float]:
    """`pause` lets the helper and the processor go idle, as between a server's requests."""
    taken = []
    for _ in range(rounds):
        time.sleep(pause)
        start = time.perf_counter()
        call()
        taken.append(time.perf_counter() - start)
    return taken


def run(scratch: Path) -> Iterator[Figure]:
    if not shutil.which("nvidia-smi"):
        raise Skipped("no NVIDIA driver")
    os.environ["WHICHGPU_LIBRARY_FOLDER"] = str(BUILD / "lib")
    sys.path.insert(0, str(REPOSITORY / "python"))
    whichgpu = importlib.import_module("whichgpu")

    discovery = statistics.median(times(whichgpu.devices, 11, 0.15))
    with whichgpu.Monitor() as monitor:

        def figure() -> None:
            if monitor.free_memory("nvml:0") is None:
                raise RuntimeError(f"no figure: {monitor.refresh()[0].unreadable}")

        one = times(figure, 200, 0.02)
        every = statistics.median(times(monitor.refresh, 200, 0.02))
    median = statistics.median(one)
    yield Figure("Monitor.free_memory", median, "the budget", BUDGET, 1.0)
    yield Figure(
        "Monitor.free_memory, 95th percentile", sorted(one)[189], "the budget", BUDGET, 1.0
    )
    yield Figure("Monitor.refresh", every, "the budget", BUDGET, 1.0)
    yield Figure("Monitor.free_memory", median, "a new discovery", discovery, 0.1)
