"""Shapes of installed packages that general rules must get right. All files are constructed."""

import pytest

from support.binaries import container, elf, install, pe, write

FITS = container("sm_80")


def built_with(site, name, version, major, requires=("torch",), version_file=None):
    write(site / f"nvidia/cuda_runtime/lib/libcudart.so.{major}", elf())
    files = {f"{name}/_C.so": elf(FITS, [f"libcudart.so.{major}"])}
    if version_file:
        files[f"{name}/version.py"] = version_file.encode()
    install(site, name, files, version, requires)


@pytest.mark.parametrize(
    ("name", "version", "major", "version_file", "verdict"),
    [
        ("torchaudio", "2.7.1", 12, None, "incompatible"),  # PyPI's is for CUDA 12.6.
        ("torchaudio", "2.7.1", 12, "__version__ = '2.7.1+cu126'\n", "incompatible"),
        ("torchaudio", "2.7.1", 12, "__version__ = '2.7.1'\n", "compatible"),  # A user's own build.
        ("torchaudio", "2.7.1+cu128", 12, None, "compatible"),
        ("torchvision", "0.22.1+cu118", 11, None, "incompatible"),
        ("torchvision", "0.22.1+cu126", 12, None, "compatible"),
        ("kernels", "1.0", 11, None, "compatible"),  # Only some extensions check the toolkit.
    ],
)
def test_an_extension_that_refuses_another_toolkit(
    ask, site, name, version, major, version_file, verdict
):
    built_with(site, "torch", "2.7.1+cu128", 12, ())
    built_with(site, name, version, major, version_file=version_file)
    assert ask(name).verdict == verdict
    assert ("built-for-other-version" in ask(name).findings) == (verdict == "incompatible")


@pytest.mark.parametrize("name", ["torchvision", "kernels"])
def test_no_command_brings_back_the_build_that_another_replaces(ask, site, torch, name):
    torch()
    install(
        site, name, {f"{name}/_C.so": elf(FITS, ["libtorch_cuda.so"])}, "0.20.1", ["torch==2.5.1"]
    )
    smallest = "torchvision==0.19.1" if name == "torchvision" else "torch==2.5.1"
    assert ask(name).commands == [f"pip install '{smallest}'"]
    for question in ([name], [], ["torch", name]):
        answer = ask(*question, gpu="8.6,12.0").json
        plans = {tuple(one["commands"]) for each in answer["verdicts"] for one in each["findings"]}
        assert plans - {()} == {tuple(answer["commands"])} and len(answer["commands"]) == 1
        assert "2.4.1" not in answer["commands"][0]


@pytest.mark.parametrize(("major", "verdict"), [(11, "incompatible"), (14, "unknown")])
def test_a_toolkit_that_the_data_lacks_gives_no_yes(ask, site, major, verdict):
    install(site, "jax", {"jax/__init__.py": b""}, "0.12.2")
    install(site, f"jax-cuda{major}-pjrt", {"jax_plugins/xla.so": elf(FITS)}, "0.12.2")
    for tool in ("bin/ptxas", "nvvm/libdevice/libdevice.10.bc"):
        write(site / "nvidia/cuda_nvcc" / tool, b"")
    assert ask("jax").verdict == verdict
    assert ("CUDA 14" in ask("jax").text) == (major == 14)


def test_a_vendors_product_is_judged_and_its_toolkit_is_not(ask, site):
    install(site, "nvidia-dali-cuda120", {"nvidia/dali/libdali.so": elf(container("sm_90"))})
    install(site, "cuda-quantum-cu12", {"cudaq/k.so": elf(FITS)})
    install(site, "nvidia-cublas-cu12", {"nvidia/cublas/lib/libcublas.so.12": elf(FITS)})
    verdicts = {one["target"]: one["verdict"] for one in ask().json["verdicts"]}
    assert verdicts == {"cuda-quantum-cu12": "compatible", "nvidia-dali-cuda120": "incompatible"}


@pytest.mark.parametrize(("day", "findings"), [("0701", []), ("0905", ["built-for-other-version"])])
def test_a_nightly_needs_the_torch_of_its_day(ask, site, torch, day, findings):
    torch(f"2.9.0.dev2025{day}+cu121")
    files = {"torchvision/_C.so": elf(FITS, ["libtorch_cuda.so"])}
    install(site, "torchvision", files, "0.24.0.dev20250701", ["torch==2.9.0.dev20250701"])
    assert list(ask("torchvision").findings) == findings


@pytest.mark.parametrize(
    ("other", "verdict"), [("libcuml-cu12", "incompatible"), ("fast", "partial")]
)
def test_a_required_library_is_no_extra_beside_a_framework(ask, site, torch, other, verdict):
    torch(code=container("sm_60 sm_80"))
    install(site, other, {"other/lib64/libk.so": elf(FITS)})
    install(site, "learn", {"learn/__init__.py": b""}, requires=["torch", other])
    assert (ask("learn").verdict, ask("learn", gpu="6.1").verdict) == ("compatible", verdict)


def test_a_library_in_a_vendors_lib64_is_preloaded(ask, site):
    """As cuDF's libcudf/load.py does with nvCOMP."""
    install(site, "nvidia-libnvcomp-cu12", {"nvidia/libnvcomp/lib64/libnvcomp.so.5": elf(FITS)})
    files = {"libframe/lib64/libframe.so": elf(FITS * 9, ["libnvcomp.so.5"])}
    install(site, "libframe-cu12", files, requires=["nvidia-libnvcomp-cu12"])
    own = {"frame/udf.so": elf(container("sm_60 sm_80"), ["libframe.so"])}
    install(site, "frame-cu12", own, requires=["libframe-cu12"])
    assert (ask("frame-cu12").verdict, ask("frame-cu12").findings) == ("compatible", {})
    assert ask("frame-cu12", gpu="6.1").verdict == "incompatible"


def install_tensorrt(site, version="10.16.1", generations=("75", "80", "90"), libs_version=None):
    """The bindings' needs are those of the real wheel, and the other files' names are from public
    reports. Their GPU code is invented."""
    general = container("sm_75 sm_80 sm_90", abi=8) * 20
    libraries = {
        "tensorrt_libs/libnvinfer.so.10": elf(general),
        "tensorrt_libs/libnvinfer_plugin.so.10": elf(general, ["libnvinfer.so.10"]),
        "tensorrt_libs/libnvonnxparser.so.10": elf(needed=["libnvinfer.so.10"]),
    }
    for name in [f"{system}sm{one}" for one in generations for system in ("", "win_")]:
        code = container("sm_" + name.partition("sm")[2], abi=8) * 100
        libraries[f"tensorrt_libs/libnvinfer_builder_resource_{name}.so.{version}"] = elf(code)
    needs = ["libnvonnxparser.so.10", "libnvinfer_plugin.so.10", "libnvinfer.so.10"]
    parts = [f"tensorrt_cu12_libs=={version}", f"tensorrt_cu12_bindings=={version}"]
    install(site, "tensorrt_cu12_libs", libraries, libs_version or version)
    bindings = {"tensorrt_bindings/tensorrt.so": elf(needed=needs)}
    install(site, "tensorrt_cu12_bindings", bindings, version)
    install(site, "tensorrt_cu12", {"tensorrt/__init__.py": b""}, version, parts)
    install(site, "tensorrt", {}, version, [f"tensorrt_cu12=={version}"])


def test_tensorrt_is_judged_by_its_files_and_not_by_the_profile(ask, site):
    assert ask("tensorrt", gpu="12.0").json["targets"][0]["kind"] == "profile"
    install_tensorrt(site)
    verdicts = [ask("tensorrt", gpu=gpu).verdict for gpu in ("7.0", "7.5", "8.6", "9.0", "12.0")]
    assert verdicts == ["incompatible", "compatible", "compatible", "compatible", "incompatible"]
    assert (ask("tensorrt").findings, ask("profile:tensorrt", gpu="12.0").verdict) == (
        {},
        "compatible",
    )
    assert [one["target"] for one in ask().json["targets"]] == ["tensorrt"]


def test_tensorrt_without_this_gpus_builder_resource(ask, site):
    install_tensorrt(site, generations=["90"])
    assert [ask("tensorrt", gpu=gpu).verdict for gpu in ("8.6", "9.0")] == [
        "incompatible",
        "compatible",
    ]


def test_tensorrt_with_libraries_of_another_release(ask, site):
    install_tensorrt(site, libs_version="10.15.1")
    assert ask("tensorrt").commands == ["pip install 'tensorrt-cu12-libs==10.16.1'"]


def test_a_long_chain_of_requirements(ask, site):
    install(site, "p0", {"p0/k.so": elf(FITS)})
    for number in range(1, 1500):
        install(site, f"p{number}", {}, requires=[f"p{number - 1}"])
    assert ask("p1499").json["targets"][0]["through"] == ["p0"]


def test_launchers_for_windows_make_no_package_one_for_windows(ask, site):
    install(site, "pip", {"pip/__init__.py": b"", "pip/_vendor/t64.exe": pe(b"", section=b".data")})
    assert list(ask("package:pip").findings) == ["no-gpu-use"]


def test_a_projects_folder_points_to_its_list(ask, tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project/requirements.txt").write_text("torch\n")
    assert f"whichgpu check {tmp_path}/project/requirements.txt" in ask(tmp_path / "project").text


@pytest.mark.parametrize(
    ("newer", "codes"),
    [("sm_90", {"no-device-code"}), ("sm_80 sm_90", {"driver-too-old"})],
)
def test_of_builds_that_all_fail_the_worse_is_no_second_reason(ask, site, newer, codes):
    files = {
        "engine/cu12/k.so": elf(container("sm_90"), ["libcudart.so.12"]),
        "engine/cu13/k.so": elf(container(newer), ["libcudart.so.13"]),
        **{f"engine/libcudart.so.{major}": elf() for major in (12, 13)},
    }
    install(site, "engine", files)
    found = ask("engine", gpu="8.0", driver="570")
    assert (found.verdict, set(found.findings) - {"host-toolkit"}) == ("incompatible", codes)
