"""Which builds the catalogue has, and in which order they are read."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from dataclasses import dataclass

from packaging.version import Version

from catalogue.index import Listed

MAIN_PLATFORMS = ("linux-x86_64", "any")


@dataclass(frozen=True)
class Scope:
    """Releases from `first` on. Of a minor release, the last is read for every platform."""

    first: str
    every_patch: bool = True  # On the main platforms.
    extends: str = ""  # The framework whose symbols its libraries need.


SCOPES = {
    "torch": Scope("1.7"),
    "torchvision": Scope("0.8", extends="torch"),
    "torchaudio": Scope("0.7", extends="torch"),
    "torchao": Scope("0.3", extends="torch"),
    "torchcodec": Scope("0.1", extends="torch"),
    "xformers": Scope("0.0.16", extends="torch"),
    "triton": Scope("2.0"),
    "jax": Scope("0.4.18"),
    "jax-cuda12-plugin": Scope("0.4.21"),
    "jax-cuda12-pjrt": Scope("0.4.21"),
    "jax-cuda13-plugin": Scope("0.7"),
    "jax-cuda13-pjrt": Scope("0.7"),
    "jax-rocm7-plugin": Scope("0.9", every_patch=False),
    "jax-rocm7-pjrt": Scope("0.9", every_patch=False),
    "tensorflow": Scope("2.7"),
    "cupy-cuda11x": Scope("12"),
    "cupy-cuda12x": Scope("12"),
    "cupy-cuda13x": Scope("13.6"),
    "cupy-rocm-7-0": Scope("14"),
    "onnxruntime-gpu": Scope("1.11"),
    "onnxruntime-rocm": Scope("1.21"),
    "ctranslate2": Scope("3.17"),
    "bitsandbytes": Scope("0.41"),
    "vllm": Scope("0.4"),
    "xgboost": Scope("1.7"),
    "xgboost-cu12": Scope("3.4"),
    "xgboost-cu13": Scope("3.1"),
    "faiss-gpu": Scope("1.7"),
    "faiss-gpu-cu11": Scope("1.8"),
    "faiss-gpu-cu12": Scope("1.8"),
    "cudf-cu12": Scope("24.12"),
    "cudf-cu13": Scope("25.10"),
    "libcudf-cu12": Scope("24.12", every_patch=False),
    "libcudf-cu13": Scope("25.10", every_patch=False),
    "nvidia-cudnn-cu12": Scope("9.6", every_patch=False),
    "nvidia-cudnn-cu13": Scope("9.12", every_patch=False),
}


def framework_of(package: str, platform: str) -> str:
    """That of an extension, or a framework's own name. Empty where no symbols are compared."""
    if not platform.startswith("linux"):
        return ""
    is_extended = any(scope.extends == package for scope in SCOPES.values())
    return package if is_extended else SCOPES[package].extends


def minor_of(build: Listed) -> tuple[str, str, tuple[int, ...]]:
    """xformers counts its releases in the third number."""
    release = build.version.release
    return build.package, build.platform, release[: 3 if release[:2] == (0, 0) else 2]


def last_of_each_minor(builds: Iterable[Listed]) -> list[Listed]:
    ordered = sorted(builds, key=lambda build: (minor_of(build), build.version))
    return [[*group][-1] for _, group in itertools.groupby(ordered, minor_of)]


def in_scope(builds: list[Listed]) -> list[Listed]:
    """What matters most comes first, so that a run that is cut short is of use."""
    recent = [b for b in builds if b.version >= Version(SCOPES[b.package].first)]
    last = set(last_of_each_minor(recent))
    chosen = [
        build
        for build in recent
        if build in last or (SCOPES[build.package].every_patch and build.platform in MAIN_PLATFORMS)
    ]
    chosen.sort(key=lambda build: build.released, reverse=True)
    return sorted(chosen, key=lambda b: (b not in last, b.platform not in MAIN_PLATFORMS))
