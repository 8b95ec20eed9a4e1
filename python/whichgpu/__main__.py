"""`python -m whichgpu`, for when pip's folder of programs is not on PATH."""

import os
import signal
import subprocess
import sys
from importlib import metadata


def main() -> None:
    name = "whichgpu.exe" if sys.platform == "win32" else "whichgpu"
    files = metadata.files("whichgpu") or []
    program = next(
        str(file.locate())
        for file in files
        if file.name == name and file.parent.name in ("bin", "Scripts")
    )
    if sys.platform == "win32":  # Where exec returns to the shell before the program has ended.
        sys.exit(subprocess.call([program, *sys.argv[1:]]))
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()
