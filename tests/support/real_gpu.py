"""Independent answers from a real NVIDIA driver, for the hardware tests."""

import json
import sys

from support.command import run

ASK_CUDA = """
import ctypes, json, uuid
cuda = ctypes.CDLL("libcuda.so.1")
number, text = ctypes.c_int(), ctypes.create_string_buffer(256)
answer = {"status": cuda.cuInit(0), "devices": []}
cuda.cuDriverGetVersion(ctypes.byref(number))
answer["version"] = f"{number.value // 1000}.{number.value % 1000 // 10}"

def attribute(which, device):
    return None if cuda.cuDeviceGetAttribute(ctypes.byref(number), which, device) else number.value

def reaches(device, peer):
    return not cuda.cuDeviceCanAccessPeer(ctypes.byref(number), device, peer) and number.value

count = 0 if cuda.cuDeviceGetCount(ctypes.byref(number)) else number.value
for device in range(count):
    facts = {"capability": f"{attribute(75, device)}.{attribute(76, device)}"}
    facts.update(integrated=attribute(18, device), decompression=attribute(136, device))
    facts.update(multiprocessors=attribute(16, device), virtual_memory=attribute(102, device))
    facts["peers"] = [peer for peer in range(count) if peer != device and reaches(device, peer)]
    cuda.cuDeviceGetUuid_v2(text, device)
    facts["uuid"] = f"GPU-{uuid.UUID(bytes=text.raw[:16])}"
    cuda.cuDeviceGetPCIBusId(text, 256, device)
    facts["address"] = text.value.decode().lower()
    cuda.cuDeviceGetName(text, 256, device)
    answer["devices"].append({**facts, "name": text.value.decode()})
print(json.dumps(answer))
"""


def ask_cuda(**variables):
    """What a fresh process's CUDA says under these variables."""
    return json.loads(run([sys.executable, "-IS", "-c", ASK_CUDA], variables).out)


def ask_nvidia_smi(*fields):
    query = ["nvidia-smi", f"--query-gpu={','.join(fields)}", "--format=csv,noheader,nounits"]
    return [dict(zip(fields, line.split(", "))) for line in run(query).out.splitlines()]
