"""`health --format prometheus` under Debian's promtool and node_exporter."""

import http.client
import os

import pytest

from support.command import run, whichgpu
from support.nodes import ECC_UNCORRECTED, log_kernel, node, set_port
from support.paths import BUILD, EXAMPLES, REPOSITORY, WHICHGPU
from support.vendors import MixedMachine

PROGRAMS = BUILD / "prometheus/usr/bin"


@pytest.fixture
def sick(tmp_path):
    machine = node(tmp_path)
    machine.gpus[0].name = 'H100 "é"\\\n'
    machine.gpus[1].fields |= {ECC_UNCORRECTED: 2, 214: 1, 220: 3 << 8 | 9}
    log_kernel(machine, (60, "NVRM: Xid (PCI:0000:77:00): 79, GPU has fallen off the bus."))
    set_port(machine, "mlx5_1", "1: DOWN", "3: Disabled")
    return machine


def test_promtool_has_no_complaint(sick, tmp_path):
    amd = MixedMachine(tmp_path / "amd")
    files = {"ras/umc_err_count": "ue: 1\nce: 2", "ras/xgmi_wafl_err_count": "ue: 0\nce: 0"}
    amd.add_amd(3, **files, **{"ras/gpu_vram_bad_pages": "", "xgmi_num_links": "00 01"})
    for snapshot in [sick.snapshot(), amd.snapshot(), *EXAMPLES.glob("*.json")]:
        text = whichgpu("health", "--format", "prometheus", "--from", snapshot).out
        result = run([PROGRAMS / "promtool", "check", "metrics"], input=text)
        assert text and (result.status, result.out + result.err) == (0, ""), snapshot


def scrape():
    connection = http.client.HTTPConnection("127.0.0.1", 9100, timeout=10)
    try:
        connection.request("GET", "/metrics")
        return connection.getresponse().read().decode()
    except ConnectionRefusedError:
        return None
    finally:
        connection.close()


def samples(text):
    lines = (line.rsplit(" ", 1) for line in text.splitlines() if line.startswith("whichgpu_"))
    return {series: float(value) for series, value in lines}


def test_node_exporter_serves_every_sample(sick, tmp_path, start, until):
    variables = sick.environment(PATH=f"{WHICHGPU.parent}:{os.environ['PATH']}")
    assert run([REPOSITORY / "examples/cluster/textfile.sh", tmp_path], variables).status == 0
    start(
        PROGRAMS / "prometheus-node-exporter",
        "--web.listen-address=127.0.0.1:9100",
        "--collector.disable-defaults",
        "--collector.textfile",
        f"--collector.textfile.directory={tmp_path}",
    )
    served = until(scrape)
    assert "\nnode_textfile_scrape_error 0\n" in served
    # It gives a sample the labels that others of its metric have, as empty ones.
    written = samples((tmp_path / "whichgpu.prom").read_text())
    assert samples(served.replace('device="",', "")) == written
    assert written["whichgpu_health_fit"] == 0
