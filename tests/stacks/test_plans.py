"""Each plan for a refusal of ../shared/cases/stacks*.json, really run in a copy; and a plan for
each other tool. The GPUs are named, and none is present."""

import json
import shutil
import sys

import pytest

from stacks.conftest import STACKS
from stacks.test_stacks import CASES, name_of, question
from support.command import output_of, run, whichgpu
from support.real_plans import Workshop, stand_ins

PYTHON = "{}.{}".format(*sys.version_info)
# A plan installs the same module under another distribution's name.
RENAMED = {"faiss-gpu-cu12": "faiss-gpu"}


def complaints(environment):
    said = run(["uv", "pip", "check", "--python", environment]).err.splitlines()
    return {line.partition(", but")[0] for line in said if " requires " in line}


def importable(environment, variables=None):
    """The packages that bear on a GPU, and can be imported."""
    if not (environment / "bin/python").exists():
        return set()
    arguments = ("--python", environment, "--gpu", "8.9", "--try", "--timeout", "600", "--json")
    found = whichgpu("check", *arguments, env=variables, timeout=3000)
    verdicts = found.json["verdicts"] if found.out else []
    return {RENAMED.get(one["target"], one["target"]) for one in verdicts if one["proof"]}


def cure(asked, environment, folder=None, then="true", with_imports=True):
    """Runs the plan, and holds it to what it has promised. Returns its lines."""
    home = {"HOME": STACKS / "home"}  # A plan may install a toolkit there.
    before = whichgpu(*asked, "--json", env=home, cwd=folder).json
    claimed = {one["summary"] for one in before["verdicts"][0]["findings"] if one["commands"]}
    assert claimed
    known = complaints(environment)
    imported = importable(environment) if with_imports else set()
    script = "\n".join([*before["commands"], then, "printf '\\0'; env -0"])
    done = run(["sh", "-ec", script], timeout=3000, cwd=folder)
    assert done.status == 0, done.out + done.err
    variables = dict(one.split("=", 1) for one in done.out.split("\0")[1:-1]) | home
    asked = [RENAMED.get(word, word) for word in asked]
    after = whichgpu(*asked, "--json", env=variables, cwd=folder).json
    assert not claimed & {one["summary"] for one in after["verdicts"][0]["findings"]}
    left = after["verdicts"][0]["findings"]
    # A refusal hides the doubt about absent requirements, which then has a command of its own.
    assert {one["code"] for one in left if one["commands"]} <= {"requirement-unmet"}
    assert complaints(environment) <= known
    assert not imported or importable(environment, variables) >= imported
    print(*before["commands"], f"-> {after['verdicts'][0]['verdict']}", sep="\n")
    return before["commands"]


@pytest.fixture(scope="module")
def plans_run():
    return set()


@pytest.mark.parametrize(
    "case", [one for one in CASES if one["verdict"] != ["compatible"]], ids=name_of
)
def test_the_plan_of_a_case(case, installed, copy_of, plans_run):
    environment = installed(case["environment"])
    lines = tuple(whichgpu(*question(case, environment), "--json").json["commands"])
    if not lines or lines in plans_run:
        pytest.skip("its plan has been run" if lines else "it gets no plan")
    plans_run.add(lines)
    copy = copy_of(environment)
    cure(question(case, copy), copy)


def test_pip(installed, copy_of):
    copy = copy_of(installed("newest-on-torch-2.6"))
    for record in copy.glob("lib/*/site-packages/*.dist-info/INSTALLER"):
        record.unlink()
        record.write_text("pip\n")
    output_of("uv", "pip", "install", "--python", copy, "pip")
    asked = ["check", "torchao", "--python", copy, "--gpu", "9.0", "--driver", "580"]
    assert " -m pip install 'torchao==" in cure(asked, copy)[0]


@pytest.fixture
def project(stacks):
    folder = stacks / "project"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    yield folder
    shutil.rmtree(folder)


def declare(folder, *dependencies):
    text = f'[project]\nname = "job"\nversion = "1"\nrequires-python = ">={PYTHON}"\n'
    text += f"dependencies = {json.dumps(dependencies)}\n[tool.poetry]\npackage-mode = false\n"
    (folder / "pyproject.toml").write_text(text)


def test_a_uv_project(project):
    declare(project, "torch==2.6.0", "torchvision==0.21.0", "numpy")
    output_of("uv", "sync", "--python", sys.executable, cwd=project)
    asked = ["check", "torch", "--gpu", "12.0", "--driver", "580", "--pypi-only"]
    lines = cure([*asked, "--python", project / ".venv"], project / ".venv", project, "uv run true")
    assert lines[0].startswith("uv add ")


@pytest.fixture(scope="module")
def poetry(tmp_path_factory):
    home = tmp_path_factory.mktemp("poetry")
    output_of("uv", "venv", "--python", sys.executable, home)
    output_of("uv", "pip", "install", "--python", home, "poetry")
    return home / "bin"


def test_poetry(project, poetry, monkeypatch):
    monkeypatch.setenv("PATH", str(poetry), prepend=":")
    monkeypatch.setenv("POETRY_VIRTUALENVS_IN_PROJECT", "true")
    monkeypatch.setenv("POETRY_CACHE_DIR", str(project / "cache"))
    declare(project, "jax==0.10.2", "jax-cuda12-plugin==0.9.0")
    output_of("poetry", "install", cwd=project)
    asked = ["check", "jax", "--gpu", "8.9", "--driver", "580", "--python", project / ".venv"]
    assert "poetry add " in cure(asked, project / ".venv", project, "poetry sync")[-1]


def test_poetry_with_pytorchs_index(tmp_path, poetry, monkeypatch):
    monkeypatch.setenv("PATH", str(poetry), prepend=":")
    with stand_ins(tmp_path / "indexes") as address:
        workshop = Workshop(tmp_path, address)
        declare(tmp_path, "torch==2.6.0", "torchvision==0.21.0", "tuner")
        workshop.run(f"poetry source add mirror {address}pypi", "poetry install")
        workshop.assert_cured_by_the_plan(then="poetry sync")
        assert workshop.versions()["torch"] == "2.7.1+cu128"


def test_micromamba(project):
    create = ("micromamba", "create", "-qy", "-p", project / "env", "-c", "conda-forge")
    output_of(*create, "onnxruntime=*=*cpu*")
    asked = ["check", "onnxruntime", "--gpu", "8.9", "--driver", "580", "--python", project / "env"]
    assert cure(asked, project / "env")[0].startswith("micromamba install ")


def test_pixi(project, monkeypatch):
    output_of("micromamba", "create", "-qy", "-p", project / "tool", "-c", "conda-forge", "pixi")
    monkeypatch.setenv("PATH", str(project / "tool/bin"), prepend=":")
    monkeypatch.setenv("PIXI_CACHE_DIR", str(project / "cache"))
    output_of("sh", "-ec", "pixi init; pixi add 'onnxruntime=*=*cpu*'", cwd=project)
    environment = project / ".pixi/envs/default"
    asked = ["check", "onnxruntime", "--gpu", "8.9", "--driver", "580", "--python", environment]
    assert cure(asked, environment, project, "pixi run true")[-1].startswith("pixi add ")
