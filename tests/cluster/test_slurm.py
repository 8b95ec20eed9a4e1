"""The manual's recipes on a one-node Slurm from Debian's packages, whose GPUs are fakes."""

import os
import re
import shlex
import socket

import pytest

from support.command import run
from support.nodes import ECC_UNCORRECTED, node
from support.paths import REPOSITORY, WHICHGPU

RECIPES = REPOSITORY / "examples/cluster"
CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=n1 NodeHostname={host} NodeAddr=127.0.0.1 Sockets=2 CoresPerSocket=48 Gres=gpu:8
PartitionName=all Nodes=n1 Default=YES
"""


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.machine = node(folder / "machine", 8)
        self.variables = {"SLURM_CONF": folder / "slurm.conf"}
        (folder / "bin").mkdir()
        # Slurm gives its scripts next to no environment, so these wrappers bring it.
        self.wrap("whichgpu", WHICHGPU, self.machine.environment())
        self.wrap("scontrol", "/usr/bin/scontrol", self.variables)
        recipe = (RECIPES / "slurm-health.sh").read_text()
        self.script = self.write_program("recipe", recipe.replace("/usr/local", str(folder)))
        (folder / "dev").mkdir()
        for minor in range(8):  # Slurm hands out only character devices.
            (folder / f"dev/nvidia{minor}").symlink_to("/dev/null")
        (folder / "gres.conf").write_text(f"Name=gpu File={folder}/dev/nvidia[0-7]\n")

    def write_program(self, name, text):
        (self.folder / "bin" / name).write_text(text)
        (self.folder / "bin" / name).chmod(0o755)
        return self.folder / "bin" / name

    def wrap(self, name, program, variables):
        words = [*(f"{key}={value}" for key, value in variables.items()), str(program)]
        self.write_program(name, f'#!/bin/sh\nexec /usr/bin/env {shlex.join(words)} "$@"\n')

    def configure(self, *lines):
        text = CONFIGURATION.format(host=socket.gethostname().split(".")[0], folder=self.folder)
        (self.folder / "slurm.conf").write_text(text + "\n".join(lines) + "\n")

    def run(self, *command):
        path = f"{self.folder}/bin:{os.environ['PATH']}"
        return run(command, {**self.variables, "PATH": path}, cwd=self.folder)

    def state(self):
        return self.run("sinfo", "--noheader", "--Node", "--format=%T|%E").out.strip()

    def sicken(self):
        self.machine.gpus[5].fields[ECC_UNCORRECTED] = 1
        self.machine.environment()


@pytest.fixture
def boot(tmp_path, start, until):
    """Starts Slurm with more lines in slurm.conf, in which {} is the recipe's script."""

    def boot_cluster(*lines):
        cluster = Cluster(tmp_path)
        cluster.configure(*(line.format(cluster.script) for line in lines))
        (tmp_path / "munge.key").write_bytes(os.urandom(64))
        files = (f"--{kind}-file={tmp_path}/munge.{kind}" for kind in ("key", "pid", "seed"))
        start("munged", "--foreground", "--force", f"--socket={tmp_path}/munge.socket", *files)
        until((tmp_path / "munge.socket").exists)
        start("slurmctld", "-D", "-c", **cluster.variables)
        start("slurmd", "-D", "-N", "n1", **cluster.variables)
        until(lambda: cluster.state() == "idle|none")
        return cluster

    return boot_cluster


DRAINED = r"drain\w+\|Drain: NVIDIA H100 80GB HBM3 \(0000:9f:00.0\) has had 1 uncorrectable .*"


def test_the_prolog_drains_a_sick_node_and_leaves_a_healthy_one(boot, until):
    cluster = boot("Prolog={}")
    job = ("srun", "--gpus=1", "printenv", "CUDA_VISIBLE_DEVICES")
    cluster.machine.gpus[2].clock_events = 0x40  # A warning.
    cluster.machine.environment()
    assert cluster.run(*job).out == "0\n"
    until(lambda: cluster.state() == "idle|none")
    cluster.sicken()  # It is not the GPU that the job gets.
    cluster.run("sbatch", "--gpus=1", "--wrap=touch ran")
    until(lambda: re.fullmatch(DRAINED, cluster.state()))
    until(lambda: cluster.run("squeue", "--noheader", "--format=%T").out == "PENDING\n")
    assert re.fullmatch(DRAINED, cluster.state()) and not (cluster.folder / "ran").exists()


def test_the_health_check_program_drains_an_idle_node(boot, until):
    cluster = boot("HealthCheckProgram={}", "HealthCheckInterval=2")
    assert cluster.run("srun", "sleep", "5").status == 0
    until(lambda: cluster.state() == "idle|none")
    cluster.sicken()
    until(lambda: re.fullmatch(DRAINED, cluster.state()))


def test_a_cluster_through_srun(boot):
    cluster = boot()
    launcher = ("srun", "--ntasks-per-node=1", "--gpus-per-node=8")
    result = cluster.run(RECIPES / "compare-nodes.sh", *launcher)
    assert result.status == 0 and re.match(r"\S+: Fit for jobs: 8 GPUs, 8 NICs\n", result.out)
