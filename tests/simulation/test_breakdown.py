"""Parents, factors, events, shared inputs and the drivers."""

import numpy as np
import pytest

from costline import Limits, threads
from tests.simulation.asking import close, costed, normal, refusal, triangular, uniform, warned

PROJECT = {
    "Fee": {"cost": "0.1 * [air vehicle]", "times": normal(1, 0.2)},
    "Air vehicle": {"times": uniform(1, 3)},
    "Wing": {"parent": "Air vehicle", "cost": "2 * kg"},
    "Tail": {"parent": "air vehicle ", "cost": triangular(10, 20, 60), "probability": 0.6},
    "Retest": {"cost": 50, "probability": 0.3},
}
KG = {"kg": triangular(90, 100, 140)}


def test_the_point_has_each_mode_and_no_event():
    answer = costed(PROJECT, inputs=KG)
    assert [one["point"] for one in answer["elements"]] == [40, 400, 400, 0, 0]
    assert answer["total"]["point"] == 440
    assert [one["parent"] for one in answer["elements"]] == [None, None, "Air vehicle", "Air vehicle", None]
    close([one["mean"] for one in answer["elements"]], [47.6, 476, 440, 36, 15], rtol=0.025)


@pytest.mark.parametrize("field", ["point", "mean", "variance_share", "allocated"])
def test_figures_add_up_through_the_tree(field):
    answer = costed(PROJECT, inputs=KG)
    whole = (answer["total"] | {"variance_share": 1, "allocated": answer["total"]["funded"]})[field]
    close(answer["Wing"][field] + answer["Tail"][field], answer["Air vehicle"][field])
    close(sum(answer[name][field] for name in ("Fee", "Air vehicle", "Retest")), whole)


def test_a_parents_factor_multiplies_a_formula_once_wherever_it_stands():
    elements = {
        "Fleet": {"times": 10},
        "Hull": {"parent": "Fleet", "cost": 100},
        "Spares": {"parent": "Fleet", "cost": "0.1 * Hull"},
        "Insurance": "0.1 * Hull",
    }
    answer = costed(elements)
    assert [answer[name]["point"] for name in elements] == [1100, 1000, 100, 100]


def test_an_input_is_drawn_once_for_all_that_read_it():
    total = costed({"A": "kg", "B": "200 - twice / 2"}, inputs={"twice": "2 * KG", **KG})["total"]
    assert total["sd"] == 0
    close(total["mean"], 200)


def test_an_event_happens_with_its_probability_and_takes_its_children_with_it():
    elements = {
        "Flood": {"probability": 0.3},
        "A": {"parent": "Flood", "cost": 20},
        "B": {"parent": "Flood", "cost": 30},
    }
    answer = costed(elements)
    assert answer["total"]["curve"][:69] == [0] * 69
    assert answer["total"]["curve"][71:] == [50] * 28
    close([answer["total"]["mean"], answer["A"]["mean"], answer["total"]["point_percentile"]], [15, 6, 70], rtol=0.003)


@pytest.mark.parametrize(("probability", "cost"), [(0, 0), (1, 50)])
def test_an_event_may_be_impossible_or_certain(probability, cost):
    total = costed({"A": {"cost": 50, "probability": probability}})["total"]
    assert (total["point"], total["mean"], total["sd"]) == (cost, cost, 0)


def test_drivers_swing_the_total_one_at_a_time():
    elements = {"A": normal(100, 10), "B": "500 - 3 * x", "C": {"cost": 40, "probability": 0.01}}
    drivers = costed(elements, inputs={"x": normal(50, 5), "idle": normal(0, 1)})["drivers"]
    assert [(one["name"], one["kind"]) for one in drivers] == [("C", "event"), ("x", "input"), ("A", "cost")]
    z = 1.2815515655
    close([[one["low"], one["high"]] for one in drivers], [[0, 40], [15 * z, -15 * z], [-10 * z, 10 * z]])


def test_negative_draws_are_counted_and_a_stated_credit_is_not():
    answer = costed({"All": {}, "A": {"parent": "All", "cost": uniform(-1, 3)}, "Rebate": -5, "Slip": "(100)-200"})
    found = {one["element"]: one["share"] for one in warned(answer, "negative_draws")}
    assert found == {"A": pytest.approx(0.25, abs=0.001), "Slip": 1}


@pytest.mark.parametrize(("cost", "blamed"), [(100, []), (1000, ["Loss"])])
def test_a_mean_above_the_eightieth_percentile_names_its_cause(cost, blamed):
    answer = costed({"Work": normal(100, 10), "Loss": {"cost": cost, "probability": 0.05}})
    assert [one["element"] for one in warned(answer, "heavy_tail")] == blamed


def test_an_input_that_nothing_reads_is_pointed_out():
    (warning,) = warned(costed({"A": "x"}, inputs={"x": 1, "y": 2}), "unused_input")
    assert warning["message"] == "Nothing reads 'y'."


def test_a_fraction_is_not_taken_for_the_budgets_percentile():
    assert "write 80% as 80" in refusal("invalid_request", {"A": normal(9, 1)}, fund_at=0.8).detail


def test_a_date_is_not_a_subtraction():
    answer = costed({"A": "end - start"}, inputs={"start": "2024-01-01", "end": "2027-01-01"})
    assert answer["total"]["point"] == 3
    assert "reads two ways" in refusal("invalid_formula", {"A": "start"}, inputs={"start": "3/4/2024"}).detail


@pytest.mark.parametrize("trials", [10_000, 20_001])
def test_the_seed_decides_the_answer_and_the_threads_do_not(monkeypatch, trials):
    first = costed(PROJECT, inputs=KG, trials=trials)
    assert first["total"] != costed(PROJECT, inputs=KG, trials=trials, seed=1)["total"]
    monkeypatch.setattr(threads, "THREADS", 1)
    assert first == costed(PROJECT, inputs=KG, trials=trials)


def test_the_standard_error_is_how_much_the_budget_varies_with_the_seed():
    totals = [costed(PROJECT, inputs=KG, trials=2_000, seed=seed)["total"] for seed in range(60)]
    stated = np.sqrt(np.mean([total["standard_error"] ** 2 for total in totals]))
    assert 0.75 < stated / np.std([total["funded"] for total in totals], ddof=1) < 1.33


@pytest.mark.parametrize(
    ("code", "elements", "cause"),
    [
        (
            "circular_reference",
            {"A": "B", "B": "C", "C": "A + D", "D": 1},
            "'A' needs 'B', which needs 'C', which needs 'A'",
        ),
        ("circular_reference", {"A": "2 * A"}, "'A' needs 'A'"),
        (
            "circular_reference",
            {"P": {}, "Fee": {"parent": "P", "cost": "0.1 * P"}},
            "'P' needs 'Fee', which needs 'P'",
        ),
        ("circular_reference", {"A": {"parent": "B"}, "B": {"parent": "A"}}, "'A' under 'B' under 'A'"),
        ("invalid_request", {"A": {}}, "'A' has nothing to cost"),
        ("invalid_request", {"A": 1, "B": {"parent": "A", "cost": 1}}, "'A' has children"),
        ("invalid_request", {"A": {"parent": "Z", "cost": 1}}, "'Z', which is no element"),
        ("invalid_request", {"Wing": 1, "wing ": 2}, "a name of its own"),
        ("invalid_request", {"A": "1e80 * 1e80"}, "Element 'A': Its cost overflows"),
        (
            "unknown_column",
            {"Wing": 1, "B": "Wnig"},
            "Element 'B': No input or element is named 'Wnig'. Did you mean 'Wing'?",
        ),
        ("invalid_formula", {"1.1": 9, "Fee": "0.1 * 1.1"}, "Write [1.1] for the name, or 1.10 for the number"),
        ("invalid_formula", {"A": "1,200"}, "Element 'A': At position 2"),
        ("invalid_formula", {"A": "'cheap'"}, "Element 'A': This gives text"),
        ("invalid_formula", {"A": normal(1, 1), "B": "sqrt(A)"}, "Element 'B': The formula has no finite answer"),
        ("too_large", {"0": {}} | {str(n): {"parent": str(n - 1)} for n in range(1, 40)}, "more than 30 levels deep"),
    ],
)
def test_a_breakdown_that_cannot_be_worked_names_the_cause(code, elements, cause):
    assert cause in refusal(code, elements).detail


@pytest.mark.parametrize(
    ("limit", "value"), [("max_elements", 2), ("max_uncertainties", 2), ("max_trials", 999), ("max_draws", 2_999)]
)
def test_sizes_have_limits(limit, value):
    fault = refusal("too_large", dict.fromkeys("ABC", normal(9, 1)), trials=1_000, limits=Limits(**{limit: value}))
    assert fault.limit == limit
    assert f"Limits.{limit}" in fault.detail
