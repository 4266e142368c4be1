"""A quick run of the coverage simulation in benchmarks/."""

import numpy as np
import pytest

from benchmarks.coverage import SCENARIOS, simulate
from tests.estimation.driver import quietly

ROWS, REPEATS = 60, 20


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.truth)
def test_an_80_percent_interval_covers_80_percent_of_new_items(scenario):
    with quietly():
        covered = simulate(scenario, ROWS, REPEATS)
    for method, shares in covered.items():
        assert len(shares) == REPEATS
        assert 0.76 <= np.mean(shares) <= 0.84, method
