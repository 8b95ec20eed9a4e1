"""Writes tests/fixtures/device-code with LLVM 22 and zstd. The argument is LLVM's bin folder."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

FIXTURES = Path(__file__).resolve().parents[1] / "tests/fixtures/device-code"
KERNEL = (
    "define {0}_kernel void @k(ptr addrspace(1) %p) {{ store {1}, ptr addrspace(1) %p ret void }}"
)
EXACT = "gfx90a gfx1030 gfx1100"
# The targets of each bundle, and its version of compression.
BUNDLES = {
    "exact": (EXACT, ""),
    "exact-2": (EXACT, "2"),
    "exact-3": (EXACT, "3"),
    "generic": ("gfx9-generic gfx10-3-generic gfx11-generic gfx12-generic", "3"),
    "spirv": ("gfx90a amdgcnspirv", "3"),
    "features": ("gfx906:sramecc- gfx908:xnack+ gfx90a:sramecc+:xnack-", "3"),
}


def compile_kernel(llvm: Path, target: str, value: str = "i32 1") -> bytes:
    processor, *features = target.split(":")
    if target.startswith("gfx"):
        attributes = ",".join(one[-1] + one[:-1] for one in features)
        flags = ["-mtriple=amdgcn-amd-amdhsa", f"-mcpu={processor}", f"-mattr={attributes}"]
    else:
        flags = ["-mtriple=spirv64"]
    source = KERNEL.format("amdgpu" if target.startswith("gfx") else "spir", value)
    return subprocess.check_output([llvm / "llc", *flags, "-filetype=obj"], input=source.encode())


def write_bundle(llvm: Path, path: Path, targets: str, version: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        ids, flags = ["host-x86_64-unknown-linux-gnu"], [f"--input={os.devnull}"]
        for number, target in enumerate(targets.split()):
            Path(scratch, str(number)).write_bytes(compile_kernel(llvm, target))
            flags.append(f"--input={scratch}/{number}")
            triple = "amdgcn" if target.startswith("gfx") else "spirv64"
            ids.append(f"hipv4-{triple}-amd-amdhsa--{target}")
        flags += ["--type=o", f"--targets={','.join(ids)}", f"--output={path}"]
        subprocess.run(
            [llvm / "clang-offload-bundler", *flags, *(["--compress"] if version else [])],
            env={**os.environ, "COMPRESSED_BUNDLE_FORMAT_VERSION": version or "3"},
            check=True,
        )


def main(llvm: Path) -> None:
    FIXTURES.mkdir(exist_ok=True)
    for name, (targets, version) in BUNDLES.items():
        write_bundle(llvm, FIXTURES / f"{name}.bundle", targets, version)
    for name, target in {"features": "gfx90a:sramecc+:xnack-", "generic": "gfx11-generic"}.items():
        (FIXTURES / f"{name}.hsaco").write_bytes(compile_kernel(llvm, target))
    (FIXTURES / "single.spv").write_bytes(compile_kernel(llvm, "spir64"))
    doubles = compile_kernel(llvm, "spir64", "double 1.0")
    (FIXTURES / "double.spv.zst").write_bytes(subprocess.check_output(["zstd"], input=doubles))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
