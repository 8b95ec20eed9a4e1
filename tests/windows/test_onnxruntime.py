"""The ONNX Runtime plugin, in Microsoft's Windows build of 1.24, under Wine."""

import json
import shutil

import pytest

from ort.application import DEPENDENCY, NAME, dependency, ran_on, register, uuids, write_models
from support.cards import gpu
from support.wine import DISCRETE, RENDER, WINDOWS_BIN, WINDOWS_TESTS, windows_path


@pytest.fixture
def machine(windows):
    if not (WINDOWS_TESTS / "ort_host.exe").exists():
        pytest.skip("the plugin was not built: ONNX Runtime's headers were not found")
    # ONNX Runtime's own discovery asks more of Windows than the fakes answer.
    nvidia = {name: file for name, file in windows.fakes.items() if name.startswith("nv")}
    windows.use_wines_own_libraries()
    windows.fakes = nvidia
    windows.add_nvidia(gpu("h100", 0x17, luid=0xA1), flags=RENDER | DISCRETE)
    windows.add_nvidia(gpu("rtx4090", 0x65, luid=0xB2), flags=RENDER | DISCRETE)
    return windows


def perform(machine, *steps):
    result = machine.run(
        dependency("onnxruntime-windows") / "onnxruntime/capi/onnxruntime.dll",
        json.dumps(steps, default=windows_path),
        program=WINDOWS_TESTS / "ort_host.exe",
        WINEPATH=windows_path(WINDOWS_BIN),
    )
    assert result.status == 0, result.err
    return result.json


def test_session_runs_on_the_device_that_it_names(machine):
    library = machine.folder / "模型 é.dll"
    shutil.copy(WINDOWS_TESTS / "libort_test_provider.dll", library)
    _, _, devices, bridged, output = perform(
        machine,
        register(library=library),
        register(None, WINDOWS_TESTS / "libort_test_bridge.dll", "bridge"),
        *(["devices", name] for name in (NAME, "bridge")),
        ["run_on", write_models(machine.folder)["custom"], NAME, 0, {}],
    )
    assert uuids(devices) == [ran_on(output)] == [machine.gpus[1].uuid]
    assert devices[0]["metadata"]["LUID"] == str(0xB2)
    assert uuids(bridged) == [card.uuid for card in machine.gpus]


def test_missing_dll_is_named(machine):
    library = machine.folder / "vendor.dll"
    image = (WINDOWS_TESTS / "libort_test_provider.dll").read_bytes()
    library.write_bytes(image.replace(b"msvcrt.dll", b"absent.dll"))
    _, devices, answers = perform(
        machine, register(library=library), ["devices", NAME], ["reasons", NAME]
    )
    assert devices == []
    assert answers[0]["reasons_bitmask"] & DEPENDENCY
    assert "absent.dll" in answers[0]["notes"]
