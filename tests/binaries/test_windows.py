"""Which DLLs a package loads on Windows. The drive and every file are constructed;
tests/windows_stacks holds the same rules to a real loader."""

import json

import pytest

from support.binaries import container, install, virtual_environment, write
from support.dlls import dll, portable_python
from support.drive import CODE, CUBLAS, LAPTOP

ADDS = b"import os\nos.add_dll_directory(folder)\n"


class TestSearches:
    def test_an_absent_dll_is_an_error_only_where_windows_is_in_sight(self, drive):
        drive.install_module(needed=["KERNEL32.dll", "api-ms-win-crt-heap-l1-1-0.dll", CUBLAS])
        seen, unseen = drive.check(), drive.check(whole=False)
        assert (seen.verdict, seen.status) == ("incompatible", 1)
        assert (unseen.verdict, unseen.findings["library-missing"]["severity"]) == (
            "unknown",
            "warning",
        )
        assert seen.findings["library-missing"]["summary"].endswith(f"without {CUBLAS}")
        assert "whichgpu.exe" in unseen.findings["library-missing"]["fix"]

    def test_windows_own_dlls_need_not_be_seen(self, drive):
        drive.install_module(needed=["WS2_32.dll", "dxgi.dll", "nvcuda.dll", "VCRUNTIME140_1.dll"])
        assert drive.check(whole=False).verdict == "compatible"

    @pytest.mark.parametrize(
        ("folder", "verdict"),
        [
            ("Python312/Lib/site-packages/p", "compatible"),
            ("Python312", "compatible"),
            ("Windows/System32", "compatible"),
            ("Windows", "incompatible"),
            ("Tools", "incompatible"),
        ],
    )
    def test_where_an_extension_finds_its_dll(self, drive, folder, verdict):
        drive.install_module(needed=[CUBLAS])
        write(drive.root / folder / CUBLAS.upper(), dll())
        assert drive.check().verdict == verdict

    def test_path_is_no_fix_for_an_extension(self, drive):
        drive.install_module(needed=[CUBLAS])
        write(drive.tools / CUBLAS, dll())
        result = drive.check()
        assert r'os.add_dll_directory(r"C:\Tools")' in result.findings["library-missing"]["fix"]
        assert result.commands == []

    def test_a_package_that_adds_folders_may_add_that_one(self, drive):
        drive.install_module(ADDS, needed=[CUBLAS])
        write(drive.tools / CUBLAS, dll())
        assert drive.check().verdict == "unknown"

    @pytest.mark.parametrize(("source", "verdict"), [(ADDS, "compatible"), (b"", "incompatible")])
    def test_a_packages_own_folder_must_be_added(self, drive, source, verdict):
        drive.install_module(source, {"p.libs/Helper.dll": dll()}, needed=["helper.DLL"])
        assert drive.check().verdict == verdict

    @pytest.mark.parametrize(
        ("folder", "verdict"), [("Tools", "compatible"), ("Python312", "incompatible")]
    )
    def test_a_provider_is_loaded_with_the_altered_search(self, drive, folder, verdict):
        drive.install_onnxruntime()
        write(drive.root / folder / CUBLAS, dll())
        assert drive.check().verdict == verdict

    @pytest.mark.parametrize("folder", ["nvidia/cublas/bin", "torch/lib"])
    def test_what_must_be_preloaded_is_said(self, drive, folder):
        drive.install_onnxruntime()
        write(drive.site / folder / CUBLAS, dll())
        result = drive.check()
        finding = result.findings["library-missing"]
        assert (result.verdict, "preload_dlls()" in finding["fix"]) == ("compatible", True)
        assert f"site-packages/{folder.split('/')[0]} " in finding["summary"]
        place = "C:\\Python312\\Lib\\site-packages\\" + folder.replace("/", "\\")
        assert result.json["cmd_commands"] == [f'set "PATH={place};%PATH%"']

    def test_the_installers_folder_for_the_right_cuda_is_offered(self, drive):
        drive.install_onnxruntime()
        for version in ("v11.8", "v12.6"):
            toolkit = drive.root / "Program Files/NVIDIA GPU Computing Toolkit/CUDA" / version
            write(toolkit / "bin" / CUBLAS, dll())
        (line,) = drive.check().commands
        assert line.endswith("\\CUDA\\v12.6\\bin;' + $env:PATH")

    def test_a_variable_that_wsl2_does_not_show_leaves_a_doubt(self, drive):
        files = {"ctranslate2/__init__.py": ADDS, "ctranslate2/ctranslate2.dll": dll(CODE)}
        install(drive.site, "ctranslate2", files, "4.9.0")
        assert drive.check().verdict == "unknown"
        write(drive.tools / CUBLAS, dll())
        assert drive.check().verdict == "compatible"

    def test_torch_lends_its_folder_to_an_extension(self, drive):
        files = {"torch/__init__.py": ADDS, "torch/_C.pyd": dll(needed=["torch_cuda.dll"])}
        files.update({"torch/lib/torch_cuda.dll": dll(CODE), f"torch/lib/{CUBLAS}": dll()})
        install(drive.site, "torch", files, "2.16.0+cu128")
        drive.install_module(b"import torch", needed=["torch_cuda.dll", CUBLAS])
        assert drive.check("p").findings == {}

    def test_a_delay_loaded_dll_stops_no_import_and_is_no_yes(self, drive):
        drive.install_module(delayed=["SHELL32.dll", "other.dll", CUBLAS])
        result = drive.check()
        assert result.verdict == "unknown"
        assert result.findings["library-missing"]["summary"].endswith(f"first call to {CUBLAS}")
        write(drive.tools / CUBLAS, dll())
        assert drive.check().verdict == "compatible"

    def test_conda_adds_its_folder_and_activation_adds_more(self, drive):
        write(drive.python / "conda-meta/python-3.12.4-0.json", b'{"files": [], "depends": []}')
        write(drive.python / "Library/bin" / CUBLAS, dll())
        drive.install_module(needed=[CUBLAS])
        drive.install_onnxruntime()
        assert drive.check("p").findings == {}
        result = drive.check("onnxruntime")
        assert result.verdict == "compatible"
        assert "is active" in result.findings["library-missing"]["summary"]

    def test_windows_files_in_a_linux_environment_are_no_yes(self, drive, tmp_path):
        drive.python = tmp_path / "linux"
        drive.site = virtual_environment(drive.python)
        drive.install_module(needed=[CUBLAS])
        assert drive.check().verdict == "unknown"


class TestPackages:
    """Twins of real wheels for Windows."""

    NVVM = dll(b"", exports=["Cuda compilation tools, release 12.8, V12.8.1"])

    def test_an_incremental_link_leaves_zeros_and_no_damage(self, drive):
        """As in CatBoost 1.2, where they come to 43 MB."""
        padded = container("sm_120", size=10 << 20) + bytes(2 << 20)
        install(drive.site, "p", {"p/_k.pyd": dll(padded * 9)})
        assert drive.check("p").findings == {}
        install(drive.site, "p", {"p/_k.pyd": dll(CODE + bytes(24 << 20))})
        assert "install-damaged" in drive.check("p").findings

    @pytest.mark.parametrize(
        ("package", "folder"),
        [
            ("numba", "Library/nvvm/bin"),
            ("numba", "Library/bin"),
            ("numba-cuda", "Library/nvvm/bin/x64"),
        ],
    )
    def test_numba_takes_condas_nvvm_and_neither_linuxs_nor_tbb(self, drive, package, folder):
        install(drive.site, package, {"numba/tbbpool.pyd": dll(needed=["tbb12.dll"])})
        lacking = drive.check(package)
        assert "nvvm, which is not installed" in lacking.findings["library-missing"]["summary"]
        assert "tbb12" not in lacking.out and "libnvvm.so" not in lacking.out
        write(drive.python / folder / "nvvm64_40_0.dll", self.NVVM)
        assert "library-missing" not in drive.check(package).findings

    def test_cupys_plan_brings_the_headers_with_the_libraries(self, drive):
        install(
            drive.site, "cupy-cuda12x", {"cupy/core.pyd": dll(CODE, ["cublas64_12.dll"])}, "14.3"
        )
        (line,) = drive.check().commands
        assert {"nvidia-cuda-nvrtc-cu12", "nvidia-cuda-runtime-cu12"} <= set(line.split())

    def test_triton_needs_what_an_embedded_python_lacks(self, drive):
        drive.python = drive.root / "Portable"
        site = portable_python(drive.python)
        files = {
            "triton/_C/libtriton.pyd": dll(),
            "triton/backends/nvidia/bin/ptxas.exe": self.NVVM,
        }
        install(site, "triton-windows", files, "3.8.0")
        for name in ("include/Python.h", "libs/python312.lib"):
            assert "include and libs" in drive.check().findings["compiler-missing"]["fix"]
            write(site.parents[1] / name, b"")
        assert "compiler-missing" not in drive.check().findings

    def test_a_module_that_does_not_load_is_no_vendors(self, drive):
        install(drive.site, "p", {"p/_k.pyd": dll(needed=["absent.dll"])})
        for verdict in drive.check("p").json["verdicts"]:
            assert [one["code"] for one in verdict["findings"]] == ["library-missing"]


class TestVisualCppRuntime:
    LOCKS = ["_Mtx_lock"]

    def test_an_absent_one_is_installed_with_winget(self, drive):
        drive.install_module(needed=["MSVCP140.dll"])
        write(drive.tools / "msvcp140.dll", dll())
        result = drive.check()
        assert (result.verdict, drive.check(whole=False).verdict) == ("incompatible", "unknown")
        assert result.commands == ["winget install --exact --id Microsoft.VCRedist.2015+.x64"]

    @pytest.mark.parametrize(
        ("minor", "imported", "severity"),
        [
            (44, LOCKS, None),
            (50, LOCKS, None),
            (42, LOCKS, "note"),
            (42, ["_Newer"], "error"),
            (29, LOCKS, "error"),
            (29, [*LOCKS, "_Mtx_init_in_situ"], "warning"),
        ],
    )
    def test_an_older_one_is_an_error_only_with_evidence(self, drive, minor, imported, severity):
        drive.install_module(needed=[("MSVCP140.dll", imported)], linker=(14, 44))
        runtime = dll(version=(14, minor, 30139), exports=[*self.LOCKS, "_Mtx_init_in_situ"])
        write(drive.system32 / "msvcp140.dll", runtime)
        result = drive.check()
        assert result.findings.get("built-for-other-version", {}).get("severity") == severity
        assert result.verdict == ("incompatible" if severity == "error" else "compatible")

    def test_a_copy_beside_python_hides_the_systems(self, drive):
        drive.install_module(needed=[("MSVCP140.dll", self.LOCKS)], linker=(14, 44))
        for folder, minor in ((drive.system32, 44), (drive.python, 29)):
            write(folder / "msvcp140.dll", dll(version=(14, minor, 0), exports=self.LOCKS))
        result = drive.check()
        assert "hides the system's" in result.findings["built-for-other-version"]["fix"]
        assert result.commands == []


class TestDirectMl:
    @pytest.fixture(autouse=True)
    def installed(self, drive):
        files = {"onnxruntime/capi/state.pyd": dll(delayed=["DirectML.dll", "d3d12.dll"])}
        files["onnxruntime/capi/DirectML.dll"] = dll(needed=["d3d12.dll"])
        install(drive.site, "onnxruntime-directml", files, "1.24.4")
        write(drive.system32 / "d3d12.dll", dll())

    @pytest.mark.parametrize(
        ("radeon", "verdict"),
        [
            ({"direct3d12": True, "driver_version": "20.19.15.4531"}, "compatible"),
            ({"direct3d12": False}, "incompatible"),
            ({}, "compatible"),
            ({"driver_version": "20.19.15.4531"}, "unknown"),
        ],
    )
    def test_the_adapter_decides(self, drive, tmp_path, radeon, verdict):
        snapshot = json.loads(LAPTOP.read_text())
        snapshot["management"]["d3dkmt"]["adapters"][0].update(radeon)
        file = write(tmp_path / "machine.json", json.dumps(snapshot).encode())
        verdicts = drive.check(machine=["--from", file]).json["verdicts"]
        assert [one["verdict"] for one in verdicts] == ["compatible", verdict]

    def test_the_cpu_build_over_it_is_an_error(self, drive):
        install(drive.site, "onnxruntime", {"onnxruntime/capi/state.pyd": dll()}, "1.24.4")
        result = drive.check("onnxruntime-directml")
        assert result.findings["conflicting-packages"]["severity"] == "error"
        assert result.commands[-1].endswith("pip install onnxruntime-directml==1.24.4")
