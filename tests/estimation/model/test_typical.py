"""The typical item of a model that did not store one."""

import pytest

from costline.estimation.terms.transforms import TRANSFORMS
from tests.estimation.driver import publish
from tests.estimation.explaining import explained


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_a_stated_center_comes_back_through_every_transform(transform):
    terms = [{"column": "x", "estimate": 2, "transform": transform, "center": 37.5}]
    model = publish(intercept={"estimate": 9}, terms=terms)
    assert explained(model, {"x": 1})["typical_inputs"] == {"x": 37.5}
