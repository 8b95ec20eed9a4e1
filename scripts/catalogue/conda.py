"""conda-forge's builds: one row for each version, variant, platform and revision of the recipe.

It runs `zstd`, which the Pythons that the scripts support do not have.
"""

from __future__ import annotations

import json
import re
import shutil
import subprocess
import tarfile
import tempfile
import urllib.request
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from packaging.version import InvalidVersion, Version

from catalogue.documented import toolkit_of
from catalogue.measure import download
from catalogue.store import Entry

Record = dict[str, Any]

CHANNEL = "conda-forge"
SUBDIRS = {"linux-64": "linux-x86_64", "linux-aarch64": "linux-aarch64", "win-64": "windows-x86_64"}


@dataclass(frozen=True)
class CondaScope:
    name: str  # What conda calls it.
    library: str  # The package that holds its code, in the releases that have one.
    first: str


CONDA_SCOPES = {"torch": CondaScope("pytorch", "libtorch", "1.13")}


@dataclass(frozen=True)
class CondaListed:
    """Builds that differ in Python and BLAS alone, so that one is read."""

    package: str
    version: str
    platform: str
    variant: str
    builds: tuple[str, ...]
    depends: tuple[str, ...]
    wheel: str
    url: str
    sha256: str


def records_of(channel: str, subdir: str) -> dict[str, Record]:
    with urllib.request.urlopen(f"{channel}/{subdir}/repodata.json.zst", timeout=300) as reply:
        data = json.loads(subprocess.check_output(["zstd", "-dc"], input=reply.read()))
    return {**data.get("packages", {}), **data.get("packages.conda", {})}


def is_in_scope(record: Record, scope: CondaScope) -> bool:
    try:
        is_named = record["name"] in (scope.name, scope.library)
        return is_named and Version(record["version"]) >= Version(scope.first)
    except InvalidVersion:
        return False


def holds_code(record: Record, scope: CondaScope) -> bool:
    return all(one.split()[0] != scope.library for one in record.get("depends", []))


def listed_conda_builds(channel: str) -> Iterator[CondaListed]:
    for subdir, platform in SUBDIRS.items():
        records = records_of(channel, subdir)
        for package, scope in CONDA_SCOPES.items():
            groups: dict[tuple[str, str, int], list[str]] = {}
            for file, record in records.items():
                found = is_in_scope(record, scope) and re.match(r"cpu|cuda\d+", record["build"])
                if found:
                    # The hundreds of a build number rank the variants. No CPU build has GPU code.
                    revision = 0 if found[0] == "cpu" else record["build_number"] % 100
                    groups.setdefault((record["version"], found[0], revision), []).append(file)
            for (version, start, _), files in sorted(groups.items()):
                with_code = [file for file in files if holds_code(records[file], scope)]
                if not with_code:
                    continue
                numbers = sorted({records[file]["build_number"] for file in files})
                read = max(with_code)
                yield CondaListed(
                    package,
                    version,
                    platform,
                    start.replace("cuda", "cu"),
                    ("cpu*",) if start == "cpu" else tuple(f"{start}*_{one}" for one in numbers),
                    tuple(records[read].get("depends", [])),
                    read,
                    f"{channel}/{subdir}/{read}",
                    records[read]["sha256"],
                )


def unpack_libraries(archive: Path, folder: Path) -> None:
    """Links are left out, so that each library is read once."""
    if archive.suffix == ".conda":
        with zipfile.ZipFile(archive) as outer:
            inner = outer.extract(f"pkg-{archive.stem}.tar.zst", archive.parent)
        archive.unlink()
        archive = archive.with_suffix(".tar")
        subprocess.run(["zstd", "-qd", "--rm", inner, "-o", archive], check=True)
    with tarfile.open(archive, "r|*") as tar:
        for member in tar:
            is_library = re.search(r"\.(so(\.\d+)*|dll|pyd)$", member.name)
            source = tar.extractfile(member) if member.isfile() and is_library else None
            target = (folder / member.name).resolve()
            if source and target.is_relative_to(folder.resolve()):
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("wb") as file:
                    shutil.copyfileobj(source, file, 1 << 20)
    archive.unlink()


def requirements_of(build: CondaListed) -> list[str]:
    """conda-forge repacks NVIDIA's cuDNN, so the catalogue's wheels of it stand for conda's."""
    for name, _, versions in (one.partition(" ") for one in build.depends):
        found = re.fullmatch(r">=(9[\d.]*),<(\d+)[\d.a]*", versions)
        if name in ("cudnn", "libcudnn") and found and int(build.variant[2:-1]) >= 12:
            return [f"nvidia-cudnn-cu{build.variant[2:-1]}<{found[2]},>={found[1]}"]
    return []


def measure_conda(build: CondaListed, reader: Path) -> Entry:
    with tempfile.TemporaryDirectory(prefix="whichgpu-catalogue-") as scratch:
        archive, unpacked = Path(scratch, build.wheel), Path(scratch, "unpacked")
        download(build, archive)
        unpack_libraries(archive, unpacked)
        files = json.loads(subprocess.check_output([reader, unpacked]))
    is_for_cpu = build.variant == "cpu"
    return {
        "package": build.package,
        "version": build.version,
        "platform": build.platform,
        "variant": build.variant,
        "basis": "measured",
        "toolkit": toolkit_of(build.variant),
        "wheel": build.wheel,
        "sha256": build.sha256,
        "channel": CHANNEL,
        "builds": list(build.builds),
        "requirements": [] if is_for_cpu else requirements_of(build),
        "files": files,
    }
