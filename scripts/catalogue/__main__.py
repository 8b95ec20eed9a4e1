"""Adds to the catalogue the builds that it lacks. A run that is stopped keeps what it has read."""

from __future__ import annotations

import argparse
import subprocess
import sys
import tarfile
import zipfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import TypeVar

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from catalogue.conda import CHANNEL, CondaListed, listed_conda_builds, measure_conda
from catalogue.documented import PYTORCH_CHANNEL, documented_conda_entries, documented_entries
from catalogue.index import Listed, is_placeholder, listed_builds, listed_wheel
from catalogue.measure import Fetched, fetch_symbols, measure
from catalogue.scope import SCOPES, framework_of, in_scope
from catalogue.store import Entry, Store, key_of
from catalogue.symbols import Release, SymbolCache, comparison

REPOSITORY = Path(__file__).resolve().parents[2]
Build = TypeVar("Build", bound=Fetched)
UNREADABLE = OSError, ValueError, zipfile.BadZipFile, tarfile.TarError, subprocess.SubprocessError
RESERVED = ("nvidia-", "mslk")  # Names under which PyPI may have a placeholder alone.


def pinned(store: Store, listed: list[Listed]) -> list[Listed]:
    """The builds that an entry asks for by their exact version."""
    pins = set()
    for entry in store.entries:
        for required in map(Requirement, entry.get("requirements", [])):
            for clause in required.specifier:
                if clause.operator == "==":
                    name = canonicalize_name(required.name)
                    pins.add((name, clause.version, entry["platform"]))
    return [build for build in listed if build.key in pins]


def rewrite_documented(store: Store) -> None:
    measured = [entry for entry in store.entries if entry["basis"] == "measured"]
    store.entries = [*measured, *documented_entries(measured)]
    channel = Store(store.folder / PYTORCH_CHANNEL)
    channel.entries = list(documented_conda_entries(measured))
    for each in (store, channel):
        for package in {entry["package"] for entry in each.entries}:
            each.save(package)


def is_unpublished(index: str, required: Requirement) -> bool:
    """TensorRT's newer libraries are on NVIDIA's index alone."""
    name = canonicalize_name(required.name)
    if name == "tensorrt-libs":
        return not any(one.version in required.specifier for one in listed_builds(index, name))
    return name.startswith(RESERVED) and is_placeholder(index, name)


def update_derived(store: Store, listed: list[Listed], index: str) -> None:
    """Rewrites what follows from the measured entries and the index."""
    by_key = {build.key: build for build in listed}
    for entry in store.entries:
        if entry["basis"] != "measured" or key_of(entry) not in by_key:
            continue
        build = by_key[key_of(entry)]  # A release may gain wheels.
        entry["python"], entry["free_threaded"] = build.python, build.free_threaded
        required = map(Requirement, entry.get("requirements", []))
        entry["unresolvable"] = sorted(
            {canonicalize_name(one.name) for one in required if is_unpublished(index, one)}
        )
    rewrite_documented(store)


def read_each(builds: list[Build], read: Callable[[Build], None], jobs: int) -> set[Build]:
    """Returns those that could not be read."""
    failed = set()
    pool = ThreadPoolExecutor(jobs)
    try:
        started = {pool.submit(read, build): build for build in builds}
        for count, job in enumerate(as_completed(started), 1):
            build = started[job]
            try:
                job.result()
                print(f"{count}/{len(started)} {build.wheel}", flush=True)
            except UNREADABLE as error:
                print(f"{build.wheel} was not read: {error}", file=sys.stderr, flush=True)
                failed.add(build)
    finally:
        pool.shutdown(cancel_futures=True)
    return failed


def update_links(store: Store, options: argparse.Namespace) -> set[Listed]:
    """Compares each extension anew that has not met every release of its framework."""
    cache = SymbolCache(options.symbols)
    rows: dict[tuple[str, str], tuple[list[Entry], list[Entry]]] = {}
    for entry in store.entries:
        framework = framework_of(entry["package"], entry["platform"])
        if framework and entry["basis"] == "measured":
            releases, extensions = rows.setdefault((framework, entry["platform"]), ([], []))
            (releases if entry["package"] == framework else extensions).append(entry)
    failed: set[Listed] = set()
    for (framework, _), (releases, extensions) in rows.items():
        stale = [e for e in extensions if e.get("links", {}).get("compared", 0) != len(releases)]
        if not stale:
            continue
        unread = [entry for entry in [*releases, *stale] if not cache.has(entry["sha256"])]
        wheels = [listed_wheel(options.index, entry["package"], entry["wheel"]) for entry in unread]
        failed |= read_each(wheels, lambda build: fetch_symbols(build, cache), options.jobs)
        known = [
            Release.of(entry["version"], cache.load(entry["sha256"]))
            for entry in releases
            if cache.has(entry["sha256"])
        ]
        for entry in stale:
            if cache.has(entry["sha256"]):
                entry["links"] = comparison(framework, cache.load(entry["sha256"]), known)
        for package in {entry["package"] for entry in stale}:
            store.save(package)
    return failed


def update_wheels(store: Store, packages: list[str], options: argparse.Namespace) -> set[Listed]:
    def add(build: Listed) -> None:
        store.add(measure(build, options.reader, SymbolCache(options.symbols)))

    listed = [build for name in packages for build in listed_builds(options.index, name)]
    failed: set[Listed] = set()
    while True:
        update_derived(store, listed, options.index)
        known = store.measured()
        wanted = dict.fromkeys([*pinned(store, listed), *in_scope(listed)])
        new = [build for build in wanted if build.key not in known and build not in failed]
        if not new:
            return failed | update_links(store, options)
        failed |= read_each(new, add, options.jobs)


def update_conda(options: argparse.Namespace) -> set[CondaListed]:
    store = Store(options.folder / CHANNEL, options.folder)
    new = []
    for build in listed_conda_builds(options.channel.rstrip("/")):
        for entry in store.entries:
            is_alike = key_of(entry) == (build.package, build.version, build.platform)
            if is_alike and set(entry["builds"]) & set(build.builds):
                entry["builds"] = sorted({*entry["builds"], *build.builds})
                store.save(build.package)
                break
        else:
            new.append(build)
    return read_each(new, lambda one: store.add(measure_conda(one, options.reader)), options.jobs)


def main() -> int:
    parser = argparse.ArgumentParser(prog="catalogue", description=__doc__)
    parser.add_argument(
        "packages", nargs="*", metavar="PACKAGE", help=f"or {CHANNEL}; default: all"
    )
    parser.add_argument("--channel", default=f"https://conda.anaconda.org/{CHANNEL}")
    parser.add_argument("--index", default="https://pypi.org/simple")
    parser.add_argument("--jobs", type=int, default=3, help="wheels at a time, of 3 GB each")
    parser.add_argument("--reader", type=Path, default=REPOSITORY / "build/tools/whichgpu_measure")
    parser.add_argument("--folder", type=Path, default=REPOSITORY / "src/software/catalogue/builds")
    parser.add_argument(
        "--symbols", type=Path, default=REPOSITORY / "build/catalogue", help="a folder to keep them"
    )
    parser.add_argument(
        "--documented", action="store_true", help="only rewrite those builds, with no network"
    )
    options = parser.parse_args()
    if unknown := set(options.packages) - {*SCOPES, CHANNEL}:
        parser.error(f"scope.py does not list {', '.join(sorted(unknown))}")

    store = Store(options.folder)
    if options.documented:
        rewrite_documented(store)
        return 0
    wanted = options.packages or [*SCOPES, CHANNEL]
    failed: set[Fetched] = set()
    if on_pypi := [name for name in wanted if name != CHANNEL]:
        failed.update(update_wheels(store, on_pypi, options))
    if CHANNEL in wanted:
        failed.update(update_conda(options))
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
