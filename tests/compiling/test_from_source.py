"""`suggest` and the plan for packages that PyPI has only as source. All input is constructed."""

import json
import re

import pytest

from support.binaries import container, install
from support.catalogue import ask
from support.command import whichgpu
from support.compilers import install_torch
from support.twins import twin

RELEASES = "https://github.com/Dao-AILab/flash-attention/releases/download"


def suggested(*arguments, python="3.12", **options):
    answer = ask("suggest", *arguments, "--python-version", python, "--json", **options).json
    return answer, {one["package"]: one for one in answer["suggestions"]}


def in_environment(bench, *arguments, gpu="8.6"):
    result = bench.run("suggest", *arguments, "--gpu", gpu, "--driver", "570", "--json")
    return json.loads(result.stdout)


def with_torch(bench, version, **options):
    install_torch(bench.site, version, twin("torch", version), **options)


@pytest.mark.parametrize(
    ("version", "old_abi", "wheel"),
    [
        ("2.8.0", False, "v2.8.3/flash_attn-2.8.3+cu12torch2.8cxx11abiTRUE"),
        ("2.6.0+cu126", False, "v2.8.3/flash_attn-2.8.3+cu12torch2.6cxx11abiTRUE"),
        ("2.6.0", True, "v2.7.4.post1/flash_attn-2.7.4.post1+cu12torch2.6cxx11abiFALSE"),
        ("2.4.1", True, "v2.8.3/flash_attn-2.8.3+cu12torch2.4cxx11abiFALSE"),
    ],
)
def test_the_wheel_for_the_installed_torch(bench, version, old_abi, wheel):
    with_torch(bench, version, old_abi=old_abi)
    address = f"{RELEASES}/{wheel}-cp312-cp312-linux_x86_64.whl"
    assert in_environment(bench, "flash_attn")["commands"] == [
        f"pip install 'flash-attn @ {address}'"
    ]


def test_else_the_newest_torch_that_has_a_wheel(bench):
    answer, rows = suggested("flash-attn", "torchvision")
    assert (rows["torch"]["version"], rows["torchvision"]["version"]) == ("2.8.0", "0.23.0")
    assert "torch2.8cxx11abiTRUE-cp312" in answer["commands"][-1]
    with_torch(bench, "2.11.0+cu128", cuda="12.8")
    first, last = in_environment(bench, "flash-attn")["commands"]
    assert "torch==2.8.0" in first and "torch2.8" in last


def test_else_a_build_for_these_gpus(bench):
    with_torch(bench, "2.11.0+cu128", cuda="12.8"), bench.gcc(12)
    home = bench.toolkit("12.8", is_chosen=False)
    install(bench.site, "engine", {}, "1.0", ["torch==2.11.0"])
    commands = in_environment(bench, "flash-attn", gpu="8.9,12.0")["commands"]
    assert commands[0] == f"export CUDA_HOME={home}" and "ninja" in commands[1]
    assert (
        "FLASH_ATTN_CUDA_ARCHS='80;120' " in commands[2] and "--no-build-isolation" in commands[2]
    )
    with open("/proc/meminfo") as memory:
        gibibytes = int(memory.readline().split()[1]) >> 20
    assert 1 <= int(re.search(r"MAX_JOBS=(\d+)", commands[2])[1]) <= max(1, gibibytes // 9)


def test_a_torch_that_needs_cxx20_is_not_taken_to_build_with():
    _, rows = suggested("flash-attn", python="3.14")
    assert rows["flash-attn"]["variant"] == "source" and rows["torch"]["version"] < "2.14"
    answer, _ = suggested("flash-attn", "torch>=2.14")
    assert (answer["commands"], answer["findings"][0]["code"]) == ([], "no-build-fits")


def test_no_build_serves_a_gpu_that_the_package_has_no_code_for():
    answer, _ = suggested("flash-attn", gpu="T4")
    assert (answer["commands"], answer["findings"][0]["code"]) == ([], "no-build-fits")


def test_one_torch_is_taken_for_several_packages():
    answer, rows = suggested("flash-attn", "mmcv")
    assert rows["torch"]["version"] == "2.4.1" and "torch2.4cxx11abiFALSE" in answer["commands"][1]
    assert answer["commands"][2].endswith("/mmcv/dist/cu121/torch2.4/index.html")
    assert "--only-binary mmcv" in answer["commands"][2]


@pytest.mark.parametrize(
    ("gpu", "driver", "python", "words"),
    [
        ("4090", "550", "3.12", "llama-cpp-python/whl/cu12"),
        ("V100", "580", "3.11", "llama-cpp-python/whl/cu12"),
        ("4090", "550", "3.14", "-DCMAKE_CUDA_ARCHITECTURES=89"),
    ],
)
def test_llama_cpp_python_needs_no_torch(gpu, driver, python, words):
    answer, rows = suggested("llama-cpp-python", gpu=gpu, driver=driver, python=python)
    assert list(rows) == ["llama-cpp-python"] and words in answer["commands"][-1]


def test_llama_cpp_python_is_compiled_with_a_toolkit_that_has_cublas(bench):
    install_torch(bench.site), bench.gcc(12)
    home = bench.toolkit("12.4", is_chosen=False)
    (home / "lib64/stubs").mkdir(exist_ok=True)
    for library in ("libcublas.so", "libcublasLt.so", "stubs/libcuda.so"):
        (home / "lib64" / library).touch()
    commands = in_environment(bench, "llama-cpp-python", "--pypi-only")["commands"]
    assert f"CUDAToolkit_ROOT={home}" in commands[-1]


@pytest.mark.parametrize("name", ["GH200", "gh200"])
def test_a_grace_machine_gets_arm_builds_however_it_is_typed(name):
    assert "Linux on ARM64" in whichgpu("suggest", "torch", "--gpu", name, "--driver", "580").out


def test_another_vendors_gpu_gets_the_other_packages_all_the_same():
    answer, rows = suggested("cupy", "flash-attn", gpu="gfx942", driver=None)
    assert [one["variant"] for one in rows.values()] == ["rocm7"]
    assert "not-in-catalogue" in [one["code"] for one in answer["findings"]]


def test_only_pypi_means_compiling():
    answer, _ = suggested("mmcv", "--pypi-only")
    assert answer["commands"][-1].startswith("FORCE_CUDA=1 TORCH_CUDA_ARCH_LIST=9.0 MAX_JOBS=")


def test_deepspeed_is_built_for_the_installed_torch(bench):
    with_torch(bench, "2.6.0"), bench.gcc(12), bench.toolkit("12.4")
    commands = in_environment(bench, "deepspeed")["commands"]
    assert "torch==" not in " ".join(commands) and "TORCH_CUDA_ARCH_LIST=8.6" in commands[-1]


@pytest.mark.parametrize(("version", "lines"), [("2.8.0", 1), ("2.11.0+cu128", 2)])
def test_an_extension_for_another_torch_gets_the_same_remedy(bench, link, version, lines):
    files, pins = twin("torch", version)
    core = link(bench.folder / "libtorch_cpu.so", source="void _ZN3c103newEv() {}")
    files["torch/lib/libtorch_cpu.so"] = core.read_bytes()
    install_torch(bench.site, version, (files, pins), cuda="12.8")
    source = "void _ZN3c103oldEv(); void PyInit_x() { _ZN3c103oldEv(); }"
    name = "flash_attn_2_cuda.cpython-312-x86_64-linux-gnu.so"
    extension = link(bench.folder / name, container("sm_80") * 4, [core], source)
    install(bench.site, "flash-attn", {name: extension.read_bytes()}, "2.7.0", ["torch"])
    result = bench.check("flash-attn")
    assert result.codes == ["built-for-other-version"] and len(result.commands) == lines
    assert (
        "torch2.8cxx11abiTRUE" in result.commands[-1] and "--force-reinstall" in result.commands[-1]
    )
