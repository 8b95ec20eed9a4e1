"""`check PACKAGE==VERSION`, by the shipped catalogue. The GPUs are named."""

import pytest

from support.catalogue import DATE, ask, findings, verdicts
from support.schemas import validator


@pytest.mark.parametrize(
    ("requirement", "gpu", "driver", "verdict"),
    [
        ("torch==2.7.1", "GTX 1080", "525", "compatible"),
        ("torch==2.7.1", "RTX 5090", "580", "incompatible"),
        ("torch==2.7.1+cu128", "RTX 5090", "570", "compatible"),
        ("torch==2.7.1+cpu", "T4", "580", "incompatible"),
        ("torch==2.8.0", "GTX 1080", "580", "incompatible"),
        ("Torch == 2.8", "V100", "580", "compatible"),
        ("torch==2.11.0", "H100", "570", "incompatible"),
        ("torchvision==0.22.1", "B200", "580", "incompatible"),
        ("jax==0.6.2", "A100", "580", "incompatible"),
        ("jax[cuda12]==0.6.2", "A100", "580", "compatible"),
        ("jax[cuda12]==0.6.2", "V100", "580", "partial"),
        ("jax[cuda13]==0.8.3", "A100", "570", "incompatible"),
        ("tensorflow[and-cuda]==2.22.1", "H100", "525", "compatible"),
        ("ctranslate2==4.9.5", "H100", "525", "incompatible"),
        ("onnxruntime-gpu==1.32.0", "B200", "580", "incompatible"),
        ("onnxruntime-gpu[cuda]==1.27.0", "A100", "580", "incompatible"),
        ("cupy-cuda13x[ctk]==14.2.0", "V100", "580", "incompatible"),
        ("bitsandbytes==0.51.0", "V100", "570", "compatible"),
    ],
)
def test_the_verdict(requirement, gpu, driver, verdict):
    answer = ask("check", requirement, "--json", gpu=gpu, driver=driver).json
    validator("check").validate(answer)
    assert [one["verdict"] for one in answer["verdicts"]] == [verdict]
    assert answer["targets"][0]["catalogue_date"] == DATE


def test_the_text_gives_the_date_and_the_basis():
    assert f"measured, in the catalogue of {DATE}" in ask("check", "torch==2.7.1").out
    assert "documented, in the" in ask("check", "torch==2.7.1+cu118").out
    assert DATE in ask("check", "torch==2.7.1", gpu="t4,h100", driver="570,580").out
    assert DATE in ask("check", "torch==2.7.1", "jax==0.6.2").out


@pytest.mark.parametrize(
    "version", ["2.7.2", "2.8.0rc1", "2.7.1.post1", "2.7.1.dev20250101", "2.7.1+cu999", "9.0"]
)
def test_a_version_that_it_lacks_is_never_guessed_from_a_neighbour(version):
    assert ask("check", f"torch=={version}").status == 3
    fetch, check = findings(f"torch=={version}")["undetermined"]["commands"]
    assert fetch.startswith(f"pip download 'torch=={version}' --no-deps")
    assert ("--index-url" in fetch) == ("+" in version)
    assert check.startswith("whichgpu check ") and check.split()[2] in fetch.split()
    assert "--gpu h100 --driver 580" in check


def test_the_wheels_to_fetch_are_those_with_the_code():
    fetch, _ = findings("jax[cuda12]==0.6.9")["undetermined"]["commands"]
    assert "'jax-cuda12-plugin==0.6.9'" in fetch and "'jax-cuda12-pjrt==0.6.9'" in fetch
    assert findings("jax[cuda12]==0.4.13")["undetermined"]["commands"] == []  # It had no plugins.
    fetch, _ = findings("torch==2.7.2", "--python-version", "3.10")["undetermined"]["commands"]
    assert "--python-version 3.10" in fetch


@pytest.mark.parametrize("requirement", ["torch<1", "flash-attn>=2", "xformers==0.1"])
def test_what_is_not_known_is_unknown(requirement):
    assert list(verdicts(requirement).values()) == ["unknown"]


def test_requirements_are_judged_as_they_would_be_installed_together():
    tensorflow = "tensorflow[and-cuda]==2.22.1"
    gap = findings(tensorflow, gpu="V100")["no-device-code"]
    assert gap["commands"] == ["pip install 'nvidia-cudnn-cu12==9.10.2.21'"]
    pinned = verdicts(tensorflow, "nvidia-cudnn-cu12==9.10.2.21", gpu="V100")
    assert pinned[tensorflow] == "compatible"
    assert verdicts(tensorflow, "nvidia-cudnn-cu12==9.10.9")[tensorflow] == "unknown"


@pytest.mark.parametrize(
    ("requirements", "verdict"),
    [
        (["torchvision==0.22.1", "torch==2.7.1"], "compatible"),
        (["torchvision==0.22.1", "torch==2.8.0"], "incompatible"),
        (["torchvision==0.29.2", "torch==2.14.1+cu126"], "incompatible"),
        (["torchaudio==2.11.0", "torch==2.16.0"], "incompatible"),
        (["torchaudio==2.11.1", "torch==2.14.1"], "compatible"),
        (["jax==0.6.2", "jax-cuda12-plugin==0.5.3"], "incompatible"),
    ],
)
def test_an_extension_must_fit_its_framework(requirements, verdict):
    assert verdicts(*requirements)[requirements[0]] == verdict
    assert ("built-for-other-version" in findings(*requirements)) == (verdict == "incompatible")


def test_the_library_that_bitsandbytes_would_pick_decides():
    assert (
        verdicts("bitsandbytes==0.49.2", "torch==2.16.0")["bitsandbytes==0.49.2"] == "incompatible"
    )
    assert verdicts("bitsandbytes==0.51.0", "torch==2.16.0")["bitsandbytes==0.51.0"] == "compatible"


def test_wheels_that_overwrite_each_other_leave_no_promise():
    assert set(verdicts("torch==2.16.0", "jax[cuda12]==0.6.2").values()) == {"unknown"}


def test_libraries_left_to_the_system_are_said_to_be_unjudged():
    warning = findings("tensorflow==2.22.1", gpu="A100")["library-missing"]
    assert warning["commands"] == ["pip install 'tensorflow[and-cuda]==2.22.1'"]
    assert "library-missing" not in findings("torch==2.7.1")


def test_the_platform_and_the_python_choose_the_build():
    assert "cpu-only-build" in findings("torch==2.7.1", "--os", "windows")
    assert "cpu-only-build" in findings("torch==2.10.0", "--processor", "arm64")
    assert verdicts("torch==2.11.0", "--processor", "arm64") == {"torch==2.11.0": "compatible"}
    assert "wrong-platform" in findings("torch==2.7.1", "--python-version", "3.14")


def test_a_grid_fails_if_one_gpu_of_the_fleet_is_dropped():
    assert ask("check", "torch==2.7.1", gpu="GTX 1080,A100", driver="525,580").status == 0
    assert ask("check", "torch==2.8.0", gpu="GTX 1080,A100", driver="525,580").status == 1


def test_a_module_for_other_gpus_is_no_second_reason_beside_the_driver():
    found = findings("vllm==0.36.0", gpu="A100", driver="570")
    assert list(found) == ["driver-too-old"]
    (command,) = found["driver-too-old"]["commands"]
    assert "'vllm==0.19.1'" in command and "'torch==2.10.0'" in command  # The last for CUDA 12.


def test_no_build_is_offered_that_has_the_same_gap():
    answer = ask("check", "vllm==0.35.0", "--json", gpu="T4").json
    (gap,) = [one for one in answer["verdicts"][0]["findings"] if "_fa2_" in str(one)]
    assert (gap["severity"], gap["commands"]) == ("warning", [])
