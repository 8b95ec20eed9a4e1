"""`list --format gres` and `labels`, on constructed machines. tests/cluster has the real slurmd."""

import random
import re

import pytest

from support.cards import gpu
from support.machine import Machine
from support.servers import Server, link_gpus, server
from support.vendors import MixedMachine

LABEL_PART = r"[A-Za-z0-9](?:[-\w.]{0,61}[A-Za-z0-9])?"


def gres(machine, *options, **variables):
    result = machine.run("list", "--format", "gres", *options, **variables)
    assert (result.status, result.err) == (0, "")
    return [dict(word.split("=") for word in line.split()) for line in result.out.splitlines()]


def labels(machine):
    result = machine.run("list", "--format", "labels")
    assert (result.status, result.err) == (0, "")
    line = rf"whichgpu\.feature\.node\.kubernetes\.io/({LABEL_PART})=({LABEL_PART})"
    return dict(re.fullmatch(line, text, re.ASCII).groups() for text in result.out.splitlines())


def test_a_server_with_nvswitches(tmp_path):
    machine = server(tmp_path, cpus=("0-5,12-17", "6-11,18-23"))
    machine.add_cores(sockets=2, cores=6, threads=2)
    assert machine.run("list", "--format", "gres", CUDA_VISIBLE_DEVICES="1").out == (
        "Name=gpu Type=h100 File=/dev/nvidia0 Cores=0-5 Links=-1,0,0,0 Flags=nvidia_gpu_env\n"
        "Name=gpu Type=h100 File=/dev/nvidia1 Cores=0-5 Links=0,-1,0,0 Flags=nvidia_gpu_env\n"
        "Name=gpu Type=h100 File=/dev/nvidia2 Cores=6-11 Links=0,0,-1,0 Flags=nvidia_gpu_env\n"
        "Name=gpu Type=h100 File=/dev/nvidia3 Cores=6-11 Links=0,0,0,-1 Flags=nvidia_gpu_env\n"
    )
    assert labels(machine) == {
        "cuda.full": "13.0",
        "cuda.major": "13",
        "cuda.minor": "0",
        "driver.full": "580.95.05",
        "driver.major": "580",
        "driver.minor": "95",
        "gpu.compute.major": "9",
        "gpu.compute.minor": "0",
        "gpu.count": "4",
        "gpu.family": "hopper",
        "gpu.memory": "81920",
        "gpu.nvlink": "true",
        "gpu.nvswitch": "true",
        "gpu.product": "NVIDIA-H100-80GB-HBM3",
        "gpu.vendor": "nvidia",
        "rdma.count": "4",
        "rdma.rate": "400",
    }


def test_files_follow_the_minors_and_links_the_bus(tmp_path):
    cards = [gpu("a100", bus, minor=minor) for bus, minor in ((1, 2), (2, 0), (3, 1))]
    link_gpus(cards[0], cards[2], 12)
    assert [(line["File"], line["Links"]) for line in gres(Server(tmp_path, cards))] == [
        ("/dev/nvidia2", "-1,0,12"),
        ("/dev/nvidia0", "0,-1,0"),
        ("/dev/nvidia1", "12,0,-1"),
    ]


def test_cores_are_logical_and_cover_whole_sockets(tmp_path):
    """Even CPUs are the first socket's, and each GPU's NUMA node is half of a socket."""
    cards = [gpu("t4", 1, numa_node=3, cpus="5,7"), gpu("t4", 2, numa_node=0, cpus="0,2")]
    machine = Server(tmp_path, cards)
    assert "Cores" not in gres(machine)[0]
    for cpu in range(8):
        machine.add_core([cpu], socket=cpu % 2)
    assert [line["Cores"] for line in gres(machine)] == ["4-7", "0-3"]


@pytest.mark.parametrize(("performance_cpus", "cores"), [("0-15", "0-7"), (None, "0-23")])
def test_intels_e_cores_are_not_counted(tmp_path, performance_cpus, cores):
    """Laid out as a Core i9-13900K, whose twin has the same cores and no sign of being hybrid."""
    machine = Server(tmp_path, [gpu("t4", 1, numa_node=0, cpus="0-31")])
    for threads in [*([cpu, cpu + 1] for cpu in range(0, 16, 2)), *([n] for n in range(16, 32))]:
        machine.add_core(threads, socket=0)
    if performance_cpus:
        machine.write("sys/devices/cpu_core/cpus", performance_cpus)
        machine.write("sys/devices/cpu_atom/cpus", "16-31")
    assert gres(machine)[0]["Cores"] == cores
    machine.run("snapshot", "-o", tmp_path / "saved.json")
    assert gres(machine, "--from", tmp_path / "saved.json")[0]["Cores"] == cores


def test_p_cores_between_e_cores_are_numbered_from_0(tmp_path):
    """Arrow Lake has no second threads, and its P-cores do not all come first."""
    machine = Server(tmp_path, [gpu("t4", 1, numa_node=0, cpus="0-19")])
    machine.add_cores(sockets=1, cores=20, threads=1)
    machine.write("sys/devices/cpu_core/cpus", "0-1,6-9,18-19")
    assert gres(machine)[0]["Cores"] == "0-7"


@pytest.mark.parametrize(
    ("attribute", "in_a_label"),
    [("", ""), ("+me", ".me"), ("+me.all", ".me.all"), ("+gfx", ".gfx"), ("-me", "-me")],
)
def test_a_profile_is_spelt_as_each_scheduler_spells_it(tmp_path, attribute, in_a_label):
    card = gpu("a100", 1, mig=[10, 20], mig_attributes={0: attribute})
    machine = Machine(tmp_path, [card])
    assert {line["Type"] for line in gres(machine)} == {f"1g.10gb{attribute}", "2g.20gb"}
    counted = {name for name in labels(machine) if name.startswith("mig-")}
    assert counted == {f"mig-1g.10gb{in_a_label}.count", "mig-2g.20gb.count"}


def test_a_type_is_part_of_the_name_and_tells_models_apart(tmp_path):
    types = {
        "Tesla T4": "t4",
        "NVIDIA GeForce RTX 4070 Ti": "rtx_4070_ti",
        "NVIDIA RTX 6000 Ada Generation": "rtx_6000_ada_generation",
        "NVIDIA A100-SXM4-80GB": "a100-sxm4-80gb",
        "NVIDIA A100-PCIE-40GB": "a100-pcie-40gb",
    }
    cards = [gpu("t4", bus, name=name) for bus, name in enumerate(types, 1)]
    assert [line["Type"] for line in gres(Machine(tmp_path, cards))] == list(types.values())


def test_mig_instances_have_their_capabilities_files(tmp_path):
    machine = Machine(tmp_path, [gpu("a100", 1), gpu("a100", 2, mig=[20, 20, 40])])
    whole, *instances = gres(machine)
    assert whole == {
        "Name": "gpu",
        "Type": "a100",
        "File": "/dev/nvidia0",
        "Flags": "nvidia_gpu_env",
    }
    caps = "/dev/nvidia1,/dev/nvidia-caps/nvidia-cap{},/dev/nvidia-caps/nvidia-cap{}"
    assert sorted((line["Type"], line["MultipleFiles"]) for line in instances) == [
        ("2g.20gb", caps.format(147, 148)),
        ("2g.20gb", caps.format(156, 157)),
        ("4g.40gb", caps.format(165, 166)),
    ]
    assert {"gpu.count": "2", "mig-2g.20gb.count": "2"}.items() <= labels(machine).items()


def test_amd_cards_have_their_render_nodes_and_the_displays_gpu_is_left_out(tmp_path):
    machine = MixedMachine(tmp_path)
    machine.add_intel("0000:00:02.0")
    (first,), (second,) = (
        machine.add_amd(bus, product_name="AMD Instinct MI210") for bus in (2, 1)
    )
    machine.add_xgmi(first, second)
    machine.add_amd(3, apu=True)
    assert gres(machine) == [
        {"Name": "gpu", "Type": "mi210", "File": f"/dev/dri/renderD{n}", "Flags": "amd_gpu_env"}
        for n in (129, 130)
    ]
    wanted = {"gpu.count": "2", "gpu.gfx-target": "gfx90a", "gpu.xgmi": "true"}
    assert wanted.items() <= labels(machine).items()
    machine.add_amd(4, product_name="AMD Instinct MI210")
    assert "gpu.xgmi" not in labels(machine)


def test_labels_of_a_mixed_node_hold_for_every_gpu(tmp_path):
    found = labels(Machine(tmp_path, [gpu("h100", 1), gpu("a100", 2), gpu("b200", 3)]))
    assert {name: value for name, value in found.items() if name.startswith("gpu.")} == {
        "gpu.count": "3",
        "gpu.memory": "81920",
        "gpu.mixed": "true",
        "gpu.vendor": "nvidia",
    }


def test_no_name_can_break_either_format(tmp_path):
    generator = random.Random(16)
    machine = Machine(tmp_path, [gpu("t4", 1)])
    for _ in range(12):
        machine.gpus[0].name = "".join(generator.choices("aZ9 _-+.#=,:[(\n\\é", k=70))
        (line,) = gres(machine)
        assert re.fullmatch(r"[-+a-z0-9_.]+", line["Type"]) and len(line) == 5
        assert labels(machine)["gpu.count"] == "1"


def test_a_node_with_no_gpu_of_its_own(tmp_path):
    machine = Machine(tmp_path, [gpu("t4", 1, kernel_driver="vfio-pci")])
    assert (gres(machine), labels(machine)) == ([], {"gpu.count": "0"})


@pytest.mark.parametrize("driver", [None, "nouveau"])
def test_a_console_card_and_an_excluded_gpu_are_left_out(tmp_path, driver):
    old = gpu("gtx1050", 3, product_id=0x128B, kernel_driver=driver)
    machine = Machine(tmp_path, [gpu("h100", 1), gpu("h100", 2, reachable=False), old])
    information = machine.root / "proc/driver/nvidia/gpus/0000:02:00.0/information"
    information.write_text(information.read_text() + "GPU Excluded:\t Yes\n")
    assert [line["File"] for line in gres(machine)] == ["/dev/nvidia0"]
    assert labels(machine) == labels(Machine(tmp_path / "alone", [gpu("h100", 1)]))


@pytest.mark.parametrize("form", ["gres", "labels"])
def test_a_list_that_may_be_short_does_not_exit_0(tmp_path, form):
    crashing = Machine(tmp_path / "crash", [gpu("a100", 1, mig=[40])])
    crashing.faults["nvmlInit_v2"] = "crash"
    undriven = Machine(tmp_path / "undriven", [gpu("t4", 1), gpu("t4", 2, kernel_driver=None)])
    for machine, cause in ((crashing, "crashed"), (undriven, "0000:02:00.0")):
        result = machine.run("list", "--format", form)
        assert result.status == 3 and cause in result.err
    for extra in ("--json", "nvml:0"):
        assert undriven.run("list", "--format", form, extra).status == 2
