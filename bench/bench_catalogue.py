"""`suggest` beside the start of Python, which any installer or script would pay first."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from harness import WHICHGPU, CommandLine, Figure, Skipped, medians

PYTHON = Path("/usr/bin/python3")


def run(scratch: Path) -> Iterator[Figure]:
    if not PYTHON.exists():
        raise Skipped(f"there is no {PYTHON}")
    suggest: CommandLine = [WHICHGPU, "suggest", "torch", "--gpu", "h100", "--driver", "580"]
    ours, peer = medians([suggest, [PYTHON, "-c", "pass"]], rounds=101)
    yield Figure("suggest torch", ours, "python3 -c pass", peer, 1)
