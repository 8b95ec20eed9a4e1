"""What was written for release 1.1 still works."""

import json
import re

import pytest

from support.bindings import COMPAT, needs_plain_build, python
from support.command import run, whichgpu
from support.paths import BUILD

SECOND_RANK = {"OMPI_COMM_WORLD_LOCAL_RANK": 1, "OMPI_COMM_WORLD_LOCAL_SIZE": 2}


def expect_pinned_answers(result):
    assert (result.status, result.err) == (0, "")
    assert result.out == (COMPAT / "expected_1_1.txt").read_text()


@pytest.mark.parametrize("client", ["client_c_1_1", "client_cpp_1_1"])
def test_compiled_client(client):
    expect_pinned_answers(run([BUILD / "tests" / client], SECOND_RANK, cwd=COMPAT))


@needs_plain_build
def test_python_client():
    expect_pinned_answers(python("client_1_1.py", env=SECOND_RANK, cwd=COMPAT))


def test_the_c_client_calls_every_function_of_the_release():
    added = re.findall(r"^(\w+)@@WHICHGPU_1\.1 ", (COMPAT / "exports.txt").read_text(), re.M)
    called = re.findall(r"(whichgpu_\w+)\(", (COMPAT / "client_1_1.c").read_text())
    assert added and set(added) - set(called) == set()


def leaves(value, path=()):
    """Each number, text and flag of a JSON value, with the keys that lead to it."""
    if not isinstance(value, (dict, list)):
        return {(path, value)}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {leaf for key, item in items for leaf in leaves(item, (*path, key))}


def test_the_snapshot_loses_nothing():
    file = COMPAT / "machine_1_1.json"
    again = whichgpu("snapshot", "--depth", "launch", "--from", file).json
    assert leaves(json.loads(file.read_text())) <= leaves(again)
