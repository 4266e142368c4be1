import itertools

import pytest

from tests.support.service import KEYS, Process, Server


@pytest.fixture
def start(tmp_path, sqlite_url):
    """Start `costline COMMAND ...` with the given settings. It is killed when the test ends."""
    started, numbers = [], itertools.count()

    def launch(command, *arguments, **settings):
        log_path = tmp_path / f"{command}-{next(numbers)}.log"
        settings = {"database_url": sqlite_url, "api_keys": KEYS, "forked": True, **settings}
        if command == "serve":
            started.append(Server(log_path, *arguments, **settings))
        else:
            started.append(Process(log_path, command, *arguments, **settings))
        return started[-1]

    yield launch
    for process in started:
        process.kill()
