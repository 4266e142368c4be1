"""Intervals that take their shape from the residuals."""

import numpy as np
import pytest

from costline.estimation.error_models.by_size import BySize
from tests.estimation.driver import close, codes, read

RANDOM = np.random.default_rng(0)
X = np.exp(RANDOM.uniform(0, 5, 4000))


@pytest.mark.parametrize("taper", [-0.1, 0, 0.3, 0.9])
def test_the_taper_and_the_sd_are_recovered(taper):
    sd = 0.08 * (X / np.exp(np.log(X).mean())) ** -taper
    errors = BySize.of(X * np.random.default_rng(1).lognormal(-(sd**2) / 2, sd), X, np.zeros(len(X)), 1.0)
    # Each within about three standard errors.
    assert errors.taper == pytest.approx(taper, abs=0.025) and errors.sd == pytest.approx(0.08, rel=0.035)


def test_by_size_has_the_estimate_for_its_mean_and_narrows_as_projects_grow():
    sd = 0.5 * X**-0.3
    model = read({"x": X, "y": 7 * X * RANDOM.lognormal(-(sd**2) / 2, sd)}).fit(["x"], form="power", interval="by_size")
    answer = model.predict({"x": [2, 100]}, distribution=True)
    location, scale = np.array([answer["location"], answer["scale"]])
    close(np.exp(location + scale**2 / 2), answer["estimate"], 1e-3)
    close(scale, 0.5 * np.array([2, 100]) ** -0.3, 0.06)
    assert "heteroscedastic" not in codes(model)


@pytest.mark.parametrize("method", ["mupe", "zmpe"])
def test_half_of_all_items_fall_below_the_median_of_a_percentage_fit(method):
    y = 7 * X * np.random.default_rng(2).lognormal(0, 1, len(X))
    answer = read({"x": X, "y": y}).fit(["x"], form="power", method=method).predict({"x": X})
    close(
        [np.mean(y < answer["median"]), np.mean((answer["lower"] < y) & (y < answer["upper"]))], [0.5, 0.8], atol=0.02
    )
