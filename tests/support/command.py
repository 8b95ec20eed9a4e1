"""Runs the whichgpu command."""

import json
import os
import subprocess
from dataclasses import dataclass

from support.paths import WHICHGPU

STEERING = (
    "SLURM",
    "CUDA_",
    "NVIDIA_",
    "HIP_",
    "ROCR_",
    "HSA_",
    "ZE_",
    "ROCM_",
    "ROCBLAS_",
    "HIPBLASLT_",
    "GPU_DEVICE_",
    "WHICHGPU_SYSROOT",
    "NO_COLOR",
)


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)


def clean_environment(**extra):
    """This process's environment without GPU variables. A value of None unsets a variable."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(STEERING)}
    return {name: str(value) for name, value in {**kept, **extra}.items() if value is not None}


def run(command, env=None, timeout=60, **options):
    done = subprocess.run(
        [str(word) for word in command],
        env=clean_environment(**(env or {})),
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
        check=False,
        **options,
    )
    return Result(done.returncode, done.stdout, done.stderr)


def output_of(*command, env=None, **options):
    """For a step that must succeed."""
    result = run(command, env, 600, **options)
    assert result.status == 0, result.out + result.err
    return result.out


def whichgpu(*arguments, env=None, **options):
    return run([WHICHGPU, *arguments], env, **options)
