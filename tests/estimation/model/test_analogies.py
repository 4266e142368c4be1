"""The past projects nearest to a new one."""

import numpy as np
import pytest

from tests.estimation.catalogue import CASES
from tests.estimation.driver import close, codes, listed, publish, read, refused

# Least squares gives y = 1.1 + 9.9 x.
LINE = {"x": [1, 2, 3, 4, 5], "y": [12, 19, 33, 38, 52]}
NAMES = ["Ash", "Birch", "Cedar", "Dogwood", "Elm"]
SHAPES = ["pooled ols", "constrained mupe", "triad nls", "unit_curve ols", "square_root ols", "logistic"]


def ask(model, count=5, **inputs):
    return model.library.analogies(inputs, count=count).model_dump(mode="json")


def field(answer, name):
    return [item[name] for item in answer["items"]]


def test_on_a_line_each_project_keeps_its_miss_as_an_amount():
    answer = ask(read(LINE | {"name": NAMES}).fit(["x"]), 2, x=3.8)
    assert (field(answer, "label"), field(answer, "row")) == (["Dogwood", "Cedar"], [4, 3])
    assert (field(answer, "inputs"), field(answer, "actual")) == ([{"x": 4}, {"x": 3}], [38, 33])
    close(field(answer, "adjusted"), [38 - 0.2 * 9.9, 33 + 0.8 * 9.9])
    # Two of the five picked at random differ by 2, as a root mean square.
    close(field(answer, "distance"), [0.1, 0.4])


def test_on_a_power_law_it_keeps_its_miss_as_a_share_and_nearness_is_a_ratio():
    model = read({"x": [1, 10, 100, 1000], "y": [3, 11, 70, 290]}).fit(["x"], form="power")
    answer = ask(model, 1, x=40)
    close(field(answer, "adjusted"), [70 * 0.4 ** model.column()[1]])


def test_inputs_weigh_as_they_move_the_estimate_and_never_cancel():
    a, b, paint = np.array([[9, 1, 0], [5, 6, 90], [1, 9, 0], [7, 7, 0], [2, 2, 50], [8, 3, 70]]).T
    model = read({"a": a, "b": b, "paint": paint, "y": 10 * (a + b) + paint / 100}).fit(["a", "b", "paint"])
    # Rows 1 and 3 cost just what the item does, and have its paint.
    assert field(ask(model, 2, a=5, b=5, paint=0), "row") == [2, 4]


def test_the_far_side_of_a_peak_and_another_category_of_equal_cost_are_not_near():
    x = np.arange(11.0)
    curve = read({"x": x, "y": 40 - (x - 5) ** 2}).fit([{"column": "x", "polynomial": 2}])
    assert set(field(ask(curve, 3, x=1), "row")) == {1, 2, 3}
    x, kind = np.array([1, 6, 5, 9, 2, 8]), np.array(list("aabbcc"))
    levels = read({"x": x, "kind": kind, "y": x + 9 * (kind == "c")}).fit(["x", "kind"])
    assert field(ask(levels, 1, x=5, kind="a"), "inputs") == [{"x": 6, "kind": "a"}]


@pytest.mark.parametrize("case", [case for case in CASES if case.name in SHAPES], ids=lambda case: case.name)
def test_a_past_project_is_its_own_nearest_and_needs_no_adjusting(case):
    project = {name: cells[3] for name, cells in listed(case.columns()).items()}
    nearest, other = ask(case.model, 2, **project)["items"]
    assert (nearest["row"], nearest["distance"], nearest["actual"]) == (4, 0, project["y"])
    assert nearest["inputs"].items() <= project.items()
    assert nearest["adjusted"] == (None if case.is_logistic else pytest.approx(project["y"]))
    assert other["distance"] > 0


def test_only_the_rows_fitted_are_offered_and_a_far_item_is_warned_of():
    answer = ask(read(LINE).fit(["x"], exclude=[{"row": 5}]), 100, x=50)
    assert (field(answer, "row"), field(answer, "label")) == ([4, 3, 2, 1], [None] * 4)
    assert codes(answer) == {"extrapolation"}


def test_what_cannot_be_answered_is_refused():
    model = read(LINE).fit(["x"], form="power")
    published = publish(intercept={"estimate": 1}, terms=[{"column": "x", "estimate": 2}])
    assert "'x'" in refused("missing_value", ask, model, z=1)
    assert "'x'" in refused("non_positive_value", ask, model, x=0)
    assert "count" in refused("invalid_request", ask, model, 0, x=1)
    assert "published" in refused("invalid_request", ask, published, x=1)


def test_a_drop_in_the_latest_lots_is_not_taken_off_them_a_second_time():
    first = np.arange(1, 80, 10)
    costs = 100 * (first + 4.5) ** -0.2 * np.array([1, 1.01, 0.99, 1, 1.01, 0.99, 0.8, 0.8])
    data = read({"first": first.tolist(), "last": (first + 9).tolist(), "y": costs.tolist()})
    model = data.fit([], form="unit_curve", lots={"first_unit": "first", "last_unit": "last"})
    exponent = np.log2(model["details"]["learning_slope"])
    along_the_curve = (np.arange(81, 91) ** exponent).sum() / (np.arange(71, 81) ** exponent).sum()

    answer = ask(model, 1, first=81, last=90)

    assert field(answer, "row") == [8]
    close(field(answer, "adjusted"), [costs[-1] * along_the_curve])
