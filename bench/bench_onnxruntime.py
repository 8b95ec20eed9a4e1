"""Inference through the wrapper, beside the same provider registered directly. It needs a GPU."""

from __future__ import annotations

import importlib.util
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import BUILD, REPOSITORY, Figure, Skipped


def run_script(name: str, *arguments: str | Path) -> bytes:
    path = os.pathsep.join([str(REPOSITORY / "python"), os.environ.get("PYTHONPATH", "")])
    environment = {
        **os.environ,
        "PYTHONPATH": path,
        "WHICHGPU_LIBRARY_FOLDER": str(BUILD / "lib"),
        "ORT_DISABLE_TELEMETRY": "1",
    }
    script = REPOSITORY / "tests" / "ort" / name
    return subprocess.check_output([sys.executable, script, *arguments], env=environment)


def run(scratch: Path) -> Iterator[Figure]:
    if not all(importlib.util.find_spec(package) for package in ("onnx", "onnxruntime")):
        raise Skipped("it needs onnx, onnxruntime and a GPU provider")
    run_script("models.py", scratch, "resnet18")
    skipped = []
    for profile in ("ort-cuda", "ort-webgpu", "tensorrt-rtx"):
        seconds = json.loads(run_script("resnet.py", scratch / "resnet18.onnx", profile, "time"))
        if "skipped" in seconds:
            skipped.append(seconds["skipped"])
            continue
        wrapped, unwrapped = (statistics.median(seconds[kind]) for kind in ("wrapped", "unwrapped"))
        yield Figure(f"ResNet-18, 8 images, {profile}", wrapped, "unwrapped", unwrapped, 1.01)
    if skipped:
        raise Skipped("; ".join(skipped))
