"""`suggest`, by the shipped catalogue. The GPUs are named, and the environments constructed."""

import random
import re
from functools import cache

import pytest
from packaging.version import Version

from support.binaries import install
from support.catalogue import DATE, DRIVERS, GPUS, MACHINES, ask, entries, findings, newest
from support.paths import REPOSITORY
from support.schemas import validator

INDEX = "https://download.pytorch.org/whl/"
# Each way to install the package with a GPU's libraries.
WAYS = {
    "torch": ["torch"],
    "jax": ["jax[cuda12]", "jax[cuda13]"],
    "tensorflow": ["tensorflow[and-cuda]"],
    "cupy": ["cupy-cuda11x", "cupy-cuda12x[ctk]", "cupy-cuda13x[ctk]"],
    "onnxruntime-gpu": ["onnxruntime-gpu[cuda,cudnn]"],
    "vllm": ["vllm"],
}


def suggest(*arguments, **options):
    return ask("suggest", *arguments, "--json", **options).json


def picks(*arguments, **options):
    return [one["requirement"] for one in suggest(*arguments, **options)["suggestions"]]


@cache
def passes_on(requirement):
    answer = ask("check", requirement, "--json", gpu=",".join(GPUS), driver=",".join(DRIVERS)).json
    cells = [(gpu, driver) for driver in DRIVERS for gpu in GPUS]
    assert len(answer["verdicts"]) == len(cells)
    return {
        cell
        for cell, one in zip(cells, answer["verdicts"])
        if one["verdict"] in ("compatible", "partial")
    }


def builds_after(package, version):
    for way in WAYS[package]:
        for entry in entries(way.partition("[")[0]):
            if Version(entry["version"]) > Version(version):
                local = f"+{entry['variant']}" if entry["basis"] == "documented" else ""
                yield f"{way}=={entry['version']}{local}"


@pytest.mark.parametrize("package", WAYS)
@pytest.mark.parametrize(("gpu", "driver"), MACHINES)
def test_a_suggestion_passes_check_and_no_newer_build_does(package, gpu, driver):
    answer = suggest(package, gpu=gpu, driver=driver)
    validator("suggest").validate(answer)
    assert answer["catalogue_date"] == DATE
    if (package, gpu) == ("vllm", "GTX 1080"):
        (conflict,) = answer["findings"]
        assert (answer["answer"], answer["commands"]) == ("no", [])
        assert conflict["summary"].startswith(f"no build of {package} fits {gpu}")
        version = "0"
    else:
        requirements = [one["requirement"] for one in answer["suggestions"]]
        assert ask("check", *requirements, gpu=gpu, driver=driver).status == 0
        assert all(requirement in answer["commands"][-1] for requirement in requirements)
        version = answer["suggestions"][0]["version"]
    # Each takes a plan for all the machines, and vLLM has a hundred. The nearest would fit first.
    newer = list(builds_after(package, version))[: 2 if package == "vllm" else None]
    assert [one for one in newer if (gpu, driver) in passes_on(one)] == []


@pytest.mark.parametrize(
    ("gpu", "driver", "expected"),
    [
        ("K80", "470", "torch==2.7.1+cu118"),
        ("V100,B200", "580", "torch==2.10.0"),
        ("T4", "580", f"torch=={newest('torch')}"),
        ("T4", "570,580", "torch==2.14.1+cu126"),
    ],
)
def test_torch_for_each_kind_of_machine(gpu, driver, expected):
    assert picks("torch", gpu=gpu, driver=driver) == [expected]


def test_the_manuals_table_has_each_machine_and_its_picks():
    page = (REPOSITORY / "docs/reference/catalogue.md").read_text()
    rows = re.findall(r"^\| (.+) \| ([\d, ]+) \| (\S+) \| (\S+) \|$", page, re.M)
    shown = {
        (gpu, driver): [f"torch=={best}", f"torch=={on_pypi}"]
        for gpus, drivers, best, on_pypi in rows
        for gpu in gpus.split(", ")
        for driver in drivers.split(", ")
    }
    assert shown == {
        (gpu, driver): picks("torch", gpu=gpu, driver=driver)
        + picks("torch", "--pypi-only", gpu=gpu, driver=driver)
        for gpu, driver in MACHINES
    }


def test_pypi_only_keeps_to_measured_builds():
    assert picks("torch", "--pypi-only", gpu="GTX 1080") == ["torch==2.7.1"]
    assert picks("pytorch", "--pypi-only", gpu="V100") == ["torch==2.10.0"]


def test_it_says_why_not_the_newest_and_what_a_driver_would_allow():
    notes = {one["code"]: one for one in suggest("torch", driver="570")["findings"]}
    assert "built for CUDA 13" in notes["older-build"]["summary"]
    assert notes["older-build"]["fix"] == f"Driver 580 would allow torch {newest('torch')}."
    assert "has not read" in notes["documented-build"]["summary"]
    notes = {one["code"]: one for one in suggest("torch", gpu="GTX 1080")["findings"]}
    assert "no code for compute capability 6.1" in notes["older-build"]["summary"]
    assert notes["older-build"]["fix"] == "No newer driver would change that."
    assert suggest("torch")["findings"] == []


@pytest.mark.parametrize(("gpu", "driver"), [("A100", "550"), ("A100", "580"), ("V100", "570")])
def test_the_reason_is_that_of_the_newest_releases_nearest_build(gpu, driver):
    """jax's CUDA 13 build is out for other reasons, but only torch's pin stops its CUDA 12 one."""
    found = suggest("torch==2.5.1", "jax", gpu=gpu, driver=driver)["findings"]
    (note,) = (one for one in found if one["code"] == "older-build")
    assert "torch 2.5.1 needs nvidia-cudnn-cu12==9.1.0.70" in note["summary"]


def test_a_driver_is_not_blamed_alone_where_a_newer_one_would_not_do():
    notes = {one["code"]: one for one in suggest("tensorflow", "torch", driver="570")["findings"]}
    assert "built for CUDA 13" in notes["older-build"]["summary"]
    assert "would not fit the other packages" in notes["older-build"]["fix"]
    notes = {one["code"]: one for one in suggest("cudnn", gpu="V100", driver="570")["findings"]}
    assert "nvidia-cudnn-cu12" in notes["older-build"]["summary"]


@pytest.mark.parametrize("package", ["jax", "tensorflow", "onnxruntime"])
def test_cudnn_is_pinned_for_volta_alone(package):
    pinned = picks(package, gpu="V100")
    assert pinned[1:] == ["nvidia-cudnn-cu12==9.10.2.21"]
    assert ask("check", *pinned, "--fail-on", "partial", gpu="V100").status == 0
    assert len(picks(package, gpu="A100")) == 1


def test_companions_come_from_the_same_index():
    answer = suggest("torch", "torchvision", "torchaudio", gpu="V100")
    assert answer["commands"] == [
        "pip install 'torch==2.14.1+cu126' 'torchvision==0.29.1+cu126' 'torchaudio==2.11.0+cu126' "
        f"--index-url {INDEX}cu126"
    ]


def test_a_package_brings_its_framework():
    assert picks("torchvision<0.23") == ["torchvision==0.22.1", "torch==2.7.1"]
    assert picks("vllm==0.35.0") == ["vllm==0.35.0", "torch==2.14.0"]
    commands = suggest("bitsandbytes", gpu="V100")["commands"]
    assert commands[0] == f"pip install 'torch==2.14.1+cu126' --index-url {INDEX}cu126"
    assert "bitsandbytes==" in commands[1] and "index" not in commands[1]


def test_packages_share_a_toolkit():
    answer = suggest("torch", "tensorflow", "jax", "ctranslate2", gpu="A100")
    assert {one["variant"][:4] for one in answer["suggestions"]} == {"cu12"}


def test_libraries_that_a_package_does_not_bring_are_added():
    assert "nvidia-cublas-cu12" in suggest("ctranslate2", gpu="A100")["commands"][0]


@pytest.mark.parametrize(
    ("arguments", "gpu", "driver", "named", "unnamed"),
    [
        (["vllm>=0.27"], "A100", "570", ["vllm", "driver 570"], ["A100"]),
        (["torch"], "GTX 1080,T4,RTX 5090", "580", ["1080", "5090"], ["T4", "driver"]),
        (
            ["torch", "vllm>=0.27", "tensorflow"],
            "A100",
            "580",
            ["vllm>=0.27 and tensorflow"],
            ["torch", "580"],
        ),
        (["torch>=2.15"], "V100", "580", ["torch>=2.15", "V100"], ["driver"]),
        (["torch>=2.15", "--python-version", "3.9"], "T4", "580", ["Python 3.9"], ["T4", "driver"]),
        (["torch"], "B200", "525", ["B200", "driver 525"], []),
        (["torch", "--os", "windows", "--pypi-only"], "T4", "580", ["PyPI"], ["driver"]),
        (["jax", "--os", "windows"], "T4", "580", ["Windows"], ["driver"]),
        (["vllm", "--os", "windows"], "T4", "580", ["Windows"], ["driver"]),
    ],
)
def test_a_conflict_names_its_demands_and_no_others(arguments, gpu, driver, named, unnamed):
    done = ask("suggest", *arguments, "--json", gpu=gpu, driver=driver)
    (conflict,) = done.json["findings"]
    assert (done.status, conflict["code"]) == (1, "no-build-fits")
    assert [word for word in named + unnamed if word in conflict["summary"]] == named


def test_a_version_that_the_catalogue_lacks_is_unknown():
    assert ask("suggest", "torch==1.6.0").status == 3


def test_other_platforms():
    (build,) = suggest("torch", "--os", "windows", gpu="RTX 4090")["suggestions"]
    assert (build["basis"], build["version"]) == ("documented", "2.14.1")
    assert picks("torch", "--processor", "aarch64", gpu="GH200") == [f"torch=={newest('torch')}"]


def test_the_python_counts():
    assert picks("torch", "--python-version", "3.9", "--pypi-only") == ["torch==2.8.0"]
    assert ask("suggest", "torch", "--python-version", "3").status == 2


@pytest.fixture
def venv(tmp_path):
    def make(settings=""):
        site = tmp_path / "venv/lib/python3.10/site-packages"
        site.mkdir(parents=True)
        (tmp_path / "venv/pyvenv.cfg").write_text("home = /none\n" + settings)
        return site, {"VIRTUAL_ENV": tmp_path / "venv"}

    return make


def test_the_commands_are_for_the_environments_installer(venv):
    _, active = venv("uv = 0.9.0\n")
    answer = suggest("torch", "jax", gpu="T4", driver="570", env=active)
    assert (answer["python"], answer["commands"]) == (
        "3.10",
        ["uv pip install 'torch==2.14.1+cu126' 'jax[cuda12]==0.6.2' --torch-backend=cu126"],
    )


def test_what_would_stay_in_the_way_is_removed(venv):
    site, active = venv()
    install(site, "onnxruntime", {"onnxruntime/__init__.py": b""})
    install(site, "torch", {"torch/__init__.py": b""}, version="2.10.0+cpu")
    commands = suggest("torch==2.10.0", "onnxruntime", env=active)["commands"]
    assert commands[0] == "pip uninstall torch onnxruntime -y"


def test_libraries_that_a_package_would_not_find_are_put_on_the_path(venv):
    site, active = venv()
    answer = suggest("onnxruntime", env=active)
    assert answer["commands"][-1].startswith(f"export LD_LIBRARY_PATH={site}/nvidia/")
    assert "onnxruntime.preload_dlls()" in answer["findings"][0]["fix"]
    assert not any("export" in line for line in suggest("jax", env=active)["commands"])


def test_an_installed_package_is_not_broken(venv):
    site, active = venv()
    install(site, "torchvision", {}, version="0.19.1", requires=["torch==2.4.1"])
    assert picks("torch", env=active) == ["torch==2.4.1"]


def test_a_fix_of_check_is_what_suggest_says():
    for gpu, driver in [("GTX 1080", "580"), ("H100", "570")]:
        refusals = findings(f"torch=={newest('torch')}", gpu=gpu, driver=driver).values()
        (commands,) = {tuple(one["commands"]) for one in refusals if one["severity"] == "error"}
        assert list(commands) == suggest("torch", gpu=gpu, driver=driver)["commands"]


def test_a_snapshots_gpus_all_count_even_if_a_fault_hides_them():
    snapshots = REPOSITORY / "examples/snapshots"
    assert picks("torch", "--from", snapshots / "mixed.json", gpu=None) == ["torch==2.14.1+cu126"]
    broken = picks("torch", "--from", snapshots / "broken-container.json", gpu=None)
    assert broken == [f"torch=={newest('torch')}"]


def test_with_no_gpu_it_points_to_the_option(tmp_path):
    (tmp_path / "sys/bus/pci/devices").mkdir(parents=True)
    done = ask("suggest", "torch", "--root", tmp_path, gpu=None)
    assert done.status == 1 and "--gpu" in done.out


@pytest.mark.parametrize("package", ["numpy", "torch=2.7", "jax[cuda9]", "\x1b[2J", "a b"])
def test_what_the_catalogue_cannot_answer_is_refused(package):
    done = ask("suggest", package)
    assert (done.status, done.out) == (2, "") and "\x1b" not in done.err


def test_any_suggestion_passes_check_and_fits_one_screen():
    chance = random.Random(15)
    names = [*WAYS, "torchvision", "torchaudio", "bitsandbytes", "ctranslate2"]
    for _ in range(15):
        packages = [*chance.sample(names, 3), "--python-version", f"3.{chance.randint(10, 14)}"]
        machine = {"gpu": ",".join(chance.sample(GPUS, 2)), "driver": chance.choice(DRIVERS[1:])}
        found = picks(*packages, **machine)
        assert not found or ask("check", *found, *packages[3:], **machine).status == 0
        text = ask("suggest", *packages, **machine)
        assert (text.status, len(text.out.splitlines()) <= 24) == (0 if found else 1, True)
