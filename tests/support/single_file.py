"""What any build of the command must do as one file. Fake drivers."""

import contextlib
import os
import shutil
import subprocess
import time
from pathlib import Path

from support.command import clean_environment


def lone_copy(program, folder):
    """The command under another name, with nothing of ours near it."""
    folder.mkdir(parents=True)
    return Path(shutil.copy(program, folder / "gpu tool"))


def descriptors_of_helpers(machine, *command):
    """What each hung helper has open, when `command` was left this file open by its caller."""
    calls = machine.log_calls()
    machine.faults.update(nvmlInit_v2="hang", cuInit="hang")
    words = [*command, "list", "--depth", "runtime", "--timeout", "60"]
    environment = clean_environment(**machine.environment())
    with (
        open(__file__) as inherited,
        subprocess.Popen(words, env=environment, pass_fds=[inherited.fileno()]) as process,
    ):
        try:
            while process.poll() is None and not {"nvmlInit_v2", "cuInit"} <= set(calls()):
                time.sleep(0.01)
            assert __file__ in open_files(process.pid)
            return [files for pid in children_of(process.pid) if (files := open_files(pid))]
        finally:
            process.kill()


def children_of(parent):
    for status in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):
            if f"\nPPid:\t{parent}\n".encode() in status.read_bytes():
                yield status.parent.name


def open_files(pid):
    try:
        return [os.readlink(link) for link in Path(f"/proc/{pid}/fd").iterdir()]
    except OSError:  # It is another source's helper, and has ended.
        return []
