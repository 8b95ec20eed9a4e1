"""The catalogue's ROCm and oneAPI builds."""

import pytest

from support.command import whichgpu

WHERE = "--python-version", "3.12", "--os", "linux", "--processor", "x86_64", "--json"


@pytest.mark.parametrize(
    ("package", "gpu", "installs"),
    [
        ("jax", "RX 7900 XTX", "jax[rocm7-local]=="),
        ("cupy", "mi300x", "cupy-rocm-7-0=="),
        ("onnxruntime", "gfx1201", "onnxruntime-rocm=="),
    ],
)
def test_suggest_takes_the_build_of_the_gpus_vendor(package, gpu, installs):
    result = whichgpu("suggest", package, "--gpu", gpu, *WHERE)
    (command,) = result.json["commands"]
    assert (result.status, installs in command) == (0, True)
    assert [one["variant"] for one in result.json["suggestions"]] == ["rocm7"]
    assert "rocm" not in whichgpu("suggest", package, "--gpu", "t4", *WHERE).out


@pytest.mark.parametrize(
    ("package", "gpu"), [("torch", "gfx1100"), ("onnxruntime", "gfx1102"), ("cupy", "Arc B580")]
)
def test_that_pypi_has_none_proves_nothing(package, gpu):
    result = whichgpu("suggest", package, "--gpu", gpu, *WHERE)
    assert (result.status, result.json["commands"]) == (3, [])


def test_one_wheel_for_three_vendors():
    def verdicts(*packages):
        found = whichgpu("check", *packages, "--gpu", "t4,gfx1100,gfx906,Arc A770", *WHERE)
        return [one["verdict"] == "compatible" for one in found.json["verdicts"][:4]]

    assert verdicts("bitsandbytes==0.50.2") == [True, True, False, True]
    assert verdicts("bitsandbytes==0.50.2", "torch==2.9.0") == [True, False, False, False]


def test_another_vendors_build_is_replaced_and_not_repaired():
    found = whichgpu("check", "onnxruntime-gpu==1.23.2", "--gpu", "gfx1100", *WHERE)
    (finding,) = found.json["verdicts"][0]["findings"]
    assert "onnxruntime-rocm==" in finding["commands"][-1]
