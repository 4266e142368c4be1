"""A target with many zeros, such as a bill of quantities: no interval below zero, and no bias."""

import numpy as np
import pytest

import costline
from tests.estimation.driver import close, listed, quietly, read, refitted, rmse

BY_SIZE = {"interval": "by_size"}
FITS = [BY_SIZE, {"form": "square_root"}, {"form": "power", "method": "mupe", **BY_SIZE}]


def bill(rows, zeros, seed=0):
    random = np.random.default_rng(seed)
    quantity, trade = random.lognormal(3, 0.8, rows), random.choice(list("abc"), rows)
    cost = np.where(trade == "a", 40, 20) * quantity**0.9 * random.lognormal(-0.08, 0.4, rows)
    is_zero = random.random(rows) < (1 / (1 + (quantity / 8) ** 2) if zeros == "of small items" else 0.25)
    return {"quantity": quantity * ~(is_zero & (zeros == "of no quantity")), "trade": trade, "y": cost * ~is_zero}


@pytest.mark.parametrize("zeros", ["at random", "of small items", "of no quantity"])
def test_the_recommendation_stays_above_zero_and_is_unbiased(zeros):
    new, bias, within_p80 = bill(3000, zeros, seed=99), [], []
    for seed in range(4):
        comparison = read(bill(235, zeros, seed)).compare(["quantity", "trade"])
        answer = comparison.model.predict(new, percentiles=[1, 80])
        assert comparison["rows"]["train"] == 235 and min(answer["p1"] + answer["mean_lower"]) >= 0
        bias.append(np.mean(answer["estimate"]) / new["y"].mean())
        within_p80.append(np.mean(new["y"] <= answer["p80"]))
    close(np.mean(bias), 1, 0.06)
    assert 0.76 < np.mean(within_p80) < 0.88


@pytest.mark.parametrize("options", FITS)
def test_an_item_has_the_chance_of_zero_that_the_rows_show_and_the_estimate_as_its_mean(options):
    columns = bill(600, "at random")
    model = read(columns).fit(["quantity", "trade"], **options)
    item, shares = {"quantity": [20], "trade": ["b"]}, np.arange(0.5, 100)
    answer = model.predict(item, percentiles=shares.tolist()[:50]) | model.predict(
        item, percentiles=shares.tolist()[50:]
    )
    costs = np.array([answer[f"p{share}"][0] for share in shares])
    assert (np.diff(costs) >= 0).all()
    close(np.mean(costs == 0), np.mean(columns["y"] == 0), atol=0.03)
    close(costs.mean(), answer["estimate"][0], 0.02)
    assert model.predict(item, distribution=True)["family"] == [None]
    with quietly():
        element = {"name": "Item", "model": "bill", "inputs": {"quantity": 20, "trade": "b"}}
        budget = costline.estimate({"elements": [element]}, models={"bill": model.library})
    close(budget.total.mean, answer["estimate"][0], 0.02)
    close(budget.total.funded, model.predict(item, percentiles=[80])["p80"][0], 0.01)


def test_new_zeros_are_no_drift():
    model = read(bill(400, "at random")).fit(["quantity", "trade"], **FITS[2])
    with quietly():
        scores = model.library.score(listed(bill(200, "at random", seed=1)))
    assert not scores.warnings and scores.covered > 0.8


def test_a_power_law_that_zeros_would_bias_is_refused():
    predictors = [{"column": "quantity", "shift": 4}, "trade"]
    assert "add up to" in read(bill(235, "of no quantity")).refusal("non_positive_value", predictors, **FITS[2])


def test_zeros_are_still_refused_where_they_would_bias_or_leave_too_few_costs():
    columns = bill(60, "at random")
    read(columns).refusal("non_positive_value", ["quantity"], form="fourth_root")
    read(columns).refusal("non_positive_value", ["quantity"], form="power", **BY_SIZE)
    read(columns | {"y": np.append(np.zeros(57), [4, 5, 9])}).refusal("non_positive_value", ["quantity"], **BY_SIZE)


def test_a_square_root_does_not_spread_the_scatter_of_large_zeros_over_small_items():
    quantity = np.repeat([1.0, 10, 100, 1000], 4)
    columns = {"quantity": quantity, "y": 40 * quantity * np.resize([0, 1, 1, 1], 16), "fold": np.arange(16) // 2 % 4}
    dataset = read(columns)
    close(dataset.fit(["quantity"], form="square_root").estimates(columns)[4:], 30 * quantity[4:], 0.01)
    unseen = refitted(dataset, columns, ["quantity"], columns["fold"], form="square_root")
    model = dataset.fit(["quantity"], form="square_root", validation={"group_by": "fold"})
    close(model["metrics"]["cv"]["rmse"], rmse(columns["y"], unseen))
