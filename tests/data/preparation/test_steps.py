"""Filters, formulas, corrections, descriptions and labels, and what follows a column through them."""

import pytest

import costline
from costline.limits import Limits
from tests.data.preparation.steps import Prepared, append, correct, describe, formula, inflation, keep, refusal

PLANTS = {
    "site": ["north", "south", "south", "west"],
    "plant": ["Alder", "Birch", "Cedar", "Dogwood"],
    "wbs": ["1.1", "1.10", "1.2", "007"],
    "mw": [1, 0, None, 4],
    "cost": [12, 19, 330, 38],
}


def test_a_filter_keeps_true_rows_and_names_those_that_it_could_not_judge():
    made = Prepared(PLANTS, keep("not mw = 0"))

    assert made["plant"] == ["Alder", "Dogwood"]
    assert made.table.column("site").labels == ("north", "west")
    assert "row 3 (Cedar)." in made.warnings["rows_dropped"]
    assert (made.effects[0].rows_before, made.effects[0].rows_after) == (4, 2)


def test_a_filter_that_keeps_nothing_is_refused():
    assert refusal("too_few_rows", PLANTS, keep("true"), keep("cost < 0")).startswith("Step 2 (filter)")


def test_a_formula_names_the_rows_with_no_finite_answer():
    made = Prepared(PLANTS, formula("each", "cost / mw"))

    assert made["each"] == [12, None, None, 9.5]
    assert "row 2 (Birch)." in made.warnings["result_missing"]


def test_a_formula_makes_a_column_of_any_type_and_replaces_one_in_any_case():
    made = Prepared(
        PLANTS | {"a": ["2020-03-01"] * 4, "b": ["2019-12-31", "2021-06-15"] * 2},
        formula("SITE", "if(cost > 100, ' Big ', if(cost < 15, '', site))"),
        formula("cheap", "cost < 20"),
        formula("last", "max(a, b)"),
    )

    assert made["site"] == [None, "south", "Big", "west"]
    assert made.table.column("site").labels == ("Big", "south", "west")
    assert made["cheap"] == [True, True, False, False]
    assert made["last"] == ["2020-03-01", "2021-06-15"] * 2


@pytest.mark.parametrize(
    ("text", "money"),
    [
        ("cost", ("$M", 2020)),
        ("cost + extra", ("$M", 2020)),
        ("if(missing(cost), 0, max(cost, -extra))", ("$M", 2020)),
        ("cost * 1000", (None, None)),
        ("cost / extra", (None, None)),
        ("cost + mw", (None, None)),
        ("ln(cost)", (None, None)),
        ("5", (None, None)),
    ],
)
def test_money_survives_only_sums_and_choices_of_like_columns(text, money):
    described = [describe("cost", "$M", 2020), formula("extra", "cost")]

    assert Prepared(PLANTS, *described, formula("cost", text), keep("true")).money("cost") == money


def test_adding_the_money_of_two_years_is_warned_of():
    made = Prepared(PLANTS, describe("cost", "$M", 2020), describe("mw", "$M", 2010), formula("sum", "cost + mw"))

    assert made.money("sum") == (None, None)
    assert "2010" in made.warnings["mixed_units"]


def test_a_description_changes_only_what_it_states():
    made = Prepared(PLANTS, describe("cost", "$M", 2020), describe("COST", "$K"))

    assert made.money("cost") == ("$K", 2020)
    assert "no value was converted" in made.effects[1].note
    assert "holds text" in refusal("invalid_request", PLANTS, describe("site", "$M"))


def test_codes_and_the_label_survive_every_step():
    made = Prepared(
        PLANTS,
        keep("plant <> 'Cedar'"),
        formula("code", "wbs"),
        inflation(year=2022),
        append(on_repeat="add"),
        correct("alder", wbs="1.20", code="1.20"),
        describe("cost", "$M"),
        index={"fy": [2022], "raw": [1]},
        more={"plant": ["Birch", "Elm"], "wbs": ["1.10", "1.1"], "code": ["1.10", "1.1"]},
    )

    assert made.codes("wbs") == made.codes("code") == ["1.20", "1.10", "007", "1.10", "1.1"]
    # After the filter `site` differs in every row, and after the append `plant` does not.
    assert made.table.label == "plant"


def test_any_column_can_name_the_rows():
    made = Prepared(PLANTS, {"kind": "label", "column": "WBS"}, correct("1.10", cost=20))

    assert made.table.row_names == ["1.1", "1.10", "1.2", "007"]
    assert made["cost"] == [12, 20, 330, 38]


def test_a_correction_records_the_old_values_and_tidies_labels():
    made = Prepared(PLANTS, correct(4, site=" SOUTH ", cost=41, mw=None), correct(1, site="east", wbs=3))

    assert made["site"] == ["east", "south", "south", "south"]
    assert made.table.column("site").labels == ("east", "south")
    assert made.effects[0].note == (
        "In row 4 (Dogwood), 'site' was 'west' and is now 'south'; 'cost' was 38 and is now 41; "
        "'mw' was 4 and is now empty."
    )


@pytest.mark.parametrize(
    ("cells", "cell"),
    [
        (["1,200.5", "980.25", "3"], "$1,300"),
        (["1,200.5", "980.25", "3"], "(1.300)"),
        (["1.200,5", "980,25", "3"], "1.300"),
        (["1.200,5", "980,25", "3"], "1,5"),
        (["1.200,5", "980,25", "3"], "1.5.2"),
        (["10%", "25%", "50%"], "12.5%"),
        (["10", "25", "50"], "12%"),
        (["10", "25", "50"], "$5M"),
        (["950000", "25000", "50000"], "$5M"),
        (["10", "25", "50"], "5 t"),
        (["10 kg", "25 kg", "50 kg"], "5 kg"),
        (["10 kg", "25 kg", "50 kg"], "5 lb"),
        (["$10", "$25", "$50"], "£5"),
        (["$10", "$25", "$50"], "USD 5"),
        (["10", "25", "50"], "forty"),
        (["13/01/2020", "14/02/2020", "15/03/2020"], "01/02/2024"),
        (["01/13/2020", "02/14/2020", "03/15/2020"], "01/02/2024"),
        (["2020-01-13", "2020-02-14", "2020-03-15"], "2024"),
        (["yes", "no", "yes"], "FALSE"),
        (["yes", "no", "yes"], "1"),
    ],
)
def test_a_corrected_cell_is_read_as_in_its_file_or_refused(cells, cell):
    def file(last):
        return "name\tx\n" + "".join(f"Item {row}\t{one}\n" for row, one in zip("ABCD", [*cells, last], strict=True))

    uploaded = Prepared(file(cell), keep("true"))["x"]
    if uploaded[-1] is None:
        assert cell in refusal("invalid_request", file(cells[0]), correct(4, x=cell))
    else:
        assert Prepared(file(cells[0]), correct(4, x=cell))["x"] == uploaded


def test_a_correction_reaches_the_columns_that_were_worked_out_from_the_cell():
    steps = [formula("usd", "2 * COST"), formula("each", "usd / mw"), formula("size", "if(usd > 50, 'big', 'small')")]
    made = Prepared(PLANTS, *steps, keep("cost <> 19"), correct(1, cost=30))

    assert (made["usd"], made["each"], made["size"]) == ([60, 660, 76], [60, None, 19], ["big"] * 3)
    assert "So 'usd' was 24 and is now 60." in made.effects[-1].note and "stale_column" not in made.warnings


def test_a_corrected_quantity_renumbers_later_lots():
    lots = {"kind": "lots", "quantity": "n", "total": "cost"}
    made = Prepared({"n": [2, 3, 5], "cost": [20, 24, 30]}, lots, correct(1, n=4))

    assert (made["first_unit"], made["last_unit"], made["unit_cost"]) == ([1, 5, 8], [4, 7, 12], [5, 8, 6])


def test_a_correction_reaches_the_steps_of_earlier_derivations():
    index = {"dataset": costline.read({"fy": [2020, 2021, 2022], "raw": [100, 110, 125]}), "year": "fy", "raw": "raw"}
    real = costline.read({"year": [2020, 2021], "cost": [8, 22]}).prepare([inflation() | {"index": index}])
    corrected = real.prepare([correct(2, year=2020)])

    assert corrected.to_polars()["real"].to_list() == pytest.approx([10, 27.5])
    assert "So 'real' was 25 and is now 27.5." in corrected.document.effects[0].note


@pytest.mark.parametrize(
    ("steps", "kept"),
    [
        ([formula("z", "cost > 100"), formula("cost", "cost / 1000")], False),
        ([formula("z", "mw"), formula("z", "z * cost")], 12),
        ([formula("z", "2 * cost"), correct(1, z=5)], 5),
    ],
    ids=["its input was replaced", "it replaced itself", "it was corrected"],
)
def test_a_column_that_cannot_be_worked_out_again_is_named(steps, kept):
    made = Prepared(PLANTS, *steps, formula("then", "z + 1"), correct(1, cost=13))

    assert made["z"][0] == kept
    assert ": 'z' and 'then'." in made.warnings["stale_column"]


@pytest.mark.parametrize(("file", "said"), [("a,b\n£5,$7\n£6,$9\n", "'a' (£)"), ("a,b\n$K,$M\n5,7\n6,9\n", "'b' ($M)")])
def test_adding_columns_that_their_file_wrote_in_different_units_draws_a_warning(file, said):
    total = formula("z", "a + b")

    assert said in Prepared(file, total).warnings["mixed_units"]
    assert not Prepared(file, formula("z", "a + 1.3 * b")).warnings
    assert not Prepared(file, describe("a", "USD"), describe("b", "USD"), total).warnings


def test_an_amount_equals_a_number_however_either_is_padded():
    assert Prepared("cost\n112.50\n112.5\n9\n", keep("cost = 112.50"))["cost"] == [112.5, 112.5]


def test_a_json_number_means_itself_whatever_the_files_decimal_mark():
    assert Prepared("a;x\nA;1,5\nB;2,25\n", correct(1, x=1.125))["x"] == [1.125, 2.25]


@pytest.mark.parametrize("cell", ["1.200", "01/02/2024"])
def test_a_cell_with_two_readings_is_refused_where_the_file_settled_neither(cell):
    file = "a;x;day\nA;1;2020-01-01\nB;2;2020-02-02\n"

    assert cell in refusal("ambiguous_number", file, correct(1, **{"day" if "/" in cell else "x": cell}))


@pytest.mark.parametrize(
    ("step", "code", "said"),
    [
        (correct(5, cost=1), "invalid_request", "1 to 4"),
        (correct("Ceder", cost=1), "unknown_category", "'Cedar'"),
        (correct(1, cost=1) | {"label": "Birch"}, "invalid_request", "not labelled 'Birch'"),
        (correct(1, cost=1, COST=2), "invalid_request", "twice"),
        (correct(1, price=1), "unknown_column", "'price'"),
        (formula(" ", "1"), "invalid_request", "needs a name"),
    ],
)
def test_a_step_that_misses_its_mark_is_refused(step, code, said):
    assert said in refusal(code, PLANTS, step)


@pytest.mark.parametrize(
    ("limit", "most", "step"),
    [("max_steps", 1, keep("true")), ("max_columns", 5, formula("new", "1")), ("max_rows", 7, append())],
)
def test_limits(limit, most, step):
    detail = refusal("too_large", PLANTS, keep("true"), step, limits=Limits(**{limit: most}), more=PLANTS)

    assert f"Limits.{limit}" in detail
