import subprocess

import pytest

from support.cards import GIB, gpu
from support.command import clean_environment
from support.wine import (
    AMD,
    DISCRETE,
    DISPLAY,
    INTEGRATED,
    RENDER,
    WINDOWS_BIN,
    WINDOWS_TESTS,
    Prefix,
    WindowsMachine,
    wine_libraries,
)


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    if not (WINDOWS_BIN / "whichgpu.exe").exists() or not (WINDOWS_TESTS / "drivers").exists():
        pytest.skip("not built: scripts/build_windows.sh -DWHICHGPU_BUILD_TESTS=ON")
    if not wine_libraries():
        pytest.skip("64-bit Wine is not installed")
    made = Prefix(tmp_path_factory.mktemp("wine"))

    def call(*command):
        # The server and what it starts outlive the call, so they must hold none of pytest's pipes.
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        subprocess.run(command, env=clean_environment(**made.variables), check=True, **quiet)

    call("wineserver", "-p300")
    call("wine", "cmd", "/c", "exit")
    yield made
    call("wineserver", "--kill")


@pytest.fixture
def windows(prefix, tmp_path):
    """A machine with the drivers installed, and no adapter yet."""
    return WindowsMachine(prefix, tmp_path)


@pytest.fixture
def laptop(windows):
    """A Radeon that drives the screen, and so is DXGI's first, beside a faster GeForce."""
    windows.add_adapter(
        "AMD Radeon 780M Graphics",
        (AMD, 0x1900),
        0xD1F4,
        bus=0x65,
        flags=RENDER | DISPLAY | INTEGRATED,
        rank=1,
        memory=GIB // 2,
        dxcore={"driver_version": 32 << 48 | 21025 << 16 | 1024},
    )
    card = gpu("rtx5070", 1, luid=0xE63A, name="NVIDIA GeForce RTX 5060 Laptop GPU")
    vars(card).update(product_id=0x2D59, memory=8 * GIB, bus_bits=128, power_limit_mw=115_000)
    windows.add_nvidia(card, flags=RENDER | DISCRETE, rank=0, memory=8 * GIB)
    windows.add_basic_render_driver()
    return windows
