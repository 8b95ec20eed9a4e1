"""A constructed Windows drive with a Python, as Linux and WSL2 see it."""

from support.binaries import container, install, write
from support.command import whichgpu
from support.dlls import dll, windows_python
from support.paths import EXAMPLES
from support.schemas import validator

LAPTOP = EXAMPLES / "windows-laptop.json"
CODE = container("sm_120") * 4
CUBLAS = "cublas64_12.dll"


class Drive:
    """C:, with a Python. With `whole`, the shell has Windows' PATH, as WSL2's does."""

    def __init__(self, folder):
        self.root = folder / "c"
        self.system32 = write(self.root / "Windows/System32/kernel32.dll", dll()).parent
        self.python = self.root / "Python312"
        self.site = windows_python(self.python)
        self.tools = self.root / "Tools"

    def run(self, *words, whole=True, machine=("--from", LAPTOP), **options):
        path = f"/usr/bin:{self.system32}:{self.tools}" if whole else "/usr/bin"
        variables = {"PATH": path, "VIRTUAL_ENV": None, "CONDA_PREFIX": None}
        python = ["--python", self.python] if self.python else []
        return whichgpu(*words, *python, *machine, env=variables, **options)

    def check(self, *words, **options):
        """The result has the GeForce's `verdict`, its `findings` by code, and `commands`."""
        result = self.run("check", "--json", *words, **options)
        validator("check").validate(result.json)
        first = result.json["verdicts"][0]
        result.verdict = first["verdict"]
        result.findings = {one["code"]: one for one in first["findings"][::-1]}
        result.commands = result.json["commands"]
        return result

    def install_module(self, source=b"", more=None, **options):
        files = {"p/__init__.py": source, "p/_k.pyd": dll(CODE, **options), **(more or {})}
        install(self.site, "p", files)

    def install_onnxruntime(self):
        files = {
            "onnxruntime/__init__.py": b"ctypes.CDLL(path)",
            "onnxruntime/capi/state.pyd": dll(needed=["python312.dll"]),
            "onnxruntime/capi/onnxruntime_providers_cuda.dll": dll(CODE, [CUBLAS]),
        }
        install(self.site, "onnxruntime-gpu", files, "1.24.0")
