"""One form, the reason, the preference for a familiar equation, and what the tied candidates estimate."""

import re

import numpy as np
import pytest

import costline
from tests.estimation.driver import LOO, NO_FOLDS, quietly, read, refitted, refusal
from tests.estimation.samples import lots, outcomes, production, projects

DRIVERS = ["mass", "power"]


@pytest.mark.parametrize(
    ("predictor", "field"),
    [
        ({"column": "mass", "bounds": [0.6, 0.9]}, "bounds"),
        ({"column": "mass", "bounds": [None, 1]}, "bounds"),
        ({"column": "mass", "fixed": 0.6}, "fixed"),
        ({"interaction": ["mass", "power"], "fixed": 2}, "fixed"),
    ],
)
def test_a_number_that_is_more_than_a_sign_needs_a_form(predictor, field):
    dataset = read(projects())
    assert refusal("invalid_request", dataset.compare, ["power", predictor]).field == f"predictors.1.{field}"
    reason = dataset.compare(["power", predictor], candidates=[{"form": "linear"}])["recommendation"]["reason"]
    assert "only candidate" in reason


def test_an_exponents_bounds_are_not_put_on_a_straight_line_for_contrast():
    comparison = read(projects()).compare([{"column": "mass", "bounds": [0.6, 0.9]}, "power"], form="power")
    assert "straight line" not in comparison["recommendation"]["reason"]


@pytest.mark.parametrize("form", ["linear", "power", "exponential", "square_root", "triad", "cumulative_curve"])
def test_a_form_keeps_the_candidates_to_it(form):
    if form == "cumulative_curve":
        comparison = read(production()).compare([], lots=lots(), form=form)
    else:
        comparison = read(projects()).compare(DRIVERS, form=form)
    assert len(comparison["ranking"]) > 1 and {entry["spec"]["form"] for entry in comparison["ranking"]} == {form}


@pytest.mark.parametrize(
    ("columns", "predictors", "options", "field"),
    [
        (projects(), DRIVERS, {"form": "power", "candidates": [{}]}, "form"),
        (projects(), DRIVERS, {"form": "unit_curve"}, "lots"),
        (production(), [], {"form": "power", "lots": lots()}, "form"),
        (outcomes(), DRIVERS, {"form": "power"}, "form"),
    ],
)
def test_a_form_that_does_not_suit_is_refused(columns, predictors, options, field):
    assert refusal("invalid_request", read(columns).compare, predictors, **options).field == field


def test_a_line_or_a_power_law_wins_within_two_percent_and_no_further():
    leads = []
    for seed in range(30):
        random = np.random.default_rng(seed)
        x = random.uniform(1, 60, 40)
        columns = {"x": x, "y": (3 + np.sqrt(x) + random.normal(0, 0.5, 40)) ** 2}
        candidates = [{"form": "square_root"}, {"form": "power"}]
        comparison = read(columns).compare(["x"], candidates=candidates, rank_by="rmse")
        error = {entry["spec"]["form"]: entry["metrics"]["cv"]["rmse"] for entry in comparison["ranking"]}
        leads.append(error["power"] / error["square_root"])
        assert (comparison.model["form"] == "power") == (leads[-1] <= 1.02)
    assert any(1.01 < lead <= 1.02 for lead in leads) and max(leads) > 1.02


@pytest.mark.parametrize(("noise", "is_rough"), [(0.4, False), (1.3, True)])
def test_the_reason_leads_with_the_miss_and_calls_a_large_one_large(noise, is_rough):
    x = np.geomspace(1, 1e3, 20)
    columns = {"x": x, "y": 5 * x * np.random.default_rng(1).lognormal(0, noise, 20)}
    dataset = read(columns)
    reason = dataset.compare(["x"], form="power", validation=LOO)["recommendation"]["reason"]
    misses = np.abs(refitted(dataset, columns, ["x"], range(20), form="power", validation=NO_FOLDS) / columns["y"] - 1)
    first = reason.split(". ")[0]
    assert re.findall(r"[\d,]+%", first) == [f"{misses.mean():.0%}", f"{np.median(misses):.0%}"]
    assert ("large miss" in reason) == is_rough and "better than" not in reason


def test_an_analysts_names_stay_as_written_in_the_reason():
    candidates = [{"name": "my_ols"}, {"name": "square_root ols", "form": "square_root"}]
    reason = read(projects()).compare(DRIVERS, candidates=candidates, rank_by="rmse")["recommendation"]["reason"]
    assert "OLS" not in reason and ("my_ols" in reason or "square_root ols" in reason)


@quietly()
def test_the_report_gives_each_tied_candidates_estimate():
    item = {"cap": 1400, "date": 70}
    comparison = costline.compare("examples/nuclear.csv", "cost", ["cap", "date"])
    tied = [one for one in comparison.ranking if one.tied_with_best]
    table = comparison.report(item=item).partition("What the tied candidates estimate")[2].partition("</table>")[0]
    assert len(tied) > 1 and table.count("<tr") == 1 + len(tied)
    for entry in tied:
        estimate = costline.fit("examples/nuclear.csv", **entry.spec.model_dump()).predict(item)["estimate"]
        assert f">{estimate:.1f}<" in table
    assert "tied candidates estimate" not in comparison.report()


@quietly()
def test_a_tied_candidate_may_read_an_input_that_the_recommended_does_not():
    candidates = [{"name": "short"}, {"name": "long", "predictors": ["cap", "date", "bw"]}]
    comparison = costline.compare("examples/nuclear.csv", "cost", ["cap", "date"], candidates=candidates, rank_by="r2")
    item = {"cap": 900, "date": 69, "bw": 1}
    (other,) = comparison.tied.values()
    assert f">{other.predict(item)['estimate']:.1f}<" in comparison.report(item=item)
    refusal("unknown_column", comparison.report, item=item | {"t9": 1})
