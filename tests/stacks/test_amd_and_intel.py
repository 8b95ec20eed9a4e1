"""Real ROCm and SYCL builds (240 MB, kept under STACKS), beside `llvm-readobj --offloading`.

That needs LLVM 22: Debian's llvm-22, or the program that LLVM_READOBJ names.
"""

import os
import re
import subprocess
import sys
import zipfile
from collections import Counter
from pathlib import Path

import pytest

from support.command import whichgpu
from support.paths import BUILD

SAMPLES = Path(os.environ.get("STACKS", BUILD / "stacks")).resolve() / "samples"
ORACLE = os.environ.get("LLVM_READOBJ", "llvm-readobj-22")
LINUX = [f"manylinux{tag}_x86_64" for tag in ("2014", "_2_24", "_2_27", "_2_28", "_2_34")]
BITSANDBYTES = "bitsandbytes==0.50.2"
XPU = "12.55.8 12.60.7 12.70.4 12.71.4 generic_ir spir64"


def fetched(package, platforms=LINUX):
    """The folder that holds its download, and beneath that its files."""
    folder = SAMPLES / f"{package.partition('=')[0]}-{platforms[0]}"
    if (folder / "files").is_dir():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    if "==" in package:
        pip = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--only-binary=:all:"]
        flags = ["--python-version=3.12", *(f"--platform={one}" for one in platforms)]
        subprocess.run([*pip, *flags, package], cwd=folder, check=True)
        with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
            wheel.extractall(folder / "files")
    else:
        subprocess.run(["apt-get", "download", package], cwd=folder, check=True)
        subprocess.run(["dpkg", "-x", next(folder.glob("*.deb")), folder / "files"], check=True)
    return folder


def counts(summary):
    return {one["target"]: one["count"] for one in summary["targets"]}


def inspected(folder, pattern):
    (path,) = folder.rglob(pattern)
    return path, counts(whichgpu("inspect", path, "--json").json)


@pytest.mark.parametrize(
    ("package", "pattern", "images"),
    [
        (BITSANDBYTES, "*_rocm64.so", 28),
        (BITSANDBYTES, "*_rocm72.so", 30),
        (BITSANDBYTES, "*_rocm714.so", 50),
        ("jax-rocm7-plugin==0.12.1", "_prng.so", 27),
        ("jax-rocm60-plugin==0.5.0", "_prng.so", 11),
        ("librocrand1=5.3.3-4", "librocrand.so.1.1", 7),
        ("cupy-rocm-7-0==14.2.0", "_generator_api.*.so", 9),
        ("onnxruntime-rocm==1.22.2.post3", "*providers_rocm.so", 760),
    ],
)
def test_targets_and_counts_equal_llvms(package, pattern, images, tmp_path):
    folder = fetched(package)
    path, ours = inspected(folder, pattern)
    listing = subprocess.check_output([ORACLE, "--offloading", path], text=True, cwd=tmp_path)
    assert ours == Counter(re.findall(r"amdhsa--(gfx\S+)", listing))
    assert sum(ours.values()) == images
    for wheel in folder.glob("*.whl"):
        files = whichgpu("inspect", wheel, "--json", timeout=300).json["files"]
        assert [counts(one) for one in files if one["path"].endswith("/" + path.name)] == [ours]


@pytest.mark.parametrize(
    ("package", "platforms", "pattern", "targets"),
    [
        (
            BITSANDBYTES,
            ["win_amd64"],
            "*_rocm72.dll",
            "gfx1100 gfx1101 gfx1102 gfx1150 gfx1151 gfx1200 gfx1201",
        ),
        (BITSANDBYTES, ["win_amd64"], "*_xpu2026.dll", XPU),
        (BITSANDBYTES, LINUX, "*_xpu2026.so", XPU),
        (
            "torchcodec-xpu==0.17.0",
            LINUX,
            "xpu_ops6.*.so",
            "dg2 bmg 12.60.7 12.71.4 12.74.4 20.4.4 30.0.4 30.1.0 generic_ir spir64",
        ),
        ("dpctl==0.22.1", LINUX, "libDPCTLSyclInterface.so", "spir64"),
    ],
)
def test_files_that_llvm_cannot_list(package, platforms, pattern, targets):
    assert set(inspected(fetched(package, platforms), pattern)[1]) == set(targets.split())


def test_one_wheel_for_three_vendors():
    gpus = {"RTX 4090": True, "RX 7900 XTX": True, "MI50": False, "Arc A770": True}
    wheel = next(fetched(BITSANDBYTES).glob("*.whl"))
    found = whichgpu("check", wheel, "--gpu", ",".join(gpus), "--driver", "580", "--json").json
    assert {one["name"]: one["verdict"] == "compatible" for one in found["verdicts"]} == gpus
