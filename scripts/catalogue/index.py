"""What a package index lists: one build for each version and platform."""

from __future__ import annotations

import functools
import json
import re
import urllib.error
import urllib.parse
import urllib.request
from dataclasses import dataclass
from typing import Any

from packaging.specifiers import SpecifierSet
from packaging.utils import parse_wheel_filename
from packaging.version import Version

PLATFORMS = {
    "linux-x86_64": r"(many)?linux.*_x86_64",
    "linux-aarch64": r"(many)?linux.*_aarch64",
    "windows-x86_64": r"win_amd64",
    "any": r"any",
}
ANY_LATER = 40  # A minor number of Python 3 that stands for all to come.
LEGACY_GLIBC = {"manylinux1": "2.5", "manylinux2010": "2.12", "manylinux2014": "2.17"}


@dataclass(frozen=True)
class Listed:
    """The wheels of one version for one platform. They differ in Python alone, so one is read."""

    package: str
    version: Version
    platform: str
    python: str
    glibc: str
    released: str
    wheel: str
    url: str
    sha256: str

    @property
    def key(self) -> tuple[str, str, str]:
        return self.package, str(self.version), self.platform


def glibc_of(filename: str) -> str:
    tags = parse_wheel_filename(filename)[3]
    needs = [
        ".".join(found.groups())
        if (found := re.match(r"manylinux_(\d+)_(\d+)_", tag.platform))
        else LEGACY_GLIBC.get(tag.platform.split("_")[0])
        for tag in tags
    ]
    return min(filter(None, needs), key=Version, default="")


def python_range(files: list[dict[str, Any]]) -> str:
    """A specifier for the CPython versions that have a wheel. Free-threaded ones do not count."""
    tags = {tag for file in files for tag in parse_wheel_filename(file["filename"])[3]}
    declared = SpecifierSet(files[0].get("requires-python") or "")
    minors = {int(tag.interpreter[3:]) for tag in tags if re.fullmatch(r"cp3\d+m?", tag.abi)}
    for tag in tags:
        if tag.interpreter.startswith("py3") or tag.abi == "abi3":
            minors.update(range(int(tag.interpreter[3:] or 0), ANY_LATER + 1))
    minors = {minor for minor in minors if f"3.{minor}.99" in declared}
    if not minors:
        return "<3"
    first, last = min(minors), max(minors)
    clauses = [f">=3.{first}"] if first else []
    clauses += [f"!=3.{minor}.*" for minor in range(first, last) if minor not in minors]
    return ",".join(clauses if last == ANY_LATER else [*clauses, f"<3.{last + 1}"])


@functools.cache
def files_of(index: str, package: str) -> list[dict[str, Any]]:
    page = f"{index.rstrip('/')}/{package}/"
    request = urllib.request.Request(
        page, headers={"Accept": "application/vnd.pypi.simple.v1+json"}
    )
    with urllib.request.urlopen(request, timeout=120) as reply:
        files = json.load(reply)["files"]
    return [
        {**file, "url": urllib.parse.urljoin(page, file["url"])}
        for file in files
        if file["filename"].endswith(".whl") and not file.get("yanked")
    ]


@functools.cache
def is_placeholder(index: str, package: str) -> bool:
    """Whether the name is only reserved, with no release from 0.1 on."""
    try:
        versions = [parse_wheel_filename(file["filename"])[1] for file in files_of(index, package)]
    except urllib.error.HTTPError as error:
        if error.code != 404:
            raise
        return False  # A mirror may lack it.
    return all(version < Version("0.1") for version in versions)


def listed_builds(index: str, package: str) -> list[Listed]:
    """Those of final releases, the newest first."""
    groups: dict[tuple[Version, str], list[dict[str, Any]]] = {}
    for file in files_of(index, package):
        _, version, _, tags = parse_wheel_filename(file["filename"])
        for platform, pattern in PLATFORMS.items():
            if not version.is_prerelease and any(re.fullmatch(pattern, t.platform) for t in tags):
                groups.setdefault((version, platform), []).append(file)
    builds = []
    for (version, platform), files in sorted(groups.items(), reverse=True):
        read = max(files, key=lambda file: ("-cp312-cp312-" in file["filename"], file["filename"]))
        builds.append(
            Listed(
                package,
                version,
                platform,
                python_range(files),
                min(
                    filter(None, (glibc_of(f["filename"]) for f in files)), key=Version, default=""
                ),
                min(file.get("upload-time") or "" for file in files)[:10],
                read["filename"],
                read["url"],
                read["hashes"]["sha256"],
            )
        )
    return builds
