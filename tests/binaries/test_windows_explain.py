"""`explain` of Windows' errors. The drive and every file are constructed."""

import pytest

from support.binaries import install, write
from support.dlls import dll
from support.drive import CUBLAS


class TestExplain:
    TRACE = 'File "C:\\Python312\\Lib\\site-packages\\p\\__init__.py", line 1, in <module>\n'
    GERMAN = "Das angegebene Modul wurde nicht gefunden."

    def cause(self, drive, tmp_path, text, encoding="utf-8"):
        log = write(tmp_path / "log.txt", text.replace("\n", "\r\n").encode(encoding))
        result = drive.run("explain", log, "--json")
        return result.status, result.json["findings"][0]

    @pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
    @pytest.mark.parametrize(
        "error",
        [
            f"ImportError: DLL load failed while importing _k: {GERMAN}",
            "OSError: [WinError 126] 找不到指定的模块。",
        ],
    )
    def test_the_dll_that_windows_does_not_name(self, drive, tmp_path, error, encoding):
        drive.install_module(needed=[CUBLAS])
        status, finding = self.cause(drive, tmp_path, self.TRACE + error, encoding)
        assert (status, finding["code"], CUBLAS in finding["summary"]) == (
            1,
            "library-missing",
            True,
        )

    def test_a_package_with_no_gpu_code_gets_its_dll_named_too(self, drive, tmp_path):
        install(drive.site, "p", {"p/__init__.py": b"", "p/_k.pyd": dll(needed=["mydep.dll"])})
        error = f"ImportError: DLL load failed while importing _k: {self.GERMAN}"
        status, finding = self.cause(drive, tmp_path, self.TRACE + error)
        assert status == 1 and "mydep.dll" in finding["summary"]
        assert "add_dll_directory" in finding["fix"] and "PATH" not in finding["fix"]

    @pytest.mark.parametrize(
        "error", ["OSError: [WinError 1114] x", "ImportError: DLL load failed"]
    )
    def test_an_old_runtime(self, drive, tmp_path, error):
        drive.install_module(needed=[("MSVCP140.dll", ["_Mtx_lock"])], linker=(14, 44))
        write(drive.system32 / "msvcp140.dll", dll(version=(14, 29, 0), exports=["_Mtx_lock"]))
        status, finding = self.cause(drive, tmp_path, self.TRACE + error)
        assert (status, finding["code"]) == (1, "built-for-other-version")

    @pytest.mark.parametrize("error", ["[WinError 126]", "[WinError 1114]", "DLL load failed"])
    def test_a_sound_environment_is_not_blamed(self, drive, tmp_path, error):
        drive.install_module()
        status, finding = self.cause(drive, tmp_path, f"{self.TRACE}OSError: {error} x")
        assert (status, finding["code"]) == (3, "undetermined")
        assert "explain --" not in finding["fix"]

    def test_onnx_runtimes_wide_lines_among_narrow_ones(self, drive, tmp_path):
        """The line is shortened from what 1.32 wrote under Wine."""
        drive.install_onnxruntime()
        provider = drive.site / "onnxruntime/capi/onnxruntime_providers_cuda.dll"
        line = f'\x1b[1;31m[E:onnxruntime:Default] Error loading "{provider}" which depends on '
        line += f'"{CUBLAS}" which is missing. (Error 126: "Module not found.")\n\x1b[m\n'
        log = write(tmp_path / "log.txt", b"Starting\n" + line.encode("utf-16-le") + b"Done\n")
        drive.python = None
        result = drive.run("explain", log)
        assert result.status == 1 and f"cannot be loaded without {CUBLAS}" in result.out
        assert "which is missing. (Error 126" in result.out

    def test_the_paging_file(self, drive, tmp_path):
        status, finding = self.cause(drive, tmp_path, "OSError: [WinError 1455] 页面文件太小")
        assert (status, finding["code"]) == (1, "process-limit")

    @pytest.mark.parametrize("text", ["make: *** [all] Error 126", "job failed: error code 126"])
    def test_a_shells_status_126_is_another_matter(self, drive, text):
        assert "DLL" not in drive.run("explain", text).out

    def test_a_messages_commands_are_reworded(self, drive, tmp_path):
        text = "RuntimeError: CUDA error: an illegal memory access was encountered"
        finding = self.cause(drive, tmp_path, text)[1]
        assert finding["cmd_commands"] == ['set "CUDA_LAUNCH_BLOCKING=1"']
