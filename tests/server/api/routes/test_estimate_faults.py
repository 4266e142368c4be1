"""How the API words a refused estimate."""

import pytest

from tests.simulation.asking import normal
from tests.support.calls import refused


@pytest.mark.parametrize(
    ("limit", "value"), [("max_elements", 2), ("max_uncertainties", 2), ("max_trials", 999), ("max_draws", 2_999)]
)
def test_a_limit_is_named_by_its_setting(make_client, limit, value):
    request = {"elements": [{"name": name, "cost": normal(9, 1)} for name in "ABC"], "trials": 1_000}
    answer = make_client(**{limit: value}).post("/v1/estimates/previews", json=request)
    assert f"COSTLINE_{limit.upper()}" in refused(answer, 422, "too_large")


def test_a_problem_has_the_field_at_fault(client):
    answer = client.post("/v1/estimates/previews", json={"elements": [{"name": "A", "cost": "Z"}]})
    assert refused(answer, 422, "unknown_column").startswith("Element 'A': No input or element is named 'Z'.")
    assert answer.json()["field"] == "elements.0.cost"
