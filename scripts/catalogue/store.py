"""The catalogue's files: one for each package, with a line of JSON for each build."""

from __future__ import annotations

import datetime
import json
from pathlib import Path
from typing import Any

from packaging.version import Version

Entry = dict[str, Any]


def key_of(entry: Entry) -> tuple[str, str, str]:
    return entry["package"], entry["version"], entry["platform"]


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.entries: list[Entry] = [
            json.loads(line)
            for file in sorted(folder.glob("*.jsonl"))
            for line in file.read_text(encoding="utf-8").splitlines()
        ]

    def measured(self) -> set[tuple[str, str, str]]:
        return {key_of(entry) for entry in self.entries if entry["basis"] == "measured"}

    def save(self, package: str) -> None:
        """The library finds a line by its first three keys, and reads `files`, its last, late."""
        entries = [entry for entry in self.entries if entry["package"] == package]
        entries.sort(key=lambda e: (Version(e["version"]), e["platform"], e["basis"], e["variant"]))
        lines = [
            json.dumps({k: v for k, v in entry.items() if v}, separators=(",", ":")) + "\n"
            for entry in entries
        ]
        whole = self.folder / f"{package}.jsonl"
        partial = whole.with_suffix(".partial")
        partial.write_text("".join(lines), encoding="utf-8")
        partial.replace(whole)

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)
        self.save(entry["package"])
        (self.folder / "date").write_text(f"{datetime.date.today()}\n", encoding="utf-8")
