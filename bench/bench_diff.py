"""`diff` on clusters of constructed servers with 8 GPUs, 32 NICs and 8 drives each."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import REPOSITORY, WHICHGPU, Figure, medians, peak_megabytes

FAULTS = [('"width": 16', '"width": 8'), ("ACTIVE", "DOWN"), ("580.95.05", "570.26")]


def write_cluster(folder: Path, template: str, size: int) -> None:
    """Every machine has UUIDs of its own, and three in a hundred have a fault."""
    folder.mkdir()
    for number in range(size):
        text = re.sub("GPU-[0-9a-f]{8}", f"GPU-{number:08x}", template)
        if number % 100 < len(FAULTS):
            text = text.replace(*FAULTS[number % 100], 1)
        (folder / f"node{number}.json").write_text(text)
    output = subprocess.run([WHICHGPU, "diff", "--json", folder], capture_output=True, check=False)
    sizes = [len(group["machines"]) for group in json.loads(output.stdout)["groups"]]
    if sizes != [size * 97 // 100] + [size // 100] * 3:
        raise RuntimeError(f"diff made groups of {sizes}")


def run(scratch: Path) -> Iterator[Figure]:
    template = scratch / "template.json"
    subprocess.run(
        [sys.executable, "-m", "support.servers", "large", template],
        env={**os.environ, "PYTHONPATH": str(REPOSITORY / "tests")},
        check=True,
    )
    small, large = scratch / "small", scratch / "large"
    write_cluster(small, template.read_text(), 1_000)
    write_cluster(large, template.read_text(), 10_000)
    thousand, ten_thousand = medians([[WHICHGPU, "diff", small], [WHICHGPU, "diff", large]], 3)
    yield Figure("diff of 1,000", thousand, "the budget", 2, 1)
    yield Figure(
        "its memory", peak_megabytes([WHICHGPU, "diff", small]), "the budget", 200, 1, "MB"
    )
    yield Figure("diff of 10,000", ten_thousand, "diff of 1,000", thousand, 12)
