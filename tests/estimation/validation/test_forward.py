"""Lots are judged forward in time: no forecast rests on a later lot."""

import numpy as np
import pytest

from tests.estimation.driver import LOO, NO_FOLDS, close, read, refusal, rmse, take
from tests.estimation.samples import lots, production

COLUMNS = production()
CURVE = {"form": "unit_curve", "lots": lots()}


@pytest.mark.parametrize("method", ["anchored", "ols", "mupe"])
@pytest.mark.parametrize(
    ("validation", "starts"),
    [(LOO, [4, 5, 6, 7, 8, 9]), ({"folds": 2}, [4, 7]), ({"group_by": "block"}, [5, 8])],
)
def test_each_block_is_forecast_from_the_lots_before_it(method, validation, starts):
    columns, options = COLUMNS | {"block": list("aaaaabbbcc")}, CURVE | {"method": method}
    backwards = read(take(columns, slice(None, None, -1)))
    scores = backwards.fit([], **options, validation=validation | {"forward": True})["metrics"]["cv"]
    forecasts = [
        read(take(COLUMNS, slice(start)))
        .fit([], **options, validation=NO_FOLDS)
        .estimates(take(COLUMNS, slice(start, end)))
        for start, end in zip(starts, [*starts[1:], 10], strict=True)
    ]
    assert scores["n"] == 10 - starts[0]
    close(scores["rmse"], rmse(COLUMNS["y"][starts[0] :], np.concatenate(forecasts)), 1e-7)


def test_a_textbook_curve_is_judged_on_later_lots_unless_it_asks_for_folds():
    def scored(**options):
        return read(COLUMNS).fit([], **CURVE, method="ols", **options)["metrics"]["cv"]

    assert scored() == scored(validation={"forward": True})
    assert (scored()["n"], scored(validation=LOO)["n"]) == (6, 10)


def test_a_share_of_test_rows_is_the_latest_lots():
    assert read(COLUMNS).fit([], **CURVE, validation={"test_fraction": 0.2})["rows"]["test_rows"] == [9, 10]


def test_every_candidate_and_challenger_of_lots_is_judged_on_the_same_later_ones():
    candidates = [{"form": "unit_curve"}, {"form": "unit_curve", "method": "ols"}, {"predictors": ["last"]}]
    comparison = read(COLUMNS).compare(
        [], lots=lots(), candidates=candidates, challengers=True, validation={"folds": 2}
    )
    assert [one["metrics"]["cv"]["n"] for one in comparison["ranking"] + comparison["challengers"]] == [6] * 5


@pytest.mark.parametrize("count", [3, 4, 10])
def test_a_default_comparison_of_lots_recommends_an_anchored_curve(count):
    assert read(take(COLUMNS, slice(count))).compare([], lots=lots()).model["method"] == "anchored"


def test_forward_needs_lots():
    refused = refusal("invalid_request", read(COLUMNS).fit, ["last"], validation={"forward": True})
    assert refused.field == "validation.forward"
