"""An estimate's report shows its figures, and says what they rest on."""

import pytest

import costline
from tests.reports.catalogue import HOSTILE
from tests.reports.excel.spreadsheets import as_shown
from tests.reports.html.documents import number, report


def to_a_tenth(*amounts):
    return pytest.approx(list(amounts), abs=0.0501)


@pytest.fixture(scope="module")
def page(estimate):
    return report(estimate)


def test_the_answer_comes_first(page, project):
    total = project["total"]
    budget, point, reserve = total["funded"], total["point"], total["funded"] - total["point"]
    assert page.texts["p"][2:4] == [
        f"A budget of {budget:.1f} $M, at 2025 prices, is 70% likely to be enough.",
        f"The point estimate of {point:.1f} $M is {total['point_percentile']:.0f}% likely to be enough. "
        f"The budget adds a reserve of {reserve:.2f} $M, or {reserve / point:.1%}.",
    ]
    assert {title: text.strip() for title, text in page.headlines.items()} == {
        "Budget, P70": f"{budget:.1f}",
        "Point estimate": f"{point:.1f}",
        "Reserve": f"{reserve:.2f}",
        "Range, P10 to P90": f"{total['percentiles']['10']:.1f} to {total['percentiles']['90']:.1f}",
    }
    assert {one["code"] for one in project["warnings"]} == {"extrapolation", "unphased"}
    assert [row[1] for row in page.tables[0][: len(project["warnings"])]] == [
        one["message"] for one in project["warnings"]
    ]


def test_the_charts_mark_the_answer_and_each_driver(page, project):
    drawn, total = [text.strip() for text in page.texts["text"]], project["total"]
    assert page.tags["svg"] == 3
    assert f"</i>Budget, P70: {total['funded']:.1f}</li>" in page.html
    assert f"</i>Point estimate: {total['point']:.1f} ({total['point_percentile']:.0f}%)</li>" in page.html
    named = [text.partition(" (")[0] for text in drawn]
    assert {one["name"] for one in project["drivers"]} <= set(named)
    assert {f"+{one['high']:.2f}" for one in project["drivers"]} <= set(drawn)


def test_the_breakdown_is_in_tree_order_with_its_figures(page, project):
    rows, total = page.table("Allocated budget")[1:], project["total"]
    assert [row[0] for row in rows] == ["Retest", "Build", "Hull", "Tenders", "Total"]
    costs = {one["name"]: one for one in project["elements"]}
    costs["Total"] = total | {"allocated": total["funded"], "variance_share": 1}
    for name, *cells in rows:
        cost, (*amounts, variance, mean, allocated, reserve, share) = costs[name], map(number, cells)
        own_reserve = cost["allocated"] - cost["point"]
        assert amounts == to_a_tenth(cost["point"], *cost["percentiles"].values())
        assert [mean, allocated, reserve] == to_a_tenth(cost["mean"], cost["allocated"], own_reserve)
        shares = [cost["variance_share"], own_reserve / (total["funded"] - total["point"])]
        assert [variance, share] == pytest.approx(shares, abs=0.000501)
    assert "Percentiles do not add up" in page.html
    assert f"holds {costs['Retest']['allocated']:.2f} $M for risk events" in page.html


def test_the_years_and_what_has_none_make_the_budget(page, project):
    retest, build = (one["allocated"] for one in project["elements"][1:3])
    assert page.table("Year")[0] == ["Year", "Constant (2025 $M)", "Then-year ($M)"]
    assert list(map(number, page.row("2027"))) == to_a_tenth(build / 2, build / 2 * 1.21)
    assert list(map(number, page.row("All years"))) == to_a_tenth(build, build / 2 * (1.1 + 1.21))
    sums = [number(page.row(name)[0]) for name in ("In no year", "Budget, P70")]
    assert sums == to_a_tenth(retest, retest + build)


def test_the_answer_gives_then_year_money_only_for_a_whole_budget(page, index):
    element = {"name": "Dam", "cost": 2e9, "spend": {"start": 2026, "years": 2}}
    whole = report(costline.estimate({"elements": [element]}, base_year=2025, index=index))
    # A billion in each year, at 1.1 and at 1.21.
    assert "Spent from 2026 to 2027, the budget comes to 2,310,000,000 in then-year money." in whole.texts["p"]
    assert "the budget comes to" not in page.html


def test_the_basis_is_told_in_words_and_a_shared_model_once(page):
    for row in (
        ["Basis", "Like the last one"],
        ["Inputs", "x = weight"],
        ["Row 2", "x = 300"],
        ["Multiplied by", "0.5"],
        ["Converted", "× 1.0400, by the index, to 2025 prices"],
        ["Risk event", "30% likely, and left out of the point estimate"],
        ["Spent", "2026 to 2027, evenly"],
        ["Used by", "'Hull' and 'Tenders'"],
        ["weight", "triangular from 35 (its P15) to 70 (its P85), most likely 40"],
        ["Fit", "Linear form · Least squares (OLS)"],
        ["Trials", "1,000, from seed 7"],
    ):
        assert row in page.rows
    assert page.row("Data")[0].startswith("12 rows of")
    assert page.texts["h2"].count("Model 1: Plants") == page.html.count('class="written"') == 1
    assert "How the data was prepared" in page.texts["h3"]


def test_a_certain_estimate_claims_no_chance_and_draws_nothing(certain):
    page = report(certain)
    assert "The cost is 10.00 in every trial." in page.texts["p"]
    assert page.row("Rebate") == ["−2.000"] * 3
    assert page.tags["svg"] == 0


def test_a_budget_that_needs_no_reserve_says_so():
    page = report(
        costline.estimate({"elements": [{"name": "A", "cost": 5}, {"name": "B", "cost": 9, "probability": 0.1}]})
    )
    assert page.texts["p"][2:4] == [
        "A budget of 5.000 is at least 80% likely to be enough.",
        "The point estimate of 5.000 is 90% likely to be enough, so it needs no reserve to reach the budget.",
    ]
    assert "Share of reserve" not in page.table("Reserve")[0]


@pytest.mark.filterwarnings("ignore:Glyph")
def test_users_text_stays_text_and_costs_may_be_negative(unruly):
    page = report(unruly)
    assert page.tags["script"] == page.tags["r"] == 0
    for name in map(as_shown, HOSTILE):
        assert ["Basis", name] in page.rows
        assert f"{name} (quoted range)" in page.texts["text"]
    assert [number(page.headlines["Budget, P80"])] == to_a_tenth(unruly.total.funded)


def test_a_long_breakdown_keeps_its_parents_and_its_largest_parts(crowded):
    page = report(crowded)
    names = [row[0] for row in page.table("Element")[1:]]
    odd, even = ([f"Part {n}" for n in range(first, 401, 2)] for first in (103, 104))
    assert names == ["Odd", *odd, "Even", *even, "Total"]
    assert page.row("Total")[0] == "80,200"
    assert "These are 300 of 402 elements" in page.html


def test_a_small_element_does_not_look_free():
    page = report(costline.estimate({"elements": [{"name": "Dam", "cost": 5000}, {"name": "Sign", "cost": 0.03}]}))
    assert [page.row(name)[0] for name in ("Dam", "Sign")] == ["5,000", "0.03000"]


def test_a_quote_and_a_billion_are_both_read_in_one_table():
    quotes = {"Dam": 1_500_000_000, "Gate": 45_000, "Sign": 5.5}
    estimate = costline.estimate({"elements": [{"name": name, "cost": cost} for name, cost in quotes.items()]})
    assert [report(estimate).row(name)[0] for name in quotes] == ["1,500,000,000", "45,000", "5.500"]
