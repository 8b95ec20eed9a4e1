import pytest

from support.binaries import compiler, container, install, virtual_environment
from support.command import whichgpu
from support.drive import Drive

AMPERE = container("sm_80") * 8


@pytest.fixture
def site(tmp_path):
    return virtual_environment(tmp_path / "env")


@pytest.fixture
def ask(site):
    """Asks about a named GPU with the environment active. The result has `verdict`, `findings` by
    code, and `commands`, all of the first verdict."""

    def ask_about(*arguments, gpu="8.6", driver="580.95.05", **variables):
        variables = {"VIRTUAL_ENV": site.parents[2], "CONDA_PREFIX": None, **variables}
        question = ["check", *arguments, "--gpu", gpu, "--driver", driver]
        result = whichgpu(*question, "--json", env=variables)
        result.text = whichgpu(*question, env=variables).out
        for verdict in result.json["verdicts"][:1]:
            result.verdict = verdict["verdict"]
            result.findings = {one["code"]: one for one in verdict["findings"][::-1]}
            commands = [command for one in verdict["findings"] for command in one["commands"]]
            result.commands = list(dict.fromkeys(commands))
        return result

    return ask_about


@pytest.fixture
def torch(site, link):
    """Installs a constructed torch, with code for 8.x and one C++ function."""

    def install_torch(version="2.4.1", code=AMPERE, **options):
        path = site / "torch/lib/libtorch_cuda.so"
        library = link(path, code, source="void _ZN2at3addEv() {}").read_bytes()
        files = {"torch/lib/libtorch_cuda.so": library, "torch/version.py": b"cuda = '12.1'\n"}
        install(site, "torch", files, version, **options)
        return path

    return install_torch


@pytest.fixture
def triton(site):
    ptxas = compiler("12.8")
    install(site, "triton", {"triton/__init__.py": b"", "triton/backends/nvidia/bin/ptxas": ptxas})


@pytest.fixture
def drive(tmp_path):
    return Drive(tmp_path)
