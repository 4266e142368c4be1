"""How often `drift` is given, by seeded simulation: python -m tests.estimation.validation.test_drift prints a table."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from costline.columns import Column
from costline.data.tables import Table
from costline.estimation.fitter import Fitter
from costline.estimation.prediction.forecast import Forecaster
from costline.estimation.sample.rows import draw_sample
from costline.estimation.validation.drift import Misses, drift_warnings
from costline.limits import Limits
from costline.specs.fitting import FitSpec

# The options of a fit, and costs at x that suit it, with a scatter of about 15%.
WORLDS = {
    "linear": ({}, lambda random, x: 100 + 2 * x + random.normal(0, 30, len(x))),
    "power": ({"form": "power"}, lambda random, x: 9 * x**0.8 * random.lognormal(0, 0.15, len(x))),
    "mupe": ({"form": "power", "method": "mupe"}, lambda random, x: 9 * x**0.8 * random.gamma(44, 1 / 44, len(x))),
    "by size": ({"interval": "by_size"}, lambda random, x: (100 + 2 * x) * random.lognormal(0, 0.15, len(x))),
    "lasso": ({"method": "lasso"}, lambda random, x: 100 + 2 * x + random.normal(0, 30, len(x))),
    "heavy tails": ({}, lambda random, x: 100 + 2 * x + 23 * random.standard_t(5, len(x))),
}
YES_OR_NO = ({"method": "logistic"}, lambda random, x: 1.0 * (random.random(len(x)) < expit((x - 55) / 25)))
MOVES = {
    "nothing": lambda x, cost: cost,
    "up 30%": lambda x, cost: 1.3 * cost,
    "tilted": lambda x, cost: cost * (x / 50) ** 0.6,
}


def drift_rates(world, fitted, new, moves, trials):
    """For each move, the share of trials with the warning. Every trial fits a model of its own."""
    (options, costs), random, found = world, np.random.default_rng(16), np.zeros(len(moves))
    spec = FitSpec(target="y", predictors=["x"], validation={"folds": 0}, **options)
    for _ in range(trials):
        x, later = random.uniform(10, 100, fitted), random.uniform(10, 100, new)
        table = Table([Column("x", "number", x), Column("y", "number", costs(random, x))], fitted)
        sample = draw_sample(table, spec, [table.column("x")], Limits())
        model = Fitter(sample, {}, Limits()).fit(spec)[0].model
        forecast, actual, every_row = Forecaster(model).at(later[None]), costs(random, later), np.ones(new, dtype=bool)
        found += [len(drift_warnings(model, later[None], forecast, move(later, actual), every_row)) for move in moves]
    return found / trials


@pytest.mark.parametrize("world", ["linear", "power", "mupe", "by size"])
def test_drift_is_rare_until_costs_move(world):
    # Many new rows on a small fit: this is where the error that all rows share counts most.
    unchanged, risen, tilted = drift_rates(WORLDS[world], 15, 50, MOVES.values(), trials=100)

    assert unchanged <= 0.05
    assert min(risen, tilted) >= 0.7


def test_drift_in_a_yes_or_no_outcome():
    moves = [MOVES["nothing"], lambda x, outcome: np.maximum(outcome, x < 50), lambda x, outcome: 1 - outcome]
    unchanged, *moved = drift_rates(YES_OR_NO, 100, 100, moves, trials=100)

    assert unchanged <= 0.05
    assert min(moved) >= 0.7


def test_the_chances_are_those_of_a_multivariate_t():
    random = np.random.default_rng(0)
    sizes, shared = random.normal(1, 1, 7), random.uniform(-0.2, 0.5, (7, 3))
    correlations = shared @ shared.T
    np.fill_diagonal(correlations, 1)
    misses = Misses(sizes, shared, 9)

    assert misses.pattern_chance(np.ones(7)) == pytest.approx(
        2 * stats.t.sf(abs(sizes.sum()) / correlations.sum() ** 0.5, 9)
    )
    assert misses.scatter_chance() == pytest.approx(stats.f.sf(sizes @ np.linalg.inv(correlations) @ sizes / 7, 7, 9))


if __name__ == "__main__":
    for name, world in WORLDS.items():
        for fitted, new in ((15, 3), (15, 50), (40, 10), (500, 500)):
            rates = drift_rates(world, fitted, new, MOVES.values(), trials=1000)
            print(
                name, fitted, new, *(f"{move}: {rate:.1%}" for move, rate in zip(MOVES, rates, strict=True)), sep=" | "
            )
