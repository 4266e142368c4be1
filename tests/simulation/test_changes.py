"""From one estimate to another, a cause at a time."""

import re
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

import costline
from costline.limits import DEFAULT_LIMITS
from costline.simulation.changes import Worked, changes_between
from costline.specs.estimates import EstimateSpec
from tests.simulation.asking import close, normal, published, triangular
from tests.simulation.generated import INDEX, WAYS, generated, written

WORKS = {"name": "Works", "cost": triangular(80, 100, 170)}


def fixed(name, cost, **more):
    return {"name": name, "cost": cost, **more}


def between(old, new, **shared):
    """Each is a request, or its elements."""
    before, after = (
        costline.estimate(one if isinstance(one, dict) else {"elements": one}, trials=1000, **shared)
        for one in (old, new)
    )
    changes = after.changes(before)
    assert (changes.before, changes.after) == (before.total.funded, after.total.funded)
    close(changes.before + sum(step.change for step in changes.steps), changes.after)
    close(
        sum(one.before.mean for one in changes.elements if one.before),
        changes.conversion * sum(one.mean for one in before.elements),
    )
    assert [one.name for one in after.elements if one.name not in {row.name for row in changes.elements}] == []
    return changes


def moves(changes):
    return pytest.approx({"+".join([step.cause, *step.shared_with]): step.change for step in changes.steps}, abs=1e-7)


def copied(project):
    """Its models and index stay the same objects."""
    elements = [deepcopy(one, {id(one.get("model")): one.get("model")}) for one in project["elements"]]
    return project | {"elements": elements}


def project_of(seed, groups=2):
    project, random = generated(seed), np.random.default_rng(seed)
    return written(project, list(random.choice(WAYS, len(project.parts))), groups)


@pytest.mark.parametrize("seed", range(6))
def test_an_unchanged_request_has_no_steps_in_any_order(seed):
    project = project_of(seed)

    changes = between(project, project | {"elements": project["elements"][::-1], "name": "Again", "percentiles": [5]})

    assert (changes.steps, changes.chance_cheaper) == ([], 0)


@pytest.mark.parametrize("seed", range(6))
def test_each_known_change_lands_on_its_own_cause(seed):
    old = project_of(seed)
    new = copied(old)
    old["elements"] += [
        fixed("Rent", 10),
        fixed("Gone", 3),
        {"name": "Hull", "model": published(2), "inputs": {"x": 9}},
    ]
    new["elements"] += [
        fixed("Rent", 35),
        fixed("Dock", 43),
        {"name": "Hull", "model": published(3), "inputs": {"x": 9}},
    ]
    reseeded = (
        costline.estimate(new, trials=1000, seed=99).total.funded - costline.estimate(new, trials=1000).total.funded
    )

    changes = between(old, new | {"seed": 99})

    assert moves(changes) == {"scope": 40, "models": 9, "inputs": 25} | ({"settings": reseeded} if reseeded else {})
    assert [sorted(step.names) for step in changes.steps[:3]] == [["Dock", "Gone"], ["Hull"], ["Rent"]]


@pytest.mark.parametrize("seed", range(10))
def test_the_steps_between_any_two_projects_add_up(seed):
    changes = between(project_of(seed, groups=seed % 3), project_of(seed + 50, groups=seed % 2))

    assert "method" not in {cause for step in changes.steps for cause in (step.cause, *step.shared_with)}


def test_a_renumbering_is_no_change():
    def numbered(first, second):
        return [
            {"code": first, "name": "Design"},
            WORKS | {"code": f"{first}.1"},
            fixed("Management", f"=0.1 * [{first}.1]", code=f"{first}.2"),
            {"code": second, "name": "Build"},
            fixed("Hull", normal(500, 50), code=f"{second}.1"),
            fixed("Management", triangular(1, 2, 9), code=f"{second}.2"),
        ]

    assert between(numbered("1", "2"), numbered("2", "1")).steps == []
    assert moves(between(numbered("1", "2"), [*numbered("2", "1"), fixed("Dock", 7, code="3")])) == {"scope": 7}


def test_an_element_is_kept_when_its_name_starts_to_repeat():
    old = [{"code": "1", "name": "Design"}, fixed("Management", 5, code="1.1")]
    new = [*old, {"code": "2", "name": "Build"}, fixed("Management", 8, code="2.1")]

    assert [(one.code, one.change) for one in between(old, new).elements] == [
        ("1", 0),
        ("1.1", 0),
        ("2", 8),
        ("2.1", 8),
    ]


def test_another_name_with_another_cost_is_another_element():
    changes = between([WORKS, fixed("Fee", 10)], [WORKS, fixed("Charge", 12)])

    assert moves(changes) == {"scope": 2}
    assert [(one.name, bool(one.before), bool(one.after)) for one in changes.elements[1:]] == [
        ("Charge", False, True),
        ("Fee", True, False),
    ]


def named(group, works, fee, rent=10):
    return [
        {"name": group},
        WORKS | {"name": works, "parent": group},
        fixed(fee, f"0.1 * {works}"),
        fixed("Rent", rent),
    ]


def test_elements_that_are_only_renamed_stay_themselves():
    changes = between(named("Build", "Works", "Fee"), named("Make", "Civils", "Charge", rent=11))

    assert [(one.name, one.before.point, one.after.point) for one in changes.elements] == [
        ("Make", 100, 100),
        ("Civils", 100, 100),
        ("Charge", 10, 10),
        ("Rent", 10, 11),
    ]
    assert moves(changes) == {"scope": 0, "inputs": 1}
    assert changes.steps[0].names == ["Make (was Build)", "Civils (was Works)", "Charge (was Fee)"]
    # It costs one more in every trial.
    assert changes.chance_cheaper == 0


def test_the_new_draws_of_a_renamed_element_are_no_change_of_scope():
    mast = fixed("Mast", triangular(10, 20, 90))

    changes = between([WORKS, mast], [WORKS, mast | {"name": "Spar"}])

    assert moves(changes) == {"scope": 0, "settings": changes.after - changes.before}


def test_a_renamed_parent_is_known_by_its_children():
    old, new = ([{"name": name}, fixed("Hull", cost, parent=name)] for name, cost in (("Ship", 5), ("Boat", 7)))

    assert [(one.name, one.change) for one in between(old, new).elements] == [("Boat", 2), ("Hull", 2)]


def test_a_report_shows_a_change_to_the_decimals_of_the_figures_beside_it():
    old, new = (
        costline.estimate({"elements": [fixed("A", 2000 + more), fixed("B", "A * 0.1"), fixed("C", 3 + more)]})
        for more in (0, 0.5202)
    )

    rows = re.findall(r'<td class="n">([^<]*)</td><td>(?:Inputs)?</td>', new.report(before=old))

    assert rows == ["+1", "", "+0.520", "+1"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        # A formula reads a new element.
        ([fixed("Fee", 1)], [fixed("Dock", 40), fixed("Fee", "0.1 * Dock")], {"scope": 40, "inputs": 3}),
        # It read one that has gone.
        ([fixed("Dock", 40), fixed("Fee", "0.1 * Dock")], [fixed("Fee", 1)], {"scope+inputs": -43, "inputs": 0}),
        # An element is broken down.
        ([fixed("A", 10)], [{"name": "A"}, fixed("B", 4, parent="A"), fixed("C", 9, parent="A")], {"scope": 3}),
        # A parent and its child change places.
        ([{"name": "A"}, fixed("B", 4, parent="A")], [{"name": "B"}, fixed("A", 6, parent="B")], {"scope": 2}),
        # One moves under a quantity.
        (
            [{"name": "A", "times": 3}, fixed("B", 4, parent="A"), fixed("C", 5)],
            [{"name": "A", "times": 3}, fixed("B", 4, parent="A"), fixed("C", 5, parent="A")],
            {"scope": 10},
        ),
        # One moves under what it read.
        (
            [{"name": "A"}, fixed("B", 40, parent="A"), fixed("C", "0.1 * A")],
            [{"name": "A"}, fixed("B", 40, parent="A"), fixed("C", "0.2 * B", parent="A")],
            {"scope+inputs": 4, "inputs": 0},
        ),
        # A quote gives way to a model.
        (
            [fixed("A", 90)],
            [{"name": "A", "model": published(2), "inputs": {"x": 5}, "times": 10}],
            {"models+inputs": 10},
        ),
    ],
)
def test_only_what_cannot_be_separated_shares_a_step(old, new, expected):
    changes = between([*old, WORKS, fixed("Rent", 10)], [*new, WORKS, fixed("Rent", 35)])

    assert moves(changes) == expected | {"inputs": expected.get("inputs", 0) + 25}


def test_a_new_input_of_a_model_comes_with_the_model():
    terms = [{"column": "x", "estimate": 2}, {"column": "speed", "estimate": 1}]
    wider = costline.from_equation("y", intercept={"estimate": 0}, terms=terms)
    old = {"elements": [{"name": "Hull", "model": published(2), "inputs": {"x": 100}}]}
    new = {"elements": [{"name": "Hull", "model": wider, "inputs": {"x": 110, "speed": "knots"}}]}

    assert moves(between(old, new | {"inputs": {"knots": 30}})) == {"models": 30, "inputs": 20}


@pytest.mark.parametrize("mast", [[], [fixed("Mast", 50)]])
def test_a_pair_goes_with_the_uncertainty_that_it_named(mast):
    old = {
        "elements": [WORKS, fixed("Mast", normal(50, 9))],
        "correlations": [{"between": ["Works", "Mast"], "value": 0.9}],
    }

    changes = between(old, [WORKS, *mast])

    assert moves(changes) == {"inputs" if mast else "scope": changes.after - changes.before}


def test_another_scale_is_money_and_nothing_else():
    old = {"unit": "USD K", "elements": [fixed("A", normal(9000, 500)), fixed("Gone", 2000), fixed("Rent", 10_000)]}
    new = {"unit": "USD M", "elements": [fixed("A", normal(9, 0.5)), fixed("Dock", 42), fixed("Rent", 35)]}

    changes = between(old, new)

    assert moves(changes) == {"money": -0.999 * changes.before, "scope": 40, "inputs+money": 25}
    assert changes.chance_cheaper == 0
    close([one.change for one in changes.elements], [0, 42, 25, -2], atol=1e-9)


def test_another_base_year_is_money():
    elements = [WORKS | {"base_year": 2020}]

    changes = between({"elements": elements}, {"elements": elements, "base_year": 2025, "index": INDEX})

    assert moves(changes) == {"money": changes.before * (1 / 0.8 - 1)}
    assert changes.chance_cheaper == 0


@pytest.mark.parametrize("money", [{"unit": "EUR M"}, {"base_year": 2020}])
def test_money_that_cannot_be_converted_is_refused(money):
    project = {"elements": [WORKS], "unit": "USD M", "base_year": 2025}

    with pytest.raises(costline.Refusal) as raised:
        between(project | money, project)

    assert raised.value.code == "mismatched_money"


def test_the_chance_of_being_cheaper_draws_a_shared_uncertainty_once():
    shared = fixed("Site", normal(1000, 300))
    old = costline.estimate({"elements": [shared, fixed("Buy", normal(100, 12))]}, correlation=0, seed=4)
    new = costline.estimate({"elements": [shared, fixed("Lease", normal(90, 16))]}, correlation=0)

    close(new.changes(old).chance_cheaper, norm.cdf(10 / 20), atol=0.015)


def test_present_values_are_at_one_rate():
    now = {"elements": [fixed("Buy", 100, spend={"start": 2026, "years": 1})], "discount_rate": 0.1}
    later = {"elements": [fixed("Buy", 105, spend={"start": 2028, "years": 1})], "discount_rate": 0.03}

    changes = between(now, later, base_year=2025)

    close([changes.earlier.present_value, changes.later.present_value], [100 / 1.03, 105 / 1.03**3])


def test_a_report_leaves_a_change_of_scale_out_of_its_waterfall():
    old = costline.estimate({"elements": [fixed("A", 9000), fixed("Gone", 2000)]}, unit="USD K")
    new = costline.estimate({"elements": [fixed("A", 9.5)]}, unit="USD M")

    report = new.report(before=old)

    assert "the budget is down by 1.500 USD M (13.6%), from 11.00 to 9.500" in report
    assert re.findall(r'<tr><td>([^<]+)</td><td class="n">([−+][^<]+)</td><td>', report) == [
        ("Scope", "−2.000"),
        ("Inputs and money", "+0.500"),
    ]


def test_a_request_that_only_an_earlier_release_accepted_shares_its_step_with_the_method():
    """In 0.2.0 a `times` converted a model's unit."""
    hull = {"name": "Hull", "model": "hull", "inputs": {"x": 5000}}
    models = {"hull": published(2, unit="USD K")}
    old, new = (
        costline.estimate({"elements": [hull | {"convert": 0.001}, *more]}, models, unit="USD M")._worked
        for more in ([], [fixed("Dock", 40)])
    )
    spec = EstimateSpec(elements=[hull | {"times": 0.001}], unit="USD M")
    old = Worked(old.costing.model_copy(update={"spec": spec, "method": 1}), replace(old.project, request=spec))

    forwards, backwards = changes_between(old, new, DEFAULT_LIMITS), changes_between(new, old, DEFAULT_LIMITS)

    assert (moves(forwards), forwards.chance_cheaper) == ({"inputs+method": 0, "scope": 40}, None)
    assert moves(backwards) == {"scope": -40}
