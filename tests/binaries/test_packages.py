"""Packages that work through others, mixed installs, and their fixes. All are constructed."""

import re
from pathlib import Path

import pytest

from support.binaries import compiler, container, elf, install, pe, wheel, write
from support.catalogue import newest
from support.command import whichgpu

FITS = container("sm_80")


def extension(link, tmp_path, library, function):
    source = f"void {function}(); void f() {{ {function}(); }}"
    return link(tmp_path / "_C.so", FITS, [library], source).read_bytes()


def test_a_package_answers_through_what_it_requires(ask, site, torch):
    torch()
    install(site, "layers", {"layers/__init__.py": b""}, requires=["torch>=2", "models"])
    install(site, "models", {"models/__init__.py": b""}, requires=["layers"])
    install(site, "transformers", {"transformers/__init__.py": b""})
    for name in ("layers", "models", "transformers"):
        assert (ask(name).verdict, ask(name).json["targets"][0]["through"]) == (
            "compatible",
            ["torch"],
        )
        refused = ask(name, gpu="12.0")
        assert refused.findings["no-device-code"]["summary"].startswith("torch 2.4.1")
        assert "gencode" not in refused.text


def test_a_package_with_no_framework_under_it(ask, site):
    install(site, "transformers", {"transformers/__init__.py": b""})
    assert (ask("transformers").verdict, ask("transformers").commands) == (
        "incompatible",
        [f"pip install 'torch=={newest('torch')}'"],
    )


def test_a_cpu_build_beside_the_real_worker_does_not_count(ask, site, torch):
    install(site, "onnxruntime", {"onnxruntime/core.so": elf()})
    install(site, "speech", {"speech/__init__.py": b""}, requires=["onnxruntime", "torch"])
    assert "cpu-only-build" in ask("speech").findings
    torch()
    assert ask("speech").verdict == "compatible"


@pytest.mark.parametrize(
    ("function", "required", "verdict", "severity"),
    [
        ("_ZN2at3addEv", "torch==2.4.1", "compatible", None),
        ("_ZN2at3addEv", "torch==2.4.0", "compatible", "warning"),
        ("_ZN2at3addEv", "torch (==2.5.1)", "incompatible", "error"),
        ("_ZN2at5newerEv", "torch", "incompatible", "error"),
    ],
)
def test_an_extension_for_another_torch(
    ask, link, site, torch, tmp_path, function, required, verdict, severity
):
    files = {"vision/_C.so": extension(link, tmp_path, torch(), function)}
    install(site, "vision", files, requires=[required])
    found = ask("vision")
    assert found.verdict == verdict
    assert found.findings.get("built-for-other-version", {}).get("severity") == severity
    # The catalogue lacks the extension, so only its pin can tell what would fit.
    pin = re.sub("[ ()]", "", required)
    assert found.commands == ([f"pip install '{pin}'"] if severity and "==" in pin else [])


def test_a_plugin_of_another_version_than_its_library(ask, site):
    install(site, "jaxlib", {"jaxlib/core.so": elf()}, "0.10.2")
    install(site, "jax-cuda12-plugin", {"plugin/k.so": elf(FITS)}, "0.9.0")
    mismatch = ask("jaxlib").findings["built-for-other-version"]
    assert mismatch["commands"] == ["pip install 'jax-cuda12-plugin==0.10.2'"]


def test_any_two_packages_that_share_a_library(ask, site):
    install(site, "first", {"shared/k.so": elf(FITS)})
    install(site, "second", {"shared/k.so": elf(FITS * 2)})
    assert ask("first").commands == ["pip uninstall first second -y", "pip install 'first==1.0'"]


@pytest.mark.parametrize("binary", [elf(FITS, machine=21), pe(FITS)], ids=["processor", "system"])
def test_an_install_for_another_platform(ask, site, binary):
    install(site, "p", {"p/k.so": binary})
    assert (ask("p").verdict, list(ask("p").findings)) == ("incompatible", ["wrong-platform"])


def test_a_wheel_is_refused_for_a_system_that_is_named(ask, tmp_path):
    members = {"p/k.dll": pe(FITS), "p-1.dist-info/WHEEL": b"Tag: cp312-cp312-win_amd64\r\n"}
    path = wheel(tmp_path / "p.whl", members)
    assert ask(path, "--os", "windows").findings == {}
    assert ask(path, "--os", "linux").verdict == "incompatible"
    assert (ask(path).verdict, list(ask(path).findings)) == ("compatible", ["wrong-platform"])


@pytest.mark.parametrize(
    ("library", "title", "verdict"),
    [
        ("libamdhip64.so.6", "ROCm", "incompatible"),
        ("libsycl.so.8", "oneAPI", "incompatible"),
        ("DirectML.dll", "DirectML", "unknown"),
    ],
)
def test_a_build_for_another_vendor_says_so(ask, tmp_path, library, title, verdict):
    found = ask(write(tmp_path / "k.so", elf(needed=[library])))
    assert (found.verdict, title in found.text) == (verdict, True)
    assert not re.search("needs (one from )?NVIDIA", found.text)


@pytest.mark.parametrize("gpu", ["7.5", "8.6"])
def test_a_wheel_and_its_folder_agree_on_loose_ptx(ask, site, tmp_path, gpu):
    files = {"p/k.ptx": b".version 8.0\n.target sm_80\n.address_size 64\n"}
    write(tmp_path / "folder/p/k.ptx", files["p/k.ptx"])
    install(site, "p", files)
    targets = wheel(tmp_path / "p.whl", files), tmp_path / "folder", "p"
    expected = "compatible" if gpu == "8.6" else "incompatible"
    assert {ask(target, gpu=gpu).verdict for target in targets} == {expected}


@pytest.mark.parametrize(
    ("installer", "active", "expected"),
    [
        ("pip", True, "pip install 'torch==2.8.0'"),
        ("uv", True, "uv pip install 'torch==2.8.0'"),
        ("pip", False, "{python} -m pip install 'torch==2.8.0'"),
        ("uv", False, "uv pip install 'torch==2.8.0' --python {python}"),
    ],
)
def test_commands_suit_the_installer(ask, site, torch, installer, active, expected):
    torch(installer=installer)
    python = site.parents[2] / "bin/python"
    found = (
        ask("torch", "--pypi-only", gpu="12.0")
        if active
        else ask("torch", "--pypi-only", "--python", python, gpu="12.0", VIRTUAL_ENV=None)
    )
    assert found.commands[-1] == expected.format(python=python)


def test_the_build_on_offer_fits_the_driver_too(ask, torch):
    torch()
    machine = {"gpu": "12.0", "driver": "570.26"}
    assert "'torch==2.7.1+cu128' --index-url" in ask("torch", **machine).commands[-1]
    assert ask("torch", "--pypi-only", **machine).commands[-1] == "pip install 'torch==2.8.0'"


def test_a_name_stays_one_word_in_a_command(ask, site):
    install(site, "p", {"shared/k.so": elf(FITS)}, "1;touch x")
    install(site, "q", {"shared/k.so": elf(FITS * 2)})
    assert ask("p").commands[-1] == "pip install 'p==1;touch x'"


def test_there_is_one_driver_answer(ask, link, tmp_path):
    runtime = link(tmp_path / "elsewhere/libcudart.so.13")
    found = ask(
        link(tmp_path / "k.so", container("sm_120"), [runtime]), gpu="12.0", driver="535.104.05"
    )
    fixes = [one["fix"] for one in found.json["verdicts"][0]["findings"]]
    assert {re.search(r"driver (\d+)", fix)[1] for fix in fixes} == {"580"}


@pytest.mark.parametrize("variable", ["LD_LIBRARY_PATH", "LD_PRELOAD"])
def test_the_place_that_a_library_came_from_is_blamed(ask, link, site, tmp_path, variable):
    ours = link(site / "nvidia/nvjitlink/lib/libnvJitLink.so.12")
    theirs = link(tmp_path / "old/libnvJitLink.so.12", source="char padding[9000] = {1};")
    install(site, "p", {"p/k.so": link(tmp_path / "k.so", FITS, [ours]).read_bytes()})
    found = ask("p", **{variable: theirs if variable == "LD_PRELOAD" else theirs.parent})
    assert f"through {variable}" in found.findings["conflicting-packages"]["summary"]


def test_fail_on_takes_only_its_two_words():
    result = whichgpu("check", "cuda12", "--gpu", "8.6", "--fail-on", "warning")
    assert (result.status, "incompatible" in result.err, "partial" in result.err) == (2, True, True)


@pytest.mark.parametrize(
    ("numpy", "commands"), [("2.4.6", []), ("2.5.0", ["pip install 'numpy<2.5'"])]
)
def test_a_version_that_is_known_to_break_a_package(ask, site, numpy, commands):
    write(site / "nvidia/cu13/lib/libnvvm.so.4", compiler("12.9"))
    install(site, "numba", {"numba/core.so": elf()})
    install(site, "numba-cuda", {"numba_cuda/__init__.py": b""}, "0.30.4")
    install(site, "numpy", {}, numpy)
    assert (ask("numba").commands, ask("numba").status) == (commands, len(commands))


@pytest.mark.parametrize(("numpy", "pins"), [("2.4.6", ""), ("2.5.0", " 'numpy<2.5'")])
def test_a_plan_avoids_a_known_break_of_what_it_installs(ask, site, numpy, pins):
    if list(Path("/usr/local/cuda/nvvm/lib64").glob("libnvvm.so*")):
        pytest.skip("numba would take this machine's toolkit")
    install(site, "numba", {"numba/core.so": elf()})
    install(site, "numpy", {}, numpy)
    assert ask("numba").commands == [f"pip install 'numba-cuda[cu12]'{pins}"]


def test_a_client_that_shows_only_the_fix_still_gets_the_commands(ask, site):
    install(site, "transformers", {"transformers/__init__.py": b""})
    assert "pip install 'torch==" in ask("transformers").findings["library-missing"]["fix"]
    assert ask("transformers").text.count("pip install 'torch==") == 1


@pytest.mark.parametrize(
    ("library", "is_a_sign"),
    [
        ("libicudata.so.72", False),
        ("libbarracuda.so.1", False),
        ("libcudaless.so", False),
        ("libggml-cuda.so", True),
        ("libtorch_cuda.so", True),
    ],
)
def test_a_librarys_name_is_matched_by_whole_words(ask, link, tmp_path, library, is_a_sign):
    needs, flags = [link(tmp_path / library)], ["-Wl,-rpath,$ORIGIN"]
    found = ask(link(tmp_path / "tool", needs=needs, source="int main() {}", flags=flags))
    assert list(found.findings) == ["undetermined" if is_a_sign else "cpu-only-build"]


@pytest.mark.parametrize("installer", ["pip", "uv"])
@pytest.mark.parametrize(
    "files",
    [{"p/k.so": elf(container("sm_60"))}, {"p/k.so": elf(FITS, machine=21)}],
    ids=["too old", "another processor"],
)
def test_a_package_whose_other_builds_are_unknown_gets_no_command(ask, site, files, installer):
    install(site, "p", files, installer=installer)
    assert (ask("p").verdict, ask("p").commands) == ("incompatible", [])
