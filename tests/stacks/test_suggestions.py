"""Suggestions from PyPI, really installed. Their GPUs are named, and none is present."""

import shutil
import sys

import pytest

from support.catalogue import DRIVERS, GPUS
from support.command import run, whichgpu


def verdicts(*targets, environment, **variables):
    grid = ["--gpu", ",".join(GPUS), "--driver", ",".join(DRIVERS), "--python", environment]
    found = whichgpu("check", *targets, *grid, "--json", env=variables).json["verdicts"]
    return {
        (one["name"], one["driver_version"]): one["verdict"]
        for one in found
        if one["target"] == targets[0]
    }


@pytest.mark.parametrize(
    ("packages", "gpu", "driver"),
    [
        ("torchvision", "GTX 1080", "525"),
        ("torch", "V100", "570"),
        ("torch", "RTX 5090", "580"),
        ("jax", "V100", "525"),
        ("jax", "B200", "580"),
        ("tensorflow", "GTX 1080", "580"),
        ("cupy", "T4", "525"),
        ("cupy", "H100", "580"),
        ("onnxruntime-gpu", "V100", "580"),
        ("onnxruntime-gpu", "RTX 4090", "580"),
    ],
)
def test_what_is_installed_gets_the_catalogues_verdicts(packages, gpu, driver, stacks):
    environment = stacks / "suggested"
    shutil.rmtree(environment, ignore_errors=True)
    assert run(["uv", "venv", "--python", sys.executable, environment]).status == 0
    machine = ["--gpu", gpu, "--driver", driver, "--python", environment]
    answer = whichgpu("suggest", packages, *machine, "--pypi-only", "--json").json
    script = "\n".join([*answer["commands"], 'echo "path=$LD_LIBRARY_PATH"'])
    done = run(["sh", "-ec", script], {"UV_NO_CACHE": 1}, timeout=3000)
    assert done.status == 0, done.err
    path = done.out.rpartition("path=")[2].strip()

    first = answer["suggestions"][0]["package"]
    requirements = [one["requirement"] for one in answer["suggestions"]]
    installed = verdicts(first, environment=environment, LD_LIBRARY_PATH=path)
    assert len(installed) == len(GPUS) * len(DRIVERS)
    assert installed[gpu, driver] in ("compatible", "partial")
    assert installed == verdicts(*requirements, environment=environment)
    shutil.rmtree(environment)
