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
from typing import Any, Protocol

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from catalogue.index import Listed
from catalogue.scope import SCOPES, framework_of
from catalogue.store import Entry
from catalogue.symbols import PACKAGE_DATA, SymbolCache, interface_of

# No package loads these, and they are most of its files.
UNREAD = (".h", ".hpp", ".cuh", ".inc", ".py", ".pyi", ".cmake", ".lib", ".a")
GPU_PACKAGES = ("nvidia-", "cuda-", "rocm", "jax-cuda", "jax-rocm", "mslk")


class Fetched(Protocol):
    @property
    def wheel(self) -> str: ...
    @property
    def url(self) -> str: ...
    @property
    def sha256(self) -> str: ...


def download(build: Fetched, target: Path) -> None:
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
    is_gpu = {
        str(one): canonicalize_name(one.name).startswith(GPU_PACKAGES)
        or "+cu" in str(one.specifier)
        for one in parsed
    }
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


def compilers_of(package: str, unpacked: Path) -> list[Entry]:
    """Those that the package's data places in its own wheel, with the toolkit in their banners."""
    data = PACKAGE_DATA / f"{package}.json"
    for rule in json.loads(data.read_bytes()).get("loads", []) if data.exists() else []:
        places = rule.get("files", []) if "compiler" in rule else []
        for place in (one.removeprefix("{site}/") for one in places if one.startswith("{site}/")):
            toolkit = PACKAGE_DATA.parent / "toolkits" / f"{rule['runtime'].lower()}.json"
            banner = re.escape(json.loads(toolkit.read_bytes())["compiler_banner"]) + r"(\d+\.\d+)"
            found = [
                {"file": file.relative_to(unpacked).as_posix(), "toolkit": release[1].decode()}
                for file in sorted(unpacked.glob(place))
                if (release := re.search(banner.encode(), file.read_bytes()))
            ]
            if found:
                return found
    return []


def code_of_compiler(compiler: Entry) -> Entry:
    return {"runtime": "CUDA", "toolkit": int(compiler["toolkit"].partition(".")[0])}


def keep_symbols(build: Listed, unpacked: Path, cache: SymbolCache) -> None:
    if framework := framework_of(build.package, build.platform):
        cache.save(build.sha256, interface_of(framework).read(build.package, unpacked))


def fetch_symbols(build: Listed, cache: SymbolCache) -> None:
    """For a build that has its row already."""
    interface = interface_of(framework_of(build.package, build.platform))
    with tempfile.TemporaryDirectory(prefix="whichgpu-catalogue-") as scratch:
        wheel, unpacked = Path(scratch, build.wheel), Path(scratch, "unpacked")
        download(build, wheel)
        with zipfile.ZipFile(wheel) as archive:
            names = [name for name in archive.namelist() if interface.counts(build.package, name)]
            archive.extractall(unpacked, names)
        keep_symbols(build, unpacked, cache)


def measure(build: Listed, reader: Path, cache: SymbolCache) -> Entry:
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
        compilers = compilers_of(build.package, unpacked)
        keep_symbols(build, unpacked, cache)
    variant, toolkit = variant_of(declared, files)
    if compilers:
        variant, toolkit = variant_of("", [{"code": list(map(code_of_compiler, compilers))}])
    return {
        "package": build.package,
        "version": str(build.version),
        "platform": build.platform,
        "variant": variant,
        "basis": "measured",
        "toolkit": toolkit,
        "python": build.python,
        "free_threaded": build.free_threaded,
        "glibc": build.glibc,
        "wheel": build.wheel,
        "sha256": build.sha256,
        "requirements": requirements_of(metadata),
        "compilers": compilers,
        "files": files,
    }
