"""Files of format version 1, which every later release must read whole."""

import json

import pytest

from support.command import whichgpu
from support.paths import FIXTURES

FOLDER = FIXTURES / "format-1"
# Each device's address and CUDA number, and doctor's errors.
EXPECTED = {
    "h100": ([("0000:00:06.0", 0)], []),
    "broken-container": ([("0000:53:00.0", None)], ["device-node-missing"]),
    "wsl2": ([("0000:00:02.0", None), ("0000:01:00.0", 0)], []),
}


def holds(new, old):
    """Whether `new` has all of `old`. It may have more keys."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("file", sorted(FOLDER.glob("*.snapshot.json")), ids=lambda file: file.name)
def test_a_snapshot_loses_nothing(file):
    assert holds(whichgpu("snapshot", "--from", file).json, json.loads(file.read_text()))


@pytest.mark.parametrize("name", EXPECTED)
def test_a_snapshot_gives_its_answers(name):
    file = FOLDER / f"{name}.snapshot.json"
    devices = whichgpu("list", "--json", "--from", file).json["devices"]
    findings = whichgpu("doctor", "--json", "--from", file).json["findings"]
    assert (
        [(device["pci_address"], device["index"]["cuda"]) for device in devices],
        [finding["code"] for finding in findings if finding["severity"] == "error"],
    ) == EXPECTED[name]


def test_a_profile_keeps_every_rule():
    profile = FOLDER / "my-engine.profile.json"

    def reasons(*words):
        result = whichgpu("check", profile, "--json", "--gpu", "7.0,8.6,12.0", *words)
        return [verdict["reasons_bitmask"] for verdict in result.json["verdicts"]]

    assert reasons("--driver", "550.90") == [2, 0, 1]
    assert reasons("--driver", "550.90", "--os", "windows") == [3, 1, 1]
