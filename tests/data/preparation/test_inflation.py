"""Inflation, against arithmetic on a small index."""

from pathlib import Path

import pytest

from tests.data.preparation.steps import Prepared, describe, formula, inflation, refusal

# Out of order, with a gap at 2021 and a row that is no year.
INDEX = {"fy": ["FY22", "FY19", "TQ", "FY2020"], "raw": [125, 80, 90, 100], "weighted": [128, 82, 91, 104]}


def inflated(years, *steps, index=INDEX):
    return Prepared({"year": years, "cost": [100] * len(years)}, *steps, index=index)


@pytest.mark.parametrize(
    "years",
    [
        [2019, 2020, 2022],
        [2019.9, 2020.5, 2022],
        ["2019-12-31", "2020-01-01", "2022-06-30"],
        ["FY19", "fy 2020", "2022"],
        ["FY19", 2020, 2022],
    ],
)
def test_a_year_is_a_number_a_date_or_a_label(years):
    assert inflated(years, inflation())["real"] == pytest.approx([100 * 125 / 80, 125, 100])


def test_budget_money_goes_by_the_weighted_index():
    made = inflated([2019, 2022], inflation(base_year=2020, weighted="weighted"))

    assert made["real"] == pytest.approx([100 * 100 / 82, 100 * 100 / 128])


def test_both_series_grow_at_the_future_rate():
    made = inflated([2020, 2025], inflation(base_year=2024, weighted="weighted", future_rate=0.1))

    assert made["real"] == pytest.approx([100 * 125 * 1.1**2 / 104, 100 * 125 * 1.1**2 / (128 * 1.1**3)])
    assert "ends in 2022" in made.warnings["extrapolation"]


def test_it_keeps_the_unit_and_sets_the_base_year_and_can_be_rebased():
    made = inflated([2019], describe("cost", "$M"), inflation(into=None), inflation(year=2022, base_year=2020))

    assert (made.money("cost"), made.money("real")) == (("$M", 2022), ("$M", 2020))
    assert made["real"] == pytest.approx([125])


@pytest.mark.parametrize("again", [inflation(), inflation(year=2020), inflation(year=2022, weighted="weighted")])
def test_constant_money_is_not_inflated_twice(again):
    detail = refusal("invalid_request", {"year": [2019], "cost": [1]}, inflation(into=None), again, index=INDEX)

    assert "already in the money of 2022" in detail


@pytest.mark.parametrize("texts", [["cost * 1.1"], ["cost / 1000", "cost + 5"], ["max(cost * year, 1)", "cost"]])
def test_nor_is_what_a_formula_makes_of_it(texts):
    steps = [inflation(into=None), *({"kind": "formula", "column": "cost", "formula": text} for text in texts)]

    detail = refusal("invalid_request", {"year": [2019], "cost": [1]}, *steps, inflation(), index=INDEX)

    assert "already in the money of 2022" in detail


def test_a_scaled_cost_can_be_rebased_from_its_own_year():
    doubled = {"kind": "formula", "column": "cost", "formula": "2 * cost"}

    made = inflated([2019], inflation(into=None), doubled, inflation(year=2022, base_year=2020))

    assert made["real"] == pytest.approx([250])


def test_a_row_without_a_year_is_named_and_one_without_a_cost_needs_none():
    made = Prepared({"year": ["FY20", "TBD", None, "FY99"], "cost": [8, 8, 8, None]}, inflation(), index=INDEX)

    assert made["real"] == [10, None, None, None]
    assert "rows 2 (TBD) and 3." in made.warnings["result_missing"]


@pytest.mark.parametrize(
    ("year", "step", "said"),
    [
        (2021, inflation(future_rate=0.02), "2021, the year of row 2"),
        (2018, inflation(future_rate=0.02), "2018"),
        (45000, inflation(future_rate=0.02), "45000"),
        (2023, inflation(), "`future_rate`"),
        (2020, inflation(base_year=2030), "2030, the base year"),
        ("2019-20", inflation(), "'2019-20' in row 2"),
    ],
)
def test_a_year_that_the_index_lacks_is_never_guessed(year, step, said):
    first = "FY20" if isinstance(year, str) else 2020

    assert said in refusal("year_not_in_index", {"year": [first, year], "cost": [1, 1]}, step, index=INDEX)


@pytest.mark.parametrize(
    ("index", "said"),
    [
        ({"fy": ["2022-01-01", "2022-01-01"], "raw": [1, 2]}, "several values for 2022"),
        ({"fy": [2021, 2022], "raw": [-0.01, 0.02]}, "negative in 2021"),
        ({"fy": [2022], "raw": ["high"]}, "holds text"),
        ({"fy": [44562, 44927], "raw": [1, 2]}, "Format them as dates"),
        ({"fy": ["soon"], "raw": [1]}, "No row has both"),
    ],
)
def test_an_index_that_cannot_be_one_is_refused(index, said):
    assert said in refusal("invalid_request", {"year": [2022], "cost": [1]}, inflation(), index=index)


def test_the_shipped_indices():
    file = (Path(__file__).parents[3] / "examples" / "us_price_indices.csv").read_text()
    index = Prepared(file, formula("fy", "year"))

    assert index["fy"] == list(range(1949, 2025))
    # The published annual averages of CPI-U.
    made = inflated([1990], inflation(base_year=2024, raw="cpi_u"), index=index)
    assert made["real"] == pytest.approx([100 * 313.689 / 130.7])
