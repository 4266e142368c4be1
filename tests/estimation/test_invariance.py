"""Units, column order, batch size and file format change no answer."""

import io
import json

import numpy as np
import openpyxl
import polars as pl
import pytest

from tests.estimation.catalogue import CASES, PLAIN, read_once
from tests.estimation.driver import close, listed, read, take
from tests.estimation.samples import correlated, projects

BOUNDS = ["estimate", "median", "lower", "upper", "mean_lower", "mean_upper"]
FOLDS = {"folds": 4}


def in_other_units(columns, target):
    scales = {"mass": 1e7, "power": 3e-6, "speed": 1.852, "w": 250, "y": target}
    return {name: cells * scales[name] if name in scales else cells for name, cells in columns.items()}


def p_values(model):
    """Of the terms whose meaning does not move with the units of a logged column or of the target."""
    rows = [row for row in model["coefficients"] if row["term"] not in ("intercept", "scale")]
    return {row["term"]: row["p_value"] for row in rows if row["p_value"] is not None}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_units_column_order_and_batch_size(case):
    # A given l1 or prior is stated in the target's units.
    fixed = case.is_logistic or any(word in str(case.options) for word in ("l1", "priors"))
    scale, new = 1 if fixed else 1e5, take(case.columns(seed=1), slice(6))
    model = case.fit(validation=FOLDS)
    shuffled = read_once(dict(reversed(in_other_units(case.columns(), scale).items())))
    other = shuffled.fit(case.predictors[::-1], **case.options, validation=FOLDS)

    expected, found = model.predict(new), other.predict(in_other_units(new, scale))
    close([found[name] for name in BOUNDS], np.array([expected[name] for name in BOUNDS]) * scale, 1e-6)
    assert found["extrapolation"] == expected["extrapolation"]
    assert p_values(other) == pytest.approx(p_values(model), rel=1e-5, abs=0)
    unitless = "brier" if case.is_logistic else "r2"
    close(other["metrics"]["cv"][unitless], model["metrics"]["cv"][unitless], 1e-6)

    alone = model.predict_rows([{name: cells[3] for name, cells in listed(new).items()}])[0]
    close([alone[name] for name in BOUNDS], [expected[name][3] for name in BOUNDS], 1e-12)


@pytest.mark.parametrize("method", ["ridge", "lasso", "elastic_net", "pcr", "pls", "stepwise"])
def test_column_order_with_more_predictors_than_rows(method):
    columns, names = correlated(26, 30, seed=1)
    dataset, new = read(take(columns, slice(20))), take(columns, slice(20, None))
    found, expected = (
        dataset.fit(order, method=method, validation=FOLDS).predict(new) for order in (names, names[::-1])
    )
    close([found[name] for name in BOUNDS], [expected[name] for name in BOUNDS], 1e-6)


@pytest.mark.parametrize("scale", [1e-60, 1e60])
@pytest.mark.parametrize("method", ["ols", "lasso", "stepwise", "pls", "mupe", "gradient_descent"])
def test_extreme_units(method, scale):
    columns = projects()
    scaled = columns | {"mass": columns["mass"] / scale, "y": columns["y"] * scale}
    model, other = (read(one).fit(PLAIN, method=method, validation=FOLDS) for one in (columns, scaled))
    close(other.predict(scaled)["upper"], np.array(model.predict(columns)["upper"]) * scale, 1e-6)


def test_a_large_batch_gives_what_a_small_one_does():
    model, new = read(projects()).fit(PLAIN, form="power"), projects(5000, seed=1)
    whole, tail = model.predict(new), model.predict(take(new, slice(-3, None)))
    close([whole[name][-3:] for name in BOUNDS], [tail[name] for name in BOUNDS], 1e-12)


def test_file_format():
    columns = {name: cells.round(4) if cells.dtype == float else cells for name, cells in projects().items()}
    frame, parquet, workbook, xlsx = pl.DataFrame(columns), io.BytesIO(), openpyxl.Workbook(), io.BytesIO()
    frame.write_parquet(parquet)
    for row in [frame.columns, *frame.rows()]:
        workbook.active.append(row)
    workbook.save(xlsx)
    sources = [
        json.loads(frame.write_json()),
        frame.write_csv().encode(),
        frame.write_csv(separator=";").replace(".", ",").encode(),
        frame.write_csv(separator="\t").encode(),
        parquet.getvalue(),
        xlsx.getvalue(),
    ]
    expected = read(columns).fit(PLAIN, method="lasso", validation=FOLDS)
    for source in sources:
        model = read(source).fit(PLAIN, method="lasso", validation=FOLDS)
        assert (model["coefficients"], model["metrics"]) == (expected["coefficients"], expected["metrics"])
