"""`pick --count N` prefers the best-connected set. The machines are constructed."""

from support.cards import GIB, gpu
from support.servers import Server, behind_switch, islands, link_gpus
from support.vendors import MixedMachine


def picked(machine, *arguments):
    devices = machine.run("pick", "--json", *arguments).json["devices"]
    return [int(device["pci_address"].split(":")[1], 16) for device in devices]


def test_nvlink_beats_a_shared_switch_and_more_links_beat_fewer(tmp_path):
    cards = [gpu("a100", bus, bridges=behind_switch(0x10, bus), numa_node=0) for bus in (1, 2)]
    cards += [gpu("a100", bus, numa_node=bus % 2) for bus in (3, 4, 5)]
    machine = Server(tmp_path, cards)
    assert picked(machine, "--count", 2) == [1, 2]
    link_gpus(cards[2], cards[3], 2)
    assert picked(machine, "--count", 2) == [3, 4]
    link_gpus(cards[3], cards[4], 4)
    assert picked(machine, "--count", 2) == [4, 5]
    assert picked(machine, "--count", 3) == [3, 4, 5]
    assert picked(machine) == [1]


def test_xgmi_counts_as_nvlink_does(tmp_path):
    machine = MixedMachine(tmp_path)
    nodes = [machine.add_amd(bus)[0] for bus in (1, 2, 3)]
    machine.add_xgmi(nodes[1], nodes[2])
    assert picked(machine, "--count", 2) == [2, 3]


def test_without_nvlink_the_shortest_paths_win(tmp_path):
    cards = [gpu("t4", 1, numa_node=0), gpu("t4", 2, numa_node=1)]
    cards += [gpu("t4", bus, bridges=behind_switch(0x80, bus), numa_node=1) for bus in (3, 4)]
    machine = Server(tmp_path, cards)
    assert picked(machine, "--count", 2) == [3, 4]
    assert picked(machine, "--count", 3) == [2, 3, 4]


def test_a_short_path_does_not_make_up_for_a_slower_gpu(tmp_path):
    cards = [gpu("t4", bus, bridges=behind_switch(0x10, bus), numa_node=0) for bus in (1, 2)]
    cards += [gpu("h100", 3, numa_node=0), gpu("h100", 4, numa_node=1)]
    assert picked(Server(tmp_path, cards), "--count", 2) == [3, 4]


def test_links_do_not_override_the_free_memory_policy(tmp_path):
    free = (79, 2, 80, 78, 77)
    cards = [gpu("a100", bus, free_memory=size * GIB) for bus, size in enumerate(free, 1)]
    link_gpus(cards[0], cards[1], 12)
    link_gpus(cards[3], cards[4], 4)
    assert picked(Server(tmp_path, cards), "--count", 2, "--policy", "free-memory") == [4, 5]


def test_the_whole_island_is_found_among_64_gpus(tmp_path):
    assert picked(islands(tmp_path), "--count", 8) == list(range(6, 65, 8))
