"""Runs ResNet-18 on a real GPU, with no operator left to the CPU, and prints JSON.

resnet.py MODEL PROFILE wrapped|unwrapped   the devices, and how far the output is from the CPU's
resnet.py MODEL PROFILE time                seconds for each run, both ways, taken in turns
"""

import json
import sys
import time

import numpy
import onnxruntime

import whichgpu.ort

model, profile, mode = sys.argv[1:]
vendor = whichgpu.ort._vendor_of_profile(profile)
images = {"x": numpy.random.default_rng(0).normal(size=(8, 3, 224, 224)).astype(numpy.float32)}


def gpu_only():
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    return options


def published(wrapped):
    return [
        device
        for device in onnxruntime.get_ep_devices()
        if device.ep_name == vendor.name and ("whichgpu_id" in device.device.metadata) == wrapped
    ]


def register_unwrapped():
    vendor.prepare(vendor.library())
    onnxruntime.register_execution_provider_library("unwrapped", str(vendor.library()))


def unwrapped_session():
    options = gpu_only()
    options.add_provider_for_devices(published(wrapped=False)[:1], {})
    return onnxruntime.InferenceSession(model, options, enable_fallback=False)


def compare(wrapped):
    if wrapped:
        whichgpu.ort.register(profile)
    else:
        register_unwrapped()
    report = {
        "onnxruntime": onnxruntime.__version__,
        "devices": [
            {"vendor_id": device.device.vendor_id, **device.device.metadata}
            for device in published(wrapped)
        ],
    }
    if report["devices"]:
        session = whichgpu.ort.session(model, gpu_only()) if wrapped else unwrapped_session()
        cpu = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
        actual, expected = session.run(None, images)[0], cpu.run(None, images)[0]
        report["provider"] = session.get_providers()[0]
        report["relative_error"] = float(abs(actual - expected).max() / abs(expected).max())
    return report


def time_both(sessions_each=4, rounds=150):
    """Both in one process and in turns, since two processes differ by more than is looked for."""
    started = time.perf_counter()
    whichgpu.ort.register(profile)
    seconds = {"register": [time.perf_counter() - started], "wrapped": [], "unwrapped": []}
    register_unwrapped()
    sessions = []
    for _ in range(sessions_each):
        sessions.append(("wrapped", whichgpu.ort.session(model, gpu_only())))
        sessions.append(("unwrapped", unwrapped_session()))
    random = numpy.random.default_rng(1)
    for round_number in range(-10, rounds):
        for position in random.permutation(len(sessions)):
            kind, session = sessions[position]
            started = time.perf_counter()
            session.run(None, images)
            if round_number >= 0:
                seconds[kind].append(time.perf_counter() - started)
    return seconds


def attempt():
    if not vendor.library().is_file():
        return {"skipped": f"the provider {profile} is not installed"}
    if not whichgpu.check(profile):
        return {"skipped": f"{profile} supports no GPU of this machine"}
    return time_both() if mode == "time" else compare(mode == "wrapped")


print(json.dumps(attempt()))
