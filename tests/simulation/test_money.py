"""Units, base years and spending by year."""

import pytest

import costline
from tests.simulation.asking import close, costed, normal, published, refusal, warned

PRICES = {"year": [2020, 2025, 2026, 2027], "raw": [0.8, 1.25, 1.5, 2], "budget": [0.9, 1.5, 2.5, 5]}


@pytest.fixture(scope="module")
def index():
    return {"dataset": costline.read(PRICES), "year": "year", "raw": "raw"}


def priced(unit, base_year, **more):
    """An element that costs 100."""
    return {"model": published(10, unit=unit, base_year=base_year), "inputs": {"x": 10}, **more}


def column(answer, field):
    return [year[field] for year in answer["years"]]


def test_a_model_of_another_year_is_converted_by_the_raw_index(index):
    elements = {"Old": priced("$K", 2020), "New": priced("$k", 2025)}
    answer = costed(elements, base_year=2025, index=index | {"weighted": "budget"})
    assert (answer["Old"]["conversion"], answer["New"]["conversion"]) == (1.25 / 0.8, None)
    close(answer["total"]["point"], 100 * 1.25 / 0.8 + 100)


def test_the_models_money_is_the_estimates_unless_it_is_converted():
    answer = costed({"Labour": priced("hours", None, times=0.2), "Parts": priced("$K", 2020)})
    assert (answer["unit"], answer["base_year"], answer["total"]["point"]) == ("$K", 2020, 120)


def test_money_that_nothing_seems_to_convert_is_pointed_out():
    elements = {
        "Stated": priced("$K", None, times=normal(1, 0.1)),
        "Converted": priced("$M", None, times=normal(1000, 100)),
        "Only varied": priced("$M", None, times=normal(1, 0.1)),
        "Unstated": priced(None, None),
    }
    assert [one["element"] for one in warned(costed(elements, unit="$K"), "mixed_units")] == [
        "Only varied",
        "Unstated",
    ]


@pytest.mark.parametrize(
    ("other", "options", "cause"),
    [
        (("$K", 2020), {"unit": "$M"}, "'A' is in $K, and the estimate in $M"),
        (("$K", 2020), {"base_year": 2025}, "'A' is in the money of 2020, and the estimate in that of 2025"),
        (("$M", 2020), {}, "'B' is in $M, and that of 'A' in $K"),
        (("$K", 2025), {}, "'B' is in the money of 2025, and that of 'A' in that of 2020"),
    ],
)
def test_different_money_is_never_added(other, options, cause):
    assert cause in refusal("mismatched_money", {"A": priced("$K", 2020), "B": priced(*other)}, **options).detail


@pytest.mark.parametrize(
    ("spend", "amounts"),
    [
        ({"years": 4}, [250] * 4),
        ({"years": 5, "profile": "rayleigh"}, [134.9, 307.8, 296.5, 182.4, 78.4]),
        ({"profile": [0.333, 0.333, 0, 0.333]}, [333.33, 333.33, 0, 333.33]),
    ],
)
def test_a_profile_shares_out_the_cost(spend, amounts):
    answer = costed({"A": {"cost": 1000, "spend": {"start": 2026, **spend}}})
    close(column(answer, "constant"), amounts, atol=0.05)
    assert column(answer, "year") == list(range(2026, 2026 + len(amounts)))
    assert set(column(answer, "then_year")) == {None}


@pytest.mark.parametrize(("weighted", "factors"), [({}, [1.2, 1.6, 2.4]), ({"weighted": "budget"}, [2, 4, 6])])
def test_then_year_money_follows_the_index_and_its_future_rate(index, weighted, factors):
    element = {"A": {"cost": 3, "spend": {"start": 2026, "years": 3}}}
    answer = costed(element, base_year=2025, index=index | weighted | {"future_rate": 0.5})
    close(column(answer, "then_year"), factors)
    assert "2028" in refusal("year_not_in_index", element, base_year=2025, index=index | weighted).detail
    assert "base_year" in refusal("invalid_request", element, index=index).detail


def test_children_inherit_their_years_and_what_has_none_is_set_apart():
    elements = {
        "Build": {"spend": {"start": 2026, "years": 2}},
        "A": {"parent": "Build", "cost": normal(100, 10)},
        "B": {"parent": "Build", "cost": normal(50, 10), "spend": {"start": 2029, "years": 1}},
        "C": normal(20, 5),
    }
    answer = costed(elements)
    a, b, c = (answer[name]["allocated"] for name in "ABC")
    close(column(answer, "constant"), [a / 2, a / 2, 0, b])
    close([answer["unphased"], a + b + c], [c, answer["total"]["funded"]])
    assert "are given for 'C'" in warned(answer, "unphased")[0]["message"]


@pytest.mark.parametrize(
    ("spend", "cause"),
    [({}, "Give 'years'"), ({"profile": [0.5, 0.4]}, "add up to 0.9"), ({"years": 3, "profile": [1]}, "for 3 years")],
)
def test_a_profile_that_does_not_fill_its_years_is_refused(spend, cause):
    assert cause in refusal("invalid_request", {"A": {"cost": 1, "spend": {"start": 2026, **spend}}}).detail
