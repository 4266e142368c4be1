"""Fitting, estimating, equations and priors, with no script."""

import threading

import pytest

from costline.server.jobs import running
from tests.reports.catalogue import projects
from tests.server.web.plain import Plain, shown
from tests.support.calls import LINE, fit, ok, study, submit, upload

SIZES = ["under 1,000", "1,000 to 5,000", "over 5,000"]


@pytest.fixture(scope="module")
def dataset(site):
    columns = projects(24)
    return upload(site, columns | {"size": [SIZES[block - 1] for block in columns["block"]]})


def fit_form(site, dataset, *drivers, target="y"):
    page = Plain(site, f"/app/datasets/{dataset}/fit?target={target}")
    for driver in drivers:
        page.choose("Add a driver", driver)
    return page


def stored(page):
    assert not page.faults
    return ok(page.client.get(f"/v1/models/{page.id}"))


def estimate_on(page):
    assert not page.faults
    return shown(next(iter(page.headlines.values())))


def test_every_option_reaches_the_request(site, dataset):
    page = fit_form(site, dataset, "mass", "power", "size", "site")
    page.fill({"Form": "Power", "At least": "0,5", ("Exactly", 1): "0.3", ("Pool its levels", 1): True})
    page.fill({"As a rating, lowest first": "\n".join(SIZES), "Row number": "2", "Why": "A prototype"})
    spec = stored(page.fill({"Weigh the rows by": "trust", "Keep aside as a test": "20%"}).press("Fit"))["spec"]

    mass, power, size, place = spec["predictors"]
    assert (mass["bounds"], power["fixed"], size["order"], place["pool"]) == ([0.5, None], 0.3, SIZES, True)
    assert (spec["form"], spec["weights"], spec["validation"]["test_fraction"]) == ("power", "trust", 0.2)
    assert [(one["row"], one["reason"]) for one in spec["exclude"]] == [(2, "A prototype")]


@pytest.mark.parametrize(
    ("request_", "typed", "cells"),
    [
        (
            {"predictors": ["mass", "crewed", "started"], "weights": "trust"},
            {"mass": "1.234", "crewed": "no", "started": "2012-02-29", "trust": "0,25"},
            {"mass": 1.234, "crewed": False, "started": "2012-02-29", "trust": 0.25},
        ),
        (
            {"predictors": [{"column": "size", "order": SIZES}, {"column": "block", "pool": True}]},
            {"size": "1,000 to 5,000", "block": "7"},
            {"size": "1,000 to 5,000", "block": 7},
        ),
        ({"target": "late", "predictors": ["mass"], "method": "logistic"}, {"mass": "12"}, {"mass": 12}),
    ],
)
def test_the_page_gives_the_apis_estimate_and_interval(site, dataset, request_, typed, cells):
    model = fit(site, dataset, **request_)
    page = Plain(site, f"/app/models/{model}").fill(typed).press("Estimate")
    (answer,) = ok(site.post(f"/v1/models/{model}/predictions", json={"rows": [cells]}))["predictions"]

    figures = [estimate_on(page), *map(shown, page.headlines["80% interval"].split(" to "))]
    assert figures == pytest.approx([answer[name] for name in ("estimate", "lower", "upper")], rel=1e-3)
    assert site.get(next(link for link in page.links if "/report?" in link)).status_code == 200


@pytest.mark.parametrize("name", ["name", "target", "use", "once", "a.b", "50% & more"])
def test_a_column_may_be_named_like_a_field(site, name):
    page = Plain(site, f"/app/datasets/{upload(site, {'cost': LINE['y'], name: LINE['x']})}")
    page.fill({name: True}).press("More options").fill({"Form": "Linear"}).press("Fit")

    assert estimate_on(page.fill({name: "4"}).press("Estimate")) == pytest.approx(1.1 + 9.9 * 4)


def test_a_refused_item_shows_no_estimate(site, dataset):
    page = Plain(site, f"/app/models/{fit(site, dataset, predictors=['mass', 'power'], form='power')}")
    for text in ("", "heavy", "0", "80%"):
        page.fill({"power": text}).press("Estimate")
        assert (list(page.faults), page.value("power"), page.headlines) == (["power"], text, {})


@pytest.mark.parametrize(
    ("fields", "place", "words"),
    [
        ({"Form": "Unit curve"}, "First unit of each lot", "Fill this in."),
        ({"Row number": "99"}, "Row number", "The rows run from 1 to 24."),
        ({"At least": "0", "Exactly": "1"}, "Driver 1", "Give an exact value or limits, not both."),
        ({"Form": "Square root", "Method": "MUPE"}, "", "The square root form cannot be fitted by MUPE."),
    ],
)
def test_a_refused_fit_is_explained_in_the_forms_words(site, dataset, fields, place, words):
    assert fit_form(site, dataset, "mass").fill(fields).press("Fit").faults[place].startswith(words)


def test_a_refused_prior_is_shown_at_its_field(site, dataset):
    page = Plain(site, f"/app/models/{fit(site, dataset, predictors=['mass'], form='power')}/priors")
    page.choose("I know", "level").fill({"Its y": "(80)", "Give or take": "20%"}).press("Update the model")

    assert page.faults == {"Its y": "The level must be positive in a power form."}


def test_a_published_learning_curve_takes_its_slope(site):
    page = Plain(site, "/app/equation").choose("Form", "Unit curve")
    page.fill({"What it estimates": "cost", "First unit’s cost": "1,000", "Slope": "20%"})
    assert list(page.fill({"Or its standard error": "0.2"}).press("Save").faults) == [
        "Slope",
        "Projects that it was fitted to",
    ]

    page.fill({"Slope": "80%", "Or its standard error": ""}).press("Save")
    assert estimate_on(page.fill({"first_unit": "4", "last_unit": "4"}).press("Estimate")) == 1000 * 0.8 * 0.8


def test_priors_of_each_kind_reach_the_request(site, dataset):
    model, other = (fit(site, id, predictors=["mass"], form="power") for id in (dataset, upload(site, projects(30))))
    page = Plain(site, f"/app/models/{model}/priors").choose("I know", "analogy")
    page.fill({"mass": "30", "Its y": "120", "Give or take": "20%"}).choose("I also know", "coefficient")
    page.fill({"Is about": "0.7", ("Give or take", 1): "10%"}).choose(("I also know", 1), "model")
    page.fill({"Model": other, "Weight": "50"}).press("Update the model")
    assert list(page.faults) == ["Give or take", "Weight"]

    page.fill({("Give or take", 1): "0.1", "Weight": "50%"}).press("Update the model")
    analogy, coefficient, similar = stored(page)["spec"]["priors"]
    assert (analogy["inputs"], analogy["actual"], analogy["cv"]) == ({"mass": 30}, 120, 0.2)
    assert (coefficient["mean"], coefficient["sd"], similar["model_id"], similar["weight"]) == (0.7, 0.1, other, 0.5)


def asked_by(page, button):
    return [pair for pair in page.request_of(button)[2] if pair[0] not in ("once", "answered") and pair[1]]


def fitting(site, dataset):
    page = fit_form(site, dataset, "mass", "size").fill({"Name of the model": "Mine", "At most": "0.9"})
    page.fill({"Form": "Power", "Compare the methods of the form that I chose": True})
    return page.fill({"As a rating, lowest first": "\n".join(SIZES), "Weigh the rows by": "trust"}), "Fit"


def updating(site, dataset):
    page = Plain(site, f"/app/models/{fit(site, dataset, predictors=['mass'])}/priors").choose("I know", "analogy")
    return page.fill({"mass": "30", "Its y": "120", "Give or take": "150%"}), "Update the model"


def refitting(site, dataset):
    later = upload(site)
    page = Plain(site, f"/app/models/{fit(site, upload(site))}/refit")
    return page.fill({"The data, with both old and new projects": later}), "Fit it again"


@pytest.mark.parametrize("filled", [fitting, updating, refitting])
def test_cancelled_work_returns_to_its_form_as_it_was_filled(site, dataset, as_jobs, filled):
    page, button = filled(site, dataset)
    before = asked_by(page, button)

    assert "Waiting its turn" in page.press(button).text
    assert page.press("Cancel").faults == {"": "The work was cancelled, and nothing was stored."}
    assert asked_by(page, button) == before


def test_a_finished_job_leads_to_its_model(site, as_jobs):
    page = fit_form(site, upload(site), "x").fill({"Form": "Linear"}).press("Fit")
    running.run(site.app.state.service.workspace, page.id, threading.Event())

    assert estimate_on(page.open(page.path)) == pytest.approx(1.1 + 9.9 * 3)


def test_a_form_says_when_it_cannot_hold_all_that_a_job_asked(site):
    job = submit(site, study(upload(site), intercept=False), "/v1/models").replace("/v1", "/app")

    assert "options that this form lacks" in Plain(site, job).press("Cancel").text


def test_a_model_is_named_after_its_columns_and_not_its_data(site):
    dataset_id = ok(site.post("/v1/datasets", json={"name": "Secret", "columns": LINE}), 201)["id"]

    assert fit_form(site, dataset_id, "x").fill({"Form": "Linear"}).press("Fit").title == "y from x"


def test_a_model_with_no_inputs_shows_its_estimate(site):
    study = {"dataset_id": upload(site, LINE), "target": "y", "predictors": []}
    page = Plain(site, f"/app/models/{ok(site.post('/v1/models', json=study), 201)['id']}")

    assert f"{sum(LINE['y']) / len(LINE['y']):#.4g}" in page.text
    assert "80% interval" in page.text


def test_another_candidate_can_be_kept(site):
    page = Plain(site, f"/app/datasets/{upload(site, {'cost': LINE['y'], 'x': LINE['x']})}").press("Find the best")
    page.open(next(link for link in page.links if "/app/comparisons/" in link))
    second = ok(site.get(f"/v1/comparisons/{page.id}"))["ranking"][1]["spec"]
    spec = stored(page.fill({"Candidate": "2"}).press("Keep it"))["spec"]

    assert (spec["form"], spec["method"]) == (second["form"], second["method"])


def test_the_tied_candidates_estimate_the_analysts_item(site):
    request = {"dataset_id": upload(site), "target": "y", "predictors": ["x"]}
    comparison = ok(site.post("/v1/comparisons", json=request), 201)
    page = Plain(site, f"/app/comparisons/{comparison['id']}").fill({"x": "40"}).press("Estimate it")
    report = site.get(next(link for link in page.links if "/report" in link)).text

    tied = [one for one in comparison["ranking"] if one["tied_with_best"]]
    assert len(tied) > 1 and "outside the range" in page.text
    for entry in tied:
        model = ok(site.post("/v1/models", json=entry["spec"]), 201)["id"]
        (answer,) = ok(site.post(f"/v1/models/{model}/predictions", json={"rows": [{"x": 40}]}))["predictions"]
        assert all(f"{answer['estimate']:.4g}" in text for text in (page.text, report))
    assert list(page.fill({"x": "large"}).press("Estimate it").faults) == ["x"]


def test_a_name_in_use_is_shown_before_it_is_given_another_meaning(site):
    first, second = (fit(site, upload(site)) for _ in range(2))
    Plain(site, f"/app/models/{first}/approval").fill({"Name in the library": "line"}).press("File it")
    page = Plain(site, f"/app/models/{second}/approval").fill({"Name in the library": "line"}).press("File it")

    assert "already has" in page.text
    assert ok(site.get("/v1/models/line@approved"))["id"] == first
    page.press("File it")
    assert ok(site.get("/v1/models/line@approved"))["id"] == second
    approving = page.fill({"Version": "1"}).request_of("Approve it")
    page.send(*approving).send(*approving)
    assert [move["version"] for move in ok(site.get("/v1/library/line"))["history"]] == [1, 2, 1]


def test_a_lot_has_figures_for_one_unit_and_for_the_whole(site):
    curve = {"target": "y", "form": "unit_curve", "lots": {"first_unit": "first", "last_unit": "last"}, "cv": 0.1}
    curve |= {"multiplier": {"estimate": 10}, "learning": {"estimate": -0.2}}
    model = ok(site.post("/v1/models/from-equation", json=curve), 201)["id"]
    asked = {"rows": [{"first": 5, "last": 24}], "total": True}
    total = ok(site.post(f"/v1/models/{model}/predictions", json=asked))["total"]
    page = Plain(site, f"/app/models/{model}?first=5&last=24")

    assert shown(page.headlines["Estimate of y for one unit"]) == pytest.approx(total["estimate"] / 20, rel=1e-3)
    ends = map(shown, page.headlines["80% interval for the whole lot"].split(" to "))
    assert list(ends) == pytest.approx([total["lower"], total["upper"]], rel=1e-3)
    assert "reversed in this item" in page.fill({"last": "2"}).press("Estimate").faults["last"]


def test_a_refusal_names_a_control_that_mends_it(site):
    dataset = upload(site, {"x": [1, 2, 3, 4, 5, 6, 7, 8], "late": [False] * 4 + [True] * 4})
    page = Plain(site, f"/app/datasets/{dataset}/fit?target=late&use=x").fill({"Method": "Logistic"}).press("Fit")
    assert "add a penalty: “Ridge penalty”" in page.text
    page.fill({"Ridge penalty": "0.01"}).press("Fit")

    assert ok(site.get(f"/v1/models/{page.id}"))["spec"]["method"]["l2"] == 0.01
