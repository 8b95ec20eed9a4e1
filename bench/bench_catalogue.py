"""`suggest` in an empty environment, beside the start of Python, which any installer pays first."""

from __future__ import annotations

import venv
from collections.abc import Iterator
from pathlib import Path

from harness import WHICHGPU, CommandLine, Figure, Skipped, medians

PYTHON = Path("/usr/bin/python3")


def run(scratch: Path) -> Iterator[Figure]:
    if not PYTHON.exists():
        raise Skipped(f"there is no {PYTHON}")
    empty = scratch / "venv"
    venv.create(empty, symlinks=True)
    question = ["torch", "--gpu", "h100", "--driver", "580", "--python", str(empty)]
    suggest: CommandLine = [WHICHGPU, "suggest", *question]
    ours, peer = medians([suggest, [PYTHON, "-c", "pass"]], rounds=101)
    yield Figure("suggest torch", ours, "python3 -c pass", peer, 1)
