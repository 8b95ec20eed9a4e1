"""Runs a model once, on ones, on the best usable GPU: run_model.py MODEL [PROFILE_OR_PATH]"""

import sys

import numpy

import whichgpu.ort

for provider in sys.argv[2:]:
    whichgpu.ort.register(provider)

try:
    session = whichgpu.ort.session(sys.argv[1])
except whichgpu.ort.NoUsableGpuError as error:
    sys.exit(str(error))

inputs = {
    node.name: numpy.ones([n if isinstance(n, int) else 1 for n in node.shape], numpy.float32)
    for node in session.get_inputs()
}
print(session.get_providers()[0], session.run(None, inputs)[0].shape)
