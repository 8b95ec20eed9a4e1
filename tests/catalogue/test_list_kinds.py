"""Listings, conda's files, Pipenv's and Poetry's. Each is constructed in its tool's form."""

import json
import random

import pytest

from support.catalogue import ask, builds, findings, verdicts

INDEX = "https://download.pytorch.org/whl/"

PIP_LIST = """\
Package                  Version      Editable project location
------------------------ ------------ -------------------------
app                      0.1          /home/me/app
nvidia-cudnn-cu12        9.5.1.17
pytz                     2013d
torch                    2.7.1

[notice] A new release of pip is available: 25.0 -> 25.1
"""
CONDA_LIST = """\
# packages in environment at /opt/conda/envs/ml:
#
# Name                    Version                   Build  Channel
_libgcc_mutex             0.1                        main
numpy                     1.26.4          py312heda63a1_0    conda-forge
python                    3.12.7               h5148396_0
torch                     2.7.1+cu118              pypi_0    pypi
"""
MICROMAMBA_LIST = """\
List of packages in environment: "/opt/conda/envs/ml"

  Name    Version      Build       Channel
─────────────────────────────────────────────
  python  3.12.7       h5148396_0  conda-forge
  torch   2.7.1+cu118  pypi_0      pypi
"""
CONDA_EXPORT = """\
# This file may be used to create an environment using:
# $ conda create --name <env> --file <this file>
# platform: linux-64
_libgcc_mutex=0.1=main
python=3.12.7=h5148396_0
torch=2.7.1+cu118=pypi_0
"""
ENVIRONMENT = f"""\
name: ml  # training
channels: [conda-forge, "defaults"]
dependencies:
  - python=3.12
  - conda-forge::numpy >=1.26,<2
  - "cuda-toolkit=12.1"
  - pip
  - pip:
    - --extra-index-url {INDEX}cu118
    # - torch==2.4.0
    - 'torch<2.8; sys_platform == "linux"'
  - scipy
variables:
  NOTE: |
    - torch==1.0
"""
PIPFILE_LOCK = {
    "_meta": {
        "requires": {"python_version": "3.12"},
        "sources": [
            {"name": "pypi", "url": "https://pypi.org/simple"},
            {"name": "pytorch", "url": INDEX + "cu118"},
        ],
    },
    "default": {
        "torch": {"index": "pytorch", "version": "==2.7.1", "hashes": ["sha256:aa"]},
        "tensorflow": {"markers": "sys_platform == 'darwin'", "version": "==2.22.1"},
    },
    "develop": {"jax": {"version": "==0.6.2"}},
}
POETRY = f"""\
[tool.poetry]
name = "app"

[tool.poetry.dependencies]
python = "^3.10"
numpy = "*"
torch = [
    {{ version = "^2.5", platform = "darwin" }},
    {{ version = "^2.5", platform = "linux", source = "pytorch" }},
]
jax = {{ version = "~0.6", extras = ["cuda12"], optional = true }}

[tool.poetry.extras]
xla = ["jax"]

[tool.poetry.group.serve]
optional = true
dependencies = {{ onnxruntime-gpu = "1.20 || >=1.22 <1.23" }}

[[tool.poetry.source]]
name = "pytorch"
url = "{INDEX}cu118"
priority = "explicit"
"""
KINDS = {
    "pip list": PIP_LIST.replace("2.7.1", "2.7.1+cu118").replace("cudnn", "nccl"),
    "pip list --format=json": json.dumps([{"name": "torch", "version": "2.7.1+cu118"}]),
    "conda list": CONDA_LIST,
    "conda list --json": json.dumps(
        [{"name": "torch", "version": "2.7.1+cu118", "build_string": "pypi_0", "channel": "pypi"}],
        indent=2,
    ),
    "conda list --export": CONDA_EXPORT,
    "micromamba list": MICROMAMBA_LIST,
    "environment.yml": ENVIRONMENT,
    "Pipfile.lock": json.dumps(PIPFILE_LOCK, indent=4),
    "Poetry": POETRY,
}


@pytest.mark.parametrize("text", KINDS.values(), ids=KINDS)
def test_each_kind_however_it_was_saved(listed, text):
    crlf = text.replace("\n", "\r\n")
    for saved in (text, crlf.encode("utf-8-sig"), crlf.encode("utf-16")):
        answer = ask("check", *listed(saved, "list"), "--json").json
        assert [one["version"] for one in answer["targets"]] == ["2.7.1+cu118"]
        assert answer["answer"] == "yes"


@pytest.mark.parametrize(
    "name", ["requirements.txt", "requirements/gpu.txt", "base.in", "environment.yml", "env.yaml"]
)
def test_a_list_needs_no_r(listed, tmp_path, name):
    listed(ENVIRONMENT if ".y" in name else "torch==2.7.1", name)
    assert list(verdicts(name, cwd=tmp_path).values()) == ["compatible"]


def test_a_listing_shows_pypis_torch_only_with_its_libraries(listed):
    assert verdicts(*listed(PIP_LIST)) == {"torch==2.7.1": "compatible"}
    alone = findings(*listed(PIP_LIST.replace("nvidia-cudnn-cu12", "mkl")))
    assert "is not PyPI's build" in alone["undetermined"]["summary"]
    editable = PIP_LIST.replace("2.7.1\n", "2.7.1        /home/me/pytorch\n")
    assert builds(*listed(editable))["torch==2.7.1"] is None


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("channels: [pytorch]\ndependencies:\n- pytorch=2.5.1", "unknown"),
        ("dependencies:\n- pytorch==2.5.1\n- pip:\n  - torch", "unknown"),
        ("dependencies:\n- pytorch=2.5.1\n- pip: [torch==2.7.1]", "compatible"),
        ("dependencies:\n- pytorch 2.5.1 *cpu*", "incompatible"),
        ("dependencies:\n- pytorch-cpu", "incompatible"),
        ("dependencies:\n- pytorch[version='>=2', build=cpu*]", "incompatible"),
        ("pytorch=2.5.1=gpu_cuda124py312h1234567_0", "unknown"),
        ("# Name Version Build Channel\npytorch 2.5.1 py3.12_cpu_0 pytorch", "incompatible"),
        (
            "@EXPLICIT\nhttps://conda.anaconda.org/pytorch-nightly/linux-64/"
            "pytorch-2.5.1-py3.12_cuda12.4_cudnn9.1.0_0.tar.bz2#0123",
            "unknown",
        ),
    ],
    ids=range(9),
)
def test_condas_package_is_never_pypis(listed, text, verdict):
    answer = ask("check", *listed(text), "--json").json
    assert [one["verdict"] for one in answer["verdicts"]] == [verdict]
    assert "pip " not in str([one["findings"] for one in answer["verdicts"]])


FORGE = "channels: [conda-forge]\ndependencies:\n- "


@pytest.mark.parametrize(
    ("text", "variant"),
    [
        ("pytorch=2.10.0=cuda129_mkl_py312_h2ff76c1_303", "cu129"),
        ("# Name Version Build Channel\npytorch 2.10.0 cuda130_mkl_h1_303 conda-forge", "cu130"),
        ("# Name Version Build Channel\npytorch 2.10.0 cuda130_mkl_h1_303 other", None),
        ("# platform: win-64\npytorch=2.10.0=cuda129_mkl_py312_h2ff76c1_303", None),
        ("pytorch=2.10.0=cuda129_mkl_py312_h2ff76c1_999", None),
        (FORGE + "pytorch=2.10.0=cuda129*", "cu129"),
        (FORGE + "pytorch 2.10.* cuda129*", "cu129"),
        (FORGE + "pytorch-gpu=2.10\n- cuda-version=13", "cu130"),
        (FORGE + "pytorch=2.10\n- cuda-version=12.9", "cu129"),
        (FORGE + "pytorch-gpu=2.10", None),
        (FORGE + "pytorch=2.10", None),
        (FORGE.replace("[", "[pytorch, ") + "pytorch=2.10\n- cuda-version=12.9", None),
    ],
    ids=range(12),
)
def test_conda_forges_build(listed, text, variant):
    (target,) = ask("check", *listed(text), "--json").json["targets"]
    assert target["variant"] == variant


def test_conda_forges_build_is_judged_with_the_lists_cudnn(listed):
    text = "pytorch=2.10.0=cuda129_mkl_py312_h2ff76c1_303\nlibcudnn={}=h58dd1b1_0"
    for cudnn, verdict in [("9.10.2.21", "compatible"), ("9.19.0.56", "partial")]:
        assert verdicts(*listed(text.format(cudnn)), gpu="V100") == {"pytorch==2.10.0": verdict}
    refused = ask("check", *listed(text.format("9.10.2.21")), gpu="K80", driver="470")
    assert refused.status == 1 and "pip " not in refused.out


def test_an_open_extension_may_replace_condas_torch(listed):
    text = FORGE + "pytorch 2.10.* cuda129*\n- pip:\n  - torchvision"
    assert builds(*listed(text))["torchvision"] is None


def test_an_extension_of_condas_torch_is_not_judged_beside_pypis(listed):
    text = "dependencies:\n- pytorch=2.7.1\n- pip:\n  - torchvision==0.22.1"
    assert set(verdicts(*listed(text)).values()) == {"unknown"}


def test_an_environments_python_counts(listed):
    text = "dependencies:\n- python=3.9\n- pip:\n  - -r more.txt"
    listed("torch", "more.txt")
    assert builds(*listed(text, "environment.yml")) == {"torch": "2.8.0"}


def test_the_extras_and_groups_of_pipenv_and_poetry(listed):
    lock = listed(json.dumps(PIPFILE_LOCK), "Pipfile.lock")
    assert "jax==0.6.2" in builds(*lock, "--extra", "develop")
    project = listed(POETRY, "pyproject.toml")
    assert "it needs --extra xla: jax" in ask("check", *project).out
    found = builds(*project, "--extra", "xla,serve")
    assert sorted(found.values()) == ["0.6.2", "1.22.0", "2.7.1+cu118"]


@pytest.mark.parametrize(
    ("priority", "version"),
    [("primary", "2.7.1+cu118"), ("supplemental", "2.8.0"), ("explicit", "2.8.0")],
)
def test_the_priority_of_poetrys_source(listed, priority, version):
    source = f'[[tool.poetry.source]]\nname = "pt"\nurl = "{INDEX}cu118"\npriority = "{priority}"\n'
    project = '[project]\ndependencies = ["torch (<2.9)"]\n' + source
    assert builds(*listed(project, "pyproject.toml")) == {"torch<2.9": version}
    named = project + '[tool.poetry.dependencies]\ntorch = { source = "pt" }\n'
    assert builds(*listed(named, "pyproject.toml")) == {"torch<2.9": "2.7.1+cu118"}


def test_poetrys_lock_leaves_out_what_is_optional(listed):
    def package(name, version, more):
        return f'[[package]]\nname = "{name}"\nversion = "{version}"\n{more}\n'

    listed("[tool.poetry.group.serve]\noptional = true\n", "pyproject.toml")
    lock = package("torch", "2.7.1", 'groups = ["dev"]\nmarkers = {dev = "os_name == \'posix\'"}')
    lock += package("onnxruntime-gpu", "1.22.0", 'groups = ["serve"]')
    lock += package("jax", "0.6.2", "optional = true")
    file = listed(lock + '[extras]\nxla = ["jax"]\n[metadata]\nlock-version = "2.1"', "poetry.lock")
    assert list(builds(*file)) == ["torch==2.7.1"]
    assert len(builds(*file, "--extra", "xla,serve")) == 3


def test_a_project_that_a_list_installs_is_read(listed):
    extras = '[project.optional-dependencies]\nall = ["app[xla]"]\nxla = ["jax==0.6.2"]\n'
    dynamic = '[tool.setuptools.dynamic]\ndependencies = { file = "base.txt" }\n'
    listed(
        f'[project]\nname = "app"\ndynamic = ["dependencies"]\n{extras}{dynamic}', "pyproject.toml"
    )
    listed("torch==2.7.1  # for training", "base.txt")
    found = builds(*listed(f"--extra-index-url {INDEX}cu118\n-e .[all]"))
    assert list(found) == ["torch==2.7.1+cu118", "jax==0.6.2"]


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("setup.py", "", "uv pip compile setup.py"),
        ("Pipfile", "[packages]", "pipenv lock"),
        ("pdm.lock", "[metadata]", "pdm export"),
        ("pixi.toml", "[workspace]", "pixi workspace export"),
        ("conda-lock.yml", "version: 1", "conda-lock render"),
        ("pyproject.toml", '[project]\ndynamic = ["dependencies"]', "uv pip compile pyproject"),
        ("environment.yml", "dependencies:\n  - *base", "environment.yml:2: whichgpu reads plain"),
        ("environment.yml", "dependencies: [torch,", "is not closed"),
        ("list", '{"name": 1}', "no Pipfile.lock"),
    ],
)
def test_another_kind_is_refused_with_the_way_out(listed, name, text, said):
    done = ask("check", *listed(text, name))
    assert (done.status, done.out) == (2, "") and said in done.err


def test_no_damage_to_a_file_crashes_its_reader(listed):
    chance = random.Random(25)
    for _ in range(200):
        text = bytearray(chance.choice(list(KINDS.values())).encode())
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(text))
            text[at : at + chance.randint(0, 9)] = [chance.choice(b"[]{}\"'=.:,\n #-^|\x1b\xff")]
        done = ask("check", *listed(bytes(text)))
        assert done.status in (0, 1, 2, 3) and "\x1b" not in done.out + done.err, text
        assert "basic_string" not in done.err and "json.exception" not in done.err, text
