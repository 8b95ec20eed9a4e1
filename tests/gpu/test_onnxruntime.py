"""Real providers on a real NVIDIA GPU. It uses the onnx and onnxruntime that this Python has."""

import importlib.util
import os
import sys

import pytest

from ort.application import HERE, python_environment, with_sysfs
from support.command import run
from support.machine import Machine

# TF32, which the CUDA provider uses by default, keeps ten bits of each operand.
TOLERANCE = 5e-3


def run_script(*arguments, prefix=()):
    environment = python_environment()
    environment["PYTHONPATH"] += os.pathsep + os.environ.get("PYTHONPATH", "")
    result = run([*prefix, sys.executable, *arguments], environment, timeout=300)
    assert result.status == 0, result.err
    return result


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    for package in ("onnx", "onnxruntime"):
        if importlib.util.find_spec(package) is None:
            pytest.skip(f"{package} is not installed")
    folder = tmp_path_factory.mktemp("models")
    run_script(HERE / "models.py", folder, "resnet18")
    return folder / "resnet18.onnx"


@pytest.fixture(params=["ort-cuda", "ort-webgpu", "tensorrt-rtx"])
def resnet(request, model):
    def run_resnet(mode, prefix=()):
        report = run_script(HERE / "resnet.py", model, request.param, mode, prefix=prefix).json
        if "skipped" in report:
            pytest.skip(report["skipped"])
        return report

    return run_resnet


def check_ran_on_a_real_gpu(report):
    real = run(["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]).out.split()
    nvidia = [device for device in report["devices"] if device["vendor_id"] == 0x10DE]
    assert nvidia and all(device["uuid"] in real for device in nvidia)
    assert report["provider"] != "CPUExecutionProvider"
    assert report["relative_error"] < TOLERANCE
    print(report["onnxruntime"], report["provider"], "differs by", report["relative_error"])


def test_resnet_matches_the_cpu(resnet):
    check_ran_on_a_real_gpu(resnet("wrapped"))


def test_resnet_runs_where_sysfs_looks_like_wsl2(resnet, tmp_path):
    tree = Machine(tmp_path, driver=None, wsl=True)
    tree.wsl_adapters(3)
    prefix = with_sysfs(tree.root / "sys")
    check_ran_on_a_real_gpu(resnet("wrapped", prefix))

    unwrapped = resnet("unwrapped", prefix)
    print("unwrapped:", unwrapped)
    assert all(device["vendor_id"] != 0x10DE for device in unwrapped["devices"])
