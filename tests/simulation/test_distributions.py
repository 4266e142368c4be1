"""Each distribution against scipy's own."""

import numpy as np
import pytest
from scipy import stats

from tests.simulation.asking import close, costed, normal, quantiles, refusal, triangular, uniform

PERCENTILES = [1, 10, 50, 80, 99]
SD_OF_LOG = np.sqrt(np.log(1.25))


@pytest.mark.parametrize(
    ("stated", "point", "oracle"),
    [
        (triangular(80, 100, 160), 100, stats.triang(0.25, 80, 80)),
        (triangular(80, 80, 160), 80, stats.triang(0, 80, 80)),
        (triangular(80, 160, 160), 160, stats.triang(1, 80, 80)),
        (triangular(80, 100, 160, distribution="pert"), 100, stats.beta(2, 4, 80, 80)),
        (uniform(80, 160), 120, stats.uniform(80, 80)),
        (uniform(80, 160, bounds_at=[10, 90]), 120, stats.uniform(70, 100)),
        (normal(100, 10), 100, stats.norm(100, 10)),
        ({"distribution": "lognormal", "median": 100, "cv": 0.5}, 100, stats.lognorm(SD_OF_LOG, scale=100)),
        ({"distribution": "lognormal", "mean": 100, "cv": 0.5}, 100, stats.lognorm(SD_OF_LOG, scale=100 / 1.25**0.5)),
    ],
)
def test_a_quoted_cost_has_its_distribution(stated, point, oracle):
    total = costed({"A": stated}, percentiles=PERCENTILES)["total"]
    assert total["point"] == point
    close(quantiles(total), oracle.ppf(np.divide(PERCENTILES, 100)), rtol=0.004)
    close(total["curve"], oracle.ppf(np.arange(1, 100) / 100), rtol=0.004)
    close([total["mean"], total["funded"]], [oracle.mean(), oracle.ppf(0.8)], rtol=0.001)
    close([total["sd"], total["cv"]], [oracle.std(), oracle.std() / oracle.mean()], rtol=0.02)
    close(total["point_percentile"], 100 * oracle.cdf(point), atol=0.1)


@pytest.mark.parametrize("shape", ["triangular", "pert"])
@pytest.mark.parametrize(("mode", "bounds_at"), [(100, [15, 85]), (80, [10, 90]), (160, [5, 70]), (90, [0, 90])])
def test_bounds_stand_at_their_percentiles(shape, mode, bounds_at):
    stated = triangular(80, mode, 160, distribution=shape, bounds_at=bounds_at)
    total = costed({"A": stated}, percentiles=[max(bounds_at[0], 0.001), bounds_at[1]])["total"]
    close(quantiles(total), [80, 160], rtol=0.02 if bounds_at[0] == 0 else 0.001)


def test_widened_bounds_keep_the_mode():
    # The triangle from 0 to 100 with its mode at 40 has these 10th and 85th percentiles.
    total = costed({"A": triangular(20, 40, 70, bounds_at=[10, 85])})["total"]
    close([total["mean"], total["point_percentile"]], [140 / 3, 40], rtol=0.001)


@pytest.mark.parametrize("stated", [0.1, "0.1", triangular(0.1, 0.1, 0.1), normal(0.1, 0)])
def test_a_certain_cost_is_exact(stated):
    answer = costed({"A": stated, "B": 7})
    total, a = answer["total"], answer["A"]
    assert {total["point"], total["mean"], total["funded"], *total["curve"]} == {7.1}
    assert (total["sd"], total["standard_error"], total["point_percentile"], answer["drivers"]) == (0, 0, 100, [])
    assert (a["mean"], a["allocated"], a["sd"], a["variance_share"]) == (0.1, 0.1, 0, None)


@pytest.mark.parametrize(
    ("stated", "cause"),
    [
        (triangular(10, 5, 20), "'mode' must lie"),
        (uniform(20, 10), "'low' is above"),
        (uniform(10, 20, bounds_at=[0.15, 0.85]), "[15, 85]"),
        ({"distribution": "lognormal", "cv": 0.3}, "one of 'mean' and 'median'"),
        ({"distribution": "lognormal", "mean": 1, "cv": 30}, "cv"),
        (normal(1, -1), "sd"),
        (True, "a number, a formula or a distribution"),
    ],
)
def test_a_distribution_that_cannot_be_is_refused(stated, cause):
    assert cause in refusal("invalid_request", {"A": stated}).detail


@pytest.mark.parametrize("low", [0, 10])
@pytest.mark.parametrize("shape", ["triangular", "pert"])
def test_bounds_at_percentiles_never_take_a_cost_below_zero(shape, low):
    cost = triangular(low, 100, 300, bounds_at=[15, 85]) | {"distribution": shape}
    answer = costed({"A": cost}, percentiles=[0.001, 15, 85])
    least, *bounds = quantiles(answer["total"])
    close(bounds, [low, 300], atol=0.3)
    assert 0 <= least <= low / 5
    assert answer["warnings"] == []
