"""The catalogue's files: one for each package, with a line of JSON for each build."""

from __future__ import annotations

import datetime
import json
import threading
from pathlib import Path
from typing import Any

from packaging.version import Version

Entry = dict[str, Any]
# The library finds a line by its first three keys, and reads `files`, its last, late.
KEYS = (
    *("package", "version", "platform", "variant", "basis", "toolkit", "python", "free_threaded"),
    *("glibc", "wheel", "sha256", "index", "channel", "builds", "selector", "requirements"),
    *("unresolvable", "compilers", "links", "files"),
)


def key_of(entry: Entry) -> tuple[str, str, str]:
    return entry["package"], entry["version"], entry["platform"]


def order_of(entry: Entry) -> tuple[Version, str, str, str, int]:
    """Of a conda package's builds, that of the latest revision of the recipe comes last."""
    number = entry.get("builds", [""])[0].rpartition("_")[2]
    revision = int(number) % 100 if number.isdigit() else 0
    return Version(entry["version"]), entry["platform"], entry["basis"], entry["variant"], revision


class Store:
    def __init__(self, folder: Path, dated: Path | None = None) -> None:
        """`dated` is the folder that has the catalogue's date, if that is another."""
        self.folder = folder
        self.date_file = (dated or folder) / "date"
        self.lock = threading.Lock()
        self.entries: list[Entry] = [
            json.loads(line)
            for file in sorted(folder.glob("*.jsonl"))
            for line in file.read_text(encoding="utf-8").splitlines()
        ]

    def measured(self) -> set[tuple[str, str, str]]:
        return {key_of(entry) for entry in self.entries if entry["basis"] == "measured"}

    def save(self, package: str) -> None:
        entries = [entry for entry in self.entries if entry["package"] == package]
        entries.sort(key=order_of)
        lines = [
            json.dumps({k: entry[k] for k in KEYS if entry.get(k)}, separators=(",", ":")) + "\n"
            for entry in entries
        ]
        self.folder.mkdir(exist_ok=True)
        whole = self.folder / f"{package}.jsonl"
        partial = whole.with_suffix(".partial")
        partial.write_text("".join(lines), encoding="utf-8")
        partial.replace(whole)

    def add(self, entry: Entry) -> None:
        """Several threads may call it."""
        with self.lock:
            self.entries.append(entry)
            self.save(entry["package"])
            self.date_file.write_text(f"{datetime.date.today()}\n", encoding="utf-8")
