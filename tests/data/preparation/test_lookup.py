"""Looking up another table's rows."""

import pytest

from tests.data.preparation.steps import Prepared, correct, describe, refusal

RATES = {
    "Currency": ["EUR", "EUR", "GBP", "JPY", "JPY"],
    "year": [2020, 2022, 2020, 2020, 2020],
    "usd": [1.1, 1, 1.3, 8, 9],
}
COSTS = {
    "name": ["Ash", "Beech", "Cedar", "Deal"],
    "currency": ["eur", "GBP", "GBP", None],
    "year": [2022, 2020, 2022, 2020],
}


def lookup(on=("currency", "year"), take=("usd",)):
    return {"kind": "lookup", "dataset_id": "other", "on": list(on), "take": list(take)}


def test_a_row_with_no_match_is_named_and_the_unit_comes_along():
    made = Prepared(COSTS, lookup(), other=Prepared(RATES, describe("usd", "$")))

    assert (made["usd"], made.money("usd")) == ([1, 1.3, None, None], ("$", None))
    assert "'GBP, 2022' and 'blank, 2020'" in made.warnings["result_missing"]
    assert made.effects[0].warnings[0].rows == (3, 4)


def test_two_matches_are_refused():
    assert "several rows for 'eur'" in refusal("invalid_request", COSTS, lookup(["currency"]), other=RATES)


def test_codes_match_as_written_and_a_row_may_be_taken_twice():
    other = "wbs,factor,code\n1.1,2,007\n1.10,3,8\n4A,,9\n2,5,10\n"
    made = Prepared("wbs,n\n1.10,1\n1.1,2\n4a,3\n1.1,4\n", lookup(["wbs"], ["factor", "code"]), other=other)

    assert (made["factor"], made.codes("code")) == ([3, 2, None, 2], ["8", "007", "9", "007"])
    assert "no 'factor' for '4a'" in made.warnings["result_missing"]


def test_blanks_do_not_match_each_other():
    made = Prepared({"k": [1, None], "n": [1, 2]}, lookup(["k"], ["v"]), other={"k": [None, 1], "v": ["x", "y"]})

    assert made["v"] == ["y", None]


def test_a_key_that_is_corrected_afterwards_is_looked_up_again():
    first = Prepared(COSTS, correct("Ash", year=2020), lookup(), other=RATES)["usd"]

    assert Prepared(COSTS, lookup(), correct("Ash", year=2020), other=RATES)["usd"] == first
    assert first != Prepared(COSTS, lookup(), other=RATES)["usd"]


def test_a_replaced_column_and_a_key_corrected_afterwards_draw_warnings():
    made = Prepared(COSTS | {"usd": [1, 2, 3, 4]}, lookup(), correct("Ash", year=2020), other=RATES)

    assert all("'usd'" in made.warnings[code] for code in ("value_changed", "stale_column"))


@pytest.mark.parametrize(
    ("code", "step", "years", "said"),
    [
        ("unknown_column", lookup(take=["gbp"]), COSTS["year"], "In the table looked up"),
        ("invalid_request", lookup(take=["year"]), COSTS["year"], "matched on"),
        ("invalid_request", lookup(), ["2020-03-01"] * 4, "year(...)"),
    ],
)
def test_slips_are_refused(code, step, years, said):
    assert said in refusal(code, COSTS | {"year": years}, step, other=RATES)
