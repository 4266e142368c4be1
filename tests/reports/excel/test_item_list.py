"""A workbook's list of items, recalculated by LibreOffice, answers as the model does."""

import pytest

from tests.reports.catalogue import HOSTILE, ITEMS, KINDS, items_for
from tests.reports.excel.spreadsheets import answers_in, listed_in, named, recalculated, values_of

ITEM = ITEMS[0][0]
WITHOUT_INPUTS = ["no predictors"]
# A kind of model, one input as typed, and the message beside it.
MISTAKES = [
    ("linear", "mass", None, "Enter a value"),
    ("linear", "mass", " ", "Enter a value"),
    ("linear", "mass", "12 kg", "Enter a number"),
    ("pls", "mass", 0, "Must be above zero"),
    ("pls", "power", -3, "Must be above zero"),
    ("transforms", "mass", -1, "Must not be below zero"),
    ("transforms", "power", 0, "Must not be zero"),
    ("fourth root", "power", -2, "Must be above -2"),
    ("constrained rating", "block", 4, "Choose from the list"),
    ("pooled", "site", None, "Enter a value"),
    ("categories only", "site", "space", "Choose from the list"),
    ("categories only", "site", "s*", "Choose from the list"),
    ("categories only", "site", None, "Enter a value"),
    ("dates and booleans", "crewed", "perhaps", "Choose yes or no"),
    ("dates and booleans", "started", 12, "Enter a date"),
    ("dates and booleans", "started", "soon", "Enter a date"),
    ("weights", "trust", 0, "Must be above zero"),
    ("weights", "trust", "high", "Must be above zero"),
    ("weight as a predictor", "trust", -1, "Must be above zero"),
    ("unit curve", "first", 0, "Units are whole, from 1"),
    ("unit curve", "last", 40.5, "Units are whole, from 1"),
    ("unit curve", "last", 2_000_000, "Too long a lot for a sheet"),
]
MISTAKEN = {kind: [one for one in MISTAKES if one[0] == kind] for kind, *_ in MISTAKES}
# The cell is formatted as text, so a number or a truth value gets there only by pasting or by a formula.
SPELLINGS = [("1", True), ("true", True), (1, True), (True, True), ("0", False), ("FALSE", False), (0, False)]
PERCENTILES = {"ridge": 0.1, "published percentage": 0.5, "linear": 80}


@pytest.fixture(scope="module")
def hostile_items(hostile):
    *numbers, category = hostile.model.document.inputs
    return [{known.name: 4.5 for known in numbers} | {category.name: level} for level in HOSTILE[:-1]]


@pytest.fixture(scope="module")
def books(models, files, hostile, hostile_items, tmp_path_factory):
    typed = {kind: listed_in(content, items_for(kind)) for kind, content in files.items()}
    for kind, mistakes in MISTAKEN.items():
        items = [ITEM | {name: value} for _, name, value, _ in mistakes]
        typed[kind, "mistakes"] = listed_in(files[kind], [ITEM, *items])
    typed |= {(kind, chance): listed_in(files[kind], [ITEM], chance) for kind, chance in PERCENTILES.items()}
    typed["hostile"] = listed_in(hostile.workbook(), hostile_items)
    whole = models["dates and booleans"].workbook()
    typed["whole"] = listed_in(whole, [{}] * 93 + [ITEM | {"crewed": spelling} for spelling, _ in SPELLINGS])
    typed["odd rows"] = listed_in(files["cumulative curve"], [{"Item": "only a name"}, ITEM | {"first": 50}])
    typed["overflow"] = listed_in(files["smearing"], [ITEM | {"mass": 1e9}])
    typed["past the formulas"] = listed_in(files["linear"], [ITEM])
    typed["past the formulas"]["Items"]["B200"] = 12
    return recalculated(typed, tmp_path_factory.mktemp("listed"))


def assert_agrees(rows, model, items, percent=80):
    answers = model.predict(items, percentiles=[percent])
    for row, answer in zip(rows, answers, strict=True):
        figures = {f"P{percent}": answer[f"p{percent}"], "Total for the lot": answer.get("lot_total")}
        wanted = {"Estimate": answer["estimate"]} | {key: one for key, one in figures.items() if one is not None}
        shown = {title: row[title] for title in ("Estimate", *figures) if title in row}
        assert shown == pytest.approx(wanted, rel=1e-9, abs=0)
        assert row["Extrapolation"].startswith("yes") == answer["extrapolation"]
    return answers


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in WITHOUT_INPUTS])
def test_each_row_agrees_with_the_model(models, books, kind):
    items, rows = items_for(kind), answers_in(books[kind])
    answers = assert_agrees(rows[: len(items)], models[kind], items)

    assert {value for row in rows[len(items) :] for value in row.values()} == {None}
    if "class" not in answers[0]:
        total = sum(answer.get("lot_total", answer["estimate"]) for answer in answers)
        assert named(books[kind], "list_total").value == pytest.approx(total, rel=1e-9)


def test_a_model_without_inputs_has_no_list(books):
    assert [kind for kind in KINDS if "Items" not in books[kind]] == WITHOUT_INPUTS


def test_a_row_says_why_it_is_an_extrapolation(books):
    assert [(row["Extrapolation"], row["Problem"]) for row in answers_in(books["collinear"])[:3]] == [
        ("no", None),
        ("yes: outside a valid range", "mass: Outside the valid range"),
        ("yes: an unusual combination", None),
    ]
    assert answers_in(books["pooled"])[len(ITEMS)]["Problem"] == "site: Outside the valid range"
    assert answers_in(books["published bare"])[0]["Extrapolation"] == "unknown: no range is stated"


@pytest.mark.parametrize("kind", MISTAKEN)
def test_a_bad_row_gets_a_message_and_no_number_and_spares_the_others(models, books, kind):
    good, *bad = answers_in(books[kind, "mistakes"])

    assert_agrees([good], models[kind], [ITEM])
    for row, (_, name, _, message) in zip(bad, MISTAKEN[kind], strict=False):
        assert row["Problem"] == f"{name}: {message}"
        assert row["Estimate"] == row["P80"] == row["Extrapolation"] == "Check the inputs"


def test_a_bare_name_a_reversed_lot_and_an_overflow(books):
    unfilled, reversed_lot, *_ = answers_in(books["odd rows"])
    assert (unfilled["Problem"], reversed_lot["Problem"]) == ("first: Enter a value", "last: Is before the first unit")
    overflowed = answers_in(books["overflow"])[0]
    assert overflowed["Estimate"] == overflowed["P80"] == "Too large to compute"


@pytest.mark.parametrize("book", [("linear", "mistakes"), "odd rows", "overflow", "past the formulas"])
def test_there_is_no_total_while_a_row_has_no_estimate(books, book):
    assert named(books[book], "list_total").value == "Check the rows"


@pytest.mark.parametrize("kind", ["ridge", "published percentage"])
def test_another_percentile(models, books, kind):
    chance = PERCENTILES[kind]
    assert_agrees(answers_in(books[kind, chance])[:1], models[kind], [ITEM], round(100 * chance))


def test_a_bad_percentile_stops_only_its_own_column(books):
    row = answers_in(books["linear", 80])[0]
    assert (row["Estimate"], row["P8000"]) == (answers_in(books["linear"])[0]["Estimate"], "Check the percentile")


def test_each_spelling_of_yes_and_no_in_the_last_of_a_hundred_rows(models, books):
    meant = [ITEM | {"crewed": meaning} for _, meaning in SPELLINGS]
    assert_agrees(answers_in(books["whole"])[93:], models["dates and booleans"], meant)


def test_hostile_categories_are_matched_as_text(hostile, hostile_items, books):
    rows = answers_in(books["hostile"])[: len(hostile_items)]
    assert_agrees(rows, hostile.model, hostile_items)


@pytest.mark.parametrize("kind", KINDS)
def test_saved_values_are_what_the_formulas_give(files, books, kind):
    saved, fresh = values_of(files[kind]), books[kind]
    for name in {"Estimate", "Workings", "Covariance", "Region"} & set(saved.sheetnames):
        for row in saved[name].iter_rows(max_col=6):
            for cell in row:
                value = fresh[name][cell.coordinate].value
                expected = pytest.approx(value, rel=1e-9, abs=1e-12) if isinstance(value, int | float) else value
                assert cell.value == expected, f"{name}!{cell.coordinate}"
