"""A quick run of the coverage simulation in benchmarks/."""

import zlib

import numpy as np
import pytest

import costline
from benchmarks.coverage import NEW_ITEMS, SCENARIOS, _request
from tests.estimation.driver import quietly, take

ROWS, REPEATS = 60, 20


@quietly()
def shares_covered(scenario, repeats):
    """For each method, the share of new items covered in each repeat. The draws are the benchmark's."""
    random = np.random.default_rng([zlib.crc32(scenario.truth.encode()), ROWS])
    covered = {method: [] for method in scenario.methods}
    for _ in range(repeats):
        columns = scenario.draw(random, ROWS + NEW_ITEMS)
        dataset, new = costline.read(take(columns, slice(ROWS))), take(columns, slice(ROWS, None))
        actual = new.pop("y")
        for method in scenario.methods:
            bounds = costline.fit(dataset, **_request(scenario, method, list(new), random)).predict(new)
            covered[method].append(np.mean((bounds["lower"] <= actual) & (actual <= bounds["upper"])))
    return covered


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.truth)
def test_an_80_percent_interval_covers_80_percent_of_new_items(scenario):
    for method, shares in shares_covered(scenario, REPEATS).items():
        assert len(shares) == REPEATS
        assert 0.76 <= np.mean(shares) <= 0.84, method
