"""Runs tests/hosts/library_host, a program that uses the shared library."""

import json

from support.command import run
from support.paths import BUILD

HOST = BUILD / "tests" / "library_host"


def host(*steps, env=None, program=HOST, timeout=60):
    """The JSON values that the steps print. Nothing else may be printed."""
    result = run([program, *steps], env, timeout=timeout)
    assert (result.status, result.err) == (0, "")
    values, rest = [], result.out.strip()
    while rest:
        value, end = json.JSONDecoder().raw_decode(rest)
        values.append(value)
        rest = rest[end:].strip()
    return values
