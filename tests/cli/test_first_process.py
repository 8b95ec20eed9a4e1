"""The command in a PID namespace of its own, as in a container. Fake drivers."""

import sys

import pytest

from support.cards import gpu
from support.command import run
from support.machine import Machine
from support.paths import WHICHGPU

UNSHARE = ["unshare", "--map-root-user", "--pid", "--fork", "--kill-child"]

# It runs a command, and then counts the children that it has inherited.
FIRST_PROCESS = """
import ctypes, os, subprocess, sys
ctypes.CDLL(None).prctl(15, sys.argv[1].encode())  # PR_SET_NAME
subprocess.run(sys.argv[2:], stdout=subprocess.DEVNULL, check=False)
orphans = 0
try:
    while os.wait():
        orphans += 1
except ChildProcessError:
    print(orphans)
"""


@pytest.fixture
def orphans(tmp_path):
    if run([*UNSHARE, "--mount-proc", "true"]).status != 0:
        pytest.skip("this system allows no PID namespace")
    machine = Machine(tmp_path, [gpu("t4", 1)])

    def count(name, *words, own_proc=True):
        namespace = [*UNSHARE, *["--mount-proc"] * own_proc]
        first = [sys.executable, "-IS", "-c", FIRST_PROCESS, name]
        # LeakSanitizer cannot find its own threads in the /proc of another namespace.
        env = machine.environment(LSAN_OPTIONS=None if own_proc else "detect_leaks=0")
        return int(run([*namespace, *first, WHICHGPU, *words], env).out)

    count.machine = machine
    return count


@pytest.mark.parametrize(
    "command", ["list", "doctor", "health", "check cuda12", "pick", "topo", "snapshot"]
)
def test_no_command_leaves_a_zombie_to_a_program_that_collects_none(orphans, command):
    assert orphans("sleep", *command.split()) == 0


def test_a_shell_may_yet_become_such_a_program(orphans):
    assert orphans("sh", "list") == 0


def test_a_proc_from_outside_says_nothing_of_the_first_process(orphans):
    assert orphans("tini", "list", own_proc=False) == 0


@pytest.mark.parametrize("fault", ["hang", "crash"])
def test_a_failed_helper_is_collected_too(orphans, fault):
    orphans.machine.faults["cuInit"] = fault
    assert orphans("sleep", "doctor", "--timeout", "0.5") == 0


@pytest.mark.parametrize("name", ["systemd", "tini", "docker-init"])
def test_under_an_init_the_command_does_not_wait(orphans, name):
    assert orphans(name, "list") > 0
