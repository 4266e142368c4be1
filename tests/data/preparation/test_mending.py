"""A column that slips had made text takes its true type once they are corrected."""

import pytest

from tests.data.preparation.steps import Prepared, correct, formula, refusal


def test_the_last_slip_mended_makes_numbers():
    file = 'cost,name\n1O,Ash\n2O,Beech\n"$1,400.5",Cedar\nn/a,Deal\n'

    assert Prepared(file, correct(1, cost=10)).table.column("cost").type == "category"
    made = Prepared(file, correct(1, cost=10), correct(2, cost="20"), formula("twice", "2 * cost"))
    assert made["twice"] == [20, 40, 2801, None]


def test_the_files_decimal_comma_holds_and_the_names_are_found_again():
    made = Prepared("cost;name;kg\n1O;Ash;1,5\n2,5;Beech;2,25\n", correct(1, cost=1.125))

    assert (made["cost"], made.table.label) == ([1.125, 2.5], "name")


@pytest.mark.parametrize(
    ("cells", "value", "type"), [(["2O20-01-31", "2021-02-28"], "2020-01-31", "date"), (["A", "B"], 1, "category")]
)
def test_dates_are_mended_too_and_text_stays_text(cells, value, type):
    assert Prepared({"x": cells}, correct(1, x=value)).table.column("x").type == type


def test_an_ambiguous_date_names_no_other_row():
    detail = refusal("ambiguous_number", {"start": ["2020-01-31"] * 5}, correct(5, start="01/02/2020"))

    assert detail.endswith("'01/02/2020' can be read in two ways. Give a date such as 2024-01-31.")
