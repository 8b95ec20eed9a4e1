"""Runs clang-tidy on every C and C++ file of the Linux and Windows builds, and of the examples.

clang-tidy spends its time in the standard headers, so it is given each folder's unity file, and a
file that both builds compile is checked once.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
BUILD = REPOSITORY / "build"


def sources_of(file: Path) -> set[Path]:
    if file.parent.name != "Unity":
        return {file}
    return {Path(path) for path in re.findall(r'#include "(.+)"', file.read_text())}


def mingw_options() -> list[str]:
    """Clang does not find the headers of Debian's MinGW by itself."""
    probe = ["x86_64-w64-mingw32-g++-posix", "-xc++", "-E", "-v", os.devnull]
    printed = subprocess.run(probe, capture_output=True, text=True, check=True).stderr
    folders = re.findall(r"^ (/\S+/include/c\+\+\S*)$", printed, re.MULTILINE)
    return ["--target=x86_64-w64-mingw32", *(f"-isystem{folder}" for folder in folders)]


def jobs() -> list[tuple[Path, list[str]]]:
    """Each file to check, with its compiler options."""
    found: list[tuple[Path, list[str]]] = []
    seen: set[Path] = set()
    for folder in (BUILD, BUILD / "windows"):
        extra = mingw_options() if folder != BUILD else []
        for entry in json.loads((folder / "compile_commands.json").read_text()):
            file = Path(entry["file"])
            fresh = {path for path in sources_of(file) - seen if not path.is_relative_to(BUILD)}
            if not fresh:
                continue
            seen |= fresh
            if fresh != sources_of(file):
                file = file.with_name(f"tidy_{file.name}")
                file.write_text("".join(f'#include "{path}"\n' for path in sorted(fresh)))
            options = [
                o for o in shlex.split(entry["command"]) if re.match(r"-(I|D|std=|isystem)|/", o)
            ]
            options = [o for o in options[1:] if o.startswith("-") or Path(o).is_dir()]
            found.append((file, [*options, *extra]))

    tracked = subprocess.check_output(
        ["git", "ls-files", "*.c", "*.cpp"], cwd=REPOSITORY, text=True
    )
    includes = [
        BUILD / "deps/onnxruntime-headers/include",
        *BUILD.glob("venv/lib/*/site-packages/nvidia/cu13/include"),
    ]
    for file in sorted({REPOSITORY / name for name in tracked.splitlines()} - seen):
        options = ["-std=c++20" if file.suffix == ".cpp" else "-std=gnu99"]
        options += [
            f"-I{REPOSITORY}/include",
            f"-I{REPOSITORY}/src",
            *(f"-isystem{path}" for path in includes),
        ]
        found.append((file, options))
    return found


def is_clean(job: tuple[Path, list[str]]) -> bool:
    file, options = job
    ours = f"--header-filter=^{re.escape(str(REPOSITORY))}/(src|include|tests|examples|bench)/"
    command = [
        "clang-tidy-22",
        "--quiet",
        "--warnings-as-errors=*",
        ours,
        str(file),
        "--",
        *options,
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout or done.stderr, flush=True)
    return done.returncode == 0


if __name__ == "__main__":
    chosen = [job for job in jobs() if all(word in str(job[0]) for word in sys.argv[1:])]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(is_clean, chosen))
    print(f"clang-tidy: {results.count(False)} of {len(results)} units have findings")
    sys.exit(not all(results))
