"""Libraries and compilers that wheels bring in place of another toolkit's. All files are
constructed."""

import pytest

from support.binaries import compiler, container, elf, install, write

SPARSE = "nvidia/cusparse/lib/libcusparse.so.12"


@pytest.fixture
def engine(site, link, tmp_path):
    """A package for CUDA 12 that links cuSPARSE. Returns a folder that has CUDA 13's copy."""

    def install_engine(requires=(), folder="system"):
        later = link(tmp_path / folder / "libcudart.so.13")
        sparse = link(tmp_path / folder / "libcusparse.so.12", container("sm_80") * 9, [later])
        runtime = link(tmp_path / folder / "libcudart.so.12")
        own = link(tmp_path / "k.so", container("sm_70 sm_80"), [runtime, sparse])
        install(site, "engine", {"engine/k.so": own.read_bytes()}, requires=requires)
        return sparse.parent

    return install_engine


@pytest.fixture
def install_wheel(site, link):
    library = link(site.parent / "libcusparse.so.12", container("sm_70 sm_80")).read_bytes()
    return lambda: install(site, "nvidia-cusparse-cu12", {SPARSE: library})


@pytest.mark.parametrize("folder", ["system", "spack-packages/cuda", "site-packages.old"])
def test_a_later_toolkits_library_of_the_same_name_is_cured_by_a_wheel(ask, engine, site, folder):
    system = engine(folder=folder)
    found = ask("engine", gpu="7.0", LD_LIBRARY_PATH=system)
    assert found.verdict == "partial" and found.commands[0] == "pip install nvidia-cusparse-cu12"
    assert str((site / SPARSE).parent) in found.commands[1]
    found = ask("engine", driver="570", LD_LIBRARY_PATH=system)
    assert "libcusparse.so.12 cannot run here, so sparse matrices will fail" in found.text


def test_a_wheel_that_is_there_is_only_put_on_the_path(ask, engine, install_wheel, site):
    system = engine()
    install_wheel()
    (command,) = ask("engine", gpu="7.0", LD_LIBRARY_PATH=system).json["commands"]
    assert command.startswith(f"export LD_LIBRARY_PATH={(site / SPARSE).parent}")


def test_a_user_of_pathfinder_takes_the_wheel_first(ask, engine, install_wheel, site):
    """As nccl-extensions 0.3.0 does."""
    install(site, "cuda-pathfinder", {"cuda/pathfinder/__init__.py": b""})
    system = engine(["cuda-pathfinder"])
    found = ask("engine", gpu="7.0", LD_LIBRARY_PATH=system)
    assert (found.verdict, found.commands) == ("partial", ["pip install nvidia-cusparse-cu12"])
    install_wheel()
    found = ask("engine", gpu="7.0", LD_LIBRARY_PATH=system)
    assert (found.verdict, found.commands) == ("compatible", [])


@pytest.mark.parametrize(
    ("gpu", "driver", "is_cured"),
    [("7.0", "580", True), ("9.0", "570", True), ("8.0", "470", False), ("3.7", "470", False)],
)
def test_the_systems_compiler_gives_way_to_an_extras(ask, site, tmp_path, gpu, driver, is_cured):
    extras = [f'cuda-bindings=={major}.*; extra == "cu{major}"' for major in (12, 13)]
    install(site, "numba-cuda", {"numba_cuda/__init__.py": b""}, "0.30.4", extras)
    install(site, "cuda-bindings", {}, "13.5.1")
    write(tmp_path / "cuda/nvvm/lib64/libnvvm.so.4", compiler("13.0"))
    question = {"gpu": gpu, "driver": driver, "CUDA_HOME": tmp_path / "cuda"}
    found = ask("numba-cuda", **question)
    assert found.verdict == "incompatible"
    assert found.commands == (["pip install 'numba-cuda[cu12]'"] if is_cured else [])
    write(site / "nvidia/cuda_nvcc/nvvm/lib64/libnvvm.so", compiler("12.9"))
    assert (ask("numba-cuda", **question).verdict == "compatible") == is_cured


@pytest.fixture
def numba_for_cuda_13(site):
    extras = [f'cuda-toolkit[nvrtc,nvvm]=={one}.*; extra == "cu{one}"' for one in (12, 13)]
    extras += ['cuda-bindings==13.*; extra == "cu13"']
    install(site, "numba-cuda", {"numba_cuda/__init__.py": b""}, "0.30.4", extras)
    install(site, "cuda-bindings", {}, "13.5.1")
    wheels = {"nvrtc": "nvidia-cuda-nvrtc", "nvvm": "nvidia-nvvm", "cufft": "nvidia-cufft"}
    parts = [f'{wheel}; extra == "{extra}"' for extra, wheel in wheels.items()]
    install(site, "cuda-toolkit", {}, "13.5.1", parts)
    install(site, "nvidia-nvvm", {"nvidia/cu13/lib/libnvvm.so.4": compiler("13.5")}, "13.5.79")
    install(site, "nvidia-cuda-nvrtc", {}, "13.5.79", ["nvidia-nvvm"])
    install(site, "nvidia-cufft", {}, "12.3.0")


@pytest.mark.parametrize(("gpu", "driver"), [("7.0", "580"), ("9.0", "570")])
def test_one_extra_gives_way_to_another(ask, numba_for_cuda_13, gpu, driver):
    found = ask("numba-cuda", gpu=gpu, driver=driver)
    assert found.commands == [
        "pip uninstall nvidia-cuda-nvrtc nvidia-nvvm -y",
        "pip install 'numba-cuda[cu12]'",
    ]
    assert "the system's" not in found.text


@pytest.mark.parametrize("required", ["nvidia-cuda-nvrtc", "cuda-toolkit==13.*"])
def test_an_extra_stays_if_another_package_needs_its_wheels(ask, numba_for_cuda_13, site, required):
    install(site, "solver", {"solver/k.so": elf(container("sm_90"))}, requires=[required])
    found = ask("numba-cuda", gpu="9.0", driver="570")
    assert found.commands == [] and "No command is safe: solver 1.0" in found.text
