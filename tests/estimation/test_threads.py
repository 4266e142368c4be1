"""Work that is shared among threads: its digits, its answers and its checkpoints."""

import numpy as np
import pytest
import statsmodels.api as sm

from costline import threads
from tests.estimation import oracles
from tests.estimation.driver import close, read, rmse
from tests.estimation.samples import DRIVERS, indicators, lots, projects, with_ones

ROWS, GAPS, EXTRA = 48_000, [3, 20_000], [f"x{index}" for index in range(8)]
PREDICTORS = [*DRIVERS, *EXTRA, "site"]


@pytest.fixture(scope="module")
def columns():
    random = np.random.default_rng(1)
    columns = projects(ROWS) | dict(zip(EXTRA, random.lognormal(size=(8, ROWS)), strict=True))
    last = random.integers(1, 9, ROWS).cumsum()
    return columns | {"first": np.append(1, last[:-1] + 1), "last": last}


@pytest.fixture(scope="module")
def dataset(columns):
    return read(columns | {"speed": [None if row in GAPS else x for row, x in enumerate(columns["speed"])]})


@pytest.mark.parametrize(
    ("predictors", "options"),
    [
        (PREDICTORS, {"form": "power", "weights": "w"}),
        (PREDICTORS, {"method": "lasso"}),
        ([{"column": name, "spline": 3} for name in DRIVERS], {"form": "square_root", "validation": {"folds": 3}}),
        (["mass"], {"form": "unit_curve", "lots": lots(), "validation": {"folds": 2}}),
    ],
)
def test_no_digit_depends_on_the_number_of_threads(dataset, monkeypatch, predictors, options):
    def fitted_by(count):
        monkeypatch.setattr(threads, "THREADS", count)
        model = dataset.fit(predictors, **options)
        return {name: part for name, part in model.items() if name != "created_at"}

    assert fitted_by(1) == fitted_by(2) == fitted_by(5)


def test_a_fit_in_blocks_is_the_fit_of_all_the_rows(dataset, columns):
    model = dataset.fit(PREDICTORS, form="power", weights="w")
    logs = (np.log(columns[name]) for name in PREDICTORS[:-1])
    x, y, w = (
        np.delete(part, GAPS, 0) for part in (with_ones(*logs, indicators(columns["site"])), columns["y"], columns["w"])
    )
    expected = sm.WLS(np.log(y), x, w).fit()
    close(model.column(), expected.params, 1e-11, 1e-13)
    close(model.column("std_error"), expected.bse, 1e-11)
    leverage = w * np.sum(x @ expected.normalized_cov_params * x, axis=1)
    close(model["statistics"]["press"], w @ (expected.resid / (1 - leverage)) ** 2, 1e-11)


def test_folds_in_blocks_are_the_fits_without_each_fold(dataset, columns):
    model = dataset.fit(PREDICTORS[:-1], validation={"group_by": "programme"})
    x = np.delete(with_ones(*(columns[name] for name in PREDICTORS[:-1])), GAPS, 0)
    y, programme, unseen = np.delete(columns["y"], GAPS), np.delete(columns["programme"], GAPS), np.empty(len(x))
    for held in (programme == name for name in "pqrs"):
        unseen[held] = x[held] @ oracles.least_squares(x[~held], y[~held])
    close(model["metrics"]["cv"]["rmse"], rmse(y, unseen), 1e-11)
