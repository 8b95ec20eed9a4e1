"""The catalogue's answers in Python, which asks through the C functions."""

import dataclasses
import json

import pytest

from support.bindings import needs_plain_build
from support.catalogue import NO_SETTINGS, ask

pytestmark = needs_plain_build

MACHINE = {"gpu": "V100", "driver": "570"}
WHERE = {"python_version": "3.12", "processor": "x86_64"}


@pytest.fixture(autouse=True)
def _no_installer_settings(monkeypatch):
    for name, value in NO_SETTINGS.items():
        if value is None:
            monkeypatch.delenv(name)
        else:
            monkeypatch.setenv(name, value)


def as_json(result):
    return json.loads(json.dumps({"schema": 1, **dataclasses.asdict(result)}))


def printed(*arguments):
    return ask(*arguments, "--python-version", "3.12", "--json", **MACHINE).json


def test_suggest_gives_the_commands_answer(package):
    found = package.suggest("torch", "jax", **MACHINE, **WHERE)
    assert found and [one.package for one in found][:2] == ["torch", "jax"]
    assert as_json(found) == printed("suggest", "torch", "jax")
    assert not package.suggest("vllm>=0.27", **MACHINE, **WHERE)
    with pytest.raises(package.NotFoundError):
        package.suggest("numpy", **MACHINE)
    with pytest.raises(package.InvalidArgumentError):
        package.suggest("torch", python_version=3.10, **MACHINE)


def test_check_takes_a_requirement_several_and_a_file(package, tmp_path):
    assert package.check("torch==2.8.0", **MACHINE, **WHERE)
    assert not package.check(["torch==2.8.0", "torchvision==0.22.1"], **MACHINE, **WHERE)
    file = tmp_path / "requirements.txt"
    file.write_text("numpy\ntorch==2.11.0\n")
    checked = package.check(requirements=file, **MACHINE, **WHERE)
    assert not checked and checked.not_judged[0].package == "numpy"
    assert as_json(checked) == printed("check", "-r", file)


def test_skip_accepts_a_package_that_was_not_judged(package, tmp_path):
    file = tmp_path / "requirements.txt"
    file.write_text("flash-attn\ntorch==2.8.0\n")
    checked = package.check(file, **MACHINE, **WHERE)
    assert checked.answer == "unknown" and checked.not_judged[0].blocks_answer
    assert package.check(file, skip="flash-attn", **MACHINE, **WHERE)
    assert package.check(requirements=file, skip=["flash-attn", "apex"], **MACHINE, **WHERE)
