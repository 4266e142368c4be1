"""A workbook's first sheet, recalculated by LibreOffice with new inputs, answers as the model does."""

import numpy as np
import pytest

import costline
from tests.reports.catalogue import ITEMS, KINDS, RARE_ITEMS
from tests.reports.excel.spreadsheets import named, problems, recalculated, typed_into

FIELDS = {
    "estimate": "estimate",
    "item_median": "median",
    "item_lower": "lower",
    "item_upper": "upper",
    "line_lower": "mean_lower",
    "line_upper": "mean_upper",
    "lot_total": "lot_total",
}
ITEM = ITEMS[0][0]
# The list of items shares these checks, and its tests try every one. Here is one for each kind of cell.
MISTAKES = [
    ("linear", "mass", None, "Enter a value"),
    ("categories only", "site", "space", "Choose from the list"),
    ("dates and booleans", "started", "soon", "Enter a date"),
    ("weights", "trust", 0, "Must be above zero"),
    ("cumulative curve", "last", 0.5, "Units are whole, from 1"),
]
# The list gives every kind every item. A file takes one here, so the kinds take turns, and some reach a rare branch.
TURNS = [(kind, number % len(ITEMS)) for number, kind in enumerate(KINDS)]
CASES = list(dict.fromkeys([*TURNS, ("collinear", 2), ("power zmpe", 2), ("linear mupe", 1), ("ridge", 0)]))


@pytest.fixture(scope="module")
def extremes():
    """Models whose degrees of freedom have a fraction, and are very few or very many."""
    fitted = {}
    for rows in (3, 5_000):
        x = np.arange(rows) / rows
        columns = {"x": x.tolist(), "y": (x + np.random.default_rng(0).normal(size=rows)).tolist()}
        fitted[rows] = costline.fit(columns, "y", ["x"], method={"name": "ridge", "l2": 0.5})
    return fitted


@pytest.fixture(scope="module")
def books(files, extremes, tmp_path_factory):
    typed = {(kind, number): typed_into(files[kind], *ITEMS[number]) for kind, number in CASES}
    typed |= {title: typed_into(files[kind], ITEM | rare) for title, (kind, rare) in RARE_ITEMS.items()}
    typed |= {(kind, name, value): typed_into(files[kind], ITEM | {name: value}) for kind, name, value, _ in MISTAKES}
    typed |= {("extreme", rows): typed_into(one.workbook(), {"x": 0.3}, 0.99) for rows, one in extremes.items()}
    typed["level of 80"] = typed_into(files["linear"], ITEM, 80)
    typed["overflow"] = typed_into(files["smearing"], ITEM | {"mass": 1e9})
    return recalculated(typed, tmp_path_factory.mktemp("recalculated"))


def assert_agrees(book, model, item, level):
    [expected] = model.predict([item], level=level)
    # A probability has one interval and no separate median.
    fields = ["estimate", "item_lower", "item_upper"] if "class" in expected else FIELDS
    wanted = {name: expected[FIELDS[name]] for name in fields if expected.get(FIELDS[name]) is not None}
    assert {name: named(book, name).value for name in FIELDS if name in book.defined_names} == pytest.approx(
        wanted, rel=1e-9, abs=0
    )
    assert named(book, "extrapolation").value.startswith("yes") == expected["extrapolation"]
    if "class" in expected:
        assert named(book, "likelier_class").value == str(expected["class"]).lower()


@pytest.mark.parametrize(("kind", "number"), CASES)
def test_the_formulas_agree_with_the_model(models, books, kind, number):
    assert_agrees(books[kind, number], models[kind], *ITEMS[number])


@pytest.mark.parametrize("title", RARE_ITEMS)
def test_a_rare_item_agrees_with_the_model(models, books, title):
    kind, rare = RARE_ITEMS[title]
    assert_agrees(books[title], models[kind], ITEM | rare, 0.8)


def test_the_rare_items_are_what_they_claim(models, books):
    def value(title, name):
        return named(books[title], name).value

    for title in "under a line's floor", "under a root's floor":
        assert value(title, "fitted_line") < value(title, "line_floor")
        assert value(title, "estimate") == pytest.approx(models[RARE_ITEMS[title][0]].document.details.floor, rel=1e-12)
    assert value("larger than any estimate seen", "estimate") > value("larger than any estimate seen", "largest_size")
    for title in "a pooled level never seen", "a rating that no row had", "a far later lot":
        assert value(title, "extrapolation") == "yes: outside a valid range"
    assert value("the next lot", "extrapolation") == value("the next lot, at a rate", "extrapolation") == "no"


def test_the_items_reach_the_rare_branches(books):
    assert named(books["collinear", 2], "extrapolation").value == "yes: an unusual combination"
    assert named(books["power zmpe", 2], "item_scale").value ** 2 > 2
    below_zero = named(books["linear mupe", 1], "estimate")
    assert below_zero.value < 0
    assert below_zero.offset(column=1).value.startswith("Below zero")


def test_fractional_degrees_of_freedom_are_kept(extremes, books):
    for rows, model in extremes.items():
        assert_agrees(books["extreme", rows], model, {"x": 0.3}, 0.99)
    assert named(books["extreme", 5_000], "freedom").value % 1 > 0.1
    assert named(books["ridge", 0], "freedom").value % 1 > 0


def results(book):
    return {named(book, name).value for name in [*FIELDS, "extrapolation"] if name in book.defined_names}


@pytest.mark.parametrize(("kind", "name", "value", "message"), MISTAKES)
def test_a_bad_input_gives_a_message_and_no_number(books, kind, name, value, message):
    book = books[kind, name, value]
    assert problems(book) == {name: message}
    assert results(book) == {"Check the inputs"}


def test_a_bad_level_stops_only_the_intervals(books):
    book = books["level of 80"]
    assert named(book, "estimate").value == named(books["linear", 0], "estimate").value
    assert named(book, "item_lower").value == named(book, "line_upper").value == "Check the level"


def test_an_overflow_says_so(books):
    assert results(books["overflow"]) == {"Too large to compute", "yes: outside a valid range"}
