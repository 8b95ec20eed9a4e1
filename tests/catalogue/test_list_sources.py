"""Sources that no installer can be asked about here. The files and addresses are made up."""

import json

import pytest
from packaging.specifiers import SpecifierSet

from support.binaries import virtual_environment, write
from support.catalogue import DATE, ask, builds, entries, findings, newest, verdicts
from support.paths import REPOSITORY

INDEX = "https://download.pytorch.org/whl/"
PIN = "torch==2.8.0"
(PUBLISHED,) = [one for one in entries("torch") if one["version"] == "2.8.0" and "sha256" in one]


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ("-f https://repo.radeon.com/rocm/manylinux/rocm-rel-6.4/\n" + PIN, "an index whose"),
        ("-i https://rocm.nightlies.amd.com/v2/gfx110X-dgpu/\n" + PIN, "an index whose"),
        ("-i https://example.com/simple\n" + PIN, "an index whose"),
        ("--extra-index-url https://example.com/simple\n" + PIN, "an index whose"),
        (f"-f {INDEX}torch_stable.html\n" + PIN, "an index whose"),
        (f"--pre -i {INDEX}nightly/cu128\ntorch", "an index whose"),
        ("-r https://example.com/base.txt\n" + PIN, "an index whose"),
        ("-f ./absent\n" + PIN, "an index whose"),
        (f"-i {INDEX}rocm6.4\n" + PIN, "has no torch 2.8.0+rocm6.4"),
        (f"-i {INDEX}rocm6.4\ntorch", "no rocm6.4 build"),
        (f"--extra-index-url {INDEX}cu129\ntorch==2.9.0", "has no torch 2.9.0+cu129"),
        ("-i ${UNSET}\n" + PIN, "a variable that is not set"),
        ("--no-index\n" + PIN, "no index of the list"),
        (f"-i {INDEX}cu126\njax==0.6.2", "no index of the list"),
        ("--no-binary :all:\n" + PIN, "a source of its own"),
        (f"{INDEX}cu126/torch-2.8.0%2Bcu126-cp312-cp312-win_amd64.whl", "not for Linux"),
        (
            "torch @ https://files.pythonhosted.org/packages/a/torch-2.8.0-cp312-none-macosx_11_0_arm64.whl",
            "not for Linux",
        ),
        ("torch\nvllm==0.3.0", "what vllm requires"),
        ("torch\ntorchvision\nunsloth", "what unsloth requires"),
        ("torch<1", "that fits the list"),
    ],
    ids=range(20),
)
def test_what_may_be_another_build_is_not_judged_as_pypis(listed, lines, said):
    answer = ask("check", *listed(lines), "--json").json
    assert {one["verdict"] for one in answer["verdicts"]} == {"unknown"}
    assert said in answer["verdicts"][0]["findings"][0]["summary"]


@pytest.mark.parametrize(
    "line",
    [
        "--extra-index-url https://pypi.nvidia.com",
        "-f https://data.pyg.org/whl/torch-2.8.0+cu126.html",
        "--extra-index-url https://abetlen.github.io/llama-cpp-python/whl/cu126",
        f"--extra-index-url {INDEX}nightly/cu128",
        "-i https://pypi.org/simple/",
        "--no-binary :all: --only-binary torch",
    ],
)
def test_an_index_that_has_no_torch_leaves_pypis(listed, line):
    assert builds(*listed(f"{line}\n{PIN}")) == {PIN: "2.8.0"}


def test_the_users_own_index_is_a_mirror_and_the_answer_says_so(listed):
    mirror = {"PIP_INDEX_URL": "https://example.com/simple"}
    done = ask("check", *listed(PIN), env=mirror)
    assert done.status == 0 and "PIP_INDEX_URL names is taken as a mirror of PyPI" in done.out
    assert ask("check", *listed(f"-i https://example.com/simple/\n{PIN}"), env=mirror).status == 0
    for other in ("https://example.com/rocm-rel-6.4/simple", "https://pypi.jetson-ai-lab.io/jp6"):
        assert builds(*listed(PIN), env={"PIP_INDEX_URL": other}) == {PIN: None}


def test_a_folder_of_the_settings_counts_by_what_it_holds(listed, tmp_path):
    env = {"PIP_FIND_LINKS": tmp_path / "wheels"}
    assert builds(*listed(PIN), env=env) == {PIN: "2.8.0"}
    write(tmp_path / "wheels" / PUBLISHED["wheel"], b"")
    write(tmp_path / "wheels/torch-2.8.0+cpu-cp312-cp312-win_amd64.whl", b"")
    write(tmp_path / "wheels/torch-2.7.1+cpu-cp312-cp312-linux_x86_64.whl", b"")
    assert builds(*listed(PIN), env=env) == {PIN: "2.8.0"}
    assert builds(*listed(f"--no-index -f wheels\n{PIN}")) == {PIN: None}
    write(tmp_path / "wheels/torch-2.8.0-cp312-cp312-linux_x86_64.whl", b"")
    assert builds(*listed(PIN), env=env) == {PIN: None}


def test_the_hash_of_pypis_wheel_shows_a_private_index_to_have_it(listed):
    lines = f"-i https://example.com/simple\n{PIN} --hash=sha256:"
    assert builds(*listed(lines + PUBLISHED["sha256"])) == {PIN: "2.8.0"}
    assert builds(*listed(lines + "0" * 64)) == {PIN: None}


def test_uvs_settings_count_where_they_alone_choose_a_build(listed):
    file = listed(PIN)
    done = ask("check", *file, env={"UV_TORCH_BACKEND": "cpu"})
    assert done.status == 1 and "UV_TORCH_BACKEND chooses PyTorch's cpu index" in done.out
    assert builds(*file, env={"UV_TORCH_BACKEND": "auto"}) == {PIN: None}


def test_the_settings_do_not_count_for_a_typed_pin():
    assert builds(PIN, env={"PIP_INDEX_URL": INDEX + "cpu"}) == {PIN: "2.8.0"}


def test_a_range_is_the_newest_and_the_answer_says_so(listed):
    text = ask("check", *listed("torch>=2")).out
    assert (
        f"newest that pip would install, by the catalogue of {DATE}: torch {newest('torch')}"
        in text
    )
    (target,) = ask("check", "torch==2.7.*", "--json").json["targets"]
    assert target["version"] == "2.7.1" and "torch 2.7.1" in target["assumptions"][0]
    assert not ask("check", *listed(PIN), "--json").json["targets"][0]["assumptions"]


def test_a_range_has_a_wheel_for_the_python(listed):
    assert builds(*listed("torch"), "--python-version", "3.9") == {"torch": "2.8.0"}
    project = '[project]\nrequires-python = "==3.9.*"\ndependencies = ["torch"]\n'
    assert builds(*listed(project, "pyproject.toml")) == {"torch": "2.8.0"}
    unrelated = "torch\nimportlib-metadata; python_version < '3.10'"
    assert verdicts(*listed(unrelated), gpu="GTX 1080") == {"torch": "incompatible"}
    assert verdicts(*listed(unrelated), gpu="B200") == {"torch": "compatible"}


def test_a_range_gives_way_to_the_other_lines(listed):
    assert builds(*listed("jax[cuda12]\nnumpy<2"))["jax[cuda12]"] == "0.7.1"
    assert builds(*listed("torch\ntorchvision==0.22.1"))["torch"] == "2.7.1"
    assert verdicts(*listed("jax[cuda12]"), gpu="A100") == {"jax[cuda12]": "compatible"}


def test_a_framework_that_is_not_listed_comes_from_the_lists_index(listed):
    assert verdicts(*listed("bitsandbytes==0.51.0"), driver="570") == {
        "bitsandbytes==0.51.0": "incompatible"
    }
    found = findings(*listed(f"--extra-index-url {INDEX}cpu\nbitsandbytes==0.51.0"))
    assert "cpu-only-build" in found


@pytest.mark.parametrize("setting", ['resolution = "lowest"', 'exclude-newer = "2025-01-01"'])
def test_a_setting_that_holds_releases_back_leaves_a_range_unknown(listed, setting):
    project = f'[project]\ndependencies = ["torch>=2", "jax==0.6.2"]\n[tool.uv]\n{setting}\n'
    assert builds(*listed(project, "pyproject.toml")) == {"torch>=2": None, "jax==0.6.2": "0.6.2"}


def test_a_package_outside_the_catalogue_may_be_known_to_bring_torch(listed):
    assert builds(*listed("accelerate\nnumpy")) == {"torch": newest("torch")}
    assert builds(*listed("accelerate"), env={"PIP_NO_DEPS": "1"}) == {}


def test_a_pin_with_a_variant_implies_its_index(listed):
    found = builds(*listed("torch==2.7.1+cu118\ntorchvision"))
    assert found["torchvision"] == "0.22.1+cu118"


def test_lines_that_contradict_each_other(listed):
    assert "conflicting-packages" in findings(*listed("torch==2.7.1\ntorch>=2.8"))
    assert "conflicting-packages" in findings(*listed("torchvision==0.22.1\ntorch>=2.8"))


def test_the_environments_patch_release_decides_a_marker(listed, tmp_path):
    virtual_environment(tmp_path / "env")
    file = listed('torch==2.8.0; python_full_version == "3.12.7"')
    for version, found in [("3.12.7", True), ("3.12.6", False), ("", True)]:
        write(tmp_path / "env/pyvenv.cfg", f"version = {version}\n".encode())
        assert bool(builds(*file, "--python", tmp_path / "env")) == found
    assert not builds(*file, "--python-version", "3.11")
    assert builds(*listed('torch==2.8.0; python_full_version == "3.11.*"'), "--python-version=3.11")


def test_the_releases_of_each_variant_hold_all_that_the_catalogue_has():
    index = json.loads((REPOSITORY / "src/software/data/indexes/pytorch.json").read_text())
    for entry in entries("torch"):
        if "index" in entry:
            assert entry["version"] in SpecifierSet(index["releases"].get(entry["variant"], ""))
