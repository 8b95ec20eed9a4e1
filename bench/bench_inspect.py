"""`inspect` and `check torch` beside reading the file, cuobjdump and importing PyTorch."""

from __future__ import annotations

import importlib.util
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import WHICHGPU, CommandLine, Figure, Skipped, medians, peak_megabytes

CUBLAS_LT = Path("/usr/local/cuda/lib64/libcublasLt.so.13")


def torch_figures(library: Path) -> Iterator[Figure]:
    inspect: CommandLine = [WHICHGPU, "inspect", library]
    name = f"inspect {library.name}"
    yield Figure(name, peak_megabytes(inspect), "budget", 64, 1, "MB")
    if shutil.which("cuobjdump"):
        ours, peer = medians([inspect, ["cuobjdump", "--list-elf", library]], rounds=3)
        yield Figure(name, ours, "cuobjdump --list-elf", peer, 1 / 200)
    if shutil.which("nvidia-smi"):
        ask = "import torch; torch.cuda.is_available()"
        check: CommandLine = [WHICHGPU, "check", "torch", "--python", sys.executable]
        ours, peer = medians([check, [sys.executable, "-c", ask]], rounds=3, pause=0.3)
        yield Figure("check torch", ours, ask, peer, 1 / 15)


def run(scratch: Path) -> Iterator[Figure]:
    torch = importlib.util.find_spec("torch")
    library = Path(torch.origin).parent / "lib/libtorch_cuda.so" if torch and torch.origin else None
    if not CUBLAS_LT.exists() and not library:
        raise Skipped("neither cuBLAS 13 nor PyTorch is installed")
    if CUBLAS_LT.exists():
        read = ["dd", f"if={CUBLAS_LT}", "of=/dev/null", "bs=1M"]
        ours, peer = medians([[WHICHGPU, "inspect", CUBLAS_LT], read], rounds=11)
        yield Figure(f"inspect {CUBLAS_LT.name}", ours, "reading it once", peer, 0.5)
    if library and library.exists():
        yield from torch_figures(library)
