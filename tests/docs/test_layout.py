"""The rules of docs/architecture.md that a program can check."""

import re

from support.paths import REPOSITORY

SOURCE = REPOSITORY / "src"
STAGES = re.search(r"set\(stages ([^)]+)\)", (SOURCE / "CMakeLists.txt").read_text())[1].split()
PURE = ["model", "snapshot", "identify", "topology", "diagnose", "judge", "select", "report"]


def includes(stage):
    for file in (SOURCE / stage).rglob("*pp"):
        for header in re.findall(r'#include "(\w+/[\w/.]+)"', file.read_text()):
            yield file.relative_to(SOURCE), header


def test_includes_point_one_way():
    for position, stage in enumerate(STAGES):
        allowed = {*STAGES[: position + 1], "whichgpu"}
        assert [pair for pair in includes(stage) if pair[1].split("/")[0] not in allowed] == []


def test_pure_stages_reach_neither_the_machine_nor_users_files():
    # os/system.hpp gives them the text of an errno, and which system this build is for.
    impure = re.compile(r"probe/|inspect/|os/(?!system\.hpp)")
    assert [pair for stage in PURE for pair in includes(stage) if impure.match(pair[1])] == []


def test_public_headers_include_no_private_one():
    for header in (REPOSITORY / "include/whichgpu").iterdir():
        assert re.findall(r'#include "(?!whichgpu/)(.+)"', header.read_text()) == []
