"""The way to the GPU is found by general signs, and a no needs evidence. All files are
constructed."""

import random

import pytest

from support.binaries import container, elf, install, wheel, write
from support.catalogue import newest
from support.command import whichgpu
from support.machine import Machine

FITS = container("sm_80") * 4
FITS_ALL = container("sm_80 sm_120") * 4


def constants(*texts, **options):
    data = b"".join(text.encode() + b"\0" for text in texts)
    return elf(sections={".rodata": data + bytes(99)}, **options)


def through(answer):
    return answer.json["targets"][0]["through"]


@pytest.fixture
def cpu_torch(site):
    install(site, "torch", {"torch/__init__.py": b"", "torch/lib/libtorch.so": elf()}, "2.6.0+cpu")


@pytest.mark.parametrize(
    "source",
    [
        "import torch\n",
        "import os, torch.nn as nn\r\n",
        "\ufefffrom torch import (\n    nn,  # (layers)\n)\n",
        "from . import layers\n",
        "from .layers import *\n",
        'x = \'"""\'\nfrom graphs import \\\n    layers\n',
    ],
)
def test_a_framework_that_is_imported_and_not_required(ask, site, torch, source):
    torch()
    install(site, "onnxruntime", {"onnxruntime/capi/core.so": elf()})
    files = {f"graphs/filler{at}.py": b"" for at in range(20)}
    files |= {"graphs/__init__.py": source.encode(), "graphs/layers.py": b"import torch\n"}
    install(site, "graphs", files, requires=["onnxruntime; extra == 'test'"])
    assert (ask("graphs").verdict, through(ask("graphs"))) == ("compatible", ["torch"])
    assert ask("graphs", gpu="12.0").verdict == "incompatible"
    assert [one["target"] for one in ask().json["targets"]] == ["torch"]


@pytest.mark.parametrize("seed", range(10))
def test_an_optional_import_or_a_stray_helper_refuses_nothing(ask, site, torch, seed):
    chance = random.Random(seed)
    harmless = [
        "try:\n    import torch\nexcept ImportError:\n    pass\n",
        "def convert():\n    from torch import nn\n",
        "'''Use it so:\nimport torch\n'''\n",
        'TEXT = """\nfrom torch import nn\n"""\n',
        "# import torch\n",
        "import torchless\n",
    ]
    files = {f"bar/filler{at}.py": b"import os\n" for at in range(30)}
    files["bar/__init__.py"] = "".join(chance.choices(harmless, k=4)).encode()
    files |= {"bar/adapter.py": b"import torch\n", "bar/tests/test_it.py": b"import torch\n"}
    torch()
    install(site, "bar", files)
    answer = ask("bar", gpu="12.0")
    assert (answer.status, list(answer.findings)) == (3, ["no-gpu-use"])
    install(site, "bar", files | {"bar/_C.so": elf(FITS_ALL)})
    answer = ask("bar", gpu="12.0")
    assert (answer.verdict, answer.findings) == ("compatible", {})


def test_an_imported_framework_that_is_not_installed(ask, site):
    install(site, "graphs", {"graphs/__init__.py": b"import torch\n"})
    assert (ask("graphs").verdict, ask("graphs").commands) == (
        "incompatible",
        [f"pip install 'torch=={newest('torch')}'"],
    )


def test_a_framework_that_part_of_a_package_with_kernels_imports(ask, site, torch):
    torch()
    files = {"conv/__init__.py": b"", "conv/pytorch.py": b"import torch\n"}
    install(site, "conv", files | {"conv/core.so": elf(FITS_ALL)})
    assert [ask("conv", gpu=one).verdict for one in ("8.6", "12.0")] == ["compatible", "partial"]


def test_spacy_works_through_cupy(ask, site):
    install(site, "spacy", {"spacy/tokens.so": elf()})
    answer = ask("spacy")
    assert answer.verdict == "incompatible" and "through cupy" in answer.text
    assert ask().json["targets"] == []


@pytest.mark.parametrize(
    ("name", "files", "requires", "status"),
    [
        ("attention", {"attention/__init__.py": b""}, ["torch", "triton"], 1),
        ("bitsandbytes", {"bitsandbytes/libbitsandbytes_cuda121.so": elf(FITS)}, ["torch"], 1),
        ("ops", {"ops/__init__.py": b"import torch\n", "ops/k.so": elf(FITS)}, [], 1),
        ("xgboost", {"xgboost/__init__.py": b"", "xgboost/k.so": elf(FITS)}, [], 0),
    ],
)
def test_a_cpu_torch_beside_gpu_code(ask, site, cpu_torch, triton, name, files, requires, status):
    install(site, name, files, requires=requires)
    assert ask().status == status


def test_a_cpu_torch_beside_another_way_is_a_choice(ask, site, cpu_torch):
    install(site, "xgboost", {"xgboost/k.so": elf(FITS)})
    install(site, "auto", {"auto/__init__.py": b"import torch\n"}, requires=["torch", "xgboost"])
    assert (ask().status, ask("auto").verdict) == (0, "compatible")


@pytest.mark.parametrize(
    ("name", "text", "code"),
    [
        ("mpi4py", "", "no-gpu-use"),
        ("search-cpu", "", "cpu-only-build"),
        ("xgboost", "", "cpu-only-build"),
        ("points", "Not compiled with CUDA support", "cpu-only-build"),
        ("renderer", "libcuda.so.1", "undetermined"),
    ],
)
def test_a_cpu_build_needs_evidence(ask, site, name, text, code):
    install(site, name, {"module/core.so": constants(text)})
    answer = ask(name)
    assert list(answer.findings) == [code]
    assert answer.status == (1 if code == "cpu-only-build" else 3)


def test_a_cpu_build_of_an_extension_is_not_saved_by_its_framework(ask, site, torch):
    torch()
    module = constants("Not compiled with CUDA support", needed=["libtorch_cuda.so"])
    install(site, "scatter", {"scatter/_ops.so": module})
    assert list(ask("scatter").findings) == ["cpu-only-build"]


def test_a_program_that_may_load_plugins_is_not_called_a_cpu_build(ask, link, tmp_path):
    source = "#include <dlfcn.h>\nint main(int, char** words) { return !dlopen(words[1], 1); }"
    assert ask(link(tmp_path / "host", source=source, flags=())).verdict == "unknown"
    closed = link(tmp_path / "closed", source="int main() {}", flags=())
    assert list(ask(closed).findings) == ["cpu-only-build"]


def test_a_package_over_one_that_loads_the_driver_has_a_use_for_a_gpu(ask, site):
    install(site, "jit", {"jit/__init__.py": b"", "jit/core.so": constants("libcuda.so.1")})
    install(site, "scenes", {"scenes/__init__.py": b"import jit\n"}, requires=["jit"])
    assert list(ask("scenes").findings) == ["undetermined"]


@pytest.mark.parametrize(("requires", "verdict"), [([], "unknown"), (["other"], "compatible")])
def test_a_library_that_lies_in_another_package(ask, site, requires, verdict):
    install(site, "other", {"other/lib64/libhelp.so.1": elf()})
    install(site, "ops", {"ops/k.so": elf(FITS, ["libhelp.so.1"])}, requires=requires)
    answer = ask("ops")
    assert answer.verdict == verdict
    assert verdict == "compatible" or "`--try`" in answer.findings["undetermined"]["fix"]


def test_a_library_that_is_opened_with_no_version(ask, site, link, tmp_path):
    install(site, "ops", {"ops/k.so": constants("libcurand.so", code=FITS)})
    link(tmp_path / "toolkit/libcurand.so.10").rename(tmp_path / "toolkit/libcurand.so")
    answer = ask("ops", LD_LIBRARY_PATH=tmp_path / "toolkit")
    assert answer.verdict == "unknown" and "libcurand.so with no version" in answer.text


def test_a_verdict_that_rests_on_this_machines_toolkit_says_so(ask, site, link, tmp_path):
    install(site, "ops", {"ops/k.so": elf(FITS, ["libcublas.so.12"])})
    link(tmp_path / "cuda/lib64/libcublas.so.12")
    variables = {"LD_LIBRARY_PATH": tmp_path / "cuda/lib64"}
    answer = ask("ops", **variables)
    assert answer.verdict == "compatible"
    assert str(tmp_path / "cuda/lib64") in answer.findings["host-toolkit"]["summary"]
    assert answer.text.endswith("Judged by its files; `--try` runs it.\n")


def test_a_folder_of_wheels_is_judged_as_its_wheels(ask, tmp_path):
    (tmp_path / "dist").mkdir()
    wheels = [
        wheel(tmp_path / f"dist/{name}.whl", {f"{name}/k.so": elf(container(target))})
        for name, target in (("new", "sm_80"), ("old", "sm_70"))
    ]
    answer = ask(tmp_path / "dist")
    assert (answer.status, answer.json) == (1, ask(*wheels).json)


def test_what_holds_on_any_gpu_is_said_without_one(site, torch, tmp_path):
    torch()
    install(site, "torchaudio", {"torchaudio/_C.so": elf(FITS)}, "2.7.1", ["torch==2.7.1"])
    variables = Machine(tmp_path / "machine", driver=None).environment()
    text = whichgpu("check", "--python", site.parents[2], env=variables).out
    assert "torchaudio on any GPU" in text and "was built for torch 2.7.1" in text


@pytest.mark.parametrize(
    ("extra", "source", "used"),
    [
        ("torch", "def convert():\n    import torch\n", ["torch"]),
        ("testing-minimal", "def convert():\n    import torch\n", []),
        ("compare", "", []),
    ],
)
def test_an_extra_counts_if_it_is_for_users_and_imported(ask, site, torch, extra, source, used):
    torch()
    requires = [f"torch; extra == '{extra}'"]
    install(site, "grad", {"grad/__init__.py": source.encode()}, requires=requires)
    assert through(ask("grad")) == used


def test_python_that_opens_the_driver_has_a_use_for_a_gpu(ask, site):
    install(site, "grad", {"grad/__init__.py": b"", "grad/cuda.py": b"CDLL('libcuda.so.1')\n"})
    assert "cuda.py mentions libcuda" in ask("grad").findings["undetermined"]["evidence"][0]


def test_a_gpu_half_that_an_extra_would_bring_shows_a_cpu_build(ask, site):
    requires = ["arrays-cuda-12; extra == 'cuda'"]
    install(site, "arrays", {"arrays/core.so": elf()}, requires=requires)
    assert list(ask("arrays").findings) == ["cpu-only-build"]


def test_a_plugin_named_gpu_is_no_rival_of_what_it_requires(ask, site):
    install(site, "sim", {"sim/cpu_ops.so": elf()})
    install(site, "sim-gpu", {"sim/gpu_ops.so": elf(FITS)}, requires=["sim"])
    assert [ask(name).verdict for name in ("sim", "sim-gpu")] == ["compatible"] * 2


def test_a_required_gpu_build_of_a_framework(ask, site):
    install(site, "chat", {"chat/k.so": elf(FITS)}, requires=["onnxruntime-gpu"])
    assert (ask("chat").verdict, list(ask("chat").findings)) == (
        "incompatible",
        ["library-missing"],
    )
    install(site, "onnxruntime", {"onnxruntime/__init__.py": b"", "onnxruntime/core.so": elf()})
    assert list(ask("chat").findings) == ["cpu-only-build"]


@pytest.mark.parametrize(("start", "is_judged"), [("", False), ("import torch\n", True)])
def test_an_adapter_for_a_framework_that_it_does_not_need(ask, site, start, is_judged):
    adapter = elf(container("sm_80"), ["libtorch_cuda.so", "libcudart.so.11.0"])
    files = {"shapes/_C.abi3.so": elf(FITS), "shapes/torch_ops.so": adapter}
    install(site, "shapes", files | {"shapes/__init__.py": start.encode()})
    assert bool(ask("shapes").findings) == is_judged


@pytest.mark.parametrize(
    ("requires", "verdict"),
    [
        (["nvidia-nvjpeg-cu12"], "partial"),
        (["nvidia-nvjpeg-cu12", "nvidia-cufft-cu12"], "unknown"),
        (["nvidia-ml-py"], "unknown"),
    ],
)
def test_a_library_that_it_names_and_leaves_to_the_user(ask, site, requires, verdict):
    files = {"loader/k.so": constants("libcufft.so.11", code=FITS)}
    install(site, "loader-cu12", files, requires=requires)
    assert ask("loader-cu12").verdict == verdict


@pytest.mark.parametrize(("containers", "verdict"), [(2, "partial"), (40, "incompatible")])
def test_a_few_kernels_around_a_far_larger_library(ask, site, containers, verdict):
    engine = elf(container("sm_90") * containers)
    install(site, "states", {"states/lib/libstates.so.1": engine})
    install(site, "sim", {"sim/k.so": elf(container("sm_80"), ["libstates.so.1"])}, "1", ["states"])
    assert ask("sim").verdict == verdict


def test_a_package_that_must_preload_its_wheels_gets_those(ask, site, link, tmp_path):
    link(tmp_path / "toolkit/libcurand.so.10", container("sm_90"))
    link(site / "nvidia/curand/lib/libcurand.so.10", FITS)
    files = {"scan/_C.abi3.so": elf(FITS, ["libcurand.so.10"])}
    install(site, "scan", files, requires=["cuda-toolkit[curand]"])
    answer = ask("scan", LD_LIBRARY_PATH=tmp_path / "toolkit")
    assert (answer.verdict, answer.findings) == ("compatible", {})


@pytest.mark.parametrize(("one", "verdict"), [("sm_80", "partial"), ("sm_90", "incompatible")])
def test_a_package_cannot_lose_all_its_engines(ask, site, torch, one, verdict):
    torch()
    install(site, "states-cu12", {"states/libstates.so": elf(container(one))})
    install(site, "tensors-cu12", {"tensors/libtensors.so": elf(container("sm_90"))})
    requires = ["torch", "states-cu12", "tensors-cu12"]
    install(site, "quantum-cu12", {"quantum/__init__.py": b""}, requires=requires)
    assert ask("quantum-cu12").verdict == verdict


@pytest.mark.parametrize(("newer", "verdict"), [(10, "compatible"), (30, "partial")])
def test_kernels_for_new_gpus_beside_a_few_for_all(ask, site, newer, verdict):
    code = container("sm_50 sm_60 sm_75 sm_80 sm_90") * 10 + container("sm_75 sm_80 sm_90") * newer
    install(site, "filters", {"filters/k.so": elf(code)})
    assert ask("filters", gpu="6.1").verdict == verdict


def test_keras_must_be_told_of_another_framework(ask, site, torch, tmp_path):
    torch()
    install(site, "keras", {"keras/__init__.py": b""})
    assert "Set KERAS_BACKEND=torch" in ask("keras", HOME=tmp_path).findings["undetermined"]["fix"]
    assert ask("keras", HOME=tmp_path, KERAS_BACKEND="torch").verdict == "compatible"
    write(tmp_path / ".keras/keras.json", b'{"backend": "torch"}')
    assert ask("keras", HOME=tmp_path).verdict == "compatible"
