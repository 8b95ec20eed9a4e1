"""`topo` against nvidia-smi, and `run` against the CUDA driver, on real hardware."""

import json
import os
import re
import shutil
import sys

import pytest

from support.command import run, whichgpu
from support.paths import WHICHGPU
from support.real_gpu import ASK_CUDA, ask_cuda, ask_nvidia_smi


def matrix(text, separator):
    """The cells of the first table, by row and column."""
    heading, *lines = re.sub(r"\x1b\[\d*m", "", text).split("\n\n")[0].splitlines()
    columns = re.split(separator, heading.strip())
    rows = (line.split() for line in lines)
    return {(row[0], column): cell for row in rows for column, cell in zip(columns, row[1:])}


def nic_names(text):
    return dict(re.findall(r"^\s*(NIC\d+):\s+(\S+)", text, re.M))


def by_name(cells, names):
    return {tuple(names.get(label, label) for label in key): cell for key, cell in cells.items()}


def test_the_matrix_agrees_with_nvidia_smis():
    smi, topo = run(["nvidia-smi", "topo", "-m"]).out, whichgpu("topo").out
    theirs = by_name(matrix(smi, r"\t+"), nic_names(smi))
    ours = by_name(matrix(topo, r"\s{2,}"), nic_names(topo))
    assert theirs["GPU0", "GPU0"] == "X"
    assert ("GPU0", "CPU Affinity") in theirs
    assert {key: ours.get(key) for key in theirs} == theirs


def test_pcie_widths_agree_with_nvidia_smi():
    ours = {d["uuid"]: d["pcie"] for d in whichgpu("topo", "--json").json["devices"]}
    for row in ask_nvidia_smi("uuid", "pcie.link.width.current"):
        # A virtual machine's sysfs may have no link to show.
        assert str(ours[row["uuid"]]["width"]) in (row["pcie.link.width.current"], "None")


def test_a_cuda_program_sees_exactly_the_chosen_gpu():
    program = [sys.executable, "-IS", "-c", ASK_CUDA]
    (planned,) = whichgpu("run", "--dry-run", "--json").json["devices"]
    assert [d["uuid"] for d in whichgpu("run", "--", *program).json["devices"]] == [planned["uuid"]]

    gpus = [device["uuid"] for device in ask_cuda()["devices"]]
    seen = []
    for rank in range(len(gpus)):
        variables = {"LOCAL_RANK": rank, "LOCAL_WORLD_SIZE": len(gpus)}
        result = whichgpu("run", "--per-rank", "--", *program, env=variables)
        seen += [device["uuid"] for device in result.json["devices"]]
    assert sorted(seen) == sorted(gpus)


def test_the_job_starts_on_the_planned_cpus_with_no_trace_of_a_driver():
    script = (
        "import json, os\n"
        "files = [os.path.realpath(f'/proc/self/fd/{n}') for n in os.listdir('/proc/self/fd')]\n"
        "print(json.dumps([sorted(os.sched_getaffinity(0)), files]))"
    )
    result = whichgpu("run", "--depth", "runtime", "--", sys.executable, "-ISc", script)
    cpus, files = json.loads(result.out)
    planned = whichgpu("run", "--dry-run", "--json").json["cpus"]
    ranges = [[int(end) for end in part.split("-")] for part in (planned or "").split(",") if part]
    expected = [cpu for ends in ranges for cpu in range(ends[0], ends[-1] + 1)]
    assert cpus == (expected or sorted(os.sched_getaffinity(0)))
    assert [file for file in files if "nvidia" in file] == []


@pytest.mark.skipif(not shutil.which("torchrun"), reason="PyTorch is not installed")
def test_under_torchrun_set_device_finds_the_ranks_gpu():
    script = (
        "import os, torch\n"
        "torch.cuda.set_device(int(os.environ['LOCAL_RANK']))\n"
        "uuid = torch.cuda.get_device_properties(torch.cuda.current_device()).uuid\n"
        "os.write(1, f'GPU-{uuid}\\n'.encode())"
    )
    gpus = [device["uuid"] for device in ask_cuda()["devices"]]

    def torchrun(ranks):
        job = [WHICHGPU, "run", "--per-rank", "--keep-visible", "--", sys.executable, "-c", script]
        return run(
            [
                "torchrun",
                "--master-addr=127.0.0.1",
                f"--nproc-per-node={ranks}",
                "--no-python",
                *job,
            ]
        )

    result = torchrun(len(gpus))
    assert sorted(result.out.split()) == sorted(gpus), result.err
    assert "give --share" in torchrun(len(gpus) + 1).err
