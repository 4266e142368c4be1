"""What holds of any project, tried on generated ones."""

import numpy as np
import pytest

import costline
from tests.simulation.asking import close
from tests.simulation.generated import LEVELS, WAYS, generated, written

pytestmark = pytest.mark.parametrize("seed", [*range(9), 63])


def figures(estimate):
    """Each element's and each year's, whatever their order."""
    parts = sorted((one for one in estimate.elements if one.name[0] != "g"), key=lambda one: one.name)
    of_parts = [figure for one in parts for figure in (one.point, one.mean, one.allocated)]
    return np.array([*estimate.total.curve, *of_parts, *(one.then_year for one in estimate.years)])


def test_order_and_grouping_change_nothing(seed):
    project, random = generated(seed), np.random.default_rng(seed)
    ways = random.choice(WAYS, len(project.parts)).tolist()
    request = written(project, ways, groups=3)
    request["elements"] = random.permutation(request["elements"]).tolist()
    request["inputs"] = dict(reversed(request["inputs"].items()))
    close(figures(costline.estimate(request)), figures(costline.estimate(written(project, ways))), 1e-6, 1e-7)


def test_a_certain_cost_moves_each_percentile_by_itself(seed):
    request = written(generated(seed))
    more = request | {"elements": [{"name": "Rent", "cost": 15}, *request["elements"]]}
    close(costline.estimate(more).total.curve, np.add(costline.estimate(request).total.curve, 15))


def test_the_money_of_a_quote_or_of_the_estimate_changes_nothing(seed):
    project, random = generated(seed), np.random.default_rng(seed)
    money = [(str(random.choice(["USD K", "USD M", "EUR M"])), int(random.choice([*LEVELS]))) for _ in project.parts]
    plain, quoted = costline.estimate(written(project)), written(project, money=money)
    close(figures(costline.estimate(quoted)), figures(plain), 1e-6, 1e-7)

    for element in quoted["elements"][:-1]:
        element |= {"base_year": element.get("base_year", 2025), "convert": 1000 * element.get("convert", 1)}
    other = costline.estimate(quoted, unit="USD K", base_year=2020)
    close(other.total.curve, np.multiply(plain.total.curve, 800), 1e-6)
    close([one.then_year for one in other.years], [1000 * one.then_year for one in plain.years], 1e-6, 1e-4)


def test_a_range_may_be_written_anywhere(seed):
    project, random = generated(seed), np.random.default_rng(seed)
    plain = costline.estimate(written(project)).total
    moved = costline.estimate(written(project, random.choice(WAYS, len(project.parts)).tolist())).total
    close([moved.point, moved.mean], [plain.point, plain.mean], 0.002)
    # These are other draws, so the curves may differ by a percentile, which on a step is a long way.
    assert (np.array(moved.curve[1:-1]) <= np.array(plain.curve[2:]) + 0.02 * plain.sd).all()
    assert (np.array(moved.curve[1:-1]) >= np.array(plain.curve[:-2]) - 0.02 * plain.sd).all()


@pytest.mark.parametrize("correlation", [0, 0.9])
def test_correlation_moves_no_mean(seed, correlation):
    project, random = generated(seed), np.random.default_rng(seed)
    request = written(project, random.choice(WAYS, len(project.parts)).tolist(), groups=2)
    means = {one.name: one.mean for one in costline.estimate(request, correlation=correlation).elements}
    expected = [project.mean_of(part) for part in project.parts]
    close([means[part.name] for part in project.parts], expected, 0.015)
    close(means["Fee"], project.fee * sum(expected), 0.002)


def test_every_figure_can_occur_and_the_parts_add_up(seed):
    project, random = generated(seed), np.random.default_rng(seed)
    estimate = costline.estimate(written(project, random.choice(WAYS, len(project.parts)).tolist(), groups=3))
    total, costs = estimate.total, {one.name: one for one in estimate.elements}
    for part in project.parts:
        (least, most), cost = project.limits_of(part), costs[part.name]
        assert all(least - 1e-9 <= one <= most + 1e-9 for one in (cost.allocated, *cost.percentiles.values()))
        assert not part.probability or all(one == 0 or one >= part.low - 1e-9 for one in cost.percentiles.values())
    for parent in {one.parent for one in estimate.elements}:
        under = [(one.point, one.mean, one.allocated) for one in estimate.elements if one.parent == parent]
        whole = costs.get(parent, total)
        close(np.sum(under, axis=0), [whole.point, whole.mean, whole.allocated if parent else total.funded], atol=1e-9)
    close(sum(one.constant for one in estimate.years), total.funded)
    assert min(one.constant for one in estimate.years) >= 0
    close(total.risk_reserve or 0, sum(costs[part.name].allocated for part in project.parts if part.probability))


@pytest.mark.parametrize("other", [{"unit": "USD K"}, {"unit": "$M"}, {"unit": "hours"}, {"base_year": 2020}])
def test_money_of_two_kinds_is_never_added_without_a_conversion(seed, other):
    project = generated(seed)
    request = written(project, groups=seed % 3) | {"index": None}
    request["elements"][seed % len(project.parts)] |= other
    with pytest.raises(costline.Refusal) as raised:
        costline.estimate(request)
    assert raised.value.code == "mismatched_money"
