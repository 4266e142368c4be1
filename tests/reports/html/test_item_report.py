"""A report asked for at the analyst's own inputs."""

import pytest

from tests.reports.catalogue import HOSTILE, ITEMS
from tests.reports.html.documents import number, report

ITEM = ITEMS[0][0]


def contributions_in(answer):
    prefix = "contribution of "
    return {key.removeprefix(prefix): value for key, value in answer.items() if key.startswith(prefix)}


def inputs_of(model, **changes):
    return {known.name: ITEM[known.name] for known in model.document.inputs} | changes


@pytest.mark.parametrize(
    ("kind", "changes"),
    [
        ("dates and booleans", {}),
        ("square root", {"trust": 0.4}),
        ("pooled", {"site": "orbit"}),
        ("unit curve with rate", {"first": 1500, "last": 1530}),
        ("published", {}),
    ],
)
def test_the_estimate_its_s_curve_and_its_contributions_are_the_predictions(models, kind, changes):
    model, item = models[kind], inputs_of(models[kind], **changes)
    page = report(model, item=item)
    [answer] = model.predict([item], percentiles=[20, 50, 80], explain=True)

    shown, each = page.headlines, " for one unit" if "curve" in kind else ""
    estimate = shown[f"Estimate of {model.document.target}{each}"]
    figures = [estimate, shown[f"P50{each}"], shown[f"P80{each}"], *shown[f"80% interval{each}"].split(" to ")]
    wanted = [answer["estimate"], answer["median"], answer["p80"], answer["lower"], answer["upper"]]
    assert list(map(number, figures)) == pytest.approx(wanted, rel=1e-3)
    assert page.percentiles_drawn == pytest.approx({key: answer[f"p{key}"] for key in ("20", "50", "80")}, rel=1e-3)
    _, _, *walk = page.table("This item")
    assert {row[0]: number(row[3]) for row in walk} == pytest.approx(contributions_in(answer), rel=1e-3)
    assert walk[-1][-1] == estimate
    assert any(text.startswith("In this item, ") for text in page.texts["p"]) == answer["extrapolation"]


def test_the_nearest_projects_are_named_and_adjusted(prepared):
    page = report(prepared, item={" MW": "3.8"})

    assert page.headlines["Estimate of cost (2024 $M)"] == f"{1.1 + 9.9 * 3.8:.2f}"
    headings, nearest, next_nearest, *_ = page.table("Adjusted")
    assert headings[:5] == ["Row", "Project", "mw (MW)", "cost (2024 $M)", "Adjusted"]
    assert nearest[:5] == ["4", "Dogwood", "4", "38.00", f"{38 - 9.9 * 0.2:.2f}"]
    assert next_nearest[:5] == ["3", "Cedar", "3", "33.00", f"{33 + 9.9 * 0.8:.2f}"]


@pytest.mark.parametrize(("kind", "absent"), [("logistic", "P80"), ("published bare", "80% interval")])
def test_only_the_figures_that_a_model_has(models, kind, absent):
    item = inputs_of(models[kind])
    shown = report(models[kind], item=item).headlines
    [answer] = models[kind].predict([item])

    assert number(next(iter(shown.values()))) == pytest.approx(answer["estimate"], rel=1e-3)
    assert absent not in shown


@pytest.mark.parametrize(
    ("kind", "start", "mass"), [("published", "Typical item", "19.4"), ("published percentage", "Reference item", "1")]
)
def test_a_starting_point_that_nothing_suggests_is_not_called_typical(models, kind, start, mass):
    headings, _, step = report(models[kind], item={"mass": 7}).table("This item")
    assert (headings[1], step[1]) == (start, mass)


def test_the_smaller_of_many_contributions_share_a_line(models):
    model, item = models["400 terms"], inputs_of(models["400 terms"])
    _, _, *listed, rest = report(model, item=item).table("This item")
    [answer] = model.predict([item], explain=True)
    others = sum(contributions_in(answer).values()) - sum(contributions_in(answer)[row[0]] for row in listed)

    assert rest[0] == "380 more"
    assert list(map(number, rest[1:])) == pytest.approx([others, answer["estimate"]], rel=1e-3)


def test_a_level_never_seen_stays_text(models):
    page = report(models["pooled"], item={"mass": 20, "site": HOSTILE[0]})
    assert "script" not in page.tags
    assert HOSTILE[0] in page.texts["td"]
