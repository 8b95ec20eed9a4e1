"""Builds frozen dataclasses from the library's JSON, whose keys are their fields' names."""

from __future__ import annotations

import dataclasses
import functools
import json
from collections.abc import Callable
from typing import Any, TypeVar, Union, get_args, get_origin

Record = TypeVar("Record")


def _reader(kind: Any) -> Callable[[Any], Any]:
    if get_origin(kind) is Union:
        present = _reader(get_args(kind)[0])
        return lambda value: None if value is None else present(value)
    if get_origin(kind) is tuple:
        item = _reader(get_args(kind)[0])
        return lambda values: tuple(map(item, values))
    if hasattr(kind, "__dataclass_fields__"):
        fields = [(field.name, _reader(field.type)) for field in dataclasses.fields(kind)]
        return lambda value: kind(*[read(value[name]) for name, read in fields])
    return lambda value: value


_cached_reader: Callable[[Any], Callable[[Any], Any]] = functools.cache(_reader)


def read(kind: type[Record], text: str) -> Record:
    record: Record = _cached_reader(kind)(json.loads(text))
    return record
