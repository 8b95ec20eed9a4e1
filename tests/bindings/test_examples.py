from support.bindings import needs_plain_build, python
from support.command import run
from support.machine import Machine
from support.paths import BUILD, REPOSITORY


def test_c(machine):
    rtx, h100 = machine.gpus
    program = BUILD / "tests" / "usable_gpus"
    result = run([program, "tensorrt-rtx"], machine.environment())
    assert result.out.startswith(f"{rtx.uuid}: compatible\n")
    assert f"\n{h100.uuid}: incompatible\n  " in result.out
    assert run([program, "tensorrt-rtx", f"from={machine.snapshot()}"]) == result
    refused = run([program, "profile:absent"], machine.environment())
    assert refused.status == 2 and "absent" in refused.err


def test_cpp(machine):
    program = BUILD / "tests" / "best_gpu"
    result = run([program, "tensorrt-rtx"], machine.environment())
    assert result.status == 0 and f"CUDA_VISIBLE_DEVICES={machine.gpus[0].uuid}\n" in result.out
    hidden = run([program], machine.environment(CUDA_VISIBLE_DEVICES=""))
    assert hidden.status == 1 and hidden.out.startswith("mask-hides-all: ")
    assert run([program, "profile:absent"], machine.environment()).status == 2


@needs_plain_build
def test_python(machine, tmp_path):
    script = REPOSITORY / "examples" / "python" / "choose_gpu.py"
    assert python(script, env=machine.environment()).out.endswith("using NVIDIA H100 80GB HBM3\n")
    bare = python(script, env=Machine(tmp_path / "bare", driver=None).environment())
    assert (bare.status, bare.err) == (1, "no usable GPU\n") and bare.out
