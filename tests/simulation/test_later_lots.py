"""The errors of an anchored curve go along one path, across all the elements that use it."""

import numpy as np
import pytest

import costline
from tests.estimation.samples import lot_average, lots
from tests.simulation.asking import close, costed, normal, pairs, quantiles, uniform

pytestmark = pytest.mark.filterwarnings("ignore::costline.CostlineWarning")

LATER = [{"first": first, "last": first + 9} for first in range(301, 361, 10)]
OPTIONS = {"percentiles": [10, 50, 90], "trials": 20_000}


@pytest.fixture(scope="module")
def curve():
    """Its slope is fixed, so that nearly all of its error is the path's."""
    last = np.arange(10, 301, 10)
    walk = np.cumsum(np.random.default_rng(1).normal(0, 0.06, len(last)))
    columns = {"first": last - 9, "last": last, "y": lot_average("unit_curve", -0.2, last - 9, last) * np.exp(walk)}
    return costline.fit(columns, "y", [], form="unit_curve", lots=lots() | {"learning_slope": 2**-0.2})


def as_one(curve, rows=LATER, name="A"):
    return {name: {"model": curve, "rows": rows}}


def lot_by_lot(curve):
    return {name: {"model": curve, "inputs": row} for name, row in zip("ACDEFG", LATER, strict=True)}


@pytest.mark.parametrize("correlation", [0, 0.5])
def test_lots_cost_the_same_as_rows_as_elements_and_as_one_lot(curve, correlation):
    whole = as_one(curve, [{"first": 301, "last": 360}])
    expected = quantiles(curve.total(LATER, percentiles=[10, 50, 90]))
    for elements in (as_one(curve), lot_by_lot(curve), whole):
        close(quantiles(costed(elements, correlation=correlation, **OPTIONS)["total"]), expected, 0.007)


@pytest.mark.parametrize("written", [as_one, lot_by_lot])
@pytest.mark.parametrize("asked", [{"correlation": 0.6}, {"correlation": 0, "correlations": pairs(AB=0.6)}])
def test_the_path_is_correlated_with_other_members(curve, written, asked):
    alone = costed(written(curve), correlation=0, **OPTIONS)["total"]
    both = costed(written(curve) | {"B": normal(100, alone["sd"])}, **asked, **OPTIONS)["total"]
    close(both["mean"], alone["mean"] + 100, 1e-3)
    # The level that the lots start from is a coefficient, which takes no part.
    assert 0.45 < both["sd"] ** 2 / (2 * alone["sd"] ** 2) - 1 < 0.6


def test_units_already_built_have_a_path_of_their_own(curve):
    built = as_one(curve, [{"first": 201, "last": 260}], "B")
    answer = costed(as_one(curve) | built, correlation=0, **OPTIONS)
    apart = [costed(one, correlation=0, **OPTIONS)["total"]["sd"] for one in (as_one(curve), built)]
    close(answer["total"]["sd"], np.hypot(*apart), 0.03)


def test_the_path_is_one_cost_driver_and_follows_uncertain_quantities(curve):
    elements = {"A": {"model": curve, "inputs": {"first": 301, "last": uniform(359.6, 360.4)}}}
    answer = costed(elements, **OPTIONS)
    close(quantiles(answer["total"]), quantiles(curve.total(LATER, percentiles=[10, 50, 90])), 0.007)
    assert answer["drivers"][0]["kind"] == "error" and len(answer["drivers"]) <= 4
