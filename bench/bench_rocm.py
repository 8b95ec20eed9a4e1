"""`inspect` of ONNX Runtime's ROCm provider, which tests/stacks/test_amd_and_intel.py fetches."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from harness import BUILD, WHICHGPU, CommandLine, Figure, Skipped, medians, peak_megabytes


def run(scratch: Path) -> Iterator[Figure]:
    samples = Path(os.environ.get("STACKS", BUILD / "stacks")) / "samples"
    library = next(samples.rglob("libonnxruntime_providers_rocm.so"), None)
    if library is None:
        raise Skipped(f"{samples} has no ROCm provider")
    inspect: CommandLine = [WHICHGPU, "inspect", library]
    name = f"inspect {library.name}"
    yield Figure(name, peak_megabytes(inspect), "budget", 64, 1, "MB")
    ours, peer = medians([inspect, ["dd", f"if={library}", "of=/dev/null", "bs=1M"]], rounds=11)
    yield Figure(name, ours, "reading it once", peer, 0.5)
    if oracle := shutil.which(os.environ.get("LLVM_READOBJ", "llvm-readobj-22")):
        ours, peer = medians([inspect, [oracle, "--offloading", library]], rounds=3)
        yield Figure(name, ours, "llvm-readobj --offloading", peer, 1)
