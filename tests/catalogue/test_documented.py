"""The builds of PyTorch's own index: each has a source, and its own platform's facts."""

import json
import shutil
import sys

import pytest
from packaging.version import Version

from support.catalogue import BUILDS, ask, entries, findings, verdicts
from support.command import run
from support.paths import REPOSITORY

INDEX = "https://download.pytorch.org/whl/"
PACKAGES = ("torch", "torchvision", "torchaudio")
PLATFORM_TAGS = {
    "linux-x86_64": "manylinux_2_28_x86_64",
    "linux-aarch64": "manylinux_2_28_aarch64",
    "windows-x86_64": "win_amd64",
}
WINDOWS = ("--os", "windows")


def table(name):
    lines = (REPOSITORY / f"scripts/catalogue/pytorch/{name}.tsv").read_text().splitlines()
    head, *rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return [dict(zip(head, row, strict=True)) for row in rows]


def builds(basis):
    every = [entry for name in PACKAGES for one in PLATFORM_TAGS for entry in entries(name, one)]
    return {key_of(entry): entry for entry in every if entry["basis"] == basis}


def key_of(row):
    return row["package"], row["version"], row["variant"], row["platform"]


def generator(scripts, *arguments):
    return run([sys.executable, "-B", "-m", *arguments], env={"PYTHONPATH": scripts})


@pytest.fixture
def copy(tmp_path):
    """The generator with its tables, and the catalogue without the documented builds."""
    shutil.copytree(REPOSITORY / "scripts/catalogue", tmp_path / "catalogue")
    (tmp_path / "builds").mkdir()
    for name in PACKAGES:
        lines = (BUILDS / f"{name}.jsonl").read_text().splitlines(keepends=True)
        measured = [line for line in lines if json.loads(line)["basis"] == "measured"]
        (tmp_path / f"builds/{name}.jsonl").write_text("".join(measured))
    return tmp_path


def rewrite(copy):
    return generator(copy, "catalogue", "--documented", "--folder", copy / "builds")


def test_each_documented_build_has_a_source_that_names_it():
    sources = {row["source"]: row["address"] for row in table("sources")}
    wheels = {key_of(row): row["sources"].split() for row in table("wheels")}
    assert set(wheels) == set(builds("documented")) and len(wheels) > 400
    for (package, version, variant, platform), (first, *_) in wheels.items():
        if first not in sources:
            assert first.startswith(f"{INDEX}{variant}/{package}-{version}%2B{variant}-")
            assert first.endswith(f"-{PLATFORM_TAGS[platform]}.whl")
        elif first.startswith(("matrix-", "lock-")) and package == "torch":
            assert first.endswith(f"-{version}")
        else:
            assert first.startswith(("index-", "matrix-", "lock-"))
    rows = table("wheels") + table("targets") + table("conda")
    cited = {one for row in rows for one in row["sources"].split()}
    assert {one for one in cited if not one.startswith(INDEX)} == set(sources)
    assert all(address.startswith("https://github.com/") for address in sources.values())


def test_the_shipped_builds_are_what_the_tables_give(copy):
    assert rewrite(copy).status == 0
    for name in PACKAGES:
        for file in (f"{name}.jsonl", f"pytorch/{name}.jsonl"):
            assert (copy / "builds" / file).read_text() == (BUILDS / file).read_text()


@pytest.mark.parametrize(
    ("sources", "complaint"),
    [("-", "has no source"), ("hearsay", "has no source"), ("index-2026-05", "has 0 rows for")],
)
def test_a_build_without_a_source_or_its_own_targets_is_refused(copy, sources, complaint):
    with (copy / "catalogue/pytorch/wheels.tsv").open("a") as wheels:
        print("torch", "2.16.0", "cu130", "linux-x86_64", *"---", sources, sep="\t", file=wheels)
    done = rewrite(copy)
    assert done.status == 1 and complaint in done.err


def test_documented_targets_are_those_of_pypis_wheel_of_the_same_build():
    def targets(entry, name):
        (file,) = (one for one in entry["files"] if one["file"] == name)
        words = {word for group in file["code"][0]["groups"] for word in group.split()[1:]}
        return {word.partition("/")[0] for word in words}

    measured = builds("measured")
    twins = [(one, measured[key]) for key, one in builds("documented").items() if key in measured]
    twins = [(documented, read) for documented, read in twins if "files" in documented]
    assert len(twins) > 40
    for documented, read in twins:
        name = documented["files"][0]["file"]
        # A few of torch's kernels are also built for sm_35, sm_89, sm_90a and the like.
        plain = {one for one in targets(read, name) if one[-1].isdigit()}
        extra = {"sm_35", "sm_89", "sm_103", "sm_121"} if read["package"] == "torch" else set()
        if documented["variant"] == "cu102":
            # These have NVIDIA's libraries linked in, with targets of their own.
            assert targets(documented, name) <= plain, key_of(read)
        else:
            assert targets(documented, name) == plain - extra, key_of(read)


def test_a_listing_gives_each_platform_its_own_pythons_and_glibc(tmp_path):
    """The page is constructed."""
    names = [
        "torch-2.6.0%2Bcu126-cp311-cp311-manylinux_2_28_x86_64",
        "torch-2.6.0%2Bcu126-cp312-cp312-manylinux_2_28_x86_64",
        "torch-2.6.0%2Bcu126-cp313-cp313t-win_amd64",
        "torch-2.6.0%2Bcu126-cp311-cp311-win_amd64",
        "torchvision-0.21.0-cp311-cp311-linux_aarch64",
        "torchtext-0.18.0%2Bcu126-cp311-cp311-win_amd64",
    ]
    page = tmp_path / "index.html"
    page.write_text("".join(f'<a href="/whl/cu126/{name}.whl#sha256=0">' for name in names))
    done = generator(REPOSITORY / "scripts", "catalogue.listing", "page", page)
    assert [line.split("\t") for line in done.out.splitlines()] == [
        ["torch", "2.6.0", "cu126", "linux-x86_64", ">=3.11,<3.13", "-", "2.28", "page"],
        ["torch", "2.6.0", "cu126", "windows-x86_64", ">=3.11,<3.12", ">=3.13,<3.14", "-", "page"],
        ["torchvision", "0.21.0", "cu126", "linux-aarch64", ">=3.11,<3.12", "-", "-", "page"],
    ]


def test_no_build_is_suggested_that_no_source_names():
    answer = ask("suggest", "torch", "torchaudio==2.11.0", "--json").json
    torch, audio = answer["suggestions"]
    assert (torch["version"], torch["variant"], audio["variant"]) == ("2.14.1", "cu130", "cu130")
    assert verdicts("torch==2.16.0+cu130") == {"torch==2.16.0+cu130": "unknown"}
    assert verdicts("torch==2.14.1+cu130") == {"torch==2.14.1+cu130": "compatible"}


@pytest.mark.parametrize(
    ("requirement", "gpu", "on_linux", "on_windows"),
    [
        ("torch==2.7.1+cu128", "GTX 1080", "incompatible", "compatible"),
        ("torch==2.8.0+cu128", "GTX 1080", "incompatible", "compatible"),
        ("torch==2.9.1+cu128", "GTX 1080", "incompatible", "incompatible"),
        ("torch==2.8.0+cu126", "GTX 970", "compatible", "incompatible"),
        ("torch==2.9.1+cu126", "GTX 970", "compatible", "compatible"),
    ],
)
def test_windows_has_its_own_targets(requirement, gpu, on_linux, on_windows):
    assert verdicts(requirement, gpu=gpu) == {requirement: on_linux}
    assert verdicts(requirement, *WINDOWS, gpu=gpu) == {requirement: on_windows}


def test_windows_has_its_own_pythons():
    python = ("--python-version", "3.13")
    assert "wrong-platform" in findings("torch==2.5.1+cu124", *python, *WINDOWS)
    assert "wrong-platform" not in findings("torch==2.5.1+cu124", *python)
    assert "wrong-platform" not in findings("torch==2.6.0+cu124", *python, *WINDOWS)


def test_each_variant_has_its_own_glibc():
    documented = builds("documented")
    floors = {key: one.get("glibc") for key, one in documented.items()}
    assert floors["torch", "2.6.0", "cu126", "linux-x86_64"] == "2.28"
    assert floors["torch", "2.6.0", "cu124", "linux-x86_64"] == "2.17"
    for (*_, platform), floor in floors.items():
        assert (floor is None) if platform.startswith("win") else Version(floor) >= Version("2.17")
