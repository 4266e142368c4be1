"""`explain`: how each input moves an estimate from the typical item's."""

import re
from itertools import permutations

import numpy as np
import pytest

from costline import Limits
from tests.estimation.catalogue import CASES
from tests.estimation.driver import close, listed, publish, read, refused, take
from tests.estimation.explaining import combined, explained
from tests.estimation.samples import projects

NEUTRAL = {"sum": 0, "product": 1}
# A penalty or a number of components changes only the coefficients, so the linear and power forms stand for the rest.
SHAPES = [case for case in CASES if not case.tuned and not re.match("(.*_root|weighted exponential) given", case.name)]


def as_rows(columns):
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*listed(columns).values(), strict=True)]


@pytest.mark.parametrize("case", SHAPES, ids=lambda case: case.name)
def test_contributions_make_up_the_estimate_and_are_neutral_at_the_typical_value(case):
    model, rows = case.model, as_rows(take(case.columns(seed=1), range(6)))
    answer = explained(model, *rows)
    close(list(map(combined, answer["predictions"])), [row["estimate"] for row in answer["predictions"]], rtol=1e-12)

    typical = answer["typical_inputs"]
    alone = [name for name in typical if name in answer["predictions"][0]["contributions"]]
    itself, *others = explained(model, typical, *(rows[0] | {name: typical[name]} for name in alone))["predictions"]
    close(itself["estimate"], itself["typical_estimate"], rtol=1e-12)
    assert set(itself["contributions"].values()) == {NEUTRAL[itself["combine"]]}
    assert all(row["contributions"][name] == NEUTRAL[row["combine"]] for name, row in zip(alone, others, strict=True))


def test_the_typical_item_has_the_medians_and_commonest_category_of_the_rows_fitted():
    columns = {"y": [3, 9, 4, 8, 20, 7, 99], "x": [1, 7, 2, 5, 90, 4, 500], "kind": list("abbabba")}
    model = read(columns).fit(["x", "kind"], exclude=[{"row": 6}, {"row": 7}])
    assert explained(model, {"x": 3, "kind": "a"})["typical_inputs"] == {"x": 5, "kind": "b"}


def test_a_power_law_multiplies_by_each_ratio_to_its_exponent():
    model = read(projects(32)).fit(["mass", "power"], form="power")
    answer = explained(model, {"mass": 70, "power": 9})
    typical, (row,) = answer["typical_inputs"], answer["predictions"]
    assert row["combine"] == "product"
    ratios = np.array([70 / typical["mass"], 9 / typical["power"]])
    close(list(row["contributions"].values()), ratios ** model.column()[1:])


def test_an_interaction_is_shared_as_the_average_over_every_order_of_the_inputs():
    item = {"mass": 70, "power": 9, "speed": 3}
    model = read(projects(32)).fit([*item, {"interaction": ["mass", "power"]}, {"interaction": list(item)}])
    answer = explained(model, item)
    gains = {name: [] for name in item}
    for order in permutations(item):
        steps = [answer["typical_inputs"] | {name: item[name] for name in order[:count]} for count in range(4)]
        estimates = [row["estimate"] for row in model.predict_rows(steps)]
        for name, gain in zip(order, np.diff(estimates), strict=True):
            gains[name].append(gain)
    close(list(answer["predictions"][0]["contributions"].values()), [np.mean(gains[name]) for name in item])


@pytest.mark.parametrize("form", ["square_root", "triad"])
def test_the_order_of_the_predictors_does_not_matter(form):
    dataset, item = read(projects(32, noise=0.05)), {"mass": 70, "power": 9}
    one, other = (explained(dataset.fit(list(order), form=form), item) for order in permutations(item))
    assert one["predictions"][0]["contributions"] == pytest.approx(other["predictions"][0]["contributions"], rel=1e-5)


def test_inputs_that_cancel_exactly_still_show_what_each_does():
    terms = [{"column": name, "estimate": 0.5, "range": [1, 7]} for name in "ab"]
    model = publish(form="triad", intercept={"estimate": 10}, scale={"estimate": 3}, terms=terms)
    (row,) = explained(model, {"a": 16, "b": 1})["predictions"]
    # The power term stays at 3 * 2 * 2, and each input moves its log by half of ln 4.
    close(list(row["contributions"].values()), [12 * np.log(2), -12 * np.log(2)], rtol=1e-7)


def test_an_estimate_held_at_its_floor_is_explained_down_to_the_floor():
    columns = {"x": np.arange(10.0, 22), "y": (np.arange(10.0, 22) - 8 + np.resize([0.1, -0.1], 12)) ** 2}
    model = read(columns).fit([{"column": "x", "transform": "none"}], form="square_root")
    low, lower = explained(model, {"x": 3}, {"x": -40})["predictions"]
    close([low["contributions"]["x"], lower["contributions"]["x"]], low["estimate"] - low["typical_estimate"])


def test_a_pooled_level_never_seen_undoes_the_typical_level():
    model = read(projects(32)).fit(["mass", {"column": "site", "pool": True}], form="power")
    answer = explained(model, {"mass": 70, "site": "moon"})
    effect = model.column()[model.terms.index(f"site[{answer['typical_inputs']['site']}]")]
    close(answer["predictions"][0]["contributions"]["site"], np.exp(-effect))


def test_a_published_equation_starts_from_its_center_its_range_or_else_where_a_term_vanishes():
    terms = [
        {"column": "centred", "estimate": 0.5, "center": 900},
        {"column": "ranged", "estimate": 1, "range": [2, 6]},
        {"column": "bare", "estimate": 2},
        {"column": "plain", "estimate": np.log(3), "transform": "none"},
    ]
    model = publish(form="power", multiplier={"estimate": 5}, terms=terms)
    answer = explained(model, {"centred": 3600, "ranged": 2, "bare": 3, "plain": 1})
    assert answer["typical_inputs"] == {"centred": 900, "ranged": 4, "bare": 1, "plain": 0}
    close(list(answer["predictions"][0]["contributions"].values()), [2, 0.5, 9, 3])


def test_a_published_curve_explains_a_lot_from_the_first_unit():
    lots = {"first_unit": "from", "last_unit": "until"}
    model = publish(form="unit_curve", multiplier={"estimate": 50}, lots=lots, learning={"estimate": np.log2(0.8)})
    (row,) = explained(model, {"from": 4, "until": 4})["predictions"]
    assert (row["typical_estimate"], row["contributions"]) == (
        pytest.approx(50),
        pytest.approx({"from to until": 0.64}),
    )


def test_a_model_of_no_inputs_has_nothing_to_explain():
    rows = explained(read({"y": [1, 2, 6]}).fit([]), {}, {})["predictions"]
    assert [(row["typical_estimate"], row["contributions"]) for row in rows] == [(pytest.approx(3), {})] * 2


def test_contributions_count_toward_the_limit_on_an_answer():
    model = read({"x": [1, 2, 3, 4, 5], "y": [12, 19, 33, 38, 52]}, limits=Limits(max_answer_cells=19)).fit(["x"])
    rows = [{"x": 1}, {"x": 2}]
    assert len(model.predict_rows(rows)) == 2
    assert "20 cells in the answer" in refused("too_large", model.predict_rows, rows, explain=True)


def test_an_equation_that_vanishes_at_its_baseline_asks_for_a_center():
    model = publish(form="exponential", intercept={"estimate": -1000}, terms=[{"column": "year", "estimate": 0.5}])
    assert "center" in refused("invalid_request", model.predict_rows, [{"year": 2004}], explain=True)
