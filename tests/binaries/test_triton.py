"""What Triton needs at its first kernel, and whom a lack stops. All files are constructed."""

import pytest

from support.binaries import install, write
from support.cards import gpu
from support.machine import Machine


def test_the_triton_that_torch_brings_along_fails_no_environment(site, torch, triton, tmp_path):
    torch()
    machine = Machine(tmp_path / "machine", [gpu("a100", 1)])

    def verdicts():
        found = machine.run("check", "--python", site.parents[2], "--json", PATH=tmp_path, CC=None)
        return found.status, {one["target"]: one["verdict"] for one in found.json["verdicts"]}

    assert verdicts() == (0, {"torch": "compatible", "triton": "partial"})
    files = {"fused/__init__.py": b"import torch, triton\n"}
    install(site, "fused", files, requires=["torch", "triton"])
    assert verdicts()[1]["fused"] == "incompatible"


def without_python_headers(site, tmp_path):
    write(tmp_path / "base/lib/python3.12/os.py", b"")
    write(site.parents[2] / "pyvenv.cfg", f"home = {tmp_path}/base/bin\n".encode())
    return {}


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (lambda site, folder: {"CC": folder / "no-gcc"}, "no-gcc names no program"),
        (lambda site, folder: {"PATH": folder, "CC": None}, "needs a C compiler"),
        (without_python_headers, "needs Python.h"),
        (lambda site, folder: {"TRITON_CACHE_DIR": "/dev/null/cache"}, "cannot write to"),
    ],
)
def test_what_triton_lacks(site, torch, triton, tmp_path, fault, said):
    torch()
    install(site, "fused", {"fused/__init__.py": b"import torch, triton\n"})
    install(site, "speech", {"speech/__init__.py": b"import torch\n"}, requires=["torch", "triton"])
    machine = Machine(tmp_path / "machine", [gpu("a100", 1)])
    (machine.libraries / "libcuda.so").symlink_to("libcuda.so.1")

    def verdicts(**variables):
        targets = ("triton", "fused", "speech", "torch")
        found = machine.run("check", *targets, "--python", site.parents[2], "--json", **variables)
        assert (said in found.out) == (found.status == 1)
        return [(one["verdict"], len(one["findings"])) for one in found.json["verdicts"]]

    assert verdicts() == [("compatible", 0)] * 4
    broken = [("incompatible", 1), ("incompatible", 1), ("partial", 1), ("compatible", 1)]
    assert verdicts(**fault(site, tmp_path)) == broken
