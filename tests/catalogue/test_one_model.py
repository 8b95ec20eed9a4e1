"""Installed, catalogued and suggested packages get one answer. The installed ones are constructed
from the catalogue's rows."""

import random

import pytest
from packaging.requirements import Requirement

from support.binaries import container_of, elf, image, install, virtual_environment, write
from support.catalogue import GPUS, ask, entries, findings, verdicts

INDEX = "https://download.pytorch.org/whl/"


def full_version(entry):
    return entry["version"] + (f"+{entry['variant']}" if "index" in entry else "")


def pin(entry):
    return f"{entry['package']}=={full_version(entry)}"


def test_no_extra_is_advised_that_the_installer_would_refuse():
    """The `cuda` extra of 1.27.0 requires releases that PyPI never had."""
    assert findings("onnxruntime-gpu==1.23.0")["library-missing"]["commands"]
    assert not findings("onnxruntime-gpu==1.27.0")["library-missing"]["commands"]


def test_a_clash_of_two_libraries_names_the_build_that_was_passed_over():
    answer = ask("suggest", "tensorflow", "torch", "--json").json
    (note,) = [one for one in answer["findings"] if one["code"] == "older-build"]
    assert note["summary"].startswith("the newest release does not fit: torch 2.")


def device_code(groups):
    def image_of(text):
        target, *marks = text.split("/")
        ptx = [tuple(map(int, mark[1:].split("."))) for mark in marks if mark[0] == "v"]
        return image(target, *ptx, zstd="zstd" in marks)

    rows = [group.partition("<")[0].split() for group in groups]
    return b"".join(
        container_of(*map(image_of, images)) * int(count)
        for count, *images in rows
        if "stub" not in images
    )


def install_twin(site, entry):
    """What pip would leave of that build, with empty libraries in place of NVIDIA's."""
    name, toolkit = entry["package"], entry.get("toolkit")
    files = {f"{name}/_core.so": elf()}
    for file in entry.get("files", []):
        for code in file.get("code", []):
            if code["runtime"] != "CUDA" or code.get("bundled"):
                continue
            runtime = [f"libcudart.so.{code['toolkit']}"] if "toolkit" in code else []
            files[file["file"]] = elf(device_code(code.get("groups", [])), runtime)
            for library in runtime:
                write(site / "nvidia/cuda_runtime/lib" / library, elf())
    line = f"cuda = '{toolkit}'" if toolkit else "cuda = None"
    files[f"{name}/version.py"] = line.encode()
    install(site, name, files, full_version(entry), entry.get("requirements", []))
    for required in map(Requirement, entry.get("requirements", [])):
        if required.name == "cuda-bindings":
            write(site / "cuda/bindings/__init__.py", b"")
        elif not required.name.startswith(("torch", "nvidia", "cuda")):
            write(site / f"{required.name.lower().replace('-', '_')}.py", b"")


def any_family(chance):
    """A torch with extensions, which are mostly of its day and now and then of its variant."""
    torch = chance.choice(entries("torch"))
    family = [torch]
    for name in chance.sample(["torchvision", "torchaudio", "bitsandbytes"], 2):
        builds = entries(name)
        of_its_day = [
            one for one in builds if f"torch=={torch['version']}" in one.get("requirements", [])
        ]
        alike = [one for one in of_its_day if one["variant"] == torch["variant"]]
        family.append(chance.choice(chance.choice([alike, alike, of_its_day, builds]) or builds))
    return family


@pytest.mark.parametrize("seed", range(30))
def test_a_set_gets_one_verdict_whether_it_is_installed_or_locked(tmp_path, seed):
    chance = random.Random(seed)
    family = any_family(chance)
    site = virtual_environment(tmp_path / "env")
    lock = 'lock-version = "1.0"\n'
    for entry in family:
        install_twin(site, entry)
        lock += f'[[packages]]\nname = "{entry["package"]}"\nversion = "{full_version(entry)}"\n'
    write(tmp_path / "pylock.toml", lock.encode())
    machine = {"gpu": ",".join(GPUS), "driver": chance.choice(["535", "570", "580"])}

    def answers(*targets):
        found = ask("check", *targets, "--json", **machine).json["verdicts"]
        return [(one["target"].partition("=")[0], one["name"], one["verdict"]) for one in found]

    names = [entry["package"] for entry in family]
    assert answers(*names, "--python", site.parents[2]) == answers(tmp_path / "pylock.toml")


@pytest.mark.parametrize("seed", range(40))
def test_check_and_suggest_agree_on_conflicts(seed):
    chance = random.Random(seed)
    ways = ["jax[cuda12]", "jax[cuda13]", "tensorflow[and-cuda]", "cupy-cuda12x[ctk]", "vllm"]
    ways += ["onnxruntime-gpu[cuda,cudnn]", "ctranslate2", "nvidia-cudnn-cu12"]
    way = chance.choice(ways)
    builds = entries(way.partition("[")[0])
    pins = [pin(one) for one in any_family(chance)[: chance.randint(1, 2)]]
    pins.append(f"{way}=={chance.choice(builds)['version']}")
    suggested = ask("suggest", *pins, "--json", gpu="A100").json
    # A version with no variant leaves `suggest` every index, while `check` takes PyPI's build.
    exact = [one["requirement"] for one in suggested["suggestions"]]
    if suggested["answer"] == "yes":
        assert ask("check", *exact, gpu="A100").status == 0
    else:
        assert ask("check", *pins, gpu="A100").status != 0


@pytest.mark.parametrize(
    "pins",
    [
        ["torch==2.5.1", "jax[cuda12]==0.6.2"],
        ["torch==2.7.1", "nvidia-cudnn-cu12==9.10.2.21"],
        ["torch==2.7.1", "nvidia-nccl-cu12==2.27.3"],
    ],
)
def test_pins_that_no_installer_can_meet(pins, tmp_path):
    assert verdicts(*pins)[pins[0]] == "incompatible"
    assert "conflicting-packages" in findings(*pins)
    # A lock file is installed as it is, for instance with uv's overrides.
    lines = [pin.replace("[cuda12]", "").split("==") for pin in pins]
    lock = "".join(
        f'[[packages]]\nname = "{name}"\nversion = "{version}"\n' for name, version in lines
    )
    write(tmp_path / "pylock.toml", f'lock-version = "1.0"\n{lock}'.encode())
    assert verdicts(tmp_path / "pylock.toml")[pins[0]] == "compatible"


def test_toolkits_are_mixed_only_if_they_must_be_and_can_be():
    def variants(*packages):
        found = ask("suggest", *packages, "--json").json
        return [one["variant"][:4] for one in found["suggestions"]]

    assert variants("torch", "ctranslate2") == ["cu12", "cu12"]
    assert variants("torch==2.16.0", "ctranslate2") == ["cu13", "cu12"]
    assert variants("torch==2.14.0+cu132", "tensorflow") == []  # Their cuDNNs share their files.


FORKED_LOCK = """\
version = 1

[[package]]
name = "app"
source = { virtual = "." }
dependencies = [
    { name = "torch", version = "2.8.0", marker = "python_full_version < '3.10'" },
    { name = "torch", version = "2.11.0", marker = "python_full_version >= '3.10'" },
    { name = "bitsandbytes" },
]

[[package]]
name = "bitsandbytes"
version = "0.48.2"
source = { registry = "https://pypi.org/simple" }

[[package]]
name = "torch"
version = "2.8.0"
source = { registry = "https://pypi.org/simple" }

[[package]]
name = "torch"
version = "2.11.0"
source = { registry = "https://pypi.org/simple" }
"""


def test_a_lock_that_forks_by_python_is_one_set_for_each(tmp_path):
    lock = write(tmp_path / "uv.lock", FORKED_LOCK.encode())
    names = ["bitsandbytes==0.48.2", "torch==2.11.0", "torch==2.8.0"]
    assert verdicts("-r", lock) == dict.fromkeys(names, "compatible")
    # What every Python gets must work with each of their torches.
    assert verdicts("-r", lock, driver="570") == dict(
        zip(names, ["incompatible", "incompatible", "compatible"])
    )
    one = ask("check", "-r", lock, "--python-version", "3.12")
    assert (one.status, "Not judged" in one.out, "2.8.0" in one.out) == (0, False, False)


def test_a_requirements_file_forks_in_the_same_way(tmp_path):
    text = "torch==2.8.0; python_version < '3.10'\ntorch==2.11.0; python_version >= '3.10'\n"
    assert ask("check", "-r", write(tmp_path / "list.txt", text.encode())).status == 0


def test_one_pinned_library_does_not_stand_for_the_others():
    warning = findings("tensorflow==2.19.0", "nvidia-cudnn-cu12==9.10.2.21")["library-missing"]
    assert "nvidia-cufft-cu12" in warning["evidence"][0] and "cudnn" not in warning["evidence"][0]
    assert findings("tensorflow[and-cuda]==2.19.0") == {}


def test_the_reasons_that_nothing_fits_are_to_the_point():
    assert "Windows" not in ask("suggest", "onnxruntime-rocm", "--processor", "aarch64").out
    assert "WSL2" in ask("suggest", "vllm", "--os", "windows").out
    (conflict,) = ask("suggest", "torch==2.5.1", "jax[cuda12]==0.6.2", "--json").json["findings"]
    assert all("nvidia-cudnn-cu12" in line for line in conflict["evidence"])


def test_a_cpu_variant_is_refused_even_if_the_catalogue_lacks_it():
    assert list(findings("torch==9.0+cpu")) == ["cpu-only-build"]
