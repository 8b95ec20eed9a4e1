"""The rules of docs/architecture.md that a program can check."""

import re

import pytest

from support.paths import REPOSITORY

SOURCE = REPOSITORY / "src"
# A folder includes only itself and those of a lower level.
LEVELS = {
    "base": 0,
    "model": 1,
    "machine": 2,
    "software": 2,
    "runtimes": 3,
    "answers": 4,
    "report": 5,
    "fronts": 6,
}
VENDORS = r"nvidia|cuda|nvml|\bamd(?!64)|rocm|\bhip\b|\bintel|oneapi|sycl"


def matches(folder, pattern, text_of=str):
    """Each file under `folder` with what `pattern` finds in it."""
    files = [file for file in (SOURCE / folder).rglob("*pp") if file.is_file()]
    assert files
    return [
        (str(file.relative_to(SOURCE)), found)
        for file in files
        for found in re.findall(pattern, text_of(file.read_text()))
    ]


def without_comments(text):
    return re.sub(r"//.*", "", text)


def without_sentences(text):
    """Messages may name a vendor. A literal of one word is something that the code compares."""
    literal = r"'(?:\\.|[^'\\])'" + r'|"(?:\\.|[^"\\\n])*"'
    return re.sub(
        literal, lambda found: "" if " " in found[0] else found[0], without_comments(text)
    )


def test_the_source_has_the_eight_folders():
    assert {entry.name for entry in SOURCE.iterdir() if entry.is_dir()} == set(LEVELS)


@pytest.mark.parametrize("folder", LEVELS)
def test_includes_point_one_way(folder):
    allowed = {folder, "whichgpu", *(other for other in LEVELS if LEVELS[other] < LEVELS[folder])}
    assert [pair for pair in matches(folder, r'#include "(\w+)/') if pair[1] not in allowed] == []


def test_base_knows_nothing_of_gpus():
    assert matches("base", r"(?i)(?<!which)gpu") == []


@pytest.mark.parametrize("folder", ["machine", "software"])
def test_facts_are_gathered_without_findings(folder):
    assert matches(folder, r"\bFinding\b|make_finding|finding_codes") == []


def test_software_names_no_vendor():
    assert matches("software", f"(?i){VENDORS}") == []


def test_answers_branch_on_no_vendor():
    pattern = f"(?i){VENDORS.replace('|nvml', '')}|DeviceKind::mig|runtimes/\\w+/"
    # Names of data: the default of a profile's "api", a mask that MPICH sets, a property of diff.
    data = re.compile(r"value_or\(GpuApi::cuda\)|cuda_mask|cuda_version|CUDA_VISIBLE_DEVICES")
    assert matches("answers", pattern, lambda text: data.sub("", without_sentences(text))) == []


@pytest.mark.parametrize("folder", ["answers", "runtimes"])
def test_answers_touch_no_file_and_no_driver(folder):
    # base/os/system.hpp gives them the text of an errno, and which system this build is for.
    pattern = (
        r"machine/probe/|base/os/(?!system\.hpp)|<fstream>|environment_variable|\bis_f(?:ile|older)\("
        r"|entries_of\(|open_regular_file|read_binary_file|_inventory\(|filesystem::(?!path)"
    )
    assert matches(folder, pattern, without_comments) == []


def test_no_runtime_reaches_into_another():
    for file, other in matches("runtimes", r'#include "runtimes/(\w+)/'):
        assert file.startswith(f"runtimes/{other}/")


def test_public_headers_include_no_private_one():
    for header in (REPOSITORY / "include/whichgpu").iterdir():
        assert re.findall(r'#include "(?!whichgpu/)(.+)"', header.read_text()) == []


def test_no_two_headers_define_a_type_of_one_name():
    """If no file includes both, nothing complains, and the linker merges their templates."""
    names = []
    for header in [*SOURCE.rglob("*.hpp"), *(REPOSITORY / "include").rglob("*.hpp")]:
        text = header.read_text()
        if re.findall(r"^namespace (\S+) \{", text, re.M) == ["whichgpu"]:
            names += re.findall(r"^(?:struct|class|enum class) (?:[A-Z_]+ )?(\w+) [{:]", text, re.M)
    assert len(names) > 100 and {name for name in names if names.count(name) > 1} == set()
