"""The artefacts on the oldest glibc and on aarch64. The GPUs are fake, and aarch64 is emulated."""

import json
import re
import shutil
import zipfile

import pytest

import build_dist
from support import binaries, single_file
from support.command import output_of, run
from support.paths import EXAMPLES, FIXTURES, REPOSITORY

COMPAT = REPOSITORY / "tests/compat"
CONSUMER = REPOSITORY / "tests/install/consumer/consumer.c"
LIST = ("list", "--json", "--depth", "runtime")
GLIBC_LIBRARIES = re.compile(r"lib(c|m|dl|pthread|rt)\.so|ld-linux")


def expect_drivers_answers(machine, printed):
    """Memory and the two numberings are in no file of the machine, so a helper has answered."""
    devices = json.loads(printed)["devices"]
    assert [one["memory_bytes"] for one in devices] == [card.memory for card in machine.gpus]
    assert [(one["index"]["nvml"], one["index"]["cuda"]) for one in devices] == [(0, 1), (1, 0)]


class TestContents:
    def test_auditwheel_accepts_the_wheel(self, each):
        assert build_dist.needed_glibc(each.wheel) <= (2, 28)

    def test_every_binary_needs_only_old_glibc(self, each):
        files = [one for one in each.tree.rglob("*") if one.is_file()]
        programs = [one for one in files if one.read_bytes().startswith(b"\x7fELF")]
        assert len(programs) >= 6
        for file in programs:
            headers = output_of("readelf", "--wide", "-l", "-d", "-V", file)
            for name in re.findall(r"Shared library: \[(.+)\]", headers):
                assert GLIBC_LIBRARIES.match(name) or name == "libwhichgpu_ort.so.1", file
            assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", headers)), default=0) <= 28, file
            assert set(re.findall(r"path: \[(.+)\]", headers)) <= {"$ORIGIN/.."}, file
            if each.toolchain.architecture == "aarch64":  # Grace's kernels have pages of 64 KiB.
                assert set(re.findall(r"LOAD .* (0x\w+)$", headers, re.M)) == {"0x10000"}, file

    def test_the_licences_and_the_manual_go_along(self, each):
        with zipfile.ZipFile(each.wheel) as wheel:
            in_wheel = {name.rpartition("/")[2] for name in wheel.namelist()}
        in_tree = {file.name for file in each.tree.rglob("*")}
        libraries = ("fmt", "nlohmann_json", "cli11", "tomlplusplus", "zlib", "zstd")
        assert {"LICENSE", "whichgpu.1", *(f"{one}.txt" for one in libraries)} <= in_wheel & in_tree

    def test_the_tarball_holds_one_tree_and_the_single_file(self, each):
        assert {one.name for one in each.tree.iterdir()} == {"bin", "include", "lib", "share"}
        assert each.file.read_bytes() == (each.tree / "bin/whichgpu").read_bytes()


class TestOnOldestGlibc:
    @pytest.fixture(autouse=True)
    def in_a_folder_that_the_chroot_has(self, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)

    @pytest.fixture
    def machine(self, machine_for, x86):
        return machine_for(x86)

    @pytest.fixture
    def file(self, x86, tmp_path):
        return single_file.lone_copy(x86.file, tmp_path / "alone")

    def test_the_chroot_has_that_glibc(self, chroot, old_python):
        script = "import os; print(os.confstr('CS_GNU_LIBC_VERSION'), os.path.exists('/usr'))"
        assert output_of(*chroot, old_python, "-c", script) == "glibc 2.28 False\n"

    def test_the_single_file(self, chroot, machine, file):
        expect_drivers_answers(machine, output_of(*chroot, file, *LIST, env=machine.environment()))
        output_of(*chroot, file, "doctor", env=machine.environment())

    @pytest.mark.parametrize(("fault", "said"), [("hang", "hung"), ("crash", "crashed")])
    def test_it_outlives_a_driver(self, chroot, machine, file, fault, said):
        machine.faults["cuInit"] = fault
        listed = run([*chroot, file, *LIST, "--timeout", "3"], machine.environment()).json
        assert [one["index"]["nvml"] for one in listed["devices"]] == [0, 1]
        assert said in listed["warnings"][0]

    def test_its_helpers_inherit_no_descriptor(self, chroot, machine, file):
        helpers = single_file.descriptors_of_helpers(machine, *chroot, file)
        assert len(helpers) >= 2 and not any(single_file.__file__ in files for files in helpers)

    def test_the_wheel(self, chroot, machine, x86, old_python, tmp_path):
        python = tmp_path / "venv/bin/python"
        output_of(*chroot, old_python, "-m", "venv", python.parents[1])
        output_of(*chroot, python, "-m", "pip", "install", "--no-index", x86.wheel)
        variables = machine.environment(PYTHONPATH=None)
        for command in ([python.with_name("whichgpu")], [python, "-m", "whichgpu"]):
            expect_drivers_answers(machine, output_of(*chroot, *command, *LIST, env=variables))
        script = "import whichgpu; print(whichgpu.device('nvml:1').memory_bytes)"
        printed = output_of(*chroot, python, "-c", script, env=variables)
        assert int(printed) == machine.gpus[1].memory
        printed = output_of(*chroot, python, "client.py", tmp_path / "saved.json", cwd=COMPAT)
        assert printed == (COMPAT / "expected.txt").read_text()

    def test_a_c_program_with_the_tarballs_shared_library(self, chroot, machine, x86, tmp_path):
        paths = [f"-I{x86.tree}/include", f"-L{x86.tree}/lib", f"-Wl,-rpath,{x86.tree}/lib"]
        output_of(f"{x86.toolchain.prefix}gcc", CONSUMER, *paths, "-lwhichgpu", "-o", "program")
        printed = output_of(*chroot, "./program", "list", env=machine.environment())
        expect_drivers_answers(machine, printed)

    def test_a_cpp_program_with_the_tarballs_static_library(self, chroot, x86, tmp_path):
        archives = [x86.tree / "lib/libwhichgpu.a", *x86.tree.glob("lib/libwhichgpu_*.a")]
        output_of(
            *(f"{x86.toolchain.prefix}g++", "-std=c++20", f"-I{x86.tree}/include"),
            *(COMPAT / "client.cpp", *archives, "-ldl", "-pthread", "-o", "client"),
            *("-static-libstdc++", "-static-libgcc"),
        )
        printed = output_of(*chroot, tmp_path / "client", tmp_path / "saved.json", cwd=COMPAT)
        assert printed == (COMPAT / "expected.txt").read_text()


class TestOnAarch64:
    @pytest.fixture
    def answer(self, arm, x86):
        """What the aarch64 file prints, which must be what the x86-64 file does."""

        def answer_to(*words):
            result = run([*arm.toolchain.emulator, arm.file, *words, "--json"])
            assert result == run([x86.file, *words, "--json"])
            return result.json

        return answer_to

    @pytest.mark.parametrize("snapshot", sorted(EXAMPLES.iterdir()), ids=lambda file: file.stem)
    def test_it_replays_a_snapshot(self, answer, snapshot):
        assert answer("list", "--from", snapshot)["devices"]
        for command in ("doctor", "topo"):
            answer(command, "--from", snapshot)

    def test_it_inspects_a_library_and_a_wheel(self, answer, tmp_path):
        library = binaries.elf(binaries.container("sm_90a compute_120"))
        binaries.write(tmp_path / "libkernels.so", library)
        binaries.wheel(tmp_path / "k-1-py3-none-any.whl", {"k/libkernels.so": library})
        for file in tmp_path.iterdir():
            assert re.search("sm_90a.*compute_120", json.dumps(answer("inspect", file)))

    def test_it_reads_code_that_zstd_compressed(self, answer):
        assert "gfx1100" in json.dumps(answer("inspect", FIXTURES / "device-code/exact-3.bundle"))

    def test_it_is_its_own_helper(self, arm, machine_for, tmp_path):
        machine = machine_for(arm)
        file = shutil.copy(arm.file, tmp_path)
        qemu, _, sysroot = arm.toolchain.emulator
        # With these, conda-forge's qemu also emulates the programs that its guest starts.
        variables = machine.environment(QEMU_EXECVE=qemu, QEMU_LD_PREFIX=sysroot)
        expect_drivers_answers(machine, output_of(qemu, file, *LIST, env=variables))
