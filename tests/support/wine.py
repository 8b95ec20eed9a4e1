"""Runs the Windows build under Wine, on constructed machines whose drivers are fakes."""

import json
import shutil
from pathlib import Path

from support.command import run
from support.paths import BUILD

WINDOWS_BIN = BUILD / "windows" / "bin"
WINDOWS_TESTS = BUILD / "windows" / "tests"
FAKES = {
    "nvml.dll": "nvml.dll",
    "nvcuda.dll": "nvcuda.dll",
    **{
        f"{name}.dll": "windows.dll" for name in ("gdi32", "dxcore", "dxgi", "cfgmgr32", "vulkan-1")
    },
}

# Bits of D3DKMT_ADAPTERTYPE.
RENDER, DISPLAY, SOFTWARE, DISCRETE, INTEGRATED, INDIRECT = (1 << n for n in (0, 1, 2, 4, 5, 6))
COMPUTE_ONLY = 1 << 11
NVIDIA, AMD, INTEL, MICROSOFT = 0x10DE, 0x1002, 0x8086, 0x1414


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def wine_libraries():
    """The folder of Wine's own 64-bit DLLs, or None."""
    found = [*Path("/usr").glob("lib*/wine/x86_64-windows")]
    found += Path("/usr/lib").glob("*/wine/x86_64-windows")
    return found[0] if found and shutil.which("wine") else None


class Prefix:
    """A Wine prefix of links, which is ready at once. `wineboot` would copy 600 MB."""

    def __init__(self, folder):
        self.folder = folder
        self.system32 = folder / "drive_c/windows/system32"
        self.system32.mkdir(parents=True)
        (folder / ".update-timestamp").write_text("disable\n")
        self.builtin = wine_libraries()
        for file in self.builtin.iterdir():
            (self.system32 / file.name).symlink_to(file)
        self.variables = {"WINEPREFIX": folder, "WINEDEBUG": "-all", "LC_ALL": "C.UTF-8"}
        self.variables.update(DISPLAY=None, WAYLAND_DISPLAY=None)

    def install(self, name, source):
        """Puts `source` in System32, or with None leaves no file of that name."""
        (self.system32 / name).unlink(missing_ok=True)
        if source and source.exists():
            (self.system32 / name).symlink_to(source)


class WindowsMachine:
    """Adapters are added in DXGI's default order; `rank` is their high-performance index."""

    def __init__(self, prefix, folder):
        self.prefix = prefix
        self.folder = folder
        self.gpus = []
        self.faults = {}
        self.fakes = {name: WINDOWS_TESTS / "drivers" / file for name, file in FAKES.items()}
        self.builtins = {}
        self.scenario = {"driver": "591.59", "cuda_version": 13010}
        self.scenario.update(adapters=[], dxgi=[], pci=[], vulkan_devices=[])

    def add_adapter(self, name, ids, luid, bus=None, slot=0, flags=RENDER, rank=None, **more):
        """`more` may hold `memory`, `dxcore` (its properties), and `dxgi` (what differs there, or
        None for an adapter that DXGI does not list)."""
        shared = {"luid": luid, "vendor_id": ids[0], "product_id": ids[1]}
        shared["memory"] = more.get("memory", 0)
        kernel = {**shared, "bus": bus, "slot": slot, "flags": flags}
        self.scenario["adapters"].append({**kernel, "dxcore": more.get("dxcore", {})})
        if more.get("dxgi", {}) is not None:
            rank = len(self.scenario["dxgi"]) if rank is None else rank
            listed = {**shared, "name": name, "rank": rank, "flags": 2 if flags & SOFTWARE else 0}
            self.scenario["dxgi"].append({**listed, **more.get("dxgi", {})})

    def add_nvidia(self, card, **adapter):
        """A card with no LUID is in TCC mode, and has no adapter."""
        self.gpus.append(card)
        if card.luid:
            adapter.setdefault("bus", int(card.address.split(":")[1], 16))
            self.add_adapter(card.name, (NVIDIA, card.product_id), card.luid, **adapter)

    def add_basic_render_driver(self, **adapter):
        name = "Microsoft Basic Render Driver"
        self.add_adapter(name, (MICROSOFT, 0x8C), 0xE5D3, flags=RENDER | SOFTWARE, **adapter)

    def add_pci(self, ids, bus, problem=0, service=None, pci_class="0300"):
        """A function as Device Manager has it."""
        instance = f"PCI\\VEN_{ids[0]:04X}&DEV_{ids[1]:04X}&SUBSYS_00000000&REV_A1\\4&{bus}&0&0008"
        compatible = f"PCI\\VEN_{ids[0]:04X}\0PCI\\CC_{pci_class}00\0PCI\\CC_{pci_class}\0"
        function = {"instance": instance, "compatible_ids": compatible, "service": service}
        self.scenario["pci"].append({**function, "problem": problem, "bus": bus, "address": 0})

    def remove(self, *names):
        for name in names:
            del self.fakes[name]

    def use_wines_own_libraries(self):
        # Not its Vulkan, which would bring in the host's GPUs.
        self.fakes = {"vulkan-1.dll": self.fakes["vulkan-1.dll"]}
        self.builtins = {name: self.prefix.builtin / name for name in FAKES}

    def environment(self, **variables):
        for name in FAKES:
            self.prefix.install(name, self.fakes.get(name) or self.builtins.get(name))
        unsupported = {"nvmlDeviceGetMinorNumber": 3}
        cards = [
            {**card.as_scenario(), "faults": {**unsupported, **card.faults}} for card in self.gpus
        ]
        scenario = {"nvml_gpus": cards, "cuda_gpus": cards, "faults": self.faults, **self.scenario}
        (self.folder / "scenario.json").write_text(json.dumps(scenario))
        return {
            **self.prefix.variables,
            "WINEDLLOVERRIDES": ";".join(f"{name}=n" for name in self.fakes),
            "WHICHGPU_FAKE_SCENARIO": windows_path(self.folder / "scenario.json"),
            **variables,
        }

    def run(self, *arguments, program=WINDOWS_BIN / "whichgpu.exe", cwd=None, **variables):
        words = [windows_path(word) if isinstance(word, Path) else word for word in arguments]
        return run(["wine", program, *words], self.environment(**variables), cwd=cwd or self.folder)

    def devices(self, *arguments, **options):
        return self.run("list", "--json", *arguments, **options).json["devices"]
