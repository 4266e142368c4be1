"""Pydantic's errors as paths and predicates."""

import pytest
from pydantic import ValidationError, field_validator

from costline.errors import Refusal
from costline.messages import option
from costline.specs.checking import faults_in, validated
from costline.specs.common import Fraction, Request


class Part(Request):
    name: str
    share: Fraction = 0.5

    @field_validator("name")
    @classmethod
    def _not_total(cls, name):
        if name == "Total":
            raise ValueError("set " + option("keep_totals") + " first")
        return name


class Whole(Request):
    parts: list[Part]


GIVEN = {"parts": [{}, {"name": "Wing", "share": 2}, {"name": "Total"}]}


def test_each_fault_has_a_path_a_predicate_and_a_type():
    with pytest.raises(ValidationError) as caught:
        Whole.model_validate(GIVEN)

    assert [(path, said, said.type, said.reason) for path, said in faults_in(caught.value, Whole, GIVEN)] == [
        (("parts", 0, "name"), "is required", "missing", None),
        (("parts", 1, "share"), "should be less than 1", "less_than", None),
        (("parts", 2, "name"), "is refused: set `keep_totals` first", "value_error", "set `keep_totals` first"),
    ]


def test_a_refusal_names_every_mistake_and_keeps_a_validators_options():
    with pytest.raises(Refusal) as caught:
        validated(Whole, GIVEN)

    assert caught.value.message.worded(lambda mention: mention.name.upper()) == (
        "`parts[0].name` is required. `parts[1].share` (in 'Wing') should be less than 1. "
        "`parts[2].name` (in 'Total') is refused: set KEEP_TOTALS first."
    )
