"""Runs a command as an ordinary user, with a changed copy of /dev that no other process sees.

    unshare --mount python private_dev.py [CHANGE...] -- COMMAND...

A change is `missing=GLOB`, `denied=GLOB`, `stale=GLOB` (nodes of /dev), or `empty=FOLDER`.
"""

import os
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

NOBODY = 65534
UNUSED_MAJOR = 120  # Reserved for local use.


def mount(*arguments):
    subprocess.run(["mount", *arguments], check=True)


def main(changes, command):
    if os.readlink("/proc/self/ns/mnt") == os.readlink(f"/proc/{os.getppid()}/ns/mnt"):
        sys.exit("this must run in a mount namespace of its own")
    copy = Path(tempfile.mkdtemp())
    mount("-t", "tmpfs", "-o", "mode=755", "tmpfs", copy)
    for node in Path("/dev").iterdir():
        faults = {kind for kind, pattern in changes if kind != "empty" and node.match(pattern)}
        if node.is_char_device() and "missing" not in faults:
            number = node.stat().st_rdev
            if "stale" in faults:
                number = os.makedev(UNUSED_MAJOR, os.minor(number))
            os.mknod(copy / node.name, stat.S_IFCHR, number)
            (copy / node.name).chmod(0o600 if "denied" in faults else 0o666)
    mount("--bind", copy, "/dev")
    subprocess.run(["umount", copy], check=True)
    copy.rmdir()
    for kind, folder in changes:
        if kind == "empty":
            mount("-t", "tmpfs", "tmpfs", folder)
    # Without new privileges, the driver's setuid helper cannot make the nodes again.
    user = [f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", "--no-new-privs"]
    os.execvp("setpriv", ["setpriv", *user, *command])


if __name__ == "__main__":
    dashes = sys.argv.index("--")
    main([change.split("=") for change in sys.argv[1:dashes]], sys.argv[dashes + 1 :])
