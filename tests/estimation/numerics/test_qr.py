from fractions import Fraction

import numpy as np
import pytest
import statsmodels.api as sm

from costline.estimation.numerics import double_double
from costline.estimation.numerics.qr import Decomposition
from tests.estimation.driver import close
from tests.estimation.numerics.arrays import regression


@pytest.mark.parametrize("rows", [12, 40_000])
@pytest.mark.parametrize("intercept", [True, False])
def test_the_solution_and_its_covariance(rows, intercept):
    x, y, weights = regression(rows, 4)
    found = Decomposition.of(x, y, weights, intercept)
    expected = sm.WLS(y, sm.add_constant(x) if intercept else x, weights).fit()
    own = slice(0 if intercept else 1, None)
    close(found.solution()[own], expected.params, 1e-7)
    close((found.root @ found.root.T)[own, own], expected.normalized_cov_params, 1e-7)


@pytest.mark.parametrize("apart", [3, 0.1, 1e-3, 1e-6, None])
def test_many_rows_keep_the_digits_of_a_qr_however_their_columns_correlate(apart):
    x, y, weights = regression(30_000, 6)
    if apart:
        x[:, 4] = x[:, 0] + apart * np.random.default_rng(1).normal(size=len(x))
    else:
        # Two columns that differ in one row, which a sample of the rows does not meet.
        x[:, 4] = x[:, 0] + 10 * (np.arange(len(x)) == 1)
    found = Decomposition.of(x, y, weights, True)
    rounding = 5e-15 * found.condition
    exact = np.array(found.refined((x, 0 * x), y, weights).parameters, dtype=float)[1:] * found.lengths
    close(found.solution()[1:] * found.lengths, exact, 0, rounding * np.abs(exact).max())
    r = np.linalg.qr((x - np.average(x, axis=0, weights=weights)) * np.sqrt(weights[:, None]), "r")
    close(np.linalg.norm(found.root[1:], axis=1), np.linalg.norm(np.linalg.inv(r), axis=1), rounding)


@pytest.mark.parametrize("rows", [15, 40_000])
def test_a_dependence_names_its_columns_and_no_others(rows):
    x, y, _ = regression(rows, 4)
    x[:, 3] = 2 * x[:, 0] - x[:, 2] + 7
    found = Decomposition.of(x, y, None, True)
    assert not found.has_full_rank
    assert (found.dependent().tolist(), found.independent().tolist()) == ([0, 2, 3], [0, 1, 2])


def test_refinement_recovers_whole_coefficients_that_plain_qr_cannot():
    x = np.arange(100.0, 125)[:, None] ** np.arange(1, 6)
    y = 1 + x.sum(axis=1)
    found = Decomposition.of(x, y, None, True)
    assert np.abs(found.solution() - 1).max() > 1e-6
    close(np.array(found.refined((x, 0 * x), y, None).parameters, dtype=float), np.ones(6), 1e-12)


def exactly(pair):
    return [Fraction(high) + Fraction(low) for high, low in zip(*map(np.atleast_1d, pair), strict=True)]


def test_double_double_keeps_what_doubles_round_away():
    a, b = np.random.default_rng(0).normal(size=(2, 50)) * 10.0 ** np.arange(-10, 15, 0.5)
    pairs = [(Fraction(one), Fraction(other)) for one, other in zip(a, b, strict=True)]
    assert exactly(double_double.exact_sum(a, b)) == [one + other for one, other in pairs]
    assert exactly(double_double.exact_product(a, b)) == [one * other for one, other in pairs]
    (total,) = exactly(double_double.total((a, 0 * a), axis=0))
    assert abs(total - sum(map(Fraction, a))) < 1e-28 * np.abs(a).max()
