import pytest
from pydantic import ValidationError

from costline.server.api.docs import examples
from costline.server.schemas.datasets import DatasetRequest
from costline.server.schemas.models import ComparisonRequest, ModelRequest
from costline.specs.fitting import EquationRequest
from costline.specs.large_requests import stopping_early
from costline.specs.priors import UpdateRequest
from tests.support.calls import study

UNKNOWN = {f"k{number}": 0 for number in range(1000)}


@pytest.mark.parametrize(
    ("schema", "bodies"),
    [
        (DatasetRequest, examples.DATASETS),
        (ModelRequest, examples.MODELS),
        (ComparisonRequest, examples.COMPARISONS),
        (EquationRequest, examples.EQUATIONS),
        (UpdateRequest, examples.UPDATES),
    ],
)
def test_a_sound_body_passes_the_first_check_unchanged(schema, bodies):
    for body in bodies.values():
        assert stopping_early(schema).model_validate(body).model_dump() == schema.model_validate(body).model_dump()


@pytest.mark.parametrize(
    "change",
    [
        UNKNOWN,
        {"validation": {"test_rows": [1] * 1000 + [0] * 1000}},
        {"predictors": [{"interaction": ["a", UNKNOWN | {"column": "b"}]}] * 100},
        {
            "method": {
                "name": "bayes",
                "priors": [{"kind": "analogy", "actual": 1, "inputs": dict.fromkeys(UNKNOWN, ())}],
            }
        },
    ],
)
def test_few_errors_are_collected_however_deep_the_mistakes_lie(change):
    with pytest.raises(ValidationError) as error:
        stopping_early(ModelRequest).model_validate(study("any") | change)

    assert error.value.error_count() < 50
    assert "missing" not in {fault["type"] for fault in error.value.errors()}
