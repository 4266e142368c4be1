"""A pytest plugin. Each process takes the next file when it is free, so the long files must not come last."""

import os

import pytest

LONGEST_FIRST = (
    "server/deployment/test_schemathesis.py",
    "server/deployment/",
    "server/web/browser/",
    "reports/",
    "packaging/",
    "estimation/",
)


@pytest.hookimpl(optionalhook=True, tryfirst=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, since some tests mostly wait for servers."""
    return min(os.cpu_count() or 1, 8) + 1


def pytest_collection_modifyitems(items):
    def place(item):
        path = item.nodeid.removeprefix("tests/")
        return next((rank for rank, start in enumerate(LONGEST_FIRST) if path.startswith(start)), len(LONGEST_FIRST))

    items.sort(key=place)
