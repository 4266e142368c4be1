"""A pytest plugin. It keeps the garbage collector off what lasts the whole run: modules, and the collected tests."""

import gc

from costline.server.resources import allocator

# As `costline serve` does, and before the large imports.
allocator.tune()


def pytest_collection_finish():
    gc.freeze()


def pytest_sessionfinish():
    """Python would walk all that is left several times on its way out."""
    gc.collect()
    gc.freeze()
