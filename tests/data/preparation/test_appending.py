"""Appending matches columns by name, and never mixes what is not alike."""

import pytest

from tests.data.preparation.steps import Prepared, append, describe, formula, refusal

OLD = {"plant": ["Birch", "Elm"], "kind": ["Gas", "oil"], "cost": [10, 20]}


def test_columns_and_labels_are_matched_in_any_case():
    made = Prepared(OLD, append(), more={"COST": [30, 40], "kind": ["GAS", "coal"], "mw": [3, 4]})

    assert made.table.names == ["plant", "kind", "cost", "mw"]
    assert made["kind"] == ["Gas", "oil", "Gas", "coal"]
    assert made["cost"] == [10, 20, 30, 40]
    assert made["plant"] == ["Birch", "Elm", None, None]
    assert made["mw"] == [None, None, 3, 4]
    assert ["'plant'" in one.message for one in made.effects[0].warnings] == [True, False]


def test_like_money_is_kept():
    stated = describe("cost", "$M", 2020)

    assert Prepared(OLD, stated, append(on_repeat="add"), more=Prepared(OLD, stated)).money("cost") == ("$M", 2020)


@pytest.mark.parametrize("other", [describe("cost", "$K", 2020), describe("cost", "$M", 2021), formula("x", "1")])
def test_unlike_or_unstated_money_is_refused(other):
    detail = refusal("invalid_request", OLD, describe("cost", "$M", 2020), append(), more=Prepared(OLD, other))

    assert "'cost' is in $M, in the money of 2020, but" in detail


@pytest.mark.parametrize(("upper", "lower"), [(["$5", "$6"], ["£5", "£6"]), (["5 kg", "6 kg"], ["5 lb", "6 lb"])])
def test_cells_written_with_another_currency_or_measure_are_refused(upper, lower):
    assert "written with" in refusal("invalid_request", {"x": upper}, append(), more={"x": lower})
    converted = Prepared({"x": lower}, formula("x", "x * 2"))
    assert Prepared({"x": upper}, append(), more=converted)["x"] == [5, 6, 10, 12]


@pytest.mark.parametrize(
    ("upper", "lower", "expected"),
    [
        (["A", "B"], ["1.10", "1.1"], ["A", "B", "1.10", "1.1"]),
        ([True, False], [0, 1], [True, False, False, True]),
        ([0, 1], [True, None], [0, 1, 1, None]),
        ([None, None], ["2020-01-31", None], [None, None, "2020-01-31", None]),
        (["A", "B"], [None, None], ["A", "B", None, None]),
    ],
)
def test_types_are_joined_where_nothing_is_lost(upper, lower, expected):
    assert Prepared({"n": [1, 2], "x": upper}, append(), more={"n": [3, 4], "x": lower})["x"] == expected


@pytest.mark.parametrize(("upper", "lower"), [([1], ["many"]), (["2020-01-31"], [2021]), ([True], [2])])
def test_other_types_are_refused(upper, lower):
    assert "'x' holds" in refusal("invalid_request", {"x": upper}, append(), more={"x": lower})


@pytest.mark.parametrize("more", [{"price": [1]}, {"Cost": [1], "COST": [2]}])
def test_columns_that_cannot_be_matched_are_refused(more):
    assert refusal("unknown_column", OLD, append(), more=more).startswith("Step 1 (append)")


MORE = {"plant": ["Fir", " birch"], "kind": ["oil", "gas"], "cost": [30, 11]}


@pytest.mark.parametrize(
    ("on_repeat", "costs"), [("replace", [11, 20, 30]), ("skip", [10, 20, 30]), ("add", [10, 20, 30, 11])]
)
def test_a_repeated_project_goes_as_asked(on_repeat, costs):
    assert Prepared(OLD, append(on_repeat=on_repeat), more=MORE)["cost"] == costs


@pytest.mark.parametrize(
    ("old", "more", "said"),
    [
        (OLD, MORE, "row 2 (birch)"),
        ({"kg": [1, 2], "cost": [10, 20]}, {"kg": [3, 2], "cost": [10, 20]}, "row 2 of the added rows, by every value"),
        ({"job_id": [71, 72], "cost": [10, 20]}, {"job_id": [72, 73], "cost": [21, 30]}, "row 1 (72)"),
    ],
)
def test_a_repeat_is_otherwise_refused(old, more, said):
    assert said in refusal("invalid_request", old, append(), more=more)


def test_rows_that_are_equal_by_chance_are_no_repeats():
    outcomes = {"risky": [0, 0, 1, 1], "late": [0, 0, 1, 0]}

    assert Prepared(outcomes, append(), more=outcomes).table.row_count == 8


def test_rows_of_units_must_agree_until_one_side_is_converted_or_both_are_described():
    thousands, millions = "name,cost\n,$K\nAsh,1250\nElm,980\n", "name,cost\n,$M\nFir,1.5\nOak,2\n"
    stated = describe("cost", "$K")

    assert "$K, but in the added rows with $M" in refusal("invalid_request", thousands, append(), more=millions)
    converted = Prepared(millions, formula("cost", "cost * 1000"))
    assert Prepared(thousands, append(), more=converted)["cost"] == [1250, 980, 1500, 2000]
    respelled = Prepared("name,cost\n,USD K\nFir,700\nOak,800\n", stated)
    assert Prepared(thousands, stated, append(), more=respelled)["cost"] == [1250, 980, 700, 800]


def test_raw_costs_are_not_added_to_a_column_that_a_formula_has_replaced():
    scaled, more = formula("cost", "cost / 1000"), {"plant": ["Fir"], "cost": [30]}

    assert "A step has replaced 'cost'" in refusal("invalid_request", OLD, scaled, append(), more=more)
    assert Prepared(OLD, scaled, append(), more=Prepared(more, scaled))["cost"] == [0.01, 0.02, 0.03]
    assert "typically 15, but 0.03" in Prepared(OLD, append(), more=Prepared(more, scaled)).warnings["mixed_units"]


@pytest.mark.parametrize(("on_repeat", "costs"), [("skip", [10, 20, 30]), ("replace", [10, 21, 30])])
def test_another_project_of_the_same_name_is_not_lost(on_repeat, costs):
    old = "line,city,country,cost\nLine 3,Rome,IT,10\nLine 4,Rome,IT,20\n"
    more = "line,city,country,cost\nLine 3,Lyon,FR,30\nLine 4,Roma,IT,21\n"
    made = Prepared(old, append(on_repeat=on_repeat), more=more)

    assert made["cost"] == costs
    assert ["Line 3" in one.message for one in made.effects[0].warnings] == [True, False]


def test_percents_are_not_stacked_with_bare_numbers_a_hundred_times_larger():
    signed, bare, shares = "name,fee\nA,12%\nB,8%\n", "name,fee\nC,10\nD,7\n", "name,fee\nC,0.1\nD,0.07\n"

    for first, more in (signed, bare), (bare, signed):
        assert "Divide those by 100" in refusal("invalid_request", first, append(), more=more)
    assert Prepared(signed, append(), more=shares)["fee"] == [0.12, 0.08, 0.1, 0.07]
