"""Whatever is stored and whatever is sent, a page answers, and users' text stays text."""

import sqlite3
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from tests.reports.catalogue import EQUATIONS, FITS, HOSTILE, hostile_study, projects
from tests.server.web.plain import Plain
from tests.storage.test_frozen import DUMPS
from tests.support.calls import every, fit, ok, upload

pytestmark = pytest.mark.filterwarnings("ignore:Glyph .* missing from font")

MARKUP = '"><img src=x>'
JUNK = ["", MARKUP + "\x00'", "-1e308", "0"]
# The reports' tests draw every kind. These are the ones whose pages differ.
KINDS = [
    *("no predictors", "categories only", "dates and booleans", "weight as a predictor", "logistic", "pooled"),
    *("bayes", "triad", "unit curve with rate", "published bare", "published curve", "published log of zero"),
]


def check(page):
    assert page.status < 500, page.response.url
    if page.is_download:
        assert page.response.headers["content-type"] == "application/json"
        return
    assert "script-src 'self';" in page.response.headers["content-security-policy"]
    assert [one["src"].partition("?")[0] for one in page.page.all("script", "img")] == ["/app/static/app.js"]
    labelled = [one["for"] for one in page.page.all("label") if one["for"]]
    assert len(labelled) == len(set(labelled))
    for control in page.page.all("input", "select", "textarea"):
        assert control["type"] == "hidden" or control["id"] in labelled or control.inside("label"), control


def crawl(site, start="/"):
    """One page of each address, leaving aside its query."""
    seen, waiting = {start}, [start]
    while waiting:
        page = Plain(site, waiting.pop())
        assert page.status == 200, (page.response.url, page.faults)
        check(page)
        yield page
        for link in page.links:
            is_a_file = link.endswith((".xlsx", ".csv"))
            if (path := urlsplit(link).path).startswith("/app/") and path not in seen and not is_a_file:
                seen.add(path)
                waiting.append(link)


@pytest.fixture(scope="module")
def pages(site):
    """Those of a store in which every name and note is markup."""
    request = hostile_study(site) | {"name": MARKUP}
    steps = [{"kind": "describe", "column": request["target"], "unit": MARKUP, "reason": MARKUP}]
    body = {"name": MARKUP, "steps": steps}
    request["dataset_id"] = ok(site.post(f"/v1/datasets/{request['dataset_id']}/derivations", json=body), 201)["id"]
    request |= {"predictors": request["predictors"][-2:], "candidates": [{"name": MARKUP}]}
    model = ok(site.post("/v1/comparisons", json=request), 201)["recommendation"]["model_id"]
    ok(site.post("/v1/library/filed/versions", json={"model_id": model, "note": MARKUP}), 201)
    inputs = dict(zip(request["predictors"], [3, HOSTILE[0]], strict=True))
    elements = [{"name": MARKUP, "model": model, "inputs": inputs, "basis": MARKUP}]
    project = {"name": MARKUP, "inputs": {HOSTILE[2]: 1}, "elements": elements, "trials": 100}
    first = ok(site.post("/v1/estimates", json=project), 201)["id"]
    project |= {"name": MARKUP + "2", "elements": [*elements, {"name": MARKUP + "2", "cost": 5}], "revision_of": first}
    ok(site.post("/v1/estimates", json=project), 201)
    return list(crawl(site))


def test_markup_stays_text_on_every_page(pages):
    assert len(pages) > 30
    assert sum(MARKUP in page.text for page in pages) > 20


def with_parts_open(page):
    """The forms that only a choice brings."""
    if page.path.endswith("/copy"):
        return [Plain(page.client, page.path).press(name) for name in (MARKUP, HOSTILE[2])]
    if page.path.endswith("/priors"):
        return [Plain(page.client, page.path).choose("I know", kind) for kind in ("analogy", "coefficient", "model")]
    return [page]


def test_no_form_fails_when_it_is_blank_or_full_of_junk(site, pages):
    kinds = {tuple(step for step in page.path.split("/") if len(step) != 32): page for page in pages}
    forms = [one for kind, page in kinds.items() if "delete" not in kind for one in with_parts_open(page)]
    answer = Plain(site)
    buttons = [(page, form.all("button")[-1]) for page in forms for form in page.page.all("form")]
    for page, button in buttons:
        method, address, fields = page.request_by(button)
        if not address.endswith("/examples"):
            chosen = {one["name"] for one in page.page.all("input", "select") if one["type"] in ("hidden", None)}
            check(answer.send(method, address, [(name, MARKUP) for name, _ in fields]))
            for junk in JUNK:
                check(answer.send(method, address, [(name, text if name in chosen else junk) for name, text in fields]))
    assert len(buttons) > 20


def test_every_kind_of_model_has_its_pages(client):
    study = {"target": "y", "predictors": ["mass", "power"]}
    dataset = upload(client, projects())
    for kind in KINDS:
        if kind in FITS:
            model = fit(client, dataset, **study | FITS[kind])
        else:
            model = ok(client.post("/v1/models/from-equation", json={"target": "y"} | EQUATIONS[kind]), 201)["id"]
        for address in (f"/app/models/{model}", f"/app/draft?model={model}"):
            assert (page := Plain(client, address)).status == 200, (kind, page.faults)
        check(Plain(client, f"/app/models/{model}/refit?dataset_id={dataset}"))


@pytest.mark.parametrize(
    "columns",
    [{"cost": [1]}, {"name": ["a", "b", "c"]}, {"cost": [0, 0, 0], "x": [None, None, 1], "late": [True, False, None]}],
)
def test_data_that_cannot_be_fitted_has_its_page(site, columns):
    check(page := Plain(site, f"/app/datasets/{upload(site, columns)}"))
    assert page.title


@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.stem)
def test_what_an_earlier_release_stored_has_its_pages(dump, make_client, tmp_path):
    with closing(sqlite3.connect(tmp_path / "earlier.db")) as connection:
        connection.executescript(dump.read_text(encoding="utf-8"))
    client = make_client(database_url=f"sqlite:///{tmp_path / 'earlier.db'}")
    for collection in ("datasets", "models", "comparisons"):
        for item in every(client, f"/v1/{collection}"):
            assert client.get(f"/app/{collection}/{item['id']}").status_code == 200


def test_an_unknown_address_is_a_page(site):
    page = Plain(site, "/app/models/nothing")

    assert (page.status, page.title) == (404, "There is nothing here")
