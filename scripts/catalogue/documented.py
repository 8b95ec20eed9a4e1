"""The builds on PyTorch's own index and conda channel, from the tables in pytorch/. None was read.

A build needs a row of wheels.tsv or conda.tsv, whose source names its version, variant and
platform. One with GPU code also needs a row of targets.tsv for that release, variant and platform.
Nothing is carried over from a neighbouring release or from another platform.
"""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

from catalogue.store import Entry

Row = dict[str, str]

INDEX = "https://download.pytorch.org/whl/"
PYTORCH_CHANNEL = "pytorch"
TABLES = Path(__file__).parent / "pytorch"
MAIN_FILES = {
    "torch": r"torch/lib/libtorch_cuda(_cu)?\.so",
    "torchvision": r"torchvision/_C(_stable)?\.so",
    "torchaudio": r"torchaudio/lib/libtorchaudio(\.abi3)?\.so",
}
# The version of PTX that the nvcc of each variant writes.
PTX_VERSIONS = {
    "cu101": "6.4",
    "cu102": "6.5",
    "cu110": "7.0",
    "cu111": "7.1",
    "cu113": "7.3",
    "cu115": "7.5",
    "cu116": "7.6",
    "cu117": "7.7",
    "cu118": "7.8",
    "cu121": "8.1",
    "cu124": "8.4",
    "cu126": "8.5",
    "cu128": "8.7",
    "cu129": "8.8",
    "cu130": "9.0",
    "cu132": "9.2",
}


def read_table(path: Path) -> list[Row]:
    """A dash stands for an empty cell."""
    lines = [line for line in path.read_text(encoding="utf-8").splitlines() if line[:1] != "#"]
    rows = csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
    return [{key: "" if cell == "-" else cell for key, cell in row.items()} for row in rows]


def cited_rows(tables: Path, name: str) -> list[Row]:
    known = {row["source"] for row in read_table(tables / "sources.tsv")}
    rows = read_table(tables / name)
    for row in rows:
        cited = row["sources"].split()
        if not cited or not all(one in known or one.startswith(INDEX) for one in cited):
            raise ValueError(f"{name}: {' '.join(row.values())} has no source of sources.tsv")
    return rows


def targets_of(wheel: Row, table: list[Row]) -> Row:
    release = ".".join(map(str, Version(wheel["version"]).release[:2]))
    found = [
        row
        for row in table
        if f"{wheel['package']}-{release}" in row["releases"].split()
        and wheel["variant"] in row["variants"].split()
        and wheel["platform"] in row["platforms"].split()
    ]
    if len(found) != 1:
        build = "{package} {version}+{variant} for {platform}".format(**wheel)
        raise ValueError(f"targets.tsv has {len(found)} rows for {build}, and needs one")
    return found[0]


def images_of(architectures: str, variant: str) -> list[str]:
    """From a value of TORCH_CUDA_ARCH_LIST, such as `8.6;12.0+PTX`."""
    images = []
    for architecture in architectures.split(";"):
        number = architecture.removesuffix("+PTX").replace(".", "")
        images.append(f"sm_{number}")
        if architecture.endswith("+PTX"):
            images.append(f"compute_{number}/v{PTX_VERSIONS[variant]}")
    return images


def toolkit_of(variant: str) -> str:
    return "" if variant == "cpu" else f"{variant[2:-1]}.{variant[-1]}"


def code_of(built: Row, variant: str) -> list[Entry]:
    return [
        {
            "runtime": "CUDA",
            "toolkit": int(variant[2:-1]),
            "evidence": f"is of the {variant} builds",
            "groups": [" ".join(["1", *images_of(built["architectures"], variant)])],
        }
    ]


def main_file(row: Row, on_pypi: list[Entry]) -> str:
    """As in PyPI's wheel of that release, or the next if that is withdrawn or has no GPU code."""
    wheels = [one for one in on_pypi if one["package"] == row["package"] and "files" in one]
    later = (one for one in wheels if Version(one["version"]) >= Version(row["version"]))
    names: list[str] = [file["file"] for file in next(later, wheels[-1])["files"]]
    # torch 1.13 has split its library, and the kernels are in the part with the longer name.
    name = max((one for one in names if re.fullmatch(MAIN_FILES[row["package"]], one)), key=len)
    if row["platform"].startswith("linux"):
        return name
    if row["package"] == "torch":
        return name.replace("/libtorch", "/torch").replace(".so", ".dll")
    return name.partition(".")[0] + ".pyd"


def documented_entry(wheel: Row, twin: Entry, on_pypi: list[Entry], targets: list[Row]) -> Entry:
    """`twin`, which is PyPI's build of that version, gives only the torch that it needs."""
    variant = wheel["variant"]
    entry: Entry = {
        "package": wheel["package"],
        "version": wheel["version"],
        "platform": wheel["platform"],
        "variant": variant,
        "basis": "documented",
        "toolkit": toolkit_of(variant),
        "python": wheel["python"],
        "free_threaded": wheel["free_threaded"],
        "glibc": wheel["glibc"],
        "index": INDEX + variant,
        "requirements": [
            one for one in twin.get("requirements", []) if Requirement(one).name == "torch"
        ],
    }
    if variant == "cpu":
        return entry
    built = targets_of(wheel, targets)
    file: Entry = {"file": main_file(wheel, on_pypi)}
    if built["cudnn"] not in ("", "none"):
        entry["requirements"] = [f"nvidia-cudnn-cu12=={built['cudnn']}"]
        file["needs"] = ["libcudnn.so.9"]
    elif not built["cudnn"] and (wheel["package"], wheel["platform"]) == ("torch", "linux-x86_64"):
        # Its pin is not known, but the wheel still clashes with cuDNN's for another CUDA.
        entry["requirements"] = [f"nvidia-cudnn-cu{variant[2:-1]}"]
    return {**entry, "files": [{**file, "code": code_of(built, variant)}]}


def conda_entry(row: Row, on_pypi: list[Entry], targets: list[Row]) -> Entry:
    variant = row["variant"]
    entry: Entry = {
        **{key: row[key] for key in ("package", "version", "platform", "variant", "python")},
        "basis": "documented",
        "toolkit": toolkit_of(variant),
        "channel": PYTORCH_CHANNEL,
        "requirements": [f"torch=={row['torch']}"] if row["torch"] else [],
    }
    if row["package"] != "torch":
        entry["builds"] = [f"py3*_{variant}"]
    elif variant == "cpu":
        entry |= {"builds": ["py3*_cpu_*"], "selector": "cpuonly"}
    else:
        pin = "cudatoolkit" if Version(row["version"]) < Version("1.13") else "pytorch-cuda"
        entry |= {"builds": [f"py3*_cuda{entry['toolkit']}*"], "selector": pin}
    if variant == "cpu":
        return entry
    built = targets_of({**row, "platform": f"conda-{row['platform']}"}, targets)
    file = {"file": main_file(row, on_pypi), "code": code_of(built, variant)}
    return {**entry, "files": [file]}


def linux_wheels(measured: list[Entry]) -> list[Entry]:
    """The oldest comes first."""
    on_pypi = [entry for entry in measured if entry["platform"] == "linux-x86_64"]
    return sorted(on_pypi, key=lambda entry: Version(entry["version"]))


def documented_entries(measured: list[Entry], tables: Path = TABLES) -> Iterator[Entry]:
    """Those of the versions that PyPI has too. Raises ValueError for a row that lacks a source."""
    on_pypi = linux_wheels(measured)
    twins = {(entry["package"], entry["version"]): entry for entry in on_pypi}
    targets = cited_rows(tables, "targets.tsv")
    for wheel in cited_rows(tables, "wheels.tsv"):
        if twin := twins.get((wheel["package"], wheel["version"])):
            yield documented_entry(wheel, twin, on_pypi, targets)


def documented_conda_entries(measured: list[Entry], tables: Path = TABLES) -> Iterator[Entry]:
    """Those of the packages that PyPI has too. Raises ValueError for a row that lacks a source."""
    on_pypi = linux_wheels(measured)
    packages = {entry["package"] for entry in on_pypi}
    targets = cited_rows(tables, "targets.tsv")
    for row in cited_rows(tables, "conda.tsv"):
        if row["package"] in packages:
            yield conda_entry(row, on_pypi, targets)
