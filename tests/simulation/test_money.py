"""Units, base years and spending by year."""

import pytest

import costline
from tests.simulation.asking import close, costed, normal, published, refusal, warned

PRICES = {"year": [2020, 2025, 2026, 2027], "price_index": [0.8, 1.25, 1.5, 2], "outlay_index": [0.9, 1.5, 2.5, 5]}


@pytest.fixture(scope="module")
def index():
    return {"dataset": costline.read(PRICES), "year": "year", "raw": "price_index"}


def priced(unit, base_year, **more):
    """An element that costs 100."""
    return {"model": published(10, unit=unit, base_year=base_year), "inputs": {"x": 10}, **more}


def column(answer, field):
    return [year[field] for year in answer["years"]]


def test_a_model_of_another_year_is_converted_by_the_raw_index(index):
    elements = {"Old": priced("$K", 2020), "New": priced("$k", 2025)}
    answer = costed(elements, base_year=2025, index=index | {"weighted": "outlay_index"})
    assert (answer["Old"]["conversion"], answer["New"]["conversion"]) == (1.25 / 0.8, None)
    close(answer["total"]["point"], 100 * 1.25 / 0.8 + 100)


def test_the_models_money_is_the_estimates_unless_it_is_converted():
    answer = costed({"Labour": priced("hours", None, convert=0.2), "Parts": priced("$K", 2020)})
    assert (answer["unit"], answer["base_year"], answer["total"]["point"]) == ("$K", 2020, 120)


def test_a_model_that_does_not_state_its_money_is_pointed_out():
    elements = {
        "Stated": priced("$K", 2020),
        "Hours": priced("hours", None, convert=0.2),
        "Converted": priced(None, None, convert=0.2),
        "No year": priced("$M", None, convert=1000),
        "No unit": priced(None, 2020, times=3),
    }
    assert [one["element"] for one in warned(costed(elements, unit="$K"), "mixed_units")] == ["No year", "No unit"]


@pytest.mark.parametrize(("unit", "times", "warns"), [("hours", 150, True), ("$K", 0.001, True), ("$K", 40, False)])
def test_a_times_that_may_be_meant_to_convert_is_pointed_out(unit, times, warns):
    answer = costed({"A": priced(unit, None, times=times), "B": 5})
    assert (answer["unit"], bool(warned(answer, "mixed_units"))) == (unit, warns)


@pytest.mark.parametrize(
    ("own", "unit", "scale"),
    [
        ("USD K", "USD M", "0.001"),
        ("$M", "k$", "1000"),
        ("kEUR", "€ millions", "0.001"),
        ("US$", "MUSD", "0.000001"),
        ("£'000", "GBP bn", "0.000001"),
        ("thousands of hours", "hours", "1000"),
        ("$K", "USD M", None),
        ("EUR M", "USD M", None),
        ("hours", "$K", None),
    ],
)
def test_another_unit_needs_a_conversion_that_fits_it(own, unit, scale):
    quote = {"cost": 10, "unit": own, "times": 4}
    detail = refusal("mismatched_money", {"A": quote}, unit=unit).detail
    assert (f"`convert` of {scale}." if scale else "what one of its units is worth") in detail
    assert "`times` converts nothing" in detail
    rate = float(scale or 7)
    close(costed({"A": quote | {"convert": rate}}, unit=unit)["total"]["funded"], 40 * rate)
    if scale:
        assert f"must be {scale}," in refusal("mismatched_money", {"A": quote | {"convert": 7}}, unit=unit).detail


@pytest.mark.parametrize("own", [{"unit": "hours"}, {"base_year": 2020}])
def test_money_that_is_taken_from_one_quote_is_pointed_out(own):
    quote = {"A": {"cost": 100, **own}, "Fee": "0.1 * A"}
    assert "so 'B' counts as" in warned(costed(quote | {"B": 5}), "mixed_units")[0]["message"]
    assert costed(quote)["warnings"] == costed(quote | {"B": 5}, **own)["warnings"] == []


def test_one_currency_at_two_scales_cannot_have_one_rate():
    def quotes(rate):
        return {
            "A": {"cost": 1, "unit": "EUR M", "convert": 1.1},
            "B": {"cost": 1000, "unit": "EUR K", "convert": rate},
        }

    assert refusal("mismatched_money", quotes(1.1), unit="USD M").field == "elements.1.convert"
    close(costed(quotes(0.0012), unit="USD M")["total"]["point"], 2.3)


def test_one_unit_spelt_two_ways_needs_no_conversion():
    assert costed({"A": {"cost": 1, "unit": "USD million"}, "B": {"cost": 2, "unit": "M US$"}})["total"]["point"] == 3


def test_a_parent_converts_all_that_is_under_it():
    elements = {
        "Labour": {"convert": 0.2},
        "Design": {"parent": "Labour", "cost": 100, "unit": "hours"},
        "Checks": {"parent": "Labour", "cost": "0.5 * Design"},
        "Fee": "0.1 * Design",
    }
    close([one["point"] for one in costed(elements, unit="$K")["elements"]], [30, 20, 10, 2])


UNDER = {"P": {"convert": 2}, "A": {"parent": "P", "cost": 1, "unit": "hours"}}
SPEND = {"start": 2026, "years": 2}


@pytest.mark.parametrize(
    ("elements", "field"),
    [
        ({"A": {"cost": 1, "times": "1 / 1000", "convert": 0.001}}, "0.times"),
        ({"A": {"cost": 1, "convert": 0}}, "0.convert"),
        ({"A": {"cost": 1, "unit": "$K", "convert": 40}}, "0.convert"),
        ({"A": 1, "B": {"cost": "A", "unit": "$K"}}, "1.unit"),
        ({"A": 1, "B": {"cost": "A", "base_year": 2020}}, "1.base_year"),
        ({"A": 1, "B": {"cost": 2, "times": "A", "convert": 3}}, "1.convert"),
        ({"A": 1, "B": {"cost": "A", "then_year": True, "spend": SPEND}}, "1.then_year"),
        (UNDER | {"B": {"parent": "P", "cost": 1, "convert": 3}}, "2.convert"),
        (UNDER | {"B": {"parent": "P", "cost": 1, "unit": "days"}}, "2.convert"),
        (UNDER | {"B": {"parent": "P", "cost": "C"}, "C": 1}, "2.parent"),
        ({"A": {"cost": 1, "then_year": True}}, "0.spend"),
        ({"A": {"cost": 1, "then_year": True, "base_year": 2020}}, "0"),
        ({"A": {"unit": "$K"}}, "0"),
        ({"A": {"cost": 1, "spend": SPEND | {"profile": "by_row"}}}, "0.spend.profile"),
        ({"A": {"cost": 1, "spend": SPEND | {"start": "2026 + slip"}}}, "0.spend.start"),
        ({"A": {"cost": 1, "spend": SPEND | {"start": "2026 + B"}}, "B": 1}, "0.spend.start"),
        ({"A": {"cost": 1, "spend": SPEND | {"start": "2026.5"}}}, "0.spend.start"),
    ],
)
def test_money_or_years_that_cannot_be_meant_are_refused_where_they_stand(elements, field):
    with pytest.raises(costline.Refusal) as raised:
        costed(elements, unit="$K", inputs={"slip": normal(0, 1)})
    assert raised.value.field == f"elements.{field}"


@pytest.mark.parametrize(("weighted", "constant"), [({}, [50, 37.5]), ({"weighted": "outlay_index"}, [30, 15])])
def test_a_fixed_price_is_not_inflated_again(index, weighted, constant):
    element = {"A": {"cost": 120, "then_year": True, "spend": SPEND}}
    answer = costed(element, base_year=2025, index=index | weighted)
    close([*column(answer, "then_year"), *column(answer, "constant")], [60, 60, *constant])
    close(answer["total"]["point"], sum(constant))
    assert refusal("mismatched_money", element, base_year=2025).field == "index"


@pytest.mark.parametrize(("years", "amounts"), [(3, [10, 20, 60]), (2, [20, 70]), (6, [5, 5, 10, 10, 30, 30])])
def test_rows_are_bought_in_order(years, amounts):
    spend = {"start": "first + 1", "years": years, "profile": "by_row"}
    element = {"model": published(10), "rows": [{"x": 1}, {"x": 2}, {"x": 6}], "spend": spend}
    answer = costed({"A": element}, inputs={"first": 2029})
    close(column(answer, "constant"), amounts)
    assert (answer["years"][0]["year"], warned(answer, "unused_input")) == (2030, [])


@pytest.mark.parametrize(
    ("follower", "amounts", "unphased"),
    [
        ("0.1 * A + 0.5 * B", [10, 100], 0),
        ("0.1 * Both", [10, 20], 0),
        ("0.1 * (Both - A)", [0, 20], 0),
        ("B - A", [0, 100], 0),
        ({"cost": 0.1, "times": "of_b"}, [0, 20], 0),
        ("max(50, 0.1 * A)", [50, 0], 0),
        ("0.1 * (A + Loose)", [10, 0], 4),
    ],
)
def test_a_factor_follows_the_years_of_what_it_reads(follower, amounts, unphased):
    elements = {
        "Both": {},
        "A": {"parent": "Both", "cost": 100, "spend": {"start": 2026, "years": 1}},
        "B": {"parent": "Both", "cost": 200, "spend": {"start": 2027, "years": 1}},
        "Loose": 40,
        "Fee": follower,
        "Tax": "Fee",
    }
    answer = costed(elements, inputs={"of_b": "B"})
    close(column(answer, "constant"), [100 + 2 * amounts[0], 200 + 2 * amounts[1]], rtol=1e-7)
    close(answer["unphased"], 40 + 2 * unphased, rtol=1e-7)


def test_a_budget_has_a_chance_and_a_present_value():
    elements = {"A": {"cost": normal(100, 10), "spend": SPEND}}
    total = costed(elements, budget=110, discount_rate=0.1, base_year=2025)["total"]
    close(total["budget_percentile"], 84.13, atol=0.01)
    close(total["present_value"], total["funded"] / 2 * (1 / 1.1 + 1 / 1.21))
    assert "'B'" in refusal("invalid_request", elements | {"B": 1}, discount_rate=0.1, base_year=2025).detail
    assert refusal("invalid_request", elements, discount_rate=0.1).field == "base_year"
    assert "0.03" in refusal("invalid_request", elements, discount_rate=3, base_year=2025).detail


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


@pytest.mark.parametrize(("weighted", "factors"), [({}, [1.2, 1.6, 2.4]), ({"weighted": "outlay_index"}, [2, 4, 6])])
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
