import subprocess

import pytest

from support.binaries import virtual_environment, write


@pytest.fixture
def site(tmp_path):
    return virtual_environment(tmp_path / "env")


@pytest.fixture
def link(tmp_path):
    """Makes a real shared library or program with the C compiler, around constructed GPU code."""

    def link_binary(path, code=b"", needs=(), source="", flags=("-shared",)):
        if code:
            source += '\n__attribute__((section(".nv_fatbin"))) const unsigned char code[] = '
            source += "{" + ",".join(map(str, code)) + "};"
        command = ["cc", "-fPIC", "-xc", "-", "-xnone", "-Wl,--no-as-needed", *needs, *flags]
        command += [f"-Wl,-soname,{path.name}", "-o", write(path, b"")]
        subprocess.run(command, input=source, text=True, check=True)
        return path

    return link_binary
