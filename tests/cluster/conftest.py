"""Real daemons, in the network namespace that `make test-cluster` makes. It has only loopback."""

import socket
import subprocess
import time
from contextlib import ExitStack

import pytest

from support.command import clean_environment


@pytest.fixture
def start(tmp_path):
    """Starts a daemon that stays in the foreground. It is stopped when the test ends."""
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run `make test-cluster`"
    with ExitStack() as stack:

        def start_daemon(*command, **variables):
            log = stack.enter_context(open(tmp_path / "daemons.log", "a"))
            daemon = subprocess.Popen(
                list(map(str, command)), env=clean_environment(**variables), stdout=log, stderr=log
            )
            stack.enter_context(daemon)
            stack.callback(daemon.terminate)

        yield start_daemon


@pytest.fixture
def until(tmp_path):
    """Waits until `ask` gives something true, and returns that."""

    def wait(ask, seconds=60):
        deadline = time.monotonic() + seconds
        while not (answer := ask()):
            assert time.monotonic() < deadline, (tmp_path / "daemons.log").read_text()[-3000:]
            time.sleep(0.2)
        return answer

    return wait
