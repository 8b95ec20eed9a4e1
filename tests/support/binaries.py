"""Constructed binaries: real headers around payloads of zeros. No toolkit is needed."""

import struct
import zipfile

SIGNATURE = b"\x50\xed\x55\xba\x01\x00\x10\x00"
KINDS = {"sm": 2, "compute": 1, "lto": 8, "tile": 0x80}


def image(target, ptx=(8, 4), zstd=False, size=16, abi=7, attributes=b"", start=b""):
    """`attributes` go in the header, as nvcc puts them, and `start` opens the payload."""
    prefix, _, name = target.partition("_")
    flags = 0x11 | 0x8000 * zstd | {"a": 0x100000, "f": 0x200000}.get(name[-1], 0)
    major, minor = ptx if prefix == "compute" else (1, abi)
    options = struct.pack("<IIx15s", 72, len(attributes), attributes) if attributes else b""
    fields = KINDS[prefix], 0x101, 64 + len(options), size, 64 if options else 0
    fields += minor, major, int(name.rstrip("af")), flags
    return struct.pack("<HHIQ4xIHHI8xQ16x", *fields) + options + start.ljust(size, b"\0")


def container(targets, **options):
    return container_of(*(image(target, **options) for target in targets.split()))


def container_of(*images):
    body = b"".join(images)
    return SIGNATURE + struct.pack("<Q", len(body)) + body


def elf(code=b"", needed=(), sections=None, kind=3, machine=62, tags=(), flags=0, abi=0):
    """One segment maps the whole file. It is for reading, not for loading."""
    sections = {**({".nv_fatbin": code} if code else {}), **(sections or {})}
    strings, entries = b"\0", list(tags)
    for name in needed:
        entries.append((1, len(strings)))
        strings += name.encode() + b"\0"
    entries += [(5, 176 + 16 * (len(entries) + 2)), (0, 0)]
    dynamic = b"".join(struct.pack("<QQ", *entry) for entry in entries)
    body, table, names = dynamic + strings, bytes(64), b"\0"
    for name in [*sections, ".shstrtab"]:
        offset, names = len(names), names + name.encode() + b"\0"
        content = sections.get(name, names)
        table += struct.pack("<II16xQQ24x", offset, 1, 176 + len(body), len(content))
        body += content
    end, count = 176 + len(body), len(sections) + 2
    header = b"\x7fELF\2\1\1\0" + bytes([abi]) + bytes(7)
    header += struct.pack("<HHI8xQQI", kind, machine, 1, 64, end, flags)
    header += struct.pack("<6H", 64, 56, 2, 64, count, count - 1)
    header += struct.pack("<II6Q", 1, 6, 0, 0, 0, end, end, 4096)
    header += struct.pack("<II6Q", 2, 6, 176, 176, 176, len(dynamic), len(dynamic), 8)
    return header + body + table


def pe(code, needed=(), section=b".nv_fatb", last_section=b".reloc"):
    table, names = b"", b""
    for name in needed:
        table += struct.pack("<12xI4x", 0x1000 + 20 * (len(needed) + 1) + len(names))
        names += name.encode() + b"\0"
    imports = table + bytes(20) + names
    head = b"MZ" + bytes(58) + struct.pack("<I", 64) + b"PE\0\0"
    head += struct.pack("<HH12xHH", 0x8664, 3, 240, 0x2022)
    head += struct.pack("<H118xII112x", 0x20B, 0x1000, len(imports))
    head += struct.pack("<8s4I16x", b".idata", len(imports), 0x1000, len(imports), 512)
    head += struct.pack("<8s4I16x", section, len(code), 0x2000, len(code) + 100, 1024)
    head += struct.pack("<8s4I16x", last_section, 16, 0x3000, 16, 1024 + len(code))
    return head.ljust(512, b"\0") + imports.ljust(512, b"\0") + code + bytes(100)


def static_library(*members):
    return b"!<arch>\n" + b"".join(
        f"{'a.o/':48}{len(member):<10}`\n".encode() + member + b"\n" * (len(member) % 2)
        for member in members
    )


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def wheel(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def virtual_environment(folder):
    """Returns its site-packages. Its interpreter is an empty file, which could never be run."""
    write(folder / "pyvenv.cfg", b"include-system-site-packages = false\n")
    write(folder / "bin" / "python", b"")
    site = folder / "lib" / "python3.12" / "site-packages"
    site.mkdir(parents=True)
    return site


def install(site, name, files, version="1.0", requires=(), installer="pip"):
    """Does what pip does, overwriting included."""
    record = ""
    for path, content in files.items():
        write(site / path, content)
        record += f"{path},sha256=x,{len(content)}\r\n"
    metadata = f"Name: {name}\nVersion: {version}\n"
    metadata += "".join(f"Requires-Dist: {one}\n" for one in requires)
    info = site / f"{name.replace('-', '_')}-{version}.dist-info"
    write(info / "METADATA", metadata.encode())
    write(info / "RECORD", record.encode())
    write(info / "INSTALLER", f"{installer}\n".encode())
    return info


def compiler(release):
    """A file with the banner by which NVIDIA's compilers give their release."""
    banner = f"Cuda compilation tools, release {release}, V{release}.1\0".encode()
    return elf(sections={".rodata": banner + bytes(99)})
