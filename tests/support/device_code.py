"""AMD's and Intel's device code: LLVM's own from tests/fixtures/device-code, and constructed."""

import struct

from support.binaries import elf
from support.paths import FIXTURES

SYCL_SECTION = "__CLANG_OFFLOAD_BUNDLE__sycl-spir64"


def built(name):
    return (FIXTURES / "device-code" / name).read_bytes()


def bundle(targets, host="host-x86_64-unknown-linux--"):
    ids = [host, *(f"hipv4-amdgcn-amd-amdhsa--{target}" for target in targets.split())]
    start = 32 + sum(24 + len(name) for name in ids)
    table = b"".join(
        struct.pack("<3Q", start, 16 * (name != host), len(name)) + name.encode() for name in ids
    )
    return b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(ids)) + table + b"\1" * 16


def zstd(content, window=0x58, block=1 << 17):
    """A frame of blocks that are stored as they are."""
    blocks = [content[at : at + block] for at in range(0, len(content), block)]
    return bytes([0x28, 0xB5, 0x2F, 0xFD, 0, window]) + b"".join(
        struct.pack("<I", len(one) << 3 | (number == len(blocks)))[:3] + one
        for number, one in enumerate(blocks, 1)
    )


def compressed(plain, stream, version=3, method=1):
    sizes = {
        1: struct.pack("<I", len(plain)),
        2: struct.pack("<II", 24 + len(stream), len(plain)),
    }.get(version, struct.pack("<QQ", 32 + len(stream), len(plain)))
    return b"CCOB" + struct.pack("<HH", version, method) + sizes + bytes(8) + stream


def fatbin(*bundles):
    return b"".join(one + bytes(-len(one) % 4096) for one in bundles)


def hip_library(*bundles, needed=()):
    return elf(needed=needed, sections={".hip_fatbin": fatbin(*bundles)})


def message_pack(value):
    if isinstance(value, str):
        return b"\xd9" + bytes([len(value)]) + value.encode()
    if isinstance(value, dict):
        pairs = (message_pack(key) + message_pack(inner) for key, inner in value.items())
        return bytes([0x80 + len(value)]) + b"".join(pairs)
    if isinstance(value, list):
        return bytes([0x90 + len(value)]) + b"".join(map(message_pack, value))
    return bytes([value])


def kpack_library(key="lib/libk.so", path="../.kpack/k_@GFXARCH@.kpack"):
    reference = message_pack({"kernel_name": key, "kpack_search_paths": [path]})
    return elf(sections={".hipFatBinSegment": bytes(48), ".rocm_kpack_ref": reference})


def kpack_archive(target, key="lib/libk.so"):
    toc = {f"{key}#{number}": {target: {"type": "hsaco", "ordinal": number}} for number in (0, 1)}
    return b"KPAK" + struct.pack("<IQ", 1, 16) + message_pack({"gfx_arches": [target], "toc": toc})


def sycl_archive(names):
    return b"!<arch>\n" + b"".join(
        f"{name + '/':48}{4:<10}`\n".encode() + b"code" for name in names.split()
    )


def intel_native(major, minor, revision):
    note = struct.pack("<3I8sI", 8, 4, 6, b"IntelGT", major << 22 | minor << 14 | revision)
    return elf(sections={".note.intelgt.compat": note}, machine=205)


def sycl_library(*images, needed=()):
    return elf(needed=needed, sections={SYCL_SECTION: b"".join(one + bytes(8) for one in images)})
