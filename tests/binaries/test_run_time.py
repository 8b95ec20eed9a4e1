"""Libraries, back ends and compilers that are opened at run time. All files are constructed.

The packages' versions are those that open CUDA 11, which a test machine is unlikely to have."""

from pathlib import Path

import pytest

from support.binaries import compiler, container, elf, install, write

FITS = container("sm_80")
CUDA_11 = ["cudart.so.11.0", "cublas.so.11", "cublasLt.so.11", "cufft.so.10", "cusolver.so.11"]
CUDA_11 += ["cusparse.so.11", "cudnn.so.8"]


def test_tensorflow_needs_the_libraries_that_it_opens(ask, link, site, tmp_path):
    flags = ["-shared", "-Wl,-rpath,$ORIGIN/../nvidia/all/lib"]
    core = link(tmp_path / "libtensorflow_cc.so.2", FITS, flags=flags).read_bytes()
    install(site, "tensorflow", {"tensorflow/libtensorflow_cc.so.2": core}, "2.14.0")
    found = ask("tensorflow")
    assert (found.verdict, found.commands) == (
        "incompatible",
        ["pip install 'tensorflow[and-cuda]'"],
    )
    for name in CUDA_11:
        link(site / f"nvidia/all/lib/lib{name}")
    write(site / "nvidia/cuda_nvcc/nvvm/libdevice/libdevice.10.bc", b"")
    assert (ask("tensorflow").verdict, ask("tensorflow").findings) == ("compatible", {})


def test_a_package_that_never_looks_in_wheels_needs_the_path_too(ask, link, site):
    install(site, "ctranslate2", {"ctranslate2/_ext.so": elf(FITS)}, "3.24.0")
    folder = site / "nvidia/cublas/lib"
    install_it, export = ask("ctranslate2").commands
    assert (install_it, str(folder) in export) == ("pip install nvidia-cublas-cu11", True)
    link(folder / "libcublas.so.11")
    assert ask("ctranslate2").commands == [export]
    assert ask("ctranslate2", LD_LIBRARY_PATH=folder).verdict == "compatible"


def test_an_unknown_package_that_names_a_library_is_in_doubt_without_it(ask, link, site):
    names = {".rodata": b"libcublas.so.11\0" + bytes(99)}
    install(site, "engine", {"engine/_ext.so": elf(FITS, sections=names)})
    assert ask("engine").verdict == "unknown"
    link(site / "nvidia/cublas/lib/libcublas.so.11")
    assert ask("engine").verdict == "compatible"


def test_cupy_without_one_library_is_partial_and_says_what_fails(ask, link, site):
    install(site, "cupy-cuda11x", {"cupy/core.so": elf(FITS)}, "14.0.0")
    write(site / "nvidia/all/lib/libnvrtc.so.11.2", compiler("11.8"))
    write(site / "nvidia/all/include/cuda_runtime.h", b"")
    for name in CUDA_11:
        if "cufft" not in name:
            link(site / f"nvidia/all/lib/lib{name}")
    link(site / "nvidia/all/lib/libcurand.so.10")
    found = ask("cupy-cuda11x")
    assert (found.verdict, found.status) == ("partial", 0)
    assert "Fourier transforms will fail" in found.findings["library-missing"]["summary"]
    assert ask("cupy-cuda11x", "--fail-on", "partial").status == 1


def test_cudnn_is_judged_by_its_parts(ask, link, site, tmp_path):
    folder = site / "nvidia/cudnn/lib"
    front = link(folder / "libcudnn.so.9", flags=["-shared", "-Wl,-rpath,$ORIGIN"])
    link(folder / "libcudnn_cnn.so.9", container("sm_75") * 50)
    for part in (
        "graph",
        "ops",
        "adv",
        "heuristic",
        "engines_precompiled",
        "engines_runtime_compiled",
    ):
        link(folder / f"libcudnn_{part}.so.9")
    flags = ["-shared", f"-Wl,-rpath,{folder}"]
    own = link(tmp_path / "k.so", container("sm_60 sm_75"), [front], flags=flags)
    install(site, "p", {"p/k.so": own.read_bytes()})
    assert ask("p", gpu="7.5").verdict == "compatible"
    found = ask("p", gpu="6.1")
    assert (found.verdict, found.commands) == (
        "partial",
        ["pip install 'nvidia-cudnn-cu12==9.10.2.21'"],
    )
    assert "convolutions" in found.findings["no-device-code"]["summary"]


def test_a_back_end_decides_however_well_cublas_covers_the_gpu(ask, link, tmp_path):
    flags = ["-Wl,-rpath,$ORIGIN"]
    cublas = link(tmp_path / "libcublas.so.12", container("sm_75 sm_80") * 99)
    ggml = link(tmp_path / "libggml.so.0")
    program = link(tmp_path / "server", needs=[ggml], source="int main() {}", flags=flags)
    assert "cpu-only-build" in ask(program).findings
    link(tmp_path / "libggml-cuda.so", FITS, [cublas], flags=["-shared", *flags])
    assert [ask(program, gpu=gpu).verdict for gpu in ("7.5", "8.6")] == [
        "incompatible",
        "compatible",
    ]


def test_one_of_ollamas_back_ends_is_enough(ask, link, tmp_path):
    program = link(tmp_path / "bin/ollama", source="int main() {}", flags=[])
    for folder, code in (("cuda_v12", container("sm_60") * 2), ("cuda_v13", FITS * 50)):
        link(tmp_path / "lib/ollama" / folder / "libggml-cuda.so", code)
    verdicts = [ask(program, gpu=gpu).verdict for gpu in ("5.2", "6.1", "8.6")]
    assert verdicts == ["incompatible", "compatible", "compatible"]
    assert ask(program, gpu="6.1", OLLAMA_LLM_LIBRARY="cuda_v13").verdict == "incompatible"


def test_bitsandbytes_is_judged_by_the_file_that_it_picks(ask, site, torch):
    torch(code=container("sm_80 sm_90"))
    builds = {"121": elf(FITS), "128": elf(container("sm_80 sm_90"))}
    files = {f"bitsandbytes/libbitsandbytes_cuda{name}.so": one for name, one in builds.items()}
    install(site, "bitsandbytes", files, "0.45.0")
    assert ask("bitsandbytes", gpu="9.0").verdict == "incompatible"
    assert ask("bitsandbytes", gpu="9.0", BNB_CUDA_VERSION="128").verdict == "compatible"
    assert "cuda124" in ask("bitsandbytes", BNB_CUDA_VERSION="124").text


@pytest.mark.parametrize(
    ("release", "gpu", "driver", "expected"),
    [
        ("12.4", "8.6", "535.104.05", None),
        ("12.4", "12.0", "580.95.05", "no-device-code"),
        ("12.8", "12.0", "580.95.05", None),
        ("13.0", "7.0", "580.95.05", "no-device-code"),
        ("13.0", "8.6", "570.26", "driver-too-old"),
        ("12.4", "6.1", "580.95.05", "architecture-unsupported"),
    ],
)
def test_triton_is_judged_by_its_compiler(ask, site, release, gpu, driver, expected):
    install(site, "triton", {"triton/backends/nvidia/bin/ptxas": compiler(release)})
    found = ask("triton", gpu=gpu, driver=driver)
    assert list(found.findings) == ([expected] if expected else [])
    assert found.verdict == ("incompatible" if expected else "compatible")


def test_triton_without_its_compiler(ask, site):
    install(site, "triton", {"triton/__init__.py": b""})
    assert (ask("triton").verdict, ask("triton").commands) == ("incompatible", [])


def test_numba_needs_a_driver_for_its_ptx_and_no_tbb(ask, site, tmp_path):
    install(site, "numba", {"numba/tbbpool.abi3.so": elf(needed=["libtbb.so.99"])})
    write(tmp_path / "cuda/nvvm/lib64/libnvvm.so.4", compiler("12.8"))
    assert list(ask("numba", CUDA_HOME=tmp_path / "cuda").findings) == ["host-toolkit"]
    old = ask("numba", driver="535.104.05", CUDA_HOME=tmp_path / "cuda")
    assert list(old.findings) == ["ptx-too-new"]


def test_one_command_brings_the_libraries_that_several_files_lack(ask, link, site, tmp_path):
    files = {"cupy/core.so": elf(FITS * 10)}
    for module, library in (("cublas", "libcublas.so.11"), ("cufft", "libcufft.so.10")):
        needed = link(tmp_path / library)
        files[f"cupy/{module}.so"] = link(tmp_path / f"{module}.so", needs=[needed]).read_bytes()
    install(site, "cupy-cuda11x", files, "14.0.0")
    (command,) = ask("cupy-cuda11x").json["commands"]
    assert all(f"nvidia-{one}-cu11" in command for one in ("cublas", "cufft", "cuda-nvrtc"))


def test_only_the_run_path_of_the_file_that_asks_counts(ask, link, site, tmp_path):
    """As in TensorFlow 2.16.1 and 2.21.0."""
    flags = ["-shared", "-Wl,-rpath,$ORIGIN/../nvidia/all/lib"]
    core = link(tmp_path / "libtensorflow_cc.so.2", FITS, flags=flags)
    asker = link(tmp_path / "libtensorflow_framework.so.2", flags=["-shared", "-Wl,-rpath,$ORIGIN"])
    files = {f"tensorflow/{one.name}": one.read_bytes() for one in (core, asker)}
    install(site, "tensorflow", files, "2.14.0")
    for name in CUDA_11:
        link(site / f"nvidia/all/lib/lib{name}")
    write(site / "nvidia/cuda_nvcc/nvvm/libdevice/libdevice.10.bc", b"")
    found = ask("tensorflow")
    assert found.verdict == "incompatible" and str(site / "nvidia/all/lib") in found.commands[0]
    assert ask("tensorflow", LD_LIBRARY_PATH=site / "nvidia/all/lib").verdict == "compatible"


def test_numba_falls_back_on_the_loader_for_its_compiler(ask, link, site, tmp_path):
    core = link(tmp_path / "_core.abi3.so").read_bytes()
    install(site, "numba", {"numba/_core.abi3.so": core})
    write(tmp_path / "lib/libnvvm.so", compiler("12.8"))
    if list(Path("/usr/local/cuda/nvvm/lib64").glob("libnvvm.so*")):
        pytest.skip("numba would take this machine's toolkit first")
    found = ask("numba", driver="535.104.05", LD_LIBRARY_PATH=tmp_path / "lib")
    assert str(tmp_path / "lib/libnvvm.so") in str(found.findings["ptx-too-new"])


@pytest.mark.parametrize(
    ("version", "gpu", "expected"),
    [("4.6.0", "12.0", "partial"), ("4.6.0", "8.6", "compatible"), ("4.7.0", "12.0", "compatible")],
)
def test_a_feature_that_is_known_to_fail(ask, link, site, tmp_path, version, gpu, expected):
    install(site, "ctranslate2", {"ctranslate2/_ext.so": elf(container("sm_80 sm_120"))}, version)
    link(tmp_path / "lib/libcublas.so.12")
    found = ask("ctranslate2", gpu=gpu, LD_LIBRARY_PATH=tmp_path / "lib")
    assert (found.verdict, "int8" in found.text) == (expected, expected == "partial")


def test_jax_takes_its_wheels_tools_before_those_of_cuda_home(ask, link, site, tmp_path):
    install(site, "jax", {"jax/__init__.py": b""}, "0.4.25")
    install(site, "jax-cuda11-pjrt", {"jax_plugins/xla.so": elf(FITS)}, "0.4.25")
    for name in [*CUDA_11, "cupti.so.11.8"]:
        link(tmp_path / f"lib/lib{name}")
    for tool in ("bin/ptxas", "nvvm/libdevice/libdevice.10.bc"):
        write(site / "nvidia/cuda_nvcc" / tool, b"")
        write(tmp_path / "cuda" / tool, b"")
    for variable, is_taken in (("CUDA_HOME", False), ("CUDA_ROOT", True)):
        found = ask("jax", LD_LIBRARY_PATH=tmp_path / "lib", **{variable: tmp_path / "cuda"})
        assert ("ptxas" in found.text) == is_taken, found.text
