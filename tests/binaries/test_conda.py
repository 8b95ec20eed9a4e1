"""Packages that conda installed, and the records that it keeps. All files are constructed."""

import json

import pytest

from support.binaries import container, elf, install, write

FITS = container("sm_80") * 4


def conda_package(site, name, build, files, depends=()):
    prefix = site.parents[2]
    for path, content in files.items():
        write(prefix / path, content)
    record = json.dumps({"depends": list(depends), "files": list(files)})
    write(prefix / f"conda-meta/{name}-1.0-{build}.json", record.encode())


def conda_module(site, name, build, files, depends=(), conda_name=None):
    info = install(site, name, {f"{name}/__init__.py": b""}, installer="conda")
    own = {str((info / "WHEEL").relative_to(site.parents[2])): b"Tag: py3-none-win_amd64\n"}
    conda_package(site, conda_name or name, build, own | files, depends)


@pytest.mark.parametrize(
    ("build", "code", "verdict"),
    [("cuda120_0", FITS, "compatible"), ("cpu_0", b"", "incompatible")],
)
def test_condas_record_in_place_of_stale_metadata(ask, site, build, code, verdict):
    conda_package(site, "libtrees", build, {"lib/libtrees.so": elf(code)})
    conda_module(site, "trees", build, {}, ["libtrees 1.0", "__cuda"], "py-trees")
    assert ask("trees").verdict == verdict
    (site.parents[2] / f"conda-meta/libtrees-1.0-{build}.json").unlink()
    assert verdict == "incompatible" or "requirement-unmet" in ask("trees").findings


def nvrtc(link, folder, release):
    texts = f"Cuda compilation tools, release {release}, V1\\0libnvrtc-builtins.so.{release}"
    source = f'const char texts[200] = "{texts}"; void nvrtcGetPTX() {{}} void nvrtcGetCUBIN() {{}}'
    link(folder / f"libnvrtc-builtins.so.{release}")
    return link(folder / "libnvrtc.so.13", source=source)


@pytest.mark.parametrize(
    ("call", "release", "codes"),
    [
        ("nvrtcGetPTX", "12.8", []),
        ("nvrtcGetPTX", "13.2", ["ptx-too-new"]),
        ("nvrtcGetCUBIN", "13.2", []),
    ],
)
def test_a_conda_plugin_that_compiles_with_nvrtc(ask, site, link, call, release, codes):
    lib = site.parents[2] / "lib"
    source = f"void {call}(); void run() {{ {call}(); }}"
    flags = ("-shared", "-Wl,-rpath,$ORIGIN/..")
    plugin = link(lib / "plugins/libSimCUDA.so", b"", [nvrtc(link, lib, release)], source, flags)
    files = {"lib/plugins/libSimCUDA.so": plugin.read_bytes()}
    conda_module(site, "sim", "py312_0", files, ["cuda-nvrtc >=13"])
    answer = ask("sim")
    assert (answer.verdict, list(answer.findings)) == (
        "incompatible" if codes else "compatible",
        codes,
    )
    (lib / f"libnvrtc-builtins.so.{release}").unlink()
    assert "libnvrtc-builtins" in ask("sim").findings["library-missing"]["summary"]
