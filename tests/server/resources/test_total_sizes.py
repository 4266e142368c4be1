"""Parts that are each within their limit are refused when together they are too much."""

import json
import tracemalloc
from urllib.parse import urlencode

import pytest

from costline.server.web import form_body
from tests.support.calls import ok, refused

LONG_FORMULAS = [{"name": f"Part {at}", "cost": f"{at}" + "+1" * 49_500} for at in range(70)]


def draft_page(client, draft, **fields):
    return client.post("/app/draft", data={"draft": json.dumps(draft), **fields})


def test_seventy_long_formulas_are_refused_before_any_is_parsed(client, monkeypatch):
    monkeypatch.delattr("costline.data.formulas.parsing._tree")
    preview = client.post("/v1/estimates/previews", json={"elements": LONG_FORMULAS})
    page = draft_page(client, {"elements": LONG_FORMULAS}, do="try")

    assert "COSTLINE_MAX_TOTAL_FORMULA_LENGTH" in refused(preview, 422, "too_large")
    assert page.status_code == 422 and "COSTLINE_MAX_TOTAL_FORMULA_LENGTH" in page.text


def test_a_draft_has_the_limit_on_elements_and_is_kept_when_one_more_is_refused(make_client):
    client = make_client(max_elements=2)
    elements = [{"name": name, "cost": 1} for name in ("Wing", "Tail", "Nose")]
    sent = draft_page(client, {"elements": elements})
    part = {"part.name": "Nose", "part.source": "cost", "part.cost": "1"}
    added = draft_page(client, {"elements": elements[:2]}, open="element", do="keep", **part)

    for page in (sent, added):
        assert page.status_code == 422 and "COSTLINE_MAX_ELEMENTS" in page.text
    assert "element:Tail" in added.text and "element:Nose" not in added.text


@pytest.mark.parametrize(("terms", "status"), [(10, 200), (10_000, 422)])
def test_a_formula_that_a_page_only_checks_is_charged(make_client, terms, status):
    part = {"part.name": "Wing", "part.source": "cost", "part.cost": "1" + "+1" * terms}
    page = draft_page(make_client(memory_budget_bytes=10**7), {}, open="element", do="keep", **part)

    assert (page.status_code, "COSTLINE_MEMORY_BUDGET_BYTES" in page.text) == (status, status == 422)


def test_a_page_that_repeats_every_shared_input_for_each_of_a_models_is_refused(client):
    terms = [{"column": f"x{at}", "estimate": 1} for at in range(100)]
    equation = {"target": "y", "form": "linear", "intercept": {"estimate": 1}, "terms": terms}
    model_id = ok(client.post("/v1/models/from-equation", json=equation), 201)["id"]
    inputs = {f"{at}{'x' * 490}": 1 for at in range(1_000)}
    page = draft_page(client, {"inputs": inputs, "elements": [{"name": "Wing", "model": model_id}]}, do="element:Wing")

    assert page.status_code == 422 and "COSTLINE_MAX_PAGE_CHARACTERS" in page.text


def test_a_form_full_of_escapes_is_read_whole_within_its_charge():
    text = '"é +&=😀' * 20_000
    content = urlencode({"a b": text, "blank": ""}).encode()
    tracemalloc.start()
    form = form_body.parse_form(content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert (form.all("a b"), form.all("blank")) == ([text], [""])
    assert peak < form_body._TEXT_BYTES * len(content)
