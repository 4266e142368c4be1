"""A model that is saved and loaded answers as it did, to the last digit."""

import pytest

import costline
from tests.estimation.catalogue import CASES
from tests.estimation.driver import Model, quietly, refused, take

OPTIONS = {"level": 0.9, "percentiles": [5, 80]}
# A total is simulated, which is slow. These have each form, error model and kind of term.
TOTALLED = {
    *("linear ols", "power nls", "square_root ols", "fourth_root ols", "power by size", "pooled ols", "triad mupe"),
    *("weighted exponential ols with curves", "constrained ols", "power with goldberger", "factor ols"),
    *("unit_curve ols", "unit_curve anchored", "cumulative_curve anchored"),
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_every_method_and_form(case, tmp_path):
    model, new = case.model, take(case.columns(seed=1), slice(8))
    model.library.save(tmp_path / "model.costline", disclose="anchored" in case.name)
    loaded = Model(costline.load(tmp_path / "model.costline"))

    everything = OPTIONS | {"distribution": True, "explain": True}
    assert loaded.predict(new, **everything) == model.predict(new, **everything)
    assert loaded.warned(new) == model.warned(new)
    assert loaded.library.fit.model.model_dump() == model.library.fit.model.model_dump()
    if case.is_logistic:
        assert refused("invalid_request", loaded.library.total, new) == refused(
            "invalid_request", model.library.total, new
        )
    elif case.name in TOTALLED:
        with quietly():
            assert loaded.library.total(new, **OPTIONS) == model.library.total(new, **OPTIONS)


def test_the_totalled_cases_exist():
    assert {case.name for case in CASES} >= TOTALLED
