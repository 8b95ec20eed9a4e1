"""scripts/catalogue, against an index on the loopback address whose wheels are constructed."""

import hashlib
import json
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from support.binaries import container, elf, wheel
from support.catalogue import BUILDS
from support.command import run
from support.paths import BUILD, REPOSITORY


class Index:
    def __init__(self, folder):
        self.folder, self.files = folder, []
        (folder / "index/ctranslate2").mkdir(parents=True)
        (folder / "builds").mkdir()
        (folder / "tmp").mkdir()

    def release(self, version, tags="cp312-cp312-manylinux_2_28_x86_64", **listed):
        name = f"ctranslate2-{version}-{tags}.whl"
        metadata = f"Name: ctranslate2\nVersion: {version}\nRequires-Dist: numpy<3\n"
        members = {
            f"ctranslate2-{version}.dist-info/METADATA": metadata,
            "ctranslate2/k.so": elf(container("sm_75 compute_90") * 2, ["libcudart.so.12"]),
        }
        path = wheel(self.folder / "index/ctranslate2" / name, members)
        hashes = {"sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
        self.files.append({"filename": name, "url": name, "hashes": hashes, **listed})
        (path.parent / "index.html").write_text(json.dumps({"files": self.files}))
        return path

    def generate(self):
        options = ["--index", self.address, "--folder", self.folder / "builds"]
        options += ["--reader", BUILD / "tools/whichgpu_measure"]
        env = {"PYTHONPATH": REPOSITORY / "scripts", "TMPDIR": self.folder / "tmp", "no_proxy": "*"}
        return run([sys.executable, "-B", "-m", "catalogue", "ctranslate2", *options], env=env)

    def entries(self):
        lines = (self.folder / "builds/ctranslate2.jsonl").read_text().splitlines()
        return [json.loads(line) for line in lines]


@pytest.fixture
def index(tmp_path):
    made = Index(tmp_path)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "index")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        made.address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield made
        server.shutdown()


def test_one_wheel_of_each_version_is_read_once_and_deleted(index):
    read = index.release("4.5.0")
    index.release("4.5.0", "cp310-cp310-manylinux2014_x86_64").unlink()
    index.release("4.6.0", yanked=True)
    index.release("4.7.0rc1")
    assert index.generate().status == 0
    (entry,) = index.entries()
    assert entry["sha256"] == hashlib.sha256(read.read_bytes()).hexdigest()
    assert (entry["variant"], entry["python"]) == ("cu12", ">=3.10,!=3.11.*,<3.13")
    assert entry["requirements"] == ["numpy<3"]
    (group,) = entry["files"][0]["code"][0]["groups"]
    assert sorted(word.partition("/")[0] for word in group.split()) == ["2", "compute_90", "sm_75"]
    assert list((index.folder / "tmp").iterdir()) == []

    read.unlink()
    index.release("4.8.0", "cp39-abi3-win_amd64")
    assert index.generate().status == 0
    kept, added = index.entries()
    assert (kept, added["platform"], added["python"]) == (entry, "windows-x86_64", ">=3.9")


def test_a_damaged_download_is_left_out_and_the_rest_is_kept(index):
    index.release("4.5.0")
    index.release("4.6.0").write_bytes(b"cut short")
    done = index.generate()
    assert done.status == 1 and "4.6.0" in done.err and "hash" in done.err
    assert [entry["version"] for entry in index.entries()] == ["4.5.0"]


def test_each_shipped_build_has_a_hash_or_is_marked_as_documented():
    lines = [line for file in BUILDS.glob("*.jsonl") for line in file.read_text().splitlines()]
    for entry in map(json.loads, lines):
        kind = entry["basis"], len(entry.get("sha256", "")), "index" in entry
        assert kind in [("measured", 64, False), ("documented", 0, True)]
    assert len(lines) > 500
