"""Windows' kinds of Python, and the commands for each. Every file is constructed."""

import pytest

from support.binaries import elf, install, write
from support.dlls import dll, portable_python, windows_python, windows_venv
from support.drive import CODE


class TestLayouts:
    def test_a_virtual_environment_has_its_bases_dlls_and_perhaps_its_packages(self, drive):
        drive.install_module(needed=["beside.dll"])
        write(drive.python / "beside.dll", dll())
        drive.python = drive.root / "work/.venv"
        windows_venv(drive.python, r"c:\python312", "include-system-site-packages = true\r\n")
        assert drive.check("p").verdict == "compatible"

    @pytest.mark.parametrize("given", ["", "python_embeded", "python_embeded/python.exe", None])
    def test_a_portable_python_is_found_from_its_top_folder(self, drive, given):
        top = drive.root / "Portable"
        drive.site = portable_python(top)
        drive.python = None if given is None else top / given
        drive.install_module()
        assert drive.check(cwd=top).json["targets"][0]["target"] == "p"

    @pytest.mark.parametrize(
        ("lines", "options", "found"),
        [
            (".\r\nimport site\r\n", "", {"own", "users"}),
            (".\r\nimport site\r\n", "-s", {"own"}),
            (".\r\n..\\App\r\n#import site\r\n", "", {"apps"}),
            ("Lib\\site-packages # mine\n", "", {"own"}),
        ],
    )
    def test_a_path_file_says_where_packages_are(self, drive, lines, options, found):
        profile = drive.root / "Users/me"
        drive.python = profile / "Portable"
        sites = {"own": portable_python(drive.python, lines, options), "apps": drive.python / "App"}
        sites["users"] = profile / "AppData/Roaming/Python/Python312/site-packages"
        for name, site in sites.items():
            install(site, name, {f"{name}/k.pyd": dll(CODE)})
        assert {one["target"] for one in drive.check().json["targets"]} == found

    def test_linuxs_variables_are_not_windows(self, drive, tmp_path, monkeypatch):
        install(tmp_path / "linux", "q", {"q/k.so": elf(CODE)})
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "linux"))
        drive.install_module()
        assert [one["target"] for one in drive.check().json["targets"]] == ["p"]

    def test_a_named_gpu_is_taken_to_be_in_a_windows_machine(self, drive):
        drive.install_module()
        assert drive.check(machine=["--gpu", "12.0"]).verdict == "compatible"
        assert drive.check(machine=["--gpu", "12.0", "--os", "wsl2"]).findings.keys() <= {
            "driver-needed"
        }
        assert drive.check(machine=["--gpu", "12.0", "--os", "linux"]).verdict == "incompatible"


class TestCommands:
    def cpu_torch(self, drive):
        install(drive.site, "torch", {"torch/__init__.py": b"", "torch/_C.pyd": dll()}, "2.7.1")

    def test_pypis_torch_gets_one_line_for_both_shells(self, drive):
        self.cpu_torch(drive)
        result = drive.check("torch")
        assert result.commands == [
            r"C:\Python312\python.exe -m pip install torch==2.7.1+cu128 "
            "--index-url https://download.pytorch.org/whl/cu128"
        ]
        assert "cmd_commands" not in result.json

    def test_a_blank_in_pythons_path_takes_a_line_for_each(self, drive):
        drive.python = drive.root / "My App"
        drive.site = portable_python(drive.python)
        install(drive.site, "pip", {})
        self.cpu_torch(drive)
        python = r"C:\My App\python_embeded\python.exe"
        for words in (["check", "torch"], ["suggest", "torch"]):
            text = drive.run(*words).out
            assert f"& '{python}' -s -m pip install torch==" in text
            assert f'"{python}" -s -m pip install torch==' in text

    def test_an_embedded_python_without_pip_borrows_one(self, drive):
        drive.python = drive.root / "App"
        drive.site = portable_python(drive.python)
        self.cpu_torch(drive)
        start = r"pip --python C:\App\python_embeded\python.exe install torch=="
        assert drive.check("torch").commands[0].startswith(start)

    def test_a_name_that_cmd_would_expand_is_given_only_to_powershell(self, drive):
        drive.python = drive.root / "%OS%"
        drive.site = windows_python(drive.python)
        self.cpu_torch(drive)
        assert drive.check("torch").json["cmd_commands"] is None
        assert "cmd.exe" not in drive.run("check", "torch").out
