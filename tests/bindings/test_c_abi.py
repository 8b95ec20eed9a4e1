"""The C functions, called through prototypes read from the header."""

import ctypes
import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.bindings import COMPAT, LIBRARY, c_functions, needs_plain_build
from support.cards import gpu
from support.command import whichgpu
from support.machine import Machine
from support.paths import EXAMPLES

pytestmark = needs_plain_build

INVALID_ARGUMENT, NOT_FOUND, BAD_INPUT, SYSTEM = 1, 2, 3, 4
FUNCTIONS = {name.removeprefix("whichgpu_"): types for name, types in c_functions().items()}
PINNED = f"from={COMPAT / 'machine.json'}"
TYPES = {
    "void": None,
    "whichgpu_status": ctypes.c_int,
    "int": ctypes.c_int,
    "int64_t": ctypes.c_int64,
    "uint32_t": ctypes.c_uint32,
    "size_t": ctypes.c_size_t,
    "const char*": ctypes.c_char_p,
}


class Failure(Exception):
    pass


def c(name, *arguments):
    """Calls whichgpu_`name`. A list is an option list."""
    function = ctypes.CDLL(str(LIBRARY))[f"whichgpu_{name}"]
    result, parameters = FUNCTIONS[name]
    function.restype = TYPES.get(result, ctypes.c_void_p)
    function.argtypes = [TYPES.get(each, ctypes.c_void_p) for each in parameters]
    value = function(*map(c_value, arguments))
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def c_value(value):
    if isinstance(value, list):
        return (ctypes.c_char_p * (len(value) + 1))(*map(c_value, value))
    return value.encode() if isinstance(value, str) else value


def made(name, *arguments):
    result = ctypes.c_void_p(1)
    if status := c(name, *arguments, ctypes.byref(result)):
        assert result.value is None
        raise Failure(status, c("error_message"))
    return result.value


def parsed(name, *arguments):
    text = made(name, *arguments)
    value = json.loads(ctypes.string_at(text))
    c("text_free", text)
    return value


def items(owner, handle, noun):
    count = c(f"{owner}_{noun}_count", handle)
    assert c(f"{owner}_{noun}", handle, count) is None
    return [c(f"{owner}_{noun}", handle, position) for position in range(count)]


def expect_facts(kind, handle, record):
    """Every function of `kind` that is named after a JSON key gives that key's value."""
    keys = [key for key in record if len(FUNCTIONS.get(f"{kind}_{key}", ((), ()))[1]) == 1]
    assert len(keys) >= 4
    for key in keys:
        unknown = None if FUNCTIONS[f"{kind}_{key}"][0] == "const char*" else -1
        assert c(f"{kind}_{key}", handle) == (unknown if record[key] is None else record[key]), key


def expect_findings(owner, handle, records):
    for finding, record in zip(items(owner, handle, "finding"), records, strict=True):
        expect_facts("finding", finding, record)
        assert items("finding", finding, "evidence") == record["evidence"]


@pytest.fixture
def mixed(tmp_path, enter):
    """A MIG card, a hidden card, and one that belongs to a virtual machine."""
    cards = [
        gpu("a100", 0x17, mig=[10, 20]),
        gpu("rtx4090", 0x65, numa_node=1),
        gpu("t4", 0x66, faults={"nvmlDeviceGetMemoryInfo": 999}),
        gpu("t4", 0x67, kernel_driver="vfio-pci"),
    ]
    machine = Machine(tmp_path, cards)
    machine.variables["CUDA_VISIBLE_DEVICES"] = cards[1].uuid
    enter(machine)
    handle = made("discover", ["depth=runtime"])
    yield machine, handle
    c("machine_free", handle)


def test_devices_equal_the_commands(mixed):
    machine, handle = mixed
    listed = machine.run("list", "--json", "--depth", "runtime").json
    assert parsed("machine_json", handle) == listed
    assert len(listed["devices"]) == 6
    for device, record in zip(items("machine", handle, "device"), listed["devices"], strict=True):
        expect_facts("device", device, record)
        assert made("find_device", handle, record["id"]) == device
        for api, number in {**record["index"], "no-such-api": None}.items():
            assert c("device_index", device, api) == (-1 if number is None else number)
        for fact in ("memory_bytes", "no-such-fact"):
            assert c("device_unreadable", device, fact) == record["unreadable"].get(fact)
    assert items("machine", handle, "warning") == listed["warnings"]


def test_findings_equal_the_commands(mixed):
    machine, handle = mixed
    expected = machine.run("doctor", "--json", "--depth", "runtime").json
    diagnosis = made("diagnose", handle)
    assert expected["findings"] and parsed("diagnosis_json", diagnosis) == expected
    expect_findings("diagnosis", diagnosis, expected["findings"])
    assert expected["checks"] == [
        {key: c(f"check_{key}", check) for key in ("name", "device", "status", "detail")}
        for check in items("diagnosis", diagnosis, "check")
    ]
    c("diagnosis_free", diagnosis)


def test_health_equals_the_commands(mixed):
    machine, handle = mixed
    expected = machine.run("health", "--json", "--expect-gpus", 4).json
    report = made("health", handle, ["expect_gpus=4"])
    assert c("health_fit", report) == 0 and parsed("health_json", report) == expected
    expect_findings("health", report, expected["findings"])
    assert [c("check_name", check) for check in items("health", report, "check")] == [
        check["name"] for check in expected["checks"]
    ]
    c("health_free", report)


@pytest.mark.parametrize(("require", "answer"), [("any", "yes"), ("all", "no")])
def test_verdicts_equal_the_commands(mixed, require, answer):
    machine, handle = mixed
    expected = machine.run("check", "tensorrt-rtx", "--json").json["verdicts"]
    verdicts = made("judge", handle, "tensorrt-rtx", [f"require={require}"])
    assert c("verdicts_answer", verdicts) == answer
    assert parsed("verdicts_json", verdicts)["verdicts"] == expected
    assert c("verdicts_count", verdicts) == len(expected)
    for position, record in enumerate(expected):
        verdict = c("verdicts_at", verdicts, position)
        expect_facts("verdict", verdict, record)
        expect_findings("verdict", verdict, record["findings"])
        assert c("verdict_usable", verdict) == (record["verdict"] == "compatible")
    c("verdicts_free", verdicts)


def test_a_selection_equals_the_commands_and_outlives_its_machine(mixed):
    machine, _ = mixed
    expected = machine.run("pick", "--json", "--for", "cuda12").json
    handle = made("discover", ["depth=runtime"])
    selection = made("select", handle, ["for=cuda12"])
    c("machine_free", handle)
    assert parsed("selection_json", selection) == expected
    (device,) = items("selection", selection, "device")
    expect_facts("device", device, expected["devices"][0])
    variables = items("selection", selection, "environment")
    assert dict(each.split("=") for each in variables) == expected["environment"]
    assert c("selection_passed_over", selection, c("device_id", device)) is None
    for passed in expected["passed_over"]:
        assert c("selection_passed_over", selection, passed["device"]) == passed["reason"]
    c("selection_free", selection)


def test_a_placement_equals_the_commands(mixed):
    machine, handle = mixed
    for options, words in [(None, []), (["count=3"], ["-n", 3])]:
        expected = machine.run("run", "--dry-run", "--json", "--depth", "runtime", *words).json
        plan = made("place", handle, options)
        assert parsed("placement_json", plan) == expected
        assert c("placement_device_count", plan) == len(expected["devices"]) == (not words)
        for passed in expected["passed_over"]:
            assert c("placement_passed_over", plan, passed["device"]) == passed["reason"]
        assert items("placement", plan, "warning") == expected["warnings"]
        assert c("placement_cpu", plan, c("placement_cpu_count", plan)) == -1
        assert (c("placement_rank", plan), c("placement_local_size", plan)) == (-1, -1)
        c("placement_free", plan)


def test_a_comparison_equals_the_commands():
    expected = whichgpu("diff", EXAMPLES, "absent.json", "--json").json
    comparison = made("diff", [str(EXAMPLES), "absent.json"], None)
    assert parsed("comparison_json", comparison) == expected
    assert items("comparison", comparison, "unreadable") == [expected["unreadable"][0]["reason"]]
    for group, record in zip(
        items("comparison", comparison, "group"), expected["groups"], strict=True
    ):
        assert items("group", group, "machine") == record["machines"]
        for difference, facts in zip(
            items("group", group, "difference"), record["differences"], strict=True
        ):
            expect_facts("difference", difference, facts)
    c("comparison_free", comparison)


@pytest.mark.parametrize("name", sorted(set(FUNCTIONS) - {"version", "error_message"}))
def test_null_is_refused_or_unknown(name):
    result, parameters = FUNCTIONS[name]
    value = c(name, *(0 if each == "size_t" else None for each in parameters))
    if result == "whichgpu_status":
        assert (value, c("error_message")[-8:]) == (INVALID_ARGUMENT, " is NULL")
        if parameters[-1].endswith("**") and parameters[0] != "const char* const*":
            with pytest.raises(Failure, match="is NULL"):
                made(name, *[None] * (len(parameters) - 1))
    elif name == "verdict_reasons_bitmask":
        assert value == 1 << 31
    elif name in ("verdict_usable", "diagnosis_conclusive", "health_fit") or result == "size_t":
        assert value == 0
    else:
        assert value == (-1 if result.startswith("int") else None)


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (["deep=files"], INVALID_ARGUMENT, '"deep" is not an option here; use one of: depth'),
        (["depth"], INVALID_ARGUMENT, "the value of depth is empty"),
        (["from="], INVALID_ARGUMENT, "the value of from is empty"),
        (["depth=files", "depth=runtime"], INVALID_ARGUMENT, "depth is given twice"),
        (["depth=deep"], INVALID_ARGUMENT, "files, management, runtime"),
        (["timeout=nan"], INVALID_ARGUMENT, "nan"),
        (["topology=perhaps"], INVALID_ARGUMENT, "true or false"),
        ([PINNED, "root=/"], INVALID_ARGUMENT, "not both"),
        (["from=absent=1.json"], BAD_INPUT, "absent=1.json"),
        (["\x1b[2J=1"], INVALID_ARGUMENT, "\\x1b"),
    ],
)
def test_bad_options_name_their_cause(options, status, cause):
    with pytest.raises(Failure) as failure:
        made("discover", options)
    assert failure.value.args[0] == status
    assert cause in failure.value.args[1]


def test_a_failed_write_is_the_systems(tmp_path):
    handle = made("discover", [PINNED])
    assert c("save_snapshot", handle, str(tmp_path / "absent" / "a.json"), None) == SYSTEM
    assert "absent" in c("error_message")
    c("machine_free", handle)


def test_random_option_values_give_a_result_or_a_message():
    generator = random.Random(4)
    pieces = [b"1", b"0", b"-", b".", b"9" * 30, b"e9", b"GiB", b"all", b"\xff", b" ", b"=", b"sm_"]
    handle = made("discover", [PINNED])
    calls = [
        ("selection", ["select", handle], [b"count", b"min_memory", b"policy"]),
        ("verdicts", ["judge", handle, "cuda12"], [b"driver", b"require"]),
        ("machine", ["hypothetical_machine"], [b"gpu", b"driver", b"os"]),
    ]
    outcomes = set()
    for _ in range(600):
        kind, call, names = generator.choice(calls)
        value = b"".join(generator.choices(pieces, k=generator.randint(1, 3)))
        try:
            c(f"{kind}_free", made(*call, [generator.choice(names) + b"=" + value]))
            outcomes.add(0)
        except Failure as failure:
            assert failure.args[1], value
            outcomes.add(failure.args[0])
    assert outcomes == {0, INVALID_ARGUMENT}
    c("machine_free", handle)


def test_each_thread_keeps_its_own_message():
    handle = made("discover", [PINNED])
    all_have_failed = threading.Barrier(8, timeout=60)

    def fail(number):
        assert c("error_message") == ""
        with pytest.raises(Failure):
            made("find_device", handle, f"cuda:{number}")
        all_have_failed.wait()
        return c("error_message")

    with ThreadPoolExecutor(8) as pool:
        messages = list(pool.map(fail, range(10, 18)))
    assert messages == [f'no device is "cuda:{number}"' for number in range(10, 18)]
    c("machine_free", handle)
