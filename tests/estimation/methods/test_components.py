"""Principal component regression and partial least squares against scikit-learn."""

from functools import partial

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA

from tests.estimation import oracles
from tests.estimation.driver import LOO, close, read, take
from tests.estimation.samples import correlated, matrix, with_ones

pytestmark = pytest.mark.parametrize("name", ["pcr", "pls"])


def latent(name, components, x, y):
    z, in_own_units = oracles.standardised(x)
    if name == "pls":
        return in_own_units(y.mean(), PLSRegression(components, scale=False).fit(z, y).coef_[0])
    directions = PCA(components, svd_solver="full").fit(z).components_.T
    return in_own_units(y.mean(), directions @ oracles.least_squares(z @ directions, y))


@pytest.mark.parametrize("components", [1, 3])
@pytest.mark.parametrize("shape", [(20, 6, 0.5), (20, 6, 0.99), (12, 40, 0.3)], ids=["tall", "correlated", "wide"])
def test_given_components(name, shape, components):
    columns, names = correlated(*shape)
    x, y, fit = matrix(columns, names), columns["y"], partial(latent, name, components)
    model = read(columns).fit(names, method={"name": name, "components": components}, validation=LOO)
    close(model.column(), fit(x, y), 1e-7)
    close(model["metrics"]["cv"]["rmse"] ** 2, oracles.held_out_mse(fit, x, y), 1e-7)
    assert np.isnan(model.column("p_value")).all()


def test_every_component_is_least_squares(name):
    columns, names = correlated(20, 6)
    model = read(columns).fit(names, method={"name": name, "components": 6})
    close(model.column(), oracles.least_squares(with_ones(matrix(columns, names)), columns["y"]), 1e-7)


def test_the_number_is_tuned_and_tuned_again_inside_each_fold(name):
    columns, names = correlated(10, 3, seed=3)
    x, y = matrix(columns, names), columns["y"]

    def errors(x, y):
        return [oracles.held_out_mse(partial(latent, name, count), x, y) for count in (1, 2, 3)]

    def tuned(x, y):
        return latent(name, 1 + np.argmin(errors(x, y)), x, y)

    model = read(columns).fit(names, method=name, validation=LOO)
    close([point["cv_mse"] for point in model["details"]["path"]], errors(x, y), 1e-7)
    close(model.column(), tuned(x, y), 1e-7)
    close(model["metrics"]["cv"]["rmse"] ** 2, oracles.held_out_mse(tuned, x, y), 1e-7)


def test_whole_weights_count_as_repeated_rows(name):
    columns, names = correlated(15, 5)
    columns["w"] = np.resize([1, 2, 3], 15)
    model = read(columns).fit(names, method={"name": name, "components": 2}, weights="w")
    repeated = take(columns, np.repeat(np.arange(15), columns["w"]))
    close(model.column(), latent(name, 2, matrix(repeated, names), repeated["y"]), 1e-7)


def test_more_components_than_the_data_hold_are_refused(name):
    columns, names = correlated(8, 10)
    dataset = read(columns)
    assert "at most 3" in dataset.refusal("invalid_request", names[:3], method={"name": name, "components": 4})
    assert "at most 6" in dataset.refusal("too_few_rows", names, method={"name": name, "components": 7})
