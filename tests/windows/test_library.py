"""whichgpu.dll in another program, under Wine."""

import pytest

from support.wine import WINDOWS_BIN, WINDOWS_TESTS, windows_path


@pytest.fixture
def host(laptop):
    """Runs tests/windows/host.c, which is in another folder than the library and its helper."""

    def run_host(*options):
        path = windows_path(WINDOWS_BIN)
        return laptop.run(*options, program=WINDOWS_TESTS / "windows_host.exe", WINEPATH=path)

    return run_host


def test_the_library_finds_its_helper_and_loads_no_driver_itself(laptop, host):
    result = host("depth=runtime")
    assert (result.status, result.json["devices"]) == (0, laptop.devices("--depth", "runtime"))


def test_a_callers_own_cuda_is_asked_in_place(host):
    result = host("start-cuda", "depth=runtime")
    geforce = result.json["devices"][0]
    assert (result.status, geforce["index"]["cuda"], geforce["index"]["dxgi"]) == (0, 0, 1)


def test_an_error_crosses_the_border_as_a_status(host):
    result = host("from=absent.json")
    assert result.status == 2 and "absent.json: File not found" in result.err
