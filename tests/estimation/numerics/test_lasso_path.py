import numpy as np
import pytest
from sklearn.linear_model import ElasticNet

from costline.estimation.numerics.lasso_path import follow
from tests.estimation.driver import close
from tests.estimation.numerics.arrays import regression, standardised, summary_of

PULLS = np.array([9, 2, 0.5, 0.1, 0.02])


@pytest.mark.parametrize("terms", [8, 45])
@pytest.mark.parametrize("l2", [0, 0.3])
def test_every_point_is_what_coordinate_descent_finds(terms, l2):
    x, y, _ = regression(30, terms)
    path = follow(summary_of(x, y), PULLS[None], np.array([l2]), terms)[0, 0]
    for pull, slopes in zip(PULLS, path, strict=True):
        oracle = ElasticNet(pull + l2, l1_ratio=pull / (pull + l2), tol=1e-13, max_iter=10**6)
        close(slopes, oracle.fit(*standardised(x, y)).coef_, 1e-6, 1e-8)


def test_a_path_ends_where_it_would_need_too_many_terms():
    x, y, _ = regression(30, 8)
    path = follow(summary_of(x, y), PULLS[None], np.zeros(1), 2)[0, 0]
    assert not path[0].any() and np.isnan(path[-1]).all()


def test_a_path_claims_memory_for_the_terms_that_it_reaches_and_no_more():
    summary, claims = summary_of(*regression(30, 200)[:2]), []
    path = follow(summary, PULLS[None], np.zeros(1), 200, claims.append)
    active = np.count_nonzero(path[0, 0, -1])
    assert claims == sorted(claims) and active * (active + 30) < claims[-1] < 200 * 200
