"""Stepwise and best subsets against brute force."""

from itertools import combinations

import numpy as np
import pytest

from costline.estimation.numerics import subset_tree
from tests.estimation import oracles
from tests.estimation.driver import LOO, NO_FOLDS, close, codes, read, rmse, take
from tests.estimation.samples import correlated, indicators, projects, with_ones

DIRECTIONS = ["forward", "backward", "both"]


class Search:
    """`blocks` holds each predictor's columns. A name such as `a:b` needs `a` and `b`."""

    def __init__(self, blocks, y, weights=None):
        self.blocks, self.y, self.weights = blocks, y, np.ones(len(y)) if weights is None else weights

    def design(self, names):
        return np.column_stack([np.ones(len(self.y)), *(self.blocks[name] for name in self.blocks if name in names)])

    def coefficients(self, names):
        return oracles.least_squares(self.design(names), self.y, self.weights)

    def rss(self, names):
        return self.weights @ (self.y - self.design(names) @ self.coefficients(names)) ** 2

    def score(self, names, criterion):
        rows, used, rss = len(self.y), self.design(names).shape[1], self.rss(names)
        if criterion == "cp":
            return rss / self.rss(self.blocks) * (rows - self.design(self.blocks).shape[1]) + 2 * used
        if criterion == "adj_r2":
            return rss / (rows - used)
        return rows * np.log(rss) + used * (2 if criterion == "aic" else np.log(rows))

    def allowed(self, names):
        return all(part in names for name in names for part in name.split(":"))

    def subsets(self, most=None):
        sizes = range((len(self.blocks) if most is None else most) + 1)
        return [set(names) for size in sizes for names in combinations(self.blocks, size) if self.allowed(names)]

    def best(self, criterion, most=None):
        return min(self.subsets(most), key=lambda names: self.score(names, criterion))

    def stepwise(self, direction, criterion):
        names = set(self.blocks) if direction == "backward" else set()
        while True:
            movable = {"forward": set(self.blocks) - names, "backward": names, "both": self.blocks}[direction]
            moves = [names, *filter(self.allowed, (names ^ {name} for name in movable))]
            if (best := min(moves, key=lambda move: self.score(move, criterion))) == names:
                return names
            names = best

    def held_out(self, choose):
        """Leave-one-out predictions of whatever `choose` picks from the other rows."""
        line = []
        for row in range(len(self.y)):
            others = np.arange(len(self.y)) != row
            fold = Search(take(self.blocks, others), self.y[others])
            names = choose(fold)
            line.append(self.design(names)[row] @ fold.coefficients(names))
        return np.array(line)

    def check(self, model, names):
        assert set(model["details"]["selected"]) == names
        close(model.column(), self.coefficients(names), 1e-7)


def numeric(rows, width, correlation=0.7, seed=0):
    columns, names = correlated(rows, width, correlation, seed)
    return columns, names, Search({name: columns[name] for name in names}, columns["y"])


def structured(seed, weighted):
    """A category, a quadratic, and an interaction that matters more than its parts."""
    columns = projects(36, seed)
    power, speed, mass = columns["power"], columns["speed"], columns["mass"]
    columns["y"] = columns["y"] + 0.4 * (power - power.mean()) * (speed - speed.mean())
    predictors = ["site", {"column": "mass", "polynomial": 2}, "power", "speed", "new"]
    blocks = {"site": indicators(columns["site"]), "mass": np.column_stack([mass, mass**2])}
    blocks |= {"power": power, "speed": speed, "new": columns["new"], "power:speed": power * speed}
    search = Search(blocks, columns["y"], columns["w"] if weighted else None)
    return columns, [*predictors, {"interaction": ["power", "speed"]}], search


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", ["numeric", "structured"])
def test_stepwise(shape, seed):
    weights = "w" if shape == "structured" and seed else None
    columns, predictors, search = numeric(22, 9, seed=seed) if shape == "numeric" else structured(seed, weights)
    dataset = read(columns)
    for direction in DIRECTIONS:
        for criterion in ("aic", "bic"):
            method = {"name": "stepwise", "direction": direction, "criterion": criterion}
            search.check(dataset.fit(predictors, method=method, weights=weights), search.stepwise(direction, criterion))


def test_both_ways_drops_a_predictor_that_later_ones_explain():
    a, b, blur, noise = np.random.default_rng(0).normal(size=(4, 40))
    blocks = {"proxy": a + b + 0.4 * blur, "a": a, "b": b}
    search = Search(blocks, a + b + 0.05 * noise)
    model = read(blocks | {"y": search.y}).fit(list(blocks), method={"name": "stepwise", "criterion": "bic"})
    search.check(model, {"a", "b"})
    steps = [(step["action"], step["predictor"]) for step in model["details"]["steps"]]
    assert (steps[0], steps[-1]) == (("add", "proxy"), ("remove", "proxy"))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", ["numeric", "structured"])
def test_best_subsets(shape, seed):
    weights = "w" if shape == "structured" and seed else None
    columns, predictors, search = numeric(18, 7, seed=seed) if shape == "numeric" else structured(seed, weights)
    dataset = read(columns)
    for criterion, most in [("bic", None), ("aic", None), ("cp", None), ("adj_r2", None), ("aic", 2), ("cp", 3)]:
        method = {"name": "best_subsets", "criterion": criterion, "max_size": most}
        search.check(dataset.fit(predictors, method=method, weights=weights), search.best(criterion, most))


def test_the_best_model_of_each_size_is_listed():
    columns, names, search = numeric(25, 10, 0.9)
    sizes = read(columns).fit(names, method="best_subsets")["details"]["sizes"]
    ranked = sorted(search.subsets(), key=search.rss)
    best = [next(subset for subset in ranked if len(subset) == size) for size in range(11)]
    assert [set(entry["predictors"]) for entry in sizes] == best
    close([entry["r2"] for entry in sizes], [1 - search.rss(subset) / search.rss(()) for subset in best], atol=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_bounds_prune_no_best_model_among_near_twins_and_categories(monkeypatch, seed):
    columns, names, search = numeric(45, 8, 0.99, seed)
    for levels in (3, 3, 5):
        name = f"kind{len(names)}"
        columns[name] = np.random.default_rng([seed, len(names)]).permutation(np.resize(list("abcde"[:levels]), 45))
        names, search.blocks[name] = [*names, name], indicators(columns[name])
    chosen = search.best("bic")
    fits = [(search.design(subset).shape[1] - 1, search.rss(subset)) for subset in search.subsets()]
    best = [1 - min(rss for terms, rss in fits if terms <= size) / search.rss(()) for size in range(17)]
    for waiting in (subset_tree._WAITING, 0):
        monkeypatch.setattr(subset_tree, "_WAITING", waiting)
        model = read(columns).fit(names, method="best_subsets")
        search.check(model, chosen)
        listed = model["details"]["sizes"]
        close([max(one["r2"] for one in listed if one["terms"] <= size) for size in range(17)], best, atol=1e-11)


def test_more_predictors_than_rows():
    columns, names, search = numeric(12, 16)
    dataset = read(columns)
    search.check(dataset.fit(names, method={"name": "best_subsets", "max_size": 3}), search.best("bic", 3))
    first = dataset.fit(names, method={"name": "stepwise", "direction": "forward"})["details"]["steps"][0]
    assert first["predictor"] == min(names, key=lambda name: search.rss({name}))
    dataset.refusal("too_few_rows", names, method={"name": "stepwise", "direction": "backward"})


@pytest.mark.parametrize("direction", [*DIRECTIONS, None])
def test_selection_is_redone_in_each_fold(direction):
    columns, names, search = numeric(14, 5)
    method = {"name": "stepwise", "direction": direction} if direction else "best_subsets"
    model = read(columns).fit(names, method=method, validation=LOO)
    unseen = search.held_out(lambda fold: fold.stepwise(direction, "aic") if direction else fold.best("bic"))
    close(model["metrics"]["cv"]["rmse"], rmse(search.y, unseen), 1e-7)


def walked_to(direction, size):
    def choose(search):
        if direction is None:
            return min(search.subsets(size), key=search.rss)
        names = set(search.blocks) if direction == "backward" else set()
        while len(names) != size:
            movable = names if direction == "backward" else set(search.blocks) - names
            names = min((names ^ {name} for name in movable), key=search.rss)
        return names

    return choose


@pytest.mark.parametrize("direction", ["forward", "backward", None])
def test_the_cv_criterion_picks_the_size_on_unseen_rows(direction):
    columns, names, search = numeric(14, 4)
    method = {"name": "stepwise", "direction": direction} if direction else {"name": "best_subsets"}
    model = read(columns).fit(names, method=method | {"criterion": "cv"}, validation=LOO)
    errors = [rmse(search.y, search.held_out(walked_to(direction, size))) ** 2 for size in range(5)]
    close([point["cv_mse"] for point in model["details"]["path"]], errors, 1e-7)
    search.check(model, walked_to(direction, int(np.argmin(errors)))(search))


@pytest.mark.parametrize("method", ["stepwise", "best_subsets"])
def test_a_selected_model_claims_no_p_values_and_needs_only_its_own_inputs(method):
    columns, names, _ = numeric(40, 6)
    model = read(columns).fit(names, method=method, validation=NO_FOLDS)
    kept = model["details"]["selected"]
    assert model.terms == ["intercept", *kept] and len(kept) < 6
    assert np.isnan(model.column("p_value")).all() and "post_selection" in codes(model)
    inputs = {name: columns[name] for name in kept}
    close(model.estimates(inputs), with_ones(*inputs.values()) @ model.column())


@pytest.mark.parametrize("method", ["stepwise", "best_subsets"])
def test_nothing_worth_selecting_leaves_the_mean(method):
    model = read({"x": [1, 2, 3, 4, 5, 6], "y": [5, 9, 7, 7, 9, 5]}).fit(["x"], method=method)
    assert (model["details"]["selected"], model.terms) == ([], ["intercept"])
    close(model.estimates({"x": [2]}), [7])
