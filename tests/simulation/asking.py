"""Short ways to write an estimate and to read its answer."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import costline


def close(found, expected, rtol=1e-9, atol=0.0):
    """Unlike numpy's own check, a null never matches."""
    assert_allclose(np.asarray(found, dtype=float), expected, rtol=rtol, atol=atol, equal_nan=False)


def normal(mean, sd):
    return {"distribution": "normal", "mean": mean, "sd": sd}


def triangular(low, mode, high, **more):
    return {"distribution": "triangular", "low": low, "mode": mode, "high": high, **more}


def uniform(low, high, **more):
    return {"distribution": "uniform", "low": low, "high": high, **more}


def pairs(**values):
    """`AB=0.5` is a correlation between A and B."""
    return [{"between": list(names), "value": value} for names, value in values.items()]


def _estimate(elements, options):
    """An element that is no object is a cost."""
    listed = [
        {"name": name, **(one if isinstance(one, dict) and "distribution" not in one else {"cost": one})}
        for name, one in elements.items()
    ]
    return costline.estimate({"elements": listed}, **options)


def costed(elements, **options):
    """The answer, with each element under its name as well."""
    answer = _estimate(elements, options).document.model_dump(mode="json", exclude={"created_at"})
    return answer | {element["name"]: element for element in answer["elements"]}


def refusal(code, elements, **options):
    with pytest.raises(costline.Refusal) as raised:
        _estimate(elements, options)
    assert raised.value.code == code
    return raised.value


def published(slope, **more):
    """The model y = slope * x."""
    return costline.from_equation("y", intercept={"estimate": 0}, terms=[{"column": "x", "estimate": slope}], **more)


def warned(answer, code):
    return [warning for warning in answer["warnings"] if warning["code"] == code]


def quantiles(figures):
    """An estimate has them under `percentiles`, and a prediction as `p10` and so on."""
    return list(figures.get("percentiles", {}).values()) or [figures[key] for key in figures if key[1:].isdigit()]
