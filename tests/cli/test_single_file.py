"""The command works as one file, however it is started. Fake drivers."""

import os
import re
import shutil

import pytest

from support import single_file
from support.bindings import needs_plain_build, python, two_gpus
from support.command import run
from support.confine import confined
from support.paths import BUILD, WHICHGPU

LIST = ("list", "--json", "--depth", "runtime")


@pytest.fixture
def machine(tmp_path):
    return two_gpus(tmp_path)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return single_file.lone_copy(WHICHGPU, tmp_path_factory.mktemp("single") / "a folder")


def expect_both_drivers(result):
    numbers = [(one["index"]["nvml"], one["index"]["cuda"]) for one in result.json["devices"]]
    assert numbers == [(0, 1), (1, 0)]


def test_by_its_path_a_link_or_the_search_path(machine, file, tmp_path):
    (tmp_path / "link").symlink_to(file)
    for start in (file, f"../a folder/{file.name}", tmp_path / "link", "link"):
        expect_both_drivers(
            run([start, *LIST], machine.environment(PATH=tmp_path), cwd=file.parent)
        )
    expect_both_drivers(run(["/bin/false", *LIST], machine.environment(), executable=file))


@needs_plain_build
def test_through_the_loader(machine, file):
    loader = re.search(r"interpreter: (\S+)\]", run(["readelf", "--segments", file]).out)[1]
    expect_both_drivers(
        run([loader, f"./{file.name}", *LIST], machine.environment(), cwd=file.parent)
    )


@needs_plain_build
def test_after_its_file_is_removed(machine, tmp_path):
    copy = single_file.lone_copy(WHICHGPU, tmp_path / "gone")
    with open(copy) as opened:
        copy.unlink()
        start = f"/proc/{os.getpid()}/fd/{opened.fileno()}"
        expect_both_drivers(run([start, *LIST], machine.environment()))


def test_it_runs_no_helper_that_someone_left_beside_it(machine, file):
    planted = file.parent / "whichgpu-probe"
    planted.write_text('#!/bin/sh\ntouch "$0.ran"\n')
    planted.chmod(0o755)
    expect_both_drivers(run([file, *LIST], machine.environment()))
    assert not planted.with_suffix(".ran").exists()


@pytest.mark.parametrize("sandbox", [[], confined("deny=clone3")], ids=["plain", "without clone3"])
def test_its_helpers_inherit_no_descriptor(machine, file, sandbox):
    helpers = single_file.descriptors_of_helpers(machine, *sandbox, file)
    assert len(helpers) >= 2 and not any(single_file.__file__ in files for files in helpers)


@needs_plain_build
def test_the_library_still_needs_its_helper(machine, tmp_path):
    moved = tmp_path / "moved"
    shutil.copytree(BUILD / "lib", moved, True, shutil.ignore_patterns("*.a", "*_ort*"))
    script = "import whichgpu; print(*(one.code for one in whichgpu.doctor().findings))"
    environment = machine.environment(WHICHGPU_LIBRARY_FOLDER=moved)
    assert python("-c", script, env=environment).out == "order-differs\n"
    (moved / "whichgpu/whichgpu-probe").unlink()
    assert "probe-crashed" in python("-c", script, env=environment).out


def test_the_helpers_mark_is_no_option_of_the_command(file):
    result = run([file, "--as-helper", "nvml"])
    assert result.status == 2 and "--as-helper" in result.err
