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


SCOPES = {
    "torch": Scope("2.4"),
    "torchvision": Scope("0.19"),
    "torchaudio": Scope("2.4"),
    "jax": Scope("0.4.38"),
    "jax-cuda12-plugin": Scope("0.4.38"),
    "jax-cuda12-pjrt": Scope("0.4.38"),
    "jax-cuda13-plugin": Scope("0.7"),
    "jax-cuda13-pjrt": Scope("0.7"),
    "jax-rocm7-plugin": Scope("0.9", every_patch=False),
    "jax-rocm7-pjrt": Scope("0.9", every_patch=False),
    "tensorflow": Scope("2.18"),
    "cupy-cuda11x": Scope("13.3"),
    "cupy-cuda12x": Scope("13.3"),
    "cupy-cuda13x": Scope("13.6"),
    "cupy-rocm-7-0": Scope("14"),
    "onnxruntime-gpu": Scope("1.20"),
    "onnxruntime-rocm": Scope("1.21"),
    "ctranslate2": Scope("4.5"),
    "bitsandbytes": Scope("0.45"),
    "vllm": Scope("0.27"),
    "nvidia-cudnn-cu12": Scope("9.6", every_patch=False),
    "nvidia-cudnn-cu13": Scope("9.12", every_patch=False),
}


def minor_of(build: Listed) -> tuple[str, str, tuple[int, ...]]:
    return build.package, build.platform, build.version.release[:2]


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
