from support.binaries import container, elf
from support.bindings import needs_plain_build, python
from support.cards import GIB, gpu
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


def test_a_runtimes_start_up(tmp_path):
    cards = [
        gpu("gtx1050", 1),
        gpu("h100", 2, free_memory=10 * GIB),
        gpu("rtx4090", 3, free_memory=20 * GIB, multiprocessors=128),
    ]
    backend = tmp_path / "libbackend.so"
    backend.write_bytes(elf(container("sm_89 sm_90")))
    program, env = BUILD / "tests" / "start_up", Machine(tmp_path, cards).environment()
    result = run([program, backend, "8GiB"], env)
    assert result.status == 0 and result.out.startswith(f"{cards[0].name}: incompatible\n  ")
    assert result.out.endswith(
        f"using {cards[2].uuid}, with 20480 MiB free\n"
        "  cuda:1, sm_89, 128 multiprocessors, virtual memory\n"
        f"  CUDA_VISIBLE_DEVICES={cards[2].uuid}\n"
    )
    refused = run([program, backend, "30GiB"], env)
    assert refused.status == 1 and "using the CPU" in refused.out and "20480 MiB" in refused.out
    bare = run([program, backend, "8GiB"], Machine(tmp_path / "bare", driver=None).environment())
    assert bare.status == 1 and "Fix: " in bare.out
    mistyped = run([program, backend, "8"], env)
    assert (mistyped.status, mistyped.out) == (2, "") and "is not a size" in mistyped.err


@needs_plain_build
def test_python_waits_for_memory(machine):
    script = REPOSITORY / "examples" / "python" / "watch_memory.py"
    assert python(script, "30GiB", env=machine.environment()).out.endswith(
        f"{80 * GIB} bytes free\n"
    )
    assert "free memory" in python(script, "90GiB", 0, env=machine.environment()).err
