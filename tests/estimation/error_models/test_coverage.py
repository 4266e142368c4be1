"""A quick run of the coverage simulation in benchmarks/."""

import numpy as np
import pytest

import costline
from benchmarks.coverage import SCENARIOS, simulate
from tests.estimation.driver import NO_FOLDS, quietly

ROWS, REPEATS = 60, 20
# Their intervals come from theory, and are the same without cross-validation.
NEED_NO_FOLDS = ("ols", "gradient_descent", "nls", "mupe", "zmpe")


def predicted(past, request, new):
    options = {"validation": NO_FOLDS} if request["method"] in NEED_NO_FOLDS or "priors" in request["method"] else {}
    return costline.fit(past, **request, **options).predict(new, fields=["lower", "upper"])


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.truth)
def test_an_80_percent_interval_covers_80_percent_of_new_items(scenario):
    with quietly():
        covered = simulate(scenario, ROWS, REPEATS, predicted=predicted)
    for method, shares in covered.items():
        assert len(shares) == REPEATS
        assert 0.76 <= np.mean(shares) <= 0.84, method
