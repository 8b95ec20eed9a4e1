"""What is published, and that a session runs on the device that it names."""

import random

import pytest

from ort.application import NAME, PLUGIN, ran_on, register, uuids
from support.cards import gpu
from support.machine import Machine


def published_and_bound(app, machine, models, count, profile="tensorrt-rtx", **options):
    """The published devices, and the UUID that a session on each of them ran on."""
    runs = [["run_on", models["abs"], NAME, position, {}] for position in range(count)]
    _, devices, *outputs = app(machine, register(profile), ["devices", NAME], *runs, **options)
    return devices, [ran_on(output) for output in outputs]


def test_wsl2_with_three_adapters_and_one_gpu(every_app, tmp_path, models):
    card = gpu("rtx5070", 0x0B)
    machine = Machine(tmp_path, [card], driver="591.59", wsl=True)
    machine.wsl_adapters(3)
    prefer_gpu = ["run_prefer_gpu", models["abs"]]

    *unwrapped, _, name, devices, wrapped = every_app(
        machine,
        *(["register_file", NAME, PLUGIN], ["devices", NAME], prefer_gpu, ["unregister", NAME]),
        *(register(), ["devices", NAME], prefer_gpu),
        sysfs=True,
    )

    assert (unwrapped[1], ran_on(unwrapped[2])) == ([], "cpu")
    assert (name, ran_on(wrapped)) == (NAME, card.uuid)
    (device,) = devices
    assert device["vendor_id"] == 0x10DE
    assert device["metadata"] == {
        "whichgpu_id": card.uuid,
        "uuid": card.uuid,
        "pci_bus_id": "0000:0b:00.0",
        "device_id": "0",
        "target_architecture": "sm120",
        "Discrete": "1",
        "Description": card.name,
    }
    assert device["options"] == {"device_id": "0"}
    assert device["ep_metadata"]["devices_offered"] == "1"
    assert device["ep_metadata"]["version"] == "1.2.3"


def test_gpu_behind_a_bmc(app, tmp_path, models):
    card = gpu("rtx4090", 0x65)
    machine = Machine(tmp_path, [card])
    machine.add_drm(machine.add_pci("0000:02:00.0", 0x0300, 0x1A03, 0x2000, "ast"), "card0")
    devices, bound = published_and_bound(app, machine, models, 1, sysfs=True)
    assert uuids(devices) == bound == [card.uuid]


def test_gpu_that_onnx_runtime_also_found_is_offered_once(app, tmp_path):
    machine = Machine(tmp_path, [gpu("rtx4090", 0x65, drm_card=1)])
    _, (device,) = app(machine, register(), ["devices", NAME], sysfs=True)
    assert device["ep_metadata"]["devices_offered"] == "1"
    assert device["metadata"]["card_idx"] == "1"


def test_cuda_order_is_the_reverse_of_pci_order(every_app, tmp_path, models):
    slow, fast = gpu("rtx3060", 0x17), gpu("rtx4090", 0x65)
    devices, bound = published_and_bound(every_app, Machine(tmp_path, [slow, fast]), models, 2)
    assert uuids(devices) == bound == [fast.uuid, slow.uuid]


def test_refused_card_holds_ordinal_0(every_app, tmp_path, models):
    machine = Machine(tmp_path, [gpu("h100", 0x17), gpu("rtx4090", 0x65)])
    devices, bound = published_and_bound(every_app, machine, models, 1)
    assert uuids(devices) == bound == [machine.gpus[1].uuid]
    assert devices[0]["metadata"]["device_id"] == devices[0]["options"]["device_id"] == "1"


@pytest.mark.parametrize("numbering", ["count", "count-accepted", "look-up"])
@pytest.mark.parametrize("seed", range(4))
def test_any_cards_under_any_mask(newest_app, tmp_path, models, numbering, seed):
    chance = random.Random(seed)
    kinds = ["gtx1050", "t4", "h100", "rtx3060", "rtx4090", "rtx5070", "t4"]
    chance.shuffle(kinds)
    cards = [gpu(kind, 0x10 + bus) for bus, kind in enumerate(kinds)]
    visible = chance.sample(cards, 6)
    expected = [card.uuid for card in visible if "RTX" in card.name]
    devices, bound = published_and_bound(
        newest_app,
        Machine(tmp_path, cards),
        models,
        len(expected),
        CUDA_VISIBLE_DEVICES=",".join(card.uuid for card in visible),
        TEST_PROVIDER_NUMBERING=numbering,
    )
    assert uuids(devices) == bound == expected


def test_device_that_the_vendor_misnumbers_is_withheld(app, tmp_path, models):
    machine = Machine(tmp_path, [gpu("rtx4090", 0x17), gpu("rtx3060", 0x65)])
    devices, bound = published_and_bound(app, machine, models, 1, TEST_PROVIDER_NUMBERING="zero")
    assert uuids(devices) == bound == [machine.gpus[0].uuid]
    assert "on another GPU" in app.log


def test_first_eight_usable_devices_are_published(app, tmp_path, models):
    cards = [gpu("h100", 0x08)] + [gpu("rtx4090", 0x10 + bus) for bus in range(10)]
    devices, bound = published_and_bound(app, Machine(tmp_path, cards), models, 8)
    assert uuids(devices) == bound == [card.uuid for card in cards[1:9]]
    assert f"CUDA_VISIBLE_DEVICES={cards[10].uuid}" in app.log


def test_only_the_mig_instance_that_cuda_shows_is_published(app, tmp_path, models):
    card = gpu("h100", 0x17, mig=[40, 40])
    devices, bound = published_and_bound(app, Machine(tmp_path, [card]), models, 1, profile=None)
    assert uuids(devices) == [card.instance_uuid(0)]
    assert bound[0][4:] == card.instance_uuid(0)[4:]


def test_custom_operator(every_app, tmp_path, models):
    machine = Machine(tmp_path, [gpu("rtx4090", 0x65)])
    runs = [["run_on", models["custom"], NAME, 0, {}], ["run_best", models["custom"], None, False]]
    if every_app.language == "cpp":  # Under a policy, Python's binding loads no custom operators.
        runs.append(["run_prefer_gpu", models["custom"]])
    _, *outputs = every_app(machine, register(), *runs)
    assert {ran_on(output) for output in outputs} == {machine.gpus[0].uuid}


def test_optional_hooks_and_options_reach_the_vendor(app, tmp_path, models):
    _, hooks, session = app(
        Machine(tmp_path, [gpu("rtx4090", 0x65)]),
        register(),
        ["hooks", NAME],
        ["run_on", models["abs"], NAME, 0, {"colour": "red"}],
    )
    assert [f"reached {NAME}" in message for message in hooks] == [True, True]
    assert "unknown option ep.testprovider.colour" in session["error"]
