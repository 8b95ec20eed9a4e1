"""A Python 3.9 program written for release 1.1. It runs in its own folder."""

import whichgpu

MACHINE = "machine_1_1.json"

with whichgpu.Monitor(from_=MACHINE, depth="runtime", timeout=5) as monitor:
    devices = monitor.refresh()
    assert monitor.free_memory("nvml:0") == devices[0].free_memory_bytes
    best = monitor.pick(policy="free-memory", min_free_memory="20GiB", by="index")

for device in devices:
    memory = f"free {device.free_memory_bytes} unified {device.unified_memory:d}"
    print("device", device.pci_address, memory)
    print(
        f"  capability {device.compute_capability_major} {device.compute_capability_minor}",
        f"multiprocessors {device.multiprocessors} virtual {device.virtual_memory:d}",
        f"reaches the first {device.peer_access.get(devices[0].id, -1):d}",
    )

check = whichgpu.doctor(from_=MACHINE).checks[0]
print("doctor", check.name, check.status)
health = whichgpu.health(expect_gpus=4, from_=MACHINE)
print("health", int(health.fit), health.findings[0].code)

result = whichgpu.check(["torch==2.7.1"], python_version="3.12", processor="x86_64", from_=MACHINE)
print("check", result.answer, result.verdicts[0].name, result.verdicts[0].driver_version)
assert "<table>" in result._repr_html_()
found = whichgpu.suggest("torch==2.7.1", python_version="3.12", processor="x86_64", from_=MACHINE)
assert found.suggestions[0].version.startswith("2.7.1")

print("pick", best.devices[0].pci_address)

plan = whichgpu.place(per_rank=True, memory_policy="bind", from_=MACHINE)
assert plan and plan.local_rank
rank = plan.local_rank
print("place rank", rank.rank, "of", rank.size, "on", plan.devices[0].pci_address)
print("  cpus", *sorted(plan.cpu_set), "memory", plan.memory_policy, *plan.memory_nodes)
print(f"  CUDA_VISIBLE_DEVICES={plan.environment['CUDA_VISIBLE_DEVICES']}")

comparison = whichgpu.diff(MACHINE, "machine.json", "kernel.ptx")
assert not comparison and comparison.unreadable[0].file == "kernel.ptx"
group = comparison.groups[1]
for each in group.differences:
    if each.property == "driver_version":
        print("diff", group.machines[0], each.subject, each.expected, each.found)
