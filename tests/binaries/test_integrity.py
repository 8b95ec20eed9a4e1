"""A yes needs a whole install. All files are constructed."""

import json
import random
import shutil

import pytest

from support.binaries import container, elf, install, write

FITS = container("sm_80") * 4


@pytest.fixture
def engine(site, link):
    """A package whose module links one library, which links another that holds the GPU code."""

    def install_engine(requires=(), start="from engine._C import run\n", **options):
        folder = site / "engine"
        flags = ("-shared", "-Wl,-rpath,$ORIGIN")
        kernels = link(folder / "libkernels.so", FITS * 50)
        glue = link(folder / "libglue.so", needs=[kernels], flags=flags)
        module = link(folder / "_C.cpython-312-x86_64-linux-gnu.so", needs=[glue], flags=flags)
        files = {f"engine/{one.name}": one.read_bytes() for one in (kernels, glue, module)}
        files |= {"engine/__init__.py": start.encode(), "engine/codec.so": elf()}
        files |= {"engine/tests/sample.so": elf()}
        install(site, "engine", files, requires=requires, **options)
        return folder

    return install_engine


HARMS = {
    "is gone": lambda path: path.unlink(),
    "is empty": lambda path: path.write_bytes(b""),
    "is cut short": lambda path: path.write_bytes(path.read_bytes()[:150]),
}


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize(
    ("file", "verdict"),
    [
        ("libkernels.so", "incompatible"),
        ("libglue.so", "incompatible"),
        ("_C.cpython-312-x86_64-linux-gnu.so", "incompatible"),
        ("codec.so", "unknown"),
    ],
)
def test_a_damaged_file_is_the_one_cause(ask, engine, file, harm, verdict):
    folder = engine()
    assert ask("engine").verdict == "compatible"
    HARMS[harm](folder / file)
    answer = ask("engine")
    (finding,) = answer.json["verdicts"][0]["findings"]
    assert (answer.verdict, finding["code"]) == (verdict, "install-damaged")
    assert finding["summary"].startswith(f"engine 1.0 is damaged: {file} {harm}")


def test_a_renamed_folder(ask, engine):
    folder = engine()
    folder.rename(folder.with_name("~ngine"))
    answer = ask("engine")
    assert (answer.verdict, list(answer.findings)) == ("incompatible", ["install-damaged"])


def test_what_installers_and_slimming_do_is_no_damage(ask, engine, site):
    folder = engine()
    (folder / "tests/sample.so").unlink()
    with (folder / "libglue.so").open("ab") as patched:
        patched.write(bytes(4096))
    shutil.copytree(site / "engine-1.0.dist-info", site / "~ngine-0.9.dist-info")
    answer = ask("engine")
    assert (answer.verdict, answer.findings) == ("compatible", {})


def test_damage_in_one_package_stops_no_other(ask, engine, site):
    engine()
    install(site, "science", {"science/fft.so": elf()})
    HARMS["is cut short"](site / "science/fft.so")
    assert [(one["target"], one["verdict"]) for one in ask().json["verdicts"]] == [
        ("engine", "compatible")
    ]


@pytest.mark.parametrize("harm", HARMS)
def test_a_damaged_wheel_of_nvidias_is_not_called_missing(ask, site, harm):
    library = "nvidia/cublas/lib/libcublas.so.12"
    install(site, "nvidia-cublas-cu12", {library: elf(FITS)}, "12.1.3.1")
    module = elf(FITS, ["libcublas.so.12"])
    install(site, "engine", {"engine/_C.abi3.so": module}, requires=["nvidia-cublas-cu12"])
    HARMS[harm](site / library)
    answer = ask("engine")
    again = "pip install 'nvidia-cublas-cu12==12.1.3.1' --force-reinstall --no-deps"
    assert (answer.verdict, answer.commands) == ("incompatible", [again])
    assert answer.findings["install-damaged"]["summary"].startswith("nvidia-cublas-cu12 12.1.3.1")


@pytest.mark.parametrize(("listed", "verdict"), [(True, "unknown"), (False, "compatible")])
def test_condas_record_governs_its_packages(ask, engine, site, listed, verdict):
    folder = engine(requires=["absent"], installer="conda")
    prefix = site.parents[2]
    files = [site / "engine-1.0.dist-info/METADATA", *([folder / "codec.so"] if listed else [])]
    record = {"files": [str(file.relative_to(prefix)) for file in files]}
    write(prefix / "conda-meta/engine-1.0-0.json", json.dumps(record).encode())
    (folder / "codec.so").unlink()
    assert ask("engine").verdict == verdict


@pytest.mark.parametrize(
    ("start", "verdict"),
    [
        ("import os\n", "unknown"),
        ("import helper_kit.text as text\n", "incompatible"),
        ("from helper_kit import text\r\n", "incompatible"),
        ("import helper_kitchen\n", "unknown"),
        ("try:\n    import helper_kit\nexcept ImportError:\n    pass\n", "unknown"),
        ('"""Use it so:\nimport helper_kit\n"""\n', "unknown"),
    ],
)
def test_an_absent_requirement(ask, engine, site, start, verdict):
    engine(["helper-kit>=2", "docs-kit; extra == 'docs'", "old; python_version < '3'"], start)
    write(site / "helper_kitchen.py", b"")
    answer = ask("engine")
    assert (answer.verdict, list(answer.findings)) == (verdict, ["requirement-unmet"])
    assert answer.commands == ["pip install 'helper-kit>=2'"]
    install(site, "helper-kit", {"helper_kit/__init__.py": b""}, "2.0")
    assert ask("engine").verdict == "compatible"


@pytest.mark.parametrize(
    ("required", "installed", "module", "verdict"),
    [
        ("opencv-python", "opencv-python-headless", "cv2", "compatible"),
        ("opencv-python-headless", "opencv-contrib-python", "cv2", "compatible"),
        ("pillow", "pillow-simd", "PIL", "compatible"),
        ("soundkit", "forked-soundkit", "soundkit", "compatible"),
        ("typing-extensions", "typing-inspection", "typing_inspection", "unknown"),
        ("python-dateutil", "python-dotenv", "dotenv", "unknown"),
        ("scikit-learn", "scikit-image", "skimage", "unknown"),
        ("numpy", "numpy-quaternion", "quaternion", "unknown"),
    ],
)
def test_any_provider_of_the_module_will_do(
    ask, engine, site, required, installed, module, verdict
):
    engine([required])
    install(site, installed, {f"{module}/__init__.py": b""})
    assert ask("engine").verdict == verdict


@pytest.mark.parametrize(
    ("required", "verdict"),
    [
        ("cuda-pathfinder", "unknown"),
        ("cuda-bindings", "unknown"),
        ("nvidia-ml-py", "unknown"),
        ("nvidia-cublas-cu12", "compatible"),
        ("cuda-toolkit", "compatible"),
    ],
)
def test_of_nvidias_wheels_only_libraries_may_come_from_elsewhere(ask, engine, required, verdict):
    engine([required])
    answer = ask("engine")
    commands = [f"pip install {required}"] if verdict == "unknown" else []
    assert (answer.verdict, answer.commands) == (verdict, commands)


def test_an_absent_module_of_nvidias_that_is_always_imported(ask, engine, site):
    engine(["nvidia-ml-py"], "import pynvml\n")
    assert ask("engine").verdict == "incompatible"
    install(site, "nvidia-ml-py3", {"pynvml.py": b""})
    assert ask("engine").verdict == "compatible"


def test_a_requirement_of_a_requirement(ask, engine, site):
    engine(["hub"])
    install(site, "hub", {"hub/__init__.py": b""}, requires=["http-kit", "engine"])
    answer = ask("engine")
    assert (answer.verdict, answer.commands) == ("unknown", ["pip install http-kit"])
    assert "`--try`" in answer.findings["requirement-unmet"]["fix"]


@pytest.fixture
def jax(site):
    install(site, "jax", {"jax/__init__.py": b""}, "0.4.20", ["jaxlib"])
    install(site, "jaxlib", {"jaxlib/__init__.py": b"", "jaxlib/xla.so": elf()}, "0.4.20")
    stems = "cudart.so.12 cublas.so.12 cublasLt.so.12 cufft.so.11 cupti.so.12 cusparse.so.12"
    for stem in [*stems.split(), "cudnn.so.8", "cusolver.so.11"]:
        write(site / f"libraries/lib{stem}", elf())
    write(site / "nvidia/cuda_nvcc/bin/ptxas", b"")
    write(site / "nvidia/cuda_nvcc/nvvm/libdevice/libdevice.10.bc", b"")
    plugin = {"jax_cuda12_plugin/_solver.so": elf(FITS)}
    install(site, "jax-cuda12-plugin", plugin, "0.4.20", ["jax-cuda12-pjrt==0.4.20"])
    return install(site, "jax-cuda12-pjrt", {"jax_plugins/xla_cuda.so": elf(FITS)}, "0.4.20")


@pytest.mark.parametrize(
    ("variables", "codes"),
    [
        ({}, []),
        ({"JAX_PLATFORMS": "cpu"}, ["cpu-selected"]),
        ({"JAX_PLATFORMS": "cpu,cuda"}, ["cpu-selected"]),
        ({"JAX_PLATFORM_NAME": "cpu"}, ["cpu-selected"]),
        ({"JAX_PLATFORMS": "cuda,cpu"}, []),
        ({"JAX_PLATFORMS": ""}, []),
    ],
)
def test_a_variable_that_sends_it_to_the_cpu(ask, site, jax, variables, codes):
    answer = ask("jax", LD_LIBRARY_PATH=site / "libraries", **variables)
    assert list(answer.findings) == codes
    assert answer.verdict == ("incompatible" if codes else "compatible")


def test_a_plugin_that_is_not_installed(ask, site, jax):
    shutil.rmtree(jax)
    answer = ask("jax", LD_LIBRARY_PATH=site / "libraries")
    assert answer.verdict == "incompatible"
    assert answer.commands == ["pip install 'jax-cuda12-pjrt==0.4.20'"]


def test_a_part_whose_folder_is_gone(ask, site, jax):
    shutil.rmtree(site / "jaxlib")
    answer = ask("jax", LD_LIBRARY_PATH=site / "libraries")
    assert (answer.verdict, list(answer.findings)) == ("incompatible", ["install-damaged"])


@pytest.mark.parametrize(("has", "verdict"), [("ncclResume", "compatible"), ("x", "incompatible")])
def test_a_library_of_nvidias_that_lacks_a_symbol(ask, site, link, has, verdict):
    """As in pytorch/pytorch#186591, where NCCL's wheel for CUDA 12 had overwritten that for 13."""
    nccl = link(site / "nvidia/nccl/lib/libnccl.so.2", source=f"void {has}() {{}}")
    source = "void ncclResume(); void run() { ncclResume(); }"
    flags = ("-shared", "-Wl,-rpath,$ORIGIN/../nvidia/nccl/lib")
    module = link(site / "engine/_C.abi3.so", FITS, [nccl], source, flags)
    install(site, "engine", {"engine/_C.abi3.so": module.read_bytes()})
    answer = ask("engine")
    assert answer.verdict == verdict
    assert ("needs ncclResume" in answer.text) == (verdict == "incompatible")


@pytest.mark.parametrize("seed", range(8))
def test_no_damage_ends_the_check_or_leaves_a_yes(ask, engine, seed):
    chance = random.Random(seed)
    for library in chance.sample(sorted(engine().glob("*.so")), chance.randint(1, 3)):
        whole = library.read_bytes()
        library.write_bytes(whole[: chance.randrange(len(whole))])
    answer = ask("engine")
    assert answer.verdict in ("incompatible", "unknown")
    assert list(answer.findings) == ["install-damaged"]


@pytest.mark.parametrize(
    ("start", "settings", "files", "verdict"),
    [
        ("import hub.settings\n", "import os, yaml\n", [], "incompatible"),
        ("import hub\n", "import yaml\n", [], "unknown"),
        ("import hub.settings\n", "import os, _ssl, winreg\n", [], "unknown"),
        ("import hub.settings\n", "import yaml\n", ["hub/vendored/yaml/__init__.py"], "unknown"),
    ],
)
def test_an_import_that_ends_at_no_module(ask, engine, site, start, settings, files, verdict):
    engine(["hub"], start)
    sources = {"hub/__init__.py": b"", "hub/settings.py": settings.encode()}
    install(site, "hub", sources | dict.fromkeys(files, b""), requires=["PyYAML"])
    answer = ask("engine")
    assert (answer.verdict, list(answer.findings)) == (verdict, ["requirement-unmet"])


def test_the_only_library_for_the_gpu_is_gone(ask, site):
    files = {"chat/libchat.so": elf() + bytes(99999), "chat/libchat-cuda.so": elf(FITS)}
    install(site, "chat", files)
    (site / "chat/libchat-cuda.so").unlink()
    assert (ask("chat").verdict, list(ask("chat").findings)) == (
        "incompatible",
        ["install-damaged"],
    )


def test_damage_in_the_package_that_was_the_way_to_the_gpu(ask, site):
    install(site, "gfx", {"gfx/__init__.py": b"", "gfx/libnative.so": elf()})
    install(site, "scenes", {"scenes/__init__.py": b"import gfx\n"}, requires=["gfx"])
    (site / "gfx/libnative.so").unlink()
    answer = ask("scenes")
    assert (answer.verdict, list(answer.findings)) == ("incompatible", ["install-damaged"])


def test_a_damaged_library_that_only_python_loads(ask, engine, site):
    engine(["libcore-cu12"])
    install(site, "libcore-cu12", {"libcore/lib64/libcore.so": elf(FITS)})
    HARMS["is cut short"](site / "libcore/lib64/libcore.so")
    answer = ask("engine")
    assert (answer.verdict, list(answer.findings)) == ("incompatible", ["install-damaged"])


@pytest.mark.parametrize("harm", ["is gone", "is cut short"])
def test_the_program_of_a_conda_package(ask, site, harm):
    prefix = site.parents[2]
    files = [write(prefix / name, elf(FITS)) for name in ("bin/scan", "lib/libscan.so")]
    record = {"files": [str(file.relative_to(prefix)) for file in files]}
    write(prefix / "conda-meta/scan-1.0-cuda_0.json", json.dumps(record).encode())
    assert ask("scan").verdict == "compatible"
    HARMS[harm](files[0])
    assert f"scan 1.0 is damaged: scan {harm}" in ask("scan").text


def test_a_module_that_is_gone_from_a_shared_folder(ask, site):
    files = {"physics/fast/__init__.py": b"from physics.core import step\n"}
    install(
        site, "physics-fast", files | {"physics/fast/k.so": elf(FITS)}, requires=["physics-core"]
    )
    assert ask("physics-fast").verdict == "incompatible"


@pytest.mark.parametrize(("has", "verdict"), [("4take", "compatible"), ("4give", "incompatible")])
def test_another_packages_library_that_lacks_a_symbol(ask, site, link, has, verdict):
    pool = link(site / "pool/lib64/libpool.so", source=f"void _ZN4pool{has}Ev() {{}}")
    install(site, "pool", {"pool/lib64/libpool.so": pool.read_bytes()})
    source = "void _ZN4pool4takeEv(); void run() { _ZN4pool4takeEv(); }"
    module = link(site / "ranker/_C.abi3.so", FITS, [pool], source)
    install(site, "ranker", {"ranker/_C.abi3.so": module.read_bytes()}, requires=["pool"])
    assert ask("ranker").verdict == verdict


@pytest.mark.parametrize(
    ("start", "verdict"), [("", "compatible"), ("from . import _fft\n", "incompatible")]
)
def test_a_small_module_that_lacks_a_library(ask, site, start, verdict):
    files = {"md/_core.abi3.so": elf(FITS), "md/_fft.abi3.so": elf(FITS, ["libfastfft.so.3"])}
    install(site, "md", files | {"md/__init__.py": start.encode()})
    assert ask("md").verdict == verdict


def test_a_conda_program_that_lacks_a_library(ask, site):
    prefix = site.parents[2]
    files = {"bin/film": elf(needed=["libcodec.so.1"]), "lib/libfilm.so": elf(needed=["libuse.so"])}
    for name, content in (files | {"lib/libuse.so": elf()}).items():
        write(prefix / name, content)
    write(prefix / "conda-meta/film-1.0-0.json", json.dumps({"files": list(files)}).encode())
    answer = ask("film", LD_LIBRARY_PATH=prefix / "lib")
    assert (answer.verdict, list(answer.findings)) == ("incompatible", ["library-missing"])


@pytest.mark.parametrize(
    ("start", "verdict"),
    [
        ("def moe():\n    import comms.ep\n", "partial"),
        ("import comms.ep\n", "incompatible"),
        ("", "incompatible"),
    ],
)
def test_a_required_package_that_lacks_a_symbol(ask, site, link, start, verdict):
    """As FlashInfer, whose nccl-extensions needs a later NCCL than an older torch allows."""
    install(site, "torch", {"torch/__init__.py": b"", "torch/lib/libtorch_cuda.so": elf(FITS)})
    nccl = link(site / "nvidia/nccl/lib/libnccl.so.2", source="void ncclOld() {}")
    source = "void ncclNew(); void run() { ncclNew(); }"
    flags = ("-shared", "-Wl,-rpath,$ORIGIN/../nvidia/nccl/lib")
    module = link(site / "comms/ep.abi3.so", FITS, [nccl], source, flags)
    install(site, "comms", {"comms/__init__.py": b"", "comms/ep.abi3.so": module.read_bytes()})
    files = {"attention/__init__.py": f"import torch\n{start}".encode()}
    install(site, "attention", files, requires=["torch", "comms"])
    assert ask("comms").verdict == "incompatible"
    assert ask("attention").verdict == verdict
