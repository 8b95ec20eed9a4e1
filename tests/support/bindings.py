"""The libraries of the build under test, and the C header that describes them."""

import re
import sys

import pytest

from support.cards import gpu
from support.command import run
from support.machine import Machine
from support.paths import BUILD, REPOSITORY

LIBRARY = BUILD / "lib" / "libwhichgpu.so.1"
COMPAT = REPOSITORY / "tests" / "compat"
PACKAGE_FROM_SOURCE = {
    "PYTHONPATH": REPOSITORY / "python",
    "WHICHGPU_LIBRARY_FOLDER": BUILD / "lib",
}


def build_setting(name):
    """A variable of the build's CMake cache; empty if there is none."""
    found = re.search(rf"^{name}:\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.M)
    return found[1] if found else ""


needs_plain_build = pytest.mark.skipif(
    bool(build_setting("WHICHGPU_SANITIZE")),
    reason="a sanitized library loads only into a sanitized program",
)


def python(*arguments, env=None, **options):
    """Runs a new interpreter that has the package from the source tree."""
    return run([sys.executable, *arguments], {**PACKAGE_FROM_SOURCE, **(env or {})}, **options)


def c_functions():
    """For each function of whichgpu.h, its result's type and its parameters' types."""
    header = (REPOSITORY / "include/whichgpu/whichgpu.h").read_text()
    declarations = re.findall(r"WHICHGPU_API ([\w* ]+) (\w+)\((.*?)\);", " ".join(header.split()))
    return {
        name: (
            result,
            [each.rpartition(" ")[0].strip() for each in listed.split(",") if each != "void"],
        )
        for result, name, listed in declarations
    }


def two_gpus(folder):
    """An RTX 4090 and an H100, which CUDA numbers against their order on the bus."""
    cards = [gpu("rtx4090", "0000:00:04.0", numa_node=0), gpu("h100", "0000:00:05.0", numa_node=0)]
    return Machine(folder, cards)
