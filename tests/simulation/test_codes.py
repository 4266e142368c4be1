"""An element's code: it gives the tree, tells repeated names apart, and moves no figure."""

import pytest

import costline

RANGE = {"distribution": "triangular", "low": 9, "mode": 10, "high": 20}


def phases(first="1", second="2", *more):
    return [
        {"code": first, "name": "Development"},
        {"code": f"{first}.1", "name": "Management", "cost": RANGE},
        {"code": second, "name": "Production"},
        {"code": f"{second}.1", "name": "Management", "cost": RANGE, "times": 2},
        *more,
    ]


@pytest.mark.parametrize(
    ("codes", "parents"),
    [
        ("1 1.1 1.10 1.1.1", [None, "1", "1", "1.1"]),
        ("1.0 1.1 2.0 2.3.1", [None, "1.0", None, "2.0"]),
        ("2000 2100 2110 2210", [None, "2000", "2100", "2000"]),
        ("9 10 11 12", [None] * 4),
        ("001 010 011 012", [None] * 4),
    ],
)
def test_codes_give_the_tree(codes, parents):
    elements = [{"code": code, "name": f"E{code}", "cost": None if code in parents else 1} for code in codes.split()]
    found = costline.estimate({"elements": elements}).elements
    assert [one.parent for one in found] == [parent and f"E{parent}" for parent in parents]


def test_a_formula_a_parent_and_a_correlation_may_use_a_code():
    fee = {"name": "Fee", "parent": "2", "cost": "0.1 * [2.1] + 2 * [1]"}
    pairs = [{"between": ["1.1", "2.1"], "value": 1}]
    budget = costline.estimate({"elements": phases("1", "2", fee), "correlations": pairs})
    assert [one.point for one in budget.elements] == [10, 10, 42, 20, 22]
    assert budget.total.sd == pytest.approx(5.2 * budget.elements[1].sd)
    assert [one.name for one in budget.drivers] == ["1.1 Management", "2.1 Management"]
    assert "2.1 Management" in budget.report()


def test_renumbering_moves_no_figure_and_namesakes_are_drawn_apart():
    twin = {"name": "Management", "cost": RANGE}
    one, other = (
        costline.estimate({"elements": phases(*codes, {**twin, "code": codes[0] + ".2"})}, correlation=0)
        for codes in (("1", "2"), ("7", "3"))
    )
    assert one.total == other.total
    assert one.total.sd == pytest.approx(6**0.5 * one.elements[1].sd, rel=0.02)


@pytest.mark.parametrize(
    ("extra", "field"),
    [
        ({"name": "Fee", "cost": "0.1 * Management"}, "cost"),
        ({"name": "Fee", "cost": "0.1 * (1.1 + 2.1)"}, "cost"),
        ({"name": "Fee", "cost": 1, "parent": "Management"}, "parent"),
        ({"name": "Fee", "cost": 1, "code": "2.0"}, "code"),
    ],
)
def test_what_could_mean_two_things_is_refused(extra, field):
    with pytest.raises(costline.Refusal) as caught:
        costline.estimate({"elements": phases("1", "2", extra)})
    assert caught.value.field == f"elements.4.{field}"
