"""A model that is saved and loaded answers as it did, to the last digit."""

import pytest

import costline
from tests.estimation.catalogue import CASES
from tests.estimation.driver import Model, quietly, refused, take

OPTIONS = {"level": 0.9, "percentiles": [5, 80]}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_every_method_and_form(case, tmp_path):
    model, new = case.model, take(case.columns(seed=1), slice(8))
    model.library.save(tmp_path / "model.costline", disclose="anchored" in case.name)
    loaded = Model(costline.load(tmp_path / "model.costline"))

    everything = OPTIONS | {"distribution": True, "explain": True}
    assert loaded.predict(new, **everything) == model.predict(new, **everything)
    assert loaded.warned(new) == model.warned(new)
    if case.is_logistic:
        assert refused("invalid_request", loaded.library.total, new) == refused(
            "invalid_request", model.library.total, new
        )
    else:
        pair = take(new, slice(2))
        with quietly():
            assert loaded.library.total(pair, **OPTIONS) == model.library.total(pair, **OPTIONS)
