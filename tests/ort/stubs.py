"""Stand-ins for the CUDA toolkit, so that vendors' real libraries load on a machine with no GPU."""

import re
import subprocess
from collections import defaultdict
from pathlib import Path

FAKE_CUDART = Path(__file__).with_name("fake_cudart.c")
RUNTIME = "libcudart.so.13"


def imports(libraries):
    """The CUDA functions that the libraries import, by the file that should define them."""
    listing = subprocess.run(
        ["nm", "--dynamic", "--undefined-only", *libraries], capture_output=True, text=True
    ).stdout
    wanted = defaultdict(set)
    for name, file in re.findall(r" U ((?:_*cu|nvml)\w+)(?:@(lib\S+))?$", listing, re.MULTILINE):
        # The driver's functions have no version, so any loaded file may define those that the
        # fake driver lacks.
        wanted[file or "libfiller.so"].add(name)
    return wanted


def build_toolkit(folder, libraries, driver_folder):
    """Fills `folder` with libraries whose functions do nothing and succeed."""
    wanted = imports(libraries)
    wanted[RUNTIME] -= set(re.findall(r"(cuda\w+)\(", FAKE_CUDART.read_text()))
    for file in sorted(wanted, key=lambda file: file == RUNTIME):
        source = "".join(f"int {name}(void) {{ return 0; }}\n" for name in wanted[file])
        extra = []
        if file == RUNTIME:
            extra = [FAKE_CUDART, "-Wl,--no-as-needed", driver_folder / "libcuda.so.1"]
            extra += [driver_folder / "libnvidia-ml.so.1", folder / "libfiller.so"]
        subprocess.run(
            ["cc", "-shared", "-fPIC", f"-Wl,-soname,{file},--default-symver", "-o", folder / file]
            + [*extra, "-xc", "-"],
            input=source,
            text=True,
            check=True,
        )
