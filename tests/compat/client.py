"""A Python 3.9 program written for release 1.0. It runs in its own folder."""

import sys

import whichgpu

MACHINE = "machine.json"


def show(result: whichgpu.Check) -> None:
    print("check", result.targets[0].target, result.answer)
    for verdict in result.verdicts:
        words = [verdict.verdict, verdict.reasons_bitmask]
        if not verdict.usable:
            words += [verdict.error_code, verdict.findings[0].severity, verdict.findings[0].code]
        print(" ", *words)


assert whichgpu.__version__.startswith("1.")
devices = whichgpu.devices(from_=MACHINE, depth="runtime", timeout=5)
for device in devices:
    print("device", device.id, device.kind, device.vendor, device.name)
    facts = (device.pci_address, device.compute_capability, device.driver_version)
    numbers = f"cuda:{device.index.cuda} nvml:{device.index.nvml}"
    print(" ", *facts, device.availability, device.memory_bytes, numbers)
print("cuda:0 is", whichgpu.device("cuda:0", from_=MACHINE).uuid)
try:
    whichgpu.device("cuda:7", from_=MACHINE)
    sys.exit("no NotFoundError")
except whichgpu.NotFoundError as error:
    assert isinstance(error, whichgpu.Error)

for finding in whichgpu.doctor(from_=MACHINE).findings:
    if finding.code == "order-differs":
        print("finding", finding.code)

show(whichgpu.check("tensorrt-rtx", require="any", from_=MACHINE))
show(whichgpu.check("cuda13", driver="550.54", from_=MACHINE))
show(whichgpu.check("tensorrt-rtx", gpu=["8.9", "sm_120"], driver="560.35", os="linux"))

best = whichgpu.pick(
    "tensorrt-rtx", count=1, min_memory="8GiB", policy="performance", from_=MACHINE
)
print("pick", best.devices[0].name)
print(f"  CUDA_VISIBLE_DEVICES={best.environment['CUDA_VISIBLE_DEVICES']}")
assert best.passed_over[0].device == devices[1].id

assert whichgpu.topology(nic_level="present", from_=MACHINE).paths[0].type == "PHB"
assert whichgpu.inspect("kernel.ptx").targets[0].target == "compute_89"
assert whichgpu.snapshot(sys.argv[1], identify_host=False, from_=MACHINE).startswith("{")
