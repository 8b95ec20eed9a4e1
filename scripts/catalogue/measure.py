"""Fetches one wheel, reads it with whichgpu's own reader, and deletes it."""

from __future__ import annotations

import email
import hashlib
import json
import re
import subprocess
import tempfile
import urllib.request
import zipfile
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from catalogue.index import Listed
from catalogue.scope import SCOPES
from catalogue.store import Entry

# No package loads these, and they are most of its files.
UNREAD = (".h", ".hpp", ".cuh", ".inc", ".py", ".pyi", ".cmake", ".lib", ".a")
GPU_PACKAGES = ("nvidia-", "cuda-", "rocm", "jax-cuda", "jax-rocm")


def download(build: Listed, target: Path) -> None:
    digest = hashlib.sha256()
    with urllib.request.urlopen(build.url, timeout=300) as reply, target.open("wb") as file:
        while piece := reply.read(1 << 20):
            digest.update(piece)
            file.write(piece)
    if digest.hexdigest() != build.sha256:
        raise ValueError("its hash is not the one that the index lists")


def requirements_of(metadata: bytes) -> list[str]:
    """Those that can make two builds conflict or bring GPU code. An extra counts if it does so."""

    def extra_of(required: Requirement) -> str:
        found = re.search(r'extra == "([^"]+)"', str(required.marker))
        return found[1] if found else ""

    lines = email.message_from_bytes(metadata).get_all("Requires-Dist", [])
    parsed = [Requirement(line) for line in lines]
    is_gpu = {str(one): canonicalize_name(one.name).startswith(GPU_PACKAGES) for one in parsed}
    extras = {"", *(extra_of(one) for one in parsed if is_gpu[str(one)])}
    return [
        str(one)
        for one in parsed
        if extra_of(one) in extras
        and (one.specifier or is_gpu[str(one)] or canonicalize_name(one.name) in SCOPES)
    ]


def variant_of(declared: str, files: list[dict[str, Any]]) -> tuple[str, str]:
    """The build's tag and its toolkit. A tag in its version.py says more than its binaries."""
    if found := re.search(r"\+(cu(\d+)(\d))\b", declared):
        return found[1], f"{found[2]}.{found[3]}"
    code = [one for file in files for one in file.get("code", [])]
    for runtime, tag in (("CUDA", "cu"), ("HIP", "rocm")):
        majors = {one["toolkit"] for one in code if one["runtime"] == runtime and "toolkit" in one}
        if len(majors) == 1:
            return f"{tag}{min(majors)}", str(min(majors))
        if majors:
            break
    return ("gpu" if files else "cpu"), ""


def measure(build: Listed, reader: Path) -> Entry:
    with tempfile.TemporaryDirectory(prefix="whichgpu-catalogue-") as scratch:
        wheel, unpacked = Path(scratch, build.wheel), Path(scratch, "unpacked")
        download(build, wheel)
        # Unpacked, a library is expanded once. In its wheel it would be expanded twice.
        with zipfile.ZipFile(wheel) as archive:
            names = archive.namelist()
            archive.extractall(unpacked, [name for name in names if not name.endswith(UNREAD)])
            version_file = f"{build.package}/version.py"
            declared = archive.read(version_file).decode() if version_file in names else ""
        wheel.unlink()
        metadata = next(unpacked.glob("*.dist-info/METADATA")).read_bytes()
        files = json.loads(subprocess.check_output([reader, unpacked]))
    variant, toolkit = variant_of(declared, files)
    return {
        "package": build.package,
        "version": str(build.version),
        "platform": build.platform,
        "variant": variant,
        "basis": "measured",
        "toolkit": toolkit,
        "python": build.python,
        "glibc": build.glibc,
        "wheel": build.wheel,
        "sha256": build.sha256,
        "requirements": requirements_of(metadata),
        "files": files,
    }
