"""Numbering lots, against arithmetic."""

import pytest

from tests.data.preparation.steps import Prepared, describe, refusal

LOTS = {"kind": "lots", "quantity": "qty"}


def test_units_follow_those_already_built_and_the_average_keeps_its_money():
    data = {"qty": [2, 0, 5, 3], "cost": [30, 4, 60, None]}
    made = Prepared(data, describe("cost", "$M", 2020), LOTS | {"total": "cost", "after": 10})

    assert (made["first_unit"], made["last_unit"]) == ([11, None, 13, 18], [12, None, 17, 20])
    assert (made["unit_cost"], made.money("unit_cost")) == ([15, None, 12, None], ("$M", 2020))
    assert "row 2" in made.warnings["result_missing"]


def test_without_a_total_only_units_are_added():
    assert Prepared({"qty": [2, 3]}, LOTS).table.names == ["qty", "first_unit", "last_unit"]


@pytest.mark.parametrize(("code", "qty"), [("missing_value", None), ("invalid_request", 2.5), ("invalid_request", -1)])
def test_a_quantity_that_would_misnumber_later_lots_is_refused(code, qty):
    assert "row 2" in refusal(code, {"qty": [2, qty, 4]}, LOTS)
