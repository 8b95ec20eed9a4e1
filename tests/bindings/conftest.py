import importlib
import os

import pytest

from support.bindings import PACKAGE_FROM_SOURCE, two_gpus
from support.command import STEERING


@pytest.fixture
def machine(tmp_path):
    return two_gpus(tmp_path)


@pytest.fixture
def enter(monkeypatch):
    """Puts this process on a constructed machine. Its helper processes load the fake drivers."""

    def enter_machine(machine, **variables):
        for name in [name for name in os.environ if name.startswith(STEERING)]:
            monkeypatch.delenv(name)
        for name, value in machine.environment(**variables).items():
            monkeypatch.setenv(name, str(value))

    return enter_machine


@pytest.fixture
def package(monkeypatch):
    """The package from the source tree, over the build under test."""
    monkeypatch.syspath_prepend(PACKAGE_FROM_SOURCE["PYTHONPATH"])
    monkeypatch.setenv(
        "WHICHGPU_LIBRARY_FOLDER", str(PACKAGE_FROM_SOURCE["WHICHGPU_LIBRARY_FOLDER"])
    )
    return importlib.import_module("whichgpu")
