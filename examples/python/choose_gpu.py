"""Binds this process to the best GPU for CUDA 12, before any framework is imported."""

import os
import sys

import whichgpu

for device in whichgpu.devices():
    print(device.name, device.pci_address, "is cuda:", device.index.cuda)

best = whichgpu.pick("cuda12", min_memory="16GiB")
if not best:
    for finding in whichgpu.doctor():
        print(finding.summary, finding.fix, sep="\n  ")
    sys.exit("\n".join(["no usable GPU", *(passed.reason for passed in best.passed_over)]))

os.environ.update(best.environment)
print("using", best.devices[0].name)
