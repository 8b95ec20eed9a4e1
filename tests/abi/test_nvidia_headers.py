"""Our few driver declarations against cuda.h and nvml.h, from NVIDIA's own Python packages."""

import sysconfig
from pathlib import Path

from support.command import run
from support.paths import REPOSITORY


def test_declarations_match_the_real_headers():
    headers = Path(sysconfig.get_path("purelib"), "nvidia/cu13/include")
    assert (headers / "nvml.h").exists(), "install tests/requirements.txt, as `make test` does"
    includes = [f"-I{REPOSITORY}/src", f"-I{REPOSITORY}/include", f"-isystem{headers}"]
    source = Path(__file__).with_name("nvidia_headers.cpp")
    result = run(["c++", "-std=c++20", "-fsyntax-only", *includes, source], timeout=300)
    assert result.status == 0, result.err
