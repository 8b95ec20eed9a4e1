"""What `make dist` built, and stand-ins for the systems that it is for. The host is x86-64."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

import build_dist
from support.cards import gpu
from support.command import output_of
from support.machine import Machine
from support.paths import REPOSITORY

DIST = REPOSITORY / "dist"
VERSION = re.search(r"^  VERSION (\S+)", (REPOSITORY / "CMakeLists.txt").read_text(), re.M)[1]


@dataclass
class Artefacts:
    toolchain: build_dist.Toolchain
    file: Path
    wheel: Path
    tree: Path  # The tarball, unpacked.


def artefacts_for(architecture, folder):
    name = f"whichgpu-{VERSION}-linux-{architecture}"
    output_of("tar", "-xf", DIST / f"{name}.tar.gz", "-C", folder)
    wheel = DIST / f"whichgpu-{VERSION}-py3-none-manylinux_2_28_{architecture}.whl"
    return Artefacts(build_dist.Toolchain(architecture), DIST / name, wheel, folder / name)


@pytest.fixture(scope="session")
def x86(tmp_path_factory):
    return artefacts_for("x86_64", tmp_path_factory.mktemp("x86_64"))


@pytest.fixture(scope="session")
def arm(tmp_path_factory):
    return artefacts_for("aarch64", tmp_path_factory.mktemp("aarch64"))


@pytest.fixture(params=["x86", "arm"])
def each(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def machine_for(tmp_path_factory):
    """Gives a constructed machine whose fake drivers were built by an artefact's own compiler."""
    built = tmp_path_factory.mktemp("drivers")
    fakes = REPOSITORY / "tests/fakes"

    def machine_for_artefacts(artefacts):
        toolchain = artefacts.toolchain
        compiler = [f"{toolchain.prefix}g++", "-std=c++20", "-fPIC", "-DFMT_HEADER_ONLY"]
        for folder in (REPOSITORY / "src", REPOSITORY / "include", toolchain.headers / "include"):
            compiler += ["-I", folder]
        drivers = built / toolchain.architecture
        if not drivers.exists():
            drivers.mkdir()
            shared = built / "scenario.o"
            output_of(*compiler, "-c", fakes / "scenario.cpp", "-o", shared)
            compiler += ["-shared", "-static-libstdc++", "-static-libgcc", shared]
            output_of(*compiler, fakes / "nvml.cpp", "-o", drivers / "libnvidia-ml.so.1")
            output_of(*compiler, fakes / "cuda.cpp", "-o", drivers / "libcuda.so.1")
        machine = Machine(tmp_path_factory.mktemp("machine"), [gpu("t4", 0x17), gpu("h100", 0x65)])
        for driver in drivers.iterdir():
            (machine.libraries / driver.name).unlink()
            shutil.copy(driver, machine.libraries)
        return machine

    return machine_for_artefacts


@pytest.fixture(scope="session")
def old_python():
    """The oldest Python that the wheel serves."""
    return build_dist.conda_environment("oldest-python", ["python=3.9", "pip"]) / "bin/python"


@pytest.fixture(scope="session")
def chroot(x86, old_python, tmp_path_factory):
    """The words that run a command where glibc 2.28 is the only C library, and there is no C++ one.

    It sees the tests' folders at their usual paths. The mounts are private to the command.
    """
    root = tmp_path_factory.mktemp("glibc-2.28")
    not_glibc = shutil.ignore_patterns("*.a", "*.o", "gconv", "locale", "libstdc++*", "libgcc*")
    shutil.copytree(x86.toolchain.sysroot / "lib64", root / "lib64", True, not_glibc)
    seen = ["/proc", "/dev", root.parent, old_python.parents[1], DIST, REPOSITORY / "tests/compat"]
    script = """set -e; root=$1; shift
        while [ "$1" != -- ]; do mkdir -p "$root$1"; mount --rbind "$1" "$root$1"; shift; done
        shift
        exec unshare --root "$root" --wd "$PWD" "$@" """
    return ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "-", root, *seen, "--"]
