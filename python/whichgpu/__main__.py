"""`python -m whichgpu`, for when pip's folder of programs is not on PATH."""

import os
import signal
import subprocess
import sys
from importlib import metadata


def _installed_program() -> str:
    for distribution in metadata.distributions(name="whichgpu"):
        for file in distribution.files or []:
            if file.stem == "whichgpu" and file.parent.name in ("bin", "Scripts"):
                program = str(file.locate())
                if os.path.isfile(program):
                    return program
    print("whichgpu: pip did not install the command with this package", file=sys.stderr)
    sys.exit(2)


def main() -> None:
    command = [_installed_program(), *sys.argv[1:]]
    if sys.platform == "win32":  # Where exec returns to the shell before the program has ended.
        sys.exit(subprocess.call(command))
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(command[0], command)


if __name__ == "__main__":
    main()
