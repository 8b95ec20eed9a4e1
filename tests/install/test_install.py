"""Each way of installing, used from outside the checkout with its source and build folders gone.

Each one compiles a copy of the project. With ccache they take the objects of the build under test:
all are laid out alike, and make, unlike Ninja, compiles from inside each one's build folder.
pip needs its index, for scikit-build-core.
"""

import os
import re
import shutil
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from support.bindings import COMPAT, build_setting, needs_plain_build, two_gpus
from support.command import run
from support.paths import BUILD, REPOSITORY

pytestmark = needs_plain_build

CONSUMER = Path(__file__).parent / "consumer"
HAS_PLUGIN = (BUILD / "lib" / "libwhichgpu_ort.so.1").exists()
ONNXRUNTIME = (
    build_setting("WHICHGPU_ONNXRUNTIME_ROOT") or REPOSITORY / "build/deps/onnxruntime-headers"
)
BUILD_TYPE = build_setting("CMAKE_BUILD_TYPE")
STRICTNESS = "-DCMAKE_COMPILE_WARNING_AS_ERROR=" + (
    build_setting("CMAKE_COMPILE_WARNING_AS_ERROR") or "OFF"
)
PLUGIN_FILES = [
    "libwhichgpu_ort.so.1",
    "whichgpu/libwhichgpu_ort_plugin.so",
    "whichgpu/libwhichgpu_ort_bridge.so",
]
MANUAL = [
    "man/man1/whichgpu.1",
    "bash-completion/completions/whichgpu",
    "zsh/site-functions/_whichgpu",
]


class Workshop:
    def __init__(self, folder):
        self.folder = folder
        self.machine = two_gpus(folder / "machine")
        (folder / "tmp").mkdir()
        self.variables = {
            "CC": os.environ.get("CC", "cc"),  # Else pip's build calls it by another name.
            "CXX": os.environ.get("CXX", "c++"),
            "CCACHE_BASEDIR": folder,
            "CMAKE_ARGS": f"-DWHICHGPU_FETCH_ONNXRUNTIME=OFF {STRICTNESS}",
            "CMAKE_BUILD_PARALLEL_LEVEL": len(os.sched_getaffinity(0)),
            "CMAKE_BUILD_TYPE": BUILD_TYPE,
            "CMAKE_CXX_COMPILER_LAUNCHER": shutil.which("ccache"),
            "CMAKE_GENERATOR": "Unix Makefiles",
            # An assertion would put the copy's path into the object.
            "CXXFLAGS": build_setting("CMAKE_CXX_FLAGS") + " -DNDEBUG",
            "MAKEFLAGS": None,
            "PYTHONPATH": None,
            "SKBUILD_BUILD_DIR": "build",
            "SKBUILD_CMAKE_BUILD_TYPE": BUILD_TYPE,
            "TMPDIR": folder / "tmp",
            "WHICHGPU_LIBRARY_FOLDER": None,
            "WHICHGPU_ONNXRUNTIME_ROOT": ONNXRUNTIME,
        }

    def do(self, *command, cwd=None, **variables):
        result = run(command, {**self.variables, **variables}, 1200, cwd=cwd or self.folder)
        assert result.status == 0, result.out[-4000:] + result.err[-4000:]
        return result.out

    def copy_of_source(self, name):
        def not_source(folder, names):
            at_top = Path(folder) == REPOSITORY
            return [n for n in names if at_top and (n.startswith((".", "build")) or n == "dist")]

        copy = shutil.copytree(REPOSITORY, self.folder / name, ignore=not_source)
        shutil.copy(REPOSITORY / ".gitignore", copy)
        return copy

    def consumer(self, name, *settings):
        source = shutil.copytree(CONSUMER, self.folder / name)
        self.do("cmake", "-S", source, "-B", source / "out", STRICTNESS, *settings)
        self.do("cmake", "--build", source / "out")
        return source / "out"

    def environment(self, name):
        """A new virtual environment, and the pip command that installs into it."""
        folder = self.folder / name
        self.do(sys.executable, "-m", "venv", "--without-pip", folder)
        return folder, [sys.executable, "-m", "pip", "--python", folder / "bin/python", "install"]

    def expect_list_and_doctor(self, *program):
        """CUDA's numbers are observed only if the program finds its helper."""
        variables = self.machine.environment()
        for command in ("list", "doctor"):
            words = (command, "--json", "--depth", "runtime")
            expected = self.machine.run(*words).out
            assert command == "doctor" or '"observed"' in expected
            assert self.do(*program, *words, **variables) == expected

    def expect_python(self, folder):
        self.expect_list_and_doctor(folder / "bin/whichgpu")
        self.expect_list_and_doctor(folder / "bin/python", "-m", "whichgpu")
        script = "import whichgpu as w; print(w.device('cuda:0').name, bool(w.doctor()))"
        printed = self.do(folder / "bin/python", "-c", script, **self.machine.environment())
        assert printed == "NVIDIA H100 80GB HBM3 True\n"
        printed = self.do(folder / "bin/python", "client.py", folder / "saved.json", cwd=COMPAT)
        assert printed == (COMPAT / "expected.txt").read_text()


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return Workshop(tmp_path_factory.mktemp("install"))


@pytest.fixture(scope="module")
def tree(shop):
    """What `cmake --install` made, moved elsewhere. CPack's packages are in packages/."""
    source = shop.copy_of_source("source")
    shop.do("cmake", "-S", source, "-B", source / "build", STRICTNESS, "-DCMAKE_INSTALL_LIBDIR=lib")
    shop.do("cmake", "--build", source / "build")
    shop.do("cmake", "--install", source / "build", "--prefix", shop.folder / "prefix")
    shop.do("cpack", "--config", source / "build/CPackConfig.cmake", "-B", shop.folder / "packages")
    shutil.rmtree(source)
    return (shop.folder / "prefix").rename(shop.folder / "moved")


def test_installed_tree(shop, tree):
    shop.expect_list_and_doctor(tree / "bin/whichgpu")
    assert all((tree / "share" / file).is_file() for file in MANUAL)
    if Path("/usr/share/doc/zlib1g-dev/copyright").exists():
        assert (tree / "share/doc/whichgpu/third-party/zlib.txt").is_file()
        assert (tree / "share/doc/whichgpu/third-party/zstd.txt").is_file()
    for file in ["../include/whichgpu/ort.h", *PLUGIN_FILES]:
        assert (tree / "lib" / file).is_file() == HAS_PLUGIN
    for file in [*tree.glob("lib/cmake/*/*"), *tree.glob("lib/pkgconfig/*")]:
        assert str(shop.folder) not in file.read_text()


def test_find_package(shop, tree):
    out = shop.consumer("finds", f"-DCMAKE_PREFIX_PATH={tree}")
    for program in ("from_c", "from_cpp", "from_static"):
        shop.expect_list_and_doctor(out / program)
    for library in (out / "libstatic_in_shared.so", tree / "lib/libwhichgpu.so"):
        assert "inflate" not in shop.do("nm", "--dynamic", library)


@pytest.mark.parametrize(
    ("request_", "found"),
    [
        ("1 COMPONENTS static", True),
        ("2", False),
        ("COMPONENTS ort", HAS_PLUGIN),
        ("COMPONENTS x", False),
    ],
)
def test_find_package_from_a_project_in_c(shop, tree, tmp_path, request_, found):
    (tmp_path / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.24)
        project(in_c C)
        find_package(whichgpu {request_} QUIET)
        if(whichgpu_FOUND)
          add_executable(from_c {CONSUMER}/consumer.c)
          target_link_libraries(from_c whichgpu::whichgpu)
        endif()""")
    shop.do("cmake", "-S", tmp_path, "-B", tmp_path / "out", f"-DCMAKE_PREFIX_PATH={tree}")
    shop.do("cmake", "--build", tmp_path / "out")
    assert (tmp_path / "out/from_c").exists() == found


def test_pkg_config(shop, tree):
    def flags(*options):
        return shop.do(
            "pkg-config", *options, "whichgpu", PKG_CONFIG_PATH=tree / "lib/pkgconfig"
        ).split()

    compile_ = ["cc", "-std=c99", "-pedantic-errors", CONSUMER / "consumer.c", *flags("--cflags")]
    shop.do(*compile_, *flags("--libs"), f"-Wl,-rpath,{tree}/lib", "-o", "shared")
    shop.expect_list_and_doctor(shop.folder / "shared")

    # A statically linked program also finds a helper that is shipped beside it.
    static = [
        flag.replace("-lwhichgpu", "-l:libwhichgpu.a") for flag in flags("--static", "--libs")
    ]
    shop.do(*compile_, *static, "-o", "static")
    shutil.copy(tree / "lib/whichgpu/whichgpu-probe", shop.folder)
    shop.expect_list_and_doctor(shop.folder / "static")


def test_the_start_up_example_against_the_installed_package(shop, tree):
    flags = shop.do(
        "pkg-config", "--cflags", "--libs", "whichgpu", PKG_CONFIG_PATH=tree / "lib/pkgconfig"
    )
    strict = ["cc", "-std=c99", "-pedantic-errors", "-Wall", "-Wextra", "-Werror"]
    source = REPOSITORY / "examples/c/start_up.c"
    shop.do(*strict, source, *flags.split(), f"-Wl,-rpath,{tree}/lib", "-o", "start_up")
    printed = shop.do(
        shop.folder / "start_up", "tensorrt-rtx", "8GiB", **shop.machine.environment()
    )
    rtx, h100 = shop.machine.gpus
    assert f"{h100.name}: incompatible\n" in printed and "\n  Fix: " in printed
    assert f"using {rtx.uuid}, with 24576 MiB free\n  cuda:1, sm_89, " in printed


def test_tarball(shop, tree):
    (archive,) = shop.folder.glob("packages/whichgpu-*-linux-*.tar.gz")
    with tarfile.open(archive) as tar:
        (top,) = {name.split("/")[0] for name in tar.getnames()}
    folder = shop.folder / "a folder with blanks"
    folder.mkdir()
    shop.do("tar", "xf", archive, "-C", folder)
    (folder / "link").symlink_to(folder / top / "bin/whichgpu")
    shop.expect_list_and_doctor(folder / "link")
    for program in ("bin/whichgpu", "lib/whichgpu/whichgpu-probe"):
        assert needs_only_libc(shop, folder / top / program)


def needs_only_libc(shop, file):
    needed = re.findall(r"Shared library: \[(lib[^.]+)", shop.do("readelf", "--dynamic", file))
    return "libc" in needed and set(needed) <= {"libc", "libm", "libdl", "libpthread", "librt"}


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="dpkg-dev is not installed")
def test_deb(shop, tree):
    (package,) = shop.folder.glob("packages/whichgpu_*.deb")
    assert "libc6 (>=" in shop.do("dpkg-deb", "--field", package, "Depends")
    shop.do("dpkg-deb", "--raw-extract", package, "deb")
    shop.expect_list_and_doctor(shop.folder / "deb/usr/bin/whichgpu")
    assert (shop.folder / "deb/usr/share/zsh/vendor-completions/_whichgpu").is_file()
    assert "ldconfig" in (shop.folder / "deb/DEBIAN/postinst").read_text()


def test_add_subdirectory(shop):
    source = shop.copy_of_source("vendored")
    out = shop.consumer("vendors", f"-DVENDORED={source}")
    for program in ("from_c", "from_cpp", "from_static"):
        shop.expect_list_and_doctor(out / program)
    shop.do("cmake", "--install", out, "--prefix", shop.folder / "nothing")
    assert not (shop.folder / "nothing").exists()
    assert not (out / "CPackConfig.cmake").exists() and not (source / "build/tests").exists()


@pytest.fixture(scope="module")
def from_git(shop):
    """The environment that `pip install git+file://...` filled. pip's cache keeps the wheel."""
    source = shop.copy_of_source("repository")
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "A copy"]):
        shop.do(*git, *step)
    commit = shop.do(*git, "rev-parse", "HEAD").strip()
    folder, install = shop.environment("from-git")
    shop.do(
        *install,
        f"git+{source.as_uri()}@{commit}",
        PIP_CACHE_DIR=shop.folder / "pip",
        PIP_NO_CACHE_DIR=None,
    )
    shutil.rmtree(source)
    return folder


def test_pip_install_from_git(shop, from_git):
    shop.expect_python(from_git)


def test_wheel_in_a_new_environment(shop, from_git):
    (wheel,) = shop.folder.glob("pip/wheels/**/whichgpu-*.whl")
    glibc = os.confstr("CS_GNU_LIBC_VERSION").split()[1].replace(".", "_")
    assert wheel.stem.endswith(f"-py3-none-manylinux_{glibc}_{os.uname().machine}")
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert "whichgpu/py.typed" in names
    libraries = {
        name.removeprefix("whichgpu/lib/") for name in names if name.startswith("whichgpu/lib/")
    }
    assert libraries == {"libwhichgpu.so.1", "whichgpu/whichgpu-probe", *PLUGIN_FILES * HAS_PLUGIN}

    folder, install = shop.environment("from-wheel")
    shop.do(*install, "--no-index", wheel)
    shop.expect_python(folder)
    assert (folder / "bin/whichgpu").read_bytes().startswith(b"\x7fELF")
    assert all((folder / "share" / file).is_file() for file in MANUAL)
    assert needs_only_libc(
        shop, next(folder.glob("lib/*/site-packages/whichgpu/lib/libwhichgpu.so.1"))
    )
