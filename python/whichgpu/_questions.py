"""One function for each command. Its keywords are the command's flags."""

from __future__ import annotations

import os
import sys
import traceback
import warnings
from collections.abc import Iterable
from contextlib import AbstractContextManager
from os import PathLike
from typing import Union

from . import _native
from ._errors import InvalidArgumentError
from ._records import read
from ._results import (
    Check,
    Comparison,
    Device,
    Devices,
    Diagnosis,
    Explanation,
    Health,
    Inspection,
    Machine,
    Placement,
    Selection,
    Suggestions,
)
from ._topology import Topology

StrPath = Union[str, "os.PathLike[str]"]
Gpus = Union[str, float, Iterable[Union[str, float]], None]
Drivers = Union[str, int, Iterable[Union[str, int]], None]
CudaVersions = Union[str, float, Iterable[Union[str, float]], None]


def _discover(
    from_: StrPath | None,
    root: StrPath | None,
    depth: str | None,
    timeout: float | None,
    topology: bool = True,
    **more: str | bool,
) -> AbstractContextManager[_native.Handle]:
    given = {"from": from_, "root": root, "depth": depth, "timeout": timeout, "topology": topology}
    return _native.owned("machine", "discover", _native.options({**given, **more}))


def _each(values: StrPath | float | Iterable[StrPath | float] | None) -> list[object] | None:
    if values is None:
        return None
    return [values] if isinstance(values, (str, bytes, float, int, PathLike)) else list(values)


def _drivers(driver: Drivers, cuda: CudaVersions) -> dict[str, object]:
    """The options that name the drivers in question."""
    drivers = _each(driver)
    for each in drivers or ():
        if isinstance(each, float):
            raise InvalidArgumentError(
                f'give the driver as a string: {each} has lost any final "0"'
            )
    return {"driver": drivers, "cuda": _each(cuda)}


def _in_question(
    gpu: Gpus,
    os: str | None,
    from_: StrPath | None,
    root: StrPath | None,
    depth: str | None,
    timeout: float | None,
) -> AbstractContextManager[_native.Handle]:
    """A machine with the GPUs `gpu`, else the one that is discovered."""
    if gpu is None:
        if os is not None:
            raise InvalidArgumentError("os describes a machine that is not at hand, and needs gpu")
        return _discover(from_, root, depth, timeout, topology=False)
    if from_ is not None or root is not None:
        raise InvalidArgumentError("give gpu, from_ or root, but only one of them")
    described = _native.options({"gpu": _each(gpu), "os": os})
    return _native.owned("machine", "hypothetical_machine", described)


def _listed(machine: _native.Handle) -> Machine:
    return read(Machine, _native.text("machine_json", machine))


def _interpreter(python: StrPath | None) -> StrPath | None:
    # In a frozen application sys.executable is the application, which must not be started again.
    return python or (None if getattr(sys, "frozen", False) else sys.executable or None)


def devices(
    *,
    from_: StrPath | None = None,
    root: StrPath | None = None,
    depth: str | None = None,
    timeout: float | None = None,
) -> list[Device]:
    """Every accelerator, by PCI address, each GPU followed by its MIG instances.

    The keywords are the same for every function that looks at a machine. `from_` is a snapshot to
    use in place of this machine, and `root` a folder whose sys/, proc/ and dev/ are read. `depth`
    is "files", "management", "runtime" or "launch", and `timeout` the seconds that vendor libraries
    get.

    If the list is empty and a source failed, a RuntimeWarning says so.
    """
    with _discover(from_, root, depth, timeout, topology=False) as handle:
        machine = _listed(handle)
    if not machine.devices:
        for warning in machine.warnings:
            warnings.warn(warning, RuntimeWarning, stacklevel=2)
    return Devices(machine.devices)


def device(
    key: str,
    *,
    from_: StrPath | None = None,
    root: StrPath | None = None,
    depth: str | None = None,
    timeout: float | None = None,
) -> Device:
    """The one device that `key` names: a UUID, a PCI address, a LUID, "cuda:1", "nvml:0", ...

    Raises NotFoundError if there is none. Vulkan's numbers need `depth="runtime"`.
    """
    with _discover(from_, root, depth, timeout, topology=False) as machine:
        found = _native.borrowed("find_device", machine, _native.c_string(key))
        found_id = _native.fact("device_id", found)
        return next(each for each in _listed(machine).devices if each.id == found_id)


def doctor(
    *,
    from_: StrPath | None = None,
    root: StrPath | None = None,
    depth: str = "runtime",
    timeout: float | None = None,
) -> Diagnosis:
    """What is wrong with this machine or this process, the evidence, and the fix.

    Only `depth="launch"` proves that a job starts, by running a tiny kernel in a helper process.
    """
    with (
        _discover(from_, root, depth, timeout) as machine,
        _native.owned("diagnosis", "diagnose", machine) as diagnosis,
    ):
        return read(Diagnosis, _native.text("diagnosis_json", diagnosis))


def health(
    *,
    like: StrPath | None = None,
    expect_gpus: int | None = None,
    expect_nics: int | None = None,
    thorough: bool = False,
    from_: StrPath | None = None,
    root: StrPath | None = None,
    depth: str = "management",
    timeout: float | None = None,
) -> Health:
    """Whether this node is fit for jobs. A finding that is an error means that it must be drained.

    It is safe beside running jobs. `like` is a snapshot of a healthy node of this kind, and
    `expect_nics` counts the RDMA devices with an active port. `thorough` also validates each NVIDIA
    GPU's flash, which is slow.
    """
    options = _native.options(
        {"like": like, "expect_gpus": expect_gpus, "expect_nics": expect_nics}
    )
    signals = "thorough" if thorough else "all"
    with (
        _discover(from_, root, depth, timeout, signals=signals, ranking=False) as machine,
        _native.owned("health", "health", machine, options) as report,
    ):
        return read(Health, _native.text("health_json", report))


def check(
    target: StrPath | Iterable[StrPath] | None = None,
    *,
    gpu: Gpus = None,
    driver: Drivers = None,
    os: str | None = None,
    require: str | None = None,
    python: StrPath | None = None,
    from_: StrPath | None = None,
    root: StrPath | None = None,
    depth: str = "runtime",
    timeout: float | None = None,
    fail_on: str | None = None,
    cuda: CudaVersions = None,
    requirements: StrPath | Iterable[StrPath] | None = None,
    extra: str | Iterable[str] | None = None,
    python_version: str | None = None,
    processor: str | None = None,
    pypi_only: bool = False,
    try_: bool = False,
    skip: str | Iterable[str] | None = None,
    image: StrPath | None = None,
    toolkit_mode: str | None = None,
) -> Check:
    """Whether `target`, a profile, file, package or program, can use each device.

    Only `try_` runs or imports a target. Packages are those of `python`, by default this
    interpreter. `gpu` ("RTX 4090", 8.9, or several), `driver` and `os` ask about a machine that is
    not at hand; `cuda` names a driver by the CUDA version that nvidia-smi shows. The answer is
    "yes" if, with each driver, any device is usable, or, with `require="all"` and by default with
    `gpu`, if all are. With `fail_on="partial"`, only "compatible" is usable.

    "build:nvcc", "build:cmake" and "build:torch" ask whether that builder compiles CUDA code, and
    ["build:all"] asks it of each that is installed.

    With no `target`, each package of the environment that has or needs GPU code is judged.

    `target` may also be a list, which may hold any targets. Pins such as "torch==2.7.1", and the
    files `requirements`, are judged by the catalogue, as they would be installed together. `extra`
    names extras or groups of a list's project. `skip` names packages to leave out of a list's or
    an environment's answer, which is not "yes" while a known GPU package goes unjudged.

    With `image` ("app.tar", or "layout:TAG"), the targets and `python` lie in that container
    image. `toolkit_mode` ("legacy" or "cdi") says how NVIDIA's toolkit starts it.

    With `try_`, each installed package is imported in a child process, which also runs a small
    operation on the GPU if the package has a trial. `timeout` then bounds each child, by default
    to 120 s, and each verdict's `proof` says how far it got.
    """
    judging = _drivers(driver, cuda) | _destination(python, python_version, processor, pypi_only)
    judging.update(require=require, fail_on=fail_on, extra=_each(extra), skip=_each(skip))
    if image is not None:
        judging.update(image=image, python=python)
    judging.update(toolkit_mode=toolkit_mode)
    if try_:
        judging.update({"try": "true", "timeout": timeout})
    subject = _in_question(gpu, os, from_, root, depth, None if try_ else timeout)
    function, named = "judge_environment", []
    if requirements is None and isinstance(target, (str, PathLike)):
        function, named = "judge", [_target(target)]
    elif requirements is not None or target is not None:
        function = "judge_packages"
        judging.update(package=_each(target), requirements=_each(requirements))
    question = (*named, _native.options(judging))
    with subject as machine, _native.owned("verdicts", function, machine, *question) as verdicts:
        return read(Check, _native.text("verdicts_json", verdicts))


def explain(
    error: str | BaseException | os.PathLike[str] | None = None,
    *,
    pid: int | None = None,
    python: StrPath | None = None,
    from_: StrPath | None = None,
    root: StrPath | None = None,
    depth: str | None = None,
    timeout: float | None = None,
) -> Explanation:
    """The cause of an exception, of a message or a log as a string, or of the log at a path.

    With `pid`, which GPUs that process uses, or why none. The packages of an exception are this
    Python's. Those of a text are the ones that its traceback names, unless `python` is given.
    """
    if isinstance(error, BaseException):
        python = _interpreter(python)
        error = "".join(traceback.format_exception(type(error), error, error.__traceback__))
    given = {"pid": pid, "python": python, "from": from_, "root": root, "depth": depth}
    if isinstance(error, str) and not os.path.isfile(error):
        subject: dict[str, object] = {
            "text": error.replace("\0", "\n").encode(errors="replace") + b"\n"
        }
    else:
        subject = {"file": error}
    options = _native.options({**given, **subject, "timeout": timeout})
    return read(Explanation, _native.text("explain_json", options))


def suggest(
    *packages: str,
    gpu: Gpus = None,
    driver: Drivers = None,
    cuda: CudaVersions = None,
    os: str | None = None,
    python: StrPath | None = None,
    python_version: str | None = None,
    processor: str | None = None,
    pypi_only: bool = False,
    from_: StrPath | None = None,
    root: StrPath | None = None,
    depth: str = "management",
    timeout: float | None = None,
) -> Suggestions:
    """The newest builds of `packages` that fit every GPU, the driver, the Python and each other.

    Nothing is installed. The Python is this one, unless `python` or `python_version` ("3.12") says
    otherwise. `processor` is "x86_64" or "aarch64", and `pypi_only` keeps to builds that PyPI has.
    """
    wanted = _drivers(driver, cuda) | _destination(python, python_version, processor, pypi_only)
    options = _native.options({**wanted, "package": list(packages)})
    with _in_question(gpu, os, from_, root, depth, timeout) as machine:
        return read(Suggestions, _native.text("suggest_json", machine, options))


def _destination(
    python: StrPath | None, version: str | None, processor: str | None, pypi_only: bool
) -> dict[str, object]:
    """The options that say where a package is, or is to be installed."""
    if isinstance(version, float):
        raise InvalidArgumentError(
            f'give python_version as a string: {version} has lost any final "0"'
        )
    return {
        "python": _interpreter(python),
        "python_version": version,
        "processor": processor,
        "pypi_only": bool(pypi_only),
    }


def _target(target: StrPath) -> bytes:
    """A Path is always a path, though it drops the "./" that would say so."""
    return _native.c_string(target if isinstance(target, str) else os.path.join(os.curdir, target))


def _size(name: str, size: int | str | None) -> str | None:
    if not isinstance(size, int):
        return size
    if 0 < size < 1 << 20:
        raise InvalidArgumentError(f'{name}={size} would be bytes; give a unit, as in "{size}GiB"')
    return f"{size}B"


def _wanted(
    for_: StrPath | None,
    count: int | str | None,
    min_memory: int | str | None,
    min_free_memory: int | str | None,
    policy: str | None,
    by: str | None,
    python: StrPath | None,
) -> dict[str, object]:
    """The options that say which devices a job needs."""
    return {
        "for": None if for_ is None else _target(for_),
        "count": None if count is None else str(count),
        "min_memory": _size("min_memory", min_memory),
        "min_free_memory": _size("min_free_memory", min_free_memory),
        "policy": policy,
        "by": by,
        "python": _interpreter(python),
    }


def _selected(machine: _native.Handle, wanted: dict[str, object]) -> Selection:
    with _native.owned("selection", "select", machine, _native.options(wanted)) as selection:
        return read(Selection, _native.text("selection_json", selection))


def pick(
    for_: StrPath | None = None,
    *,
    count: int | str | None = None,
    min_memory: int | str | None = None,
    min_free_memory: int | str | None = None,
    policy: str | None = None,
    python: StrPath | None = None,
    from_: StrPath | None = None,
    root: StrPath | None = None,
    depth: str = "runtime",
    timeout: float | None = None,
    by: str | None = None,
) -> Selection:
    """The best GPU, or the best `count` or "all", among those that the target `for_` can use.

    `min_memory` (in all) and `min_free_memory` (now) are numbers of bytes or sizes such as "24GiB",
    and `policy` is "performance" (the default), "efficiency" or "free-memory". If the request
    cannot be met in full, there is no device, and `passed_over` says why. This process's
    environment is not changed. The variables give UUIDs; with `by="index"` they give numbers and
    pin the order, for programs that refuse UUIDs.
    """
    wanted = _wanted(for_, count, min_memory, min_free_memory, policy, by, python)
    with _discover(from_, root, depth, timeout) as machine:
        return _selected(machine, wanted)


def place(
    for_: StrPath | None = None,
    *,
    count: int | str | None = None,
    min_memory: int | str | None = None,
    min_free_memory: int | str | None = None,
    policy: str | None = None,
    by: str | None = None,
    per_rank: bool = False,
    share: bool = False,
    keep_visible: bool = False,
    no_bind_cpus: bool = False,
    memory_policy: str | None = None,
    nic_level: str | None = None,
    python: StrPath | None = None,
    from_: StrPath | None = None,
    root: StrPath | None = None,
    depth: str | None = None,
    timeout: float | None = None,
) -> Placement:
    """Where a job should run: the GPUs of `pick`, and the CPUs, memory and NICs beside them.

    It is the plan of `whichgpu run`, within this thread's CPUs, and changes nothing. With
    `per_rank`, each local rank of mpirun, srun or torchrun gets `count` GPUs of its own; `share`
    deals them out in turn if there are too few, and `keep_visible` leaves all ranks' GPUs visible.
    `memory_policy` is "preferred" (the default), "bind" or "none".
    """
    wanted = _wanted(for_, count, min_memory, min_free_memory, policy, by, python)
    wanted.update(
        per_rank=bool(per_rank),
        share=bool(share),
        keep_visible=bool(keep_visible),
        no_bind_cpus=bool(no_bind_cpus),
        memory_policy=memory_policy,
        nic_level=nic_level,
    )
    with (
        _discover(from_, root, depth, timeout, signals="gpus") as machine,
        _native.owned("placement", "place", machine, _native.options(wanted)) as placement,
    ):
        return read(Placement, _native.text("placement_json", placement))


def diff(*snapshots: StrPath | Iterable[StrPath]) -> Comparison:
    """Groups the identical machines among snapshots, and says how each group differs.

    A folder stands for the .json files in it. What always differs, such as UUIDs and free memory,
    is ignored. A file that cannot be read is among `unreadable`, and does not stop the rest.
    """
    paths = _native.strings(path for given in snapshots for path in _each(given) or ())
    with _native.owned("comparison", "diff", paths, None) as comparison:
        return read(Comparison, _native.text("comparison_json", comparison))


def topology(
    *,
    nic_level: str | None = None,
    from_: StrPath | None = None,
    root: StrPath | None = None,
    depth: str | None = None,
    timeout: float | None = None,
) -> Topology:
    """The paths between GPUs, NICs and disks, and the CPUs and memory beside each.

    `nic_level` is what a NIC must reach to be among `nearest_nics`: "present", "active" (the
    default) or "ip".
    """
    options = _native.options({"nic_level": nic_level})
    with _discover(from_, root, depth, timeout, signals="none") as machine:
        return read(Topology, _native.text("topology_json", machine, options))


def inspect(path: StrPath) -> Inspection:
    """The GPU code in a binary, wheel or folder, and what it needs. Nothing is run."""
    return read(Inspection, _native.text("inspect_json", _native.c_string(path), None))


def snapshot(
    output: StrPath | None = None,
    *,
    identify_host: bool = False,
    from_: StrPath | None = None,
    root: StrPath | None = None,
    depth: str = "runtime",
    timeout: float | None = None,
) -> str:
    """The machine as JSON text that `from_` replays.

    It is also written, atomically, to `output`; for a folder, to HOST.json inside it.
    `identify_host` keeps the names of the host, the user and the processes.
    """
    options = _native.options({"identify_host": bool(identify_host)})
    with _discover(from_, root, depth, timeout, signals="thorough") as machine:
        if output is not None:
            _native.call("save_snapshot", machine, _native.c_string(output), options)
        return _native.text("snapshot_json", machine, options)
