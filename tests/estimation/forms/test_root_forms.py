"""The root forms: least squares on roots, and a mean that follows from the scatter."""

import numpy as np
import pytest
from scipy import stats

from tests.estimation import oracles
from tests.estimation.driver import NO_FOLDS, close, read, refitted, rmse
from tests.estimation.samples import DRIVERS, matrix, projects, with_ones

DATA, NEW = projects(noise=0.4), projects(5, seed=1)
ROOTS = pytest.mark.parametrize(("form", "power"), [("square_root", 2), ("fourth_root", 4)])


@ROOTS
def test_the_estimate_is_the_mean_of_a_normal_line_raised_to_the_power(form, power):
    model = read(DATA).fit(DRIVERS, form=form)
    x, new = (with_ones(matrix(columns, DRIVERS) ** (1 / power)) for columns in (DATA, NEW))
    y = DATA["y"] ** (1 / power)
    parameters = oracles.least_squares(x, y)
    close(model.column(), parameters)
    close(model.estimates(NEW), [stats.norm(line, rmse(y, x @ parameters)).moment(power) for line in new @ parameters])


@pytest.mark.parametrize("form", ["linear", "square_root", "fourth_root"])
def test_the_estimate_stops_at_a_floor_and_is_then_flagged(form):
    age = np.arange(1.0, 13)
    model = read({"age": age, "y": 130 - 10 * age + np.resize([2, -2], 12)}).fit(["age"], form=form, interval="by_size")
    answer = model.predict({"age": [0, 6, 300, 3000]}, percentiles=[0.1, 50])
    close(answer["estimate"][2:], [model["details"]["floor"]] * 2)
    assert 4 <= model["details"]["floor"] < 8 and min(answer["p0.1"]) > 0
    assert answer["extrapolation"] == [True, False, True, True]


@ROOTS
def test_each_fold_has_its_own_scatter_and_floor(form, power):
    dataset = read(DATA)
    unseen = refitted(dataset, DATA, DRIVERS, DATA["programme"], form=form, validation=NO_FOLDS)
    model = dataset.fit(DRIVERS, form=form, validation={"group_by": "programme"})
    close(model["metrics"]["cv"]["rmse"], rmse(DATA["y"], unseen))


@pytest.mark.parametrize("options", [{"method": "mupe"}, {"interval": "standard"}, {"bias_correction": "ping"}])
def test_what_a_root_form_does_not_take(options):
    read(DATA).refusal("invalid_request", DRIVERS, form="square_root", **options)
