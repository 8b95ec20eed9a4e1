"""The builds on PyTorch's own index, from its RELEASE.md and its build scripts. None was read.

Releases have no PTX, whatever those say of nightly builds; 2.7's cu128 is the exception.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from packaging.requirements import Requirement
from packaging.version import Version

from catalogue.store import Entry

INDEX = "https://download.pytorch.org/whl/"
MAIN_FILES = {
    "torch": "torch/lib/libtorch_cuda.so",
    "torchvision": "torchvision/_C.so",
    "torchaudio": "torchaudio/lib/libtorchaudio.so",
}
# These no longer come out with each torch. Each is built for the tags of the torch of its day.
RELEASED_WITH = {("torchvision", "0.29.2"): 15, ("torchaudio", "2.11.1"): 15}


@dataclass(frozen=True)
class Tag:
    name: str
    first: int  # The minor numbers of torch 2.
    last: int
    x86: str  # Cubins, on Linux and Windows.
    arm: str = ""
    cudnn: str = ""  # Its pin on Linux x86-64, where the documents and PyPI's builds agree.
    ptx: str = ""  # On Linux.


TAGS = (
    Tag("cpu", 4, 16, "", ""),
    Tag("cu118", 4, 7, "37 50 60 70 75 80 86 90"),
    Tag("cu121", 4, 5, "50 60 70 75 80 86 90", cudnn="9.1.0.70"),
    Tag("cu124", 4, 6, "50 60 70 75 80 86 90", cudnn="9.1.0.70"),
    Tag("cu126", 6, 7, "50 60 70 75 80 86 90", cudnn="9.5.1.17"),
    Tag("cu126", 8, 8, "50 60 70 75 80 86 90", cudnn="9.10.2.21"),
    Tag("cu126", 9, 14, "50 60 70 75 80 86 90", "80 90", cudnn="9.10.2.21"),
    Tag("cu128", 7, 7, "75 80 86 90 100 120", cudnn="9.7.1.26", ptx="compute_120/v8.7"),
    Tag("cu128", 8, 8, "70 75 80 86 90 100 120", cudnn="9.10.2.21"),
    Tag("cu128", 9, 10, "70 75 80 86 90 100 120", "80 90 100 120", cudnn="9.10.2.21"),
    Tag("cu128", 11, 11, "75 80 86 90 100 120", "80 90 100 120"),
    Tag("cu129", 8, 8, "70 75 80 86 90 100 120", "80 90 100 120", cudnn="9.10.2.21"),
    Tag("cu130", 9, 16, "75 80 86 90 100 120", "80 90 100 110 120"),
    Tag("cu132", 12, 16, "75 80 86 90 100 120", "80 90 100 110 120"),
)


def torch_minor(package: str, version: str) -> int:
    minor = Version(version).minor - (15 if package == "torchvision" else 0)
    return RELEASED_WITH.get((package, version), minor)


def documented_entry(measured: Entry, tag: Tag, platform: str) -> Entry:
    """Its Pythons, and the torch that it needs, are those of PyPI's build of that version."""
    package = measured["package"]
    entry: Entry = {
        "package": package,
        "version": measured["version"],
        "platform": platform,
        "variant": tag.name,
        "basis": "documented",
        "toolkit": "" if tag.name == "cpu" else f"{tag.name[2:-1]}.{tag.name[-1]}",
        "python": measured["python"],
        "glibc": measured.get("glibc", "") if platform.startswith("linux") else "",
        "index": INDEX + tag.name,
        "requirements": [
            r for r in measured.get("requirements", []) if Requirement(r).name == "torch"
        ],
    }
    if tag.name == "cpu":
        return entry
    images = [f"sm_{one}" for one in (tag.arm if platform == "linux-aarch64" else tag.x86).split()]
    file: Entry = {"file": MAIN_FILES[package]}
    if platform.startswith("linux"):
        images += tag.ptx.split()
    else:
        file["file"] = "torch/lib/torch_cuda.dll" if package == "torch" else f"{package}/_C.pyd"
    if package == "torch" and platform == "linux-x86_64" and tag.cudnn:
        entry["requirements"] = [f"nvidia-cudnn-cu12=={tag.cudnn}"]
        file["needs"] = ["libcudnn.so.9"]
    file["code"] = [
        {
            "runtime": "CUDA",
            "toolkit": int(tag.name[2:-1]),
            "evidence": f"is of the {tag.name} builds",
            "groups": [" ".join(["1", *images])],
        }
    ]
    return {**entry, "files": [file]}


def documented_entries(entries: list[Entry]) -> Iterator[Entry]:
    for entry in entries:
        if entry["package"] not in MAIN_FILES:
            continue
        if entry["basis"] != "measured" or entry["platform"] != "linux-x86_64":
            continue
        for tag in TAGS:
            if tag.first <= torch_minor(entry["package"], entry["version"]) <= tag.last:
                platforms = ["linux-x86_64", "windows-x86_64"]
                platforms += ["linux-aarch64"] if tag.arm or tag.name == "cpu" else []
                yield from (documented_entry(entry, tag, platform) for platform in platforms)
