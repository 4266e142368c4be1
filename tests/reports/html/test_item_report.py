"""A report asked for at the analyst's own inputs."""

import pytest

from tests.reports.catalogue import HOSTILE, ITEMS, predictions
from tests.reports.html.documents import number, report
from tests.support.calls import ok, refused

ITEM = ITEMS[0][0]


def inputs_of(model, **changes):
    return {known["name"]: ITEM[known["name"]] for known in model["inputs"]} | changes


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
def test_the_estimate_its_s_curve_and_its_contributions_are_the_apis(service, models, kind, changes):
    model_id, item = models[kind]["id"], inputs_of(models[kind], **changes)
    page = report(service, model_id, query=item)
    [answer] = predictions(service, model_id, [item], percentiles=[20, 50, 80], explain=True)

    shown = page.headlines
    estimate = shown[f"Estimate of {models[kind]['target']}"]
    figures = [estimate, shown["P50"], shown["P80"], *shown["80% interval"].split(" to ")]
    wanted = [answer["estimate"], answer["median"], answer["percentiles"]["80"], answer["lower"], answer["upper"]]
    assert list(map(number, figures)) == pytest.approx(wanted, rel=1e-3)
    assert page.percentiles_drawn == pytest.approx(answer["percentiles"], rel=1e-3)
    _, _, *walk = page.table("This item")
    assert {row[0]: number(row[3]) for row in walk} == pytest.approx(answer["contributions"], rel=1e-3)
    assert walk[-1][-1] == estimate
    assert any(text.startswith("In this item, ") for text in page.texts["p"]) == answer["extrapolation"]


def test_the_nearest_projects_are_named_and_adjusted(service, prepared):
    page = report(service, *prepared, query={" MW": "3.8"})

    assert page.headlines["Estimate of cost (2024 $M)"] == f"{1.1 + 9.9 * 3.8:.2f}"
    headings, nearest, next_nearest, *_ = page.table("Adjusted")
    assert headings[:5] == ["Row", "Project", "mw (MW)", "cost (2024 $M)", "Adjusted"]
    assert nearest[:5] == ["4", "Dogwood", "4", "38.00", f"{38 - 9.9 * 0.2:.2f}"]
    assert next_nearest[:5] == ["3", "Cedar", "3", "33.00", f"{33 + 9.9 * 0.8:.2f}"]


@pytest.mark.parametrize(("kind", "absent"), [("logistic", "P80"), ("published bare", "80% interval")])
def test_only_the_figures_that_a_model_has(service, models, kind, absent):
    item = inputs_of(models[kind])
    shown = report(service, models[kind]["id"], query=item).headlines
    [answer] = predictions(service, models[kind]["id"], [item])

    assert number(next(iter(shown.values()))) == pytest.approx(answer["estimate"], rel=1e-3)
    assert absent not in shown


@pytest.mark.parametrize(
    ("kind", "start", "mass"), [("published", "Typical item", "19.4"), ("published percentage", "Reference item", "1")]
)
def test_a_starting_point_that_nothing_suggests_is_not_called_typical(service, models, kind, start, mass):
    headings, _, step = report(service, models[kind]["id"], query={"mass": 7}).table("This item")
    assert (headings[1], step[1]) == (start, mass)


def test_the_smaller_of_many_contributions_share_a_line(service, models):
    model_id, item = models["400 terms"]["id"], inputs_of(models["400 terms"])
    _, _, *listed, rest = report(service, model_id, query=item).table("This item")
    [answer] = predictions(service, model_id, [item], explain=True)
    others = sum(answer["contributions"].values()) - sum(answer["contributions"][row[0]] for row in listed)

    assert rest[0] == "380 more"
    assert list(map(number, rest[1:])) == pytest.approx([others, answer["estimate"]], rel=1e-3)


def test_a_level_never_seen_stays_text(service, models):
    page = report(service, models["pooled"]["id"], query={"mass": 20, "site": HOSTILE[0]})
    assert "script" not in page.tags
    assert HOSTILE[0] in page.texts["td"]


@pytest.mark.parametrize(
    ("kind", "query", "code", "words"),
    [
        ("linear", "mass=3", "missing_value", "lacks 'power'"),
        ("linear", "mass=3&power=2&pwoer=2", "unknown_column", "no input 'pwoer'. Its inputs are 'mass' and 'power'"),
        ("linear", "mass=3&power=2&MASS=4", "invalid_request", "'mass' is given two values"),
        ("linear", "mass=3&power=", "missing_value", "'power' is missing or is not a number"),
        ("linear", "mass=heavy&power=2", "missing_value", "'mass' is missing or is not a number"),
        ("weights", "mass=0&power=2", "non_positive_value", "'mass' is zero or negative"),
        ("weights", "mass=1&power=2&trust=-1", "invalid_request", "The weight 'trust'"),
        ("categories only", "site=orbit&block=1", "unknown_category", "Use one of 'air', 'land' and 'sea'"),
        ("unit curve", "first=9&last=3", "invalid_request", "reversed"),
        ("no predictors", "mass=3", "unknown_column", "leave the query out"),
    ],
)
def test_inputs_that_cannot_be_estimated_are_refused(service, models, kind, query, code, words):
    assert words in refused(service.get(f"/v1/models/{models[kind]['id']}/report?{query}"), 422, code)


def test_the_query_is_in_the_openapi_document(service):
    parameters = ok(service.get("/openapi.json"))["paths"]["/v1/models/{model_id}/report"]["get"]["parameters"]
    assert [(one["name"], one["in"]) for one in parameters] == [("model_id", "path"), ("inputs", "query")]
