"""The budget: how its trials are drawn, the steps that it may stand on, and how it is allocated."""

import numpy as np
import pytest
from scipy import stats

from costline.limits import DEFAULT_LIMITS
from costline.simulation.trials import Project, totals_on_same_draws
from costline.specs.estimates import EstimateSpec
from tests.simulation.asking import close, costed, normal, quantiles, refusal, triangular, uniform, warned


def risk(cost, probability, **more):
    return {"cost": cost, "probability": probability, **more}


@pytest.mark.parametrize("trials", [100, 1_001, 30_000])
def test_an_event_happens_in_its_share_of_the_trials(trials):
    answer = costed({"A": risk(1, 0.237), "B": normal(0, 1e-9)}, budget=0.5, trials=trials)
    close(answer["total"]["budget_percentile"], 100 - 100 * round(0.237 * trials) / trials)


@pytest.mark.parametrize("probability", [0.002, 0.00014, 0.00001])
def test_a_rare_risk_keeps_its_mean_and_so_does_a_factor_on_it(probability):
    size = triangular(0, 0, 300 / probability)
    answer = costed({"Works": normal(50, 5), "Flood": risk(size, probability), "Fee": "0.1 * Flood"})
    close([answer["Flood"]["mean"], answer["Fee"]["mean"]], [100, 10], rtol=0.02)
    close(answer["total"]["mean"], 50 + 1.1 * answer["Flood"]["mean"])
    assert bool(warned(answer, "rare_risk")) == (probability == 0.00001)


@pytest.mark.parametrize(("trials", "probability"), [(100, 0.01), (100, 0.05), (200, 0.3), (10_000, 0.002)])
@pytest.mark.parametrize("size", [triangular(0, 0, 300), {"distribution": "lognormal", "mean": 100, "cv": 1.5}])
def test_a_skewed_risk_keeps_its_mean_in_few_trials(size, trials, probability):
    answer = costed({"Works": normal(50, 5), "Flood": risk(size, probability)}, trials=trials)
    close(answer["Flood"]["mean"], 100 * probability, rtol=0.005)


def test_a_percentile_is_the_least_cost_with_that_chance():
    assert quantiles(costed({"A": 100, "B": risk(50, 0.2)}, percentiles=[80, 80.01])["total"]) == [100, 150]


def test_percentiles_that_are_all_shares_are_refused():
    assert refusal("invalid_request", {"A": 1}, percentiles=[0.5, 0.8]).field == "percentiles"
    assert quantiles(costed({"A": 1}, percentiles=[0.5, 80])["total"]) == [1, 1]


@pytest.mark.parametrize(
    ("elements", "said"),
    [
        ({"Works": 100, "Claim": risk(50, 0.2)}, "'Claim', the cost jumps from 100 to 150."),
        ({"Works": 100, "Claim": risk(50, 0.205), "Fee": "2 * Claim"}, "'Claim', the cost jumps from 100 to 250."),
        ({"Works": normal(100, 10), "Claim": risk(500, 0.2), "Small": risk(5, 0.5)}, "'Claim'"),
        ({"Works": uniform(0, 100), "Penalty": "if(Works > 80, 500, 0)"}, "'Penalty'"),
        ({"Works": 100, "Claim": risk(50, 0.25)}, None),
        ({"Works": normal(100, 30), "Claim": risk(50, 0.2)}, None),
        ({"Works": {"distribution": "lognormal", "mean": 1, "cv": 5}}, None),
    ],
)
def test_a_budget_on_a_step_names_the_cause_and_both_sides(elements, said):
    assert [said in one["message"] for one in warned(costed(elements), "budget_on_a_step")] == [True] * bool(said)


@pytest.mark.parametrize("fund_at", [50, 80, 95])
def test_each_is_allocated_its_mean_cost_at_the_budget(fund_at):
    risks = {"Likely": (200, 0.8), "Large": (300, 0.1), "Small": (40, 0.3)}
    answer = costed({"Works": normal(1000, 50)} | {name: risk(*one) for name, one in risks.items()}, fund_at=fund_at)
    # By Bayes' rule, over the eight ways in which the risks can fall.
    (sizes, chances), happens = np.transpose([*risks.values()]), np.array([*np.ndindex(2, 2, 2)])
    weights = np.where(happens, chances, 1 - chances).prod(axis=1)
    weights *= stats.norm(1000, 50).pdf(answer["total"]["funded"] - happens @ sizes)
    close([answer[name]["allocated"] for name in risks], weights @ happens * sizes / weights.sum(), atol=12)


def test_like_elements_get_the_same_and_one_that_a_factor_reads_does_not():
    inputs = {f"h{n}": triangular(5, 10, 30) for n in range(3)}
    elements = {f"Labour{n}": f"2 * h{n}" for n in range(3)} | {f"Risk{n}": risk(30, 0.2) for n in range(3)}
    answer = costed(elements | {"Fee": "0.1 * (Labour0 + Labour1) + 3 * Labour2"}, inputs=inputs)
    assert len({answer[f"Risk{n}"]["allocated"] for n in range(3)}) == 1
    assert answer["Labour0"]["allocated"] == answer["Labour1"]["allocated"] < answer["Labour2"]["allocated"] - 2


def test_two_requests_share_the_draws_of_what_they_have_in_common():
    def totals(*requests):
        projects = [
            Project(
                EstimateSpec(elements=[{"name": name, "cost": cost} for name, cost in one.items()], **more), {}, None
            )
            for one, more in requests
        ]
        return totals_on_same_draws(projects, DEFAULT_LIMITS)

    shared = {"Hull": normal(100, 30)}
    earlier, later = totals(
        (shared | {"Steam": normal(50, 10)}, {"seed": 4, "trials": 500}), (shared | {"Diesel": normal(45, 10)}, {})
    )
    # Only the engines differ, and they have the usual correlation.
    close(np.mean(later < earlier), stats.norm.cdf(5 / (2 * 0.7 * 10**2) ** 0.5), atol=0.015)
