"""What was written for release 1.0 still works."""

import re

import pytest

from support.bindings import COMPAT, LIBRARY, c_functions, needs_plain_build, python
from support.command import run, whichgpu
from support.paths import BUILD, REPOSITORY


def expect_pinned_answers(result, saved):
    assert (result.status, result.err) == (0, "")
    assert result.out == (COMPAT / "expected.txt").read_text()
    listed = whichgpu("list", "--json", "--from", COMPAT / "machine.json").json
    assert whichgpu("list", "--json", "--from", saved).json == listed


@pytest.mark.parametrize("client", ["client_c", "client_cpp"])
def test_compiled_client(client, tmp_path):
    saved = tmp_path / "saved.json"
    expect_pinned_answers(run([BUILD / "tests" / client, saved], cwd=COMPAT), saved)


@needs_plain_build
def test_python_client(tmp_path):
    saved = tmp_path / "saved.json"
    expect_pinned_answers(python("client.py", saved, cwd=COMPAT), saved)


def exported():
    """Each symbol that the library defines, as NAME@@NODE."""
    lines = run(["nm", "--dynamic", "--defined-only", LIBRARY]).out.splitlines()
    return [name for _, kind, name in map(str.split, lines) if kind != "A"]


def test_c_exports_are_the_pinned_ones_and_those_of_the_header():
    declared = c_functions()
    found = []
    for symbol in exported():
        if not symbol.startswith("_Z"):
            result, parameters = declared.pop(symbol.partition("@")[0])
            found.append(f"{symbol} {result} ({', '.join(parameters)})")
    assert not declared
    assert sorted(found) == sorted((COMPAT / "exports.txt").read_text().splitlines())


def test_cpp_exports_are_only_the_public_names_and_carry_the_release():
    release = whichgpu("--version").out.split()[1].rpartition(".")[0]
    symbols = [symbol.split("@@") for symbol in exported() if symbol.startswith("_Z")]
    assert {node for _, node in symbols} == {f"WHICHGPU_CXX_{release}"}

    headers = "".join(file.read_text() for file in (REPOSITORY / "include").rglob("*.hpp"))
    public = {
        re.search(r"(\w+) ?[({:](?![:\w]*>)", re.sub(r"\w+::", "", declaration))[1]
        for declaration in re.findall(r"WHICHGPU_API ([^;]+)", headers)
    }
    demangled = run(["c++filt", "--no-params", *(name for name, _ in symbols)]).out.splitlines()
    names = {re.fullmatch(r"(?:[a-z ]+ for )?whichgpu::(\w+).*", name)[1] for name in demangled}
    assert names == public


def test_soname_and_needed_libraries():
    dynamic = run(["readelf", "--dynamic", LIBRARY]).out
    assert "Library soname: [libwhichgpu.so.1]" in dynamic
    needed = set(re.findall(r"Shared library: \[(lib[^.]+)", dynamic))
    system = {"libc", "libm", "libdl", "libpthread", "librt", "libstdc++", "libgcc_s"}
    assert "libc" in needed
    assert {name for name in needed if not name.endswith("san")} <= system


def test_the_umbrella_header_reaches_every_other():
    folder = REPOSITORY / "include" / "whichgpu"
    headers = {file.name: file.read_text() for file in folder.glob("*.hpp")}
    included = set(re.findall(r'#include "whichgpu/(\w+\.hpp)"', "".join(headers.values())))
    assert set(headers) - included == {"whichgpu.hpp"}
