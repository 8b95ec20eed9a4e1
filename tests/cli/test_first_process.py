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

# A tracer keeps a killed helper from its parent for a while, as a slow driver does.
SLOW_TO_DIE = """
import ctypes, os, pathlib, subprocess, sys, time
command = subprocess.Popen(sys.argv[2:], stdout=subprocess.DEVNULL)
def find_helper():
    for file in pathlib.Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if b"\\0cuda\\0" in file.read_bytes():
                return int(file.parent.name)
        except OSError:
            pass
while not (helper := find_helper()) and command.poll() is None:
    time.sleep(0.01)
if not helper or ctypes.CDLL(None).ptrace(0x4206, helper, None, None):  # PTRACE_SEIZE
    sys.exit(print(-1))
os.waitid(os.P_PID, helper, os.WEXITED | os.WNOWAIT)
time.sleep(0.4)
left_behind = command.poll() is not None
os.waitpid(helper, 0)
command.wait()
print(int(left_behind))
"""


@pytest.fixture
def orphans(tmp_path):
    if run([*UNSHARE, "--mount-proc", "true"]).status != 0:
        pytest.skip("this system allows no PID namespace")
    machine = Machine(tmp_path, [gpu("t4", 1)])

    def count(name, *words, own_proc=True, script=FIRST_PROCESS):
        namespace = [*UNSHARE, *["--mount-proc"] * own_proc]
        first = [sys.executable, "-IS", "-c", script, name]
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


def test_a_killed_helper_that_is_slow_to_end_is_waited_for(orphans):
    orphans.machine.faults["cuInit"] = "hang"
    left = orphans("", "list", "--depth", "runtime", "--timeout", "1", script=SLOW_TO_DIE)
    if left < 0:
        pytest.skip("the helper could not be traced")
    assert left == 0


@pytest.mark.parametrize("name", ["systemd", "tini", "docker-init"])
def test_under_an_init_the_command_does_not_wait(orphans, name):
    assert orphans(name, "list") > 0
