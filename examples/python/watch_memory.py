"""Waits until a GPU has room for a model: watch_memory.py SIZE [SECONDS]"""

import sys
import time

import whichgpu

size = sys.argv[1]
deadline = time.monotonic() + float(sys.argv[2] if len(sys.argv) > 2 else 60)

with whichgpu.Monitor() as monitor:
    while not (best := monitor.pick(min_free_memory=size, policy="free-memory")):
        if time.monotonic() > deadline:
            sys.exit("\n".join(passed.reason for passed in best.passed_over) or "there is no GPU")
        time.sleep(0.1)
    print(best.devices[0].name, "has", monitor.free_memory(best.devices[0]), "bytes free")
