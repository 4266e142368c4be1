"""Each refusal that a page can meet is in the page's words, and leads to a control on it."""

import ast
import re
from html import unescape
from pathlib import Path
from typing import get_args

import pytest

import costline
from costline.errors import ErrorCode
from costline.messages import Mention
from costline.server.web import option_labels, wording
from costline.server.web.html_form import HtmlForm
from tests.server.web.plain import Plain
from tests.support.calls import fit, upload

SOURCE = Path(costline.__file__).parent
API_WORDS = re.compile(r"`|\bnull\b|\bexclude\b|Content-Type|JSON number|\b[a-z]+_[a-z]+\b|0{20}")
COSTS = {
    "name": ["Ash", "Box", "Elm", "Fir", "Oak", "Yew", "Bay", "Fig"],
    "x": [1, 2, 3, 4, 5, 6, 7, 8],
    "twice": [2, 4, 6, 8, 10, 12, 14, 16],
    "zeros": [3, 0, 5, 2, 8, 1, 9, 4],
    "same": [1] * 8,
    "year": [2020] * 7 + [2090],
    "late": [False] * 4 + [True] * 4,
    "y": [12, 19, 33, 38, 52, 58, 75, 77],
}


def constants(nodes):
    return [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]


def mentions_in(tree):
    """Of `option("a")` and `quoted_option("a")`, also where the name comes from a `map` or a loop over a tuple."""
    loops = [node for node in ast.walk(tree) if isinstance(node, ast.For | ast.comprehension)]
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call) and node.args):
        called, first = ast.unparse(call.func), call.args[0]
        if called == "map" and ast.unparse(first) == "quoted_option":
            yield from ((name, None) for name in constants(call.args[1].elts))
        elif called in ("option", "quoted_option"):
            sources = [one.iter for one in loops if ast.unparse(one.target) == ast.unparse(first)]
            names = constants([first, *(name for one in sources for name in getattr(one, "elts", ()))])
            value = getattr(call.args[2], "value", None) if call.args[2:] else None
            is_variable = call.args[2:] and not isinstance(call.args[2], ast.Constant)
            yield from ((name, "ols" if is_variable else value) for name in names)


def test_every_option_that_a_message_names_has_the_pages_words():
    sources = (path.read_text(encoding="utf-8") for path in SOURCE.rglob("*.py"))
    mentions = {one for source in sources if "option" in source for one in mentions_in(ast.parse(source))}
    words = {(name, value): option_labels.words_for(Mention(name, 0, 0, value)) for name, value in mentions}

    assert len(words) > 80
    assert [mention for mention, said in words.items() if not said or API_WORDS.search(said)] == []


def test_every_label_that_a_message_gives_is_on_a_page():
    pages = "".join(path.read_text(encoding="utf-8") for path in (SOURCE / "server/web/templates").rglob("*.html"))
    shown = unescape(pages) + str([*wording.STEPS.values(), *wording.READING_OPTIONS.values(), wording.DISCLOSE])
    labels = [*option_labels._LABELS.values(), *option_labels._CHOICES.values()]

    assert [label for label in labels if not all(part in shown for part in label.split(", "))] == []


def fitting(*drivers, target="y", columns=COSTS, **fields):
    def refused(site):
        query = "".join(f"&use={name}" for name in drivers)
        page = Plain(site, f"/app/datasets/{upload(site, columns)}/fit?target={target}{query}")
        return page.fill({name.replace("_", " "): value for name, value in fields.items()}).press("Fit")

    return refused


def step(kind, fields, query=""):
    return lambda site: (
        Plain(site, f"/app/datasets/{upload(site, COSTS)}/steps/{kind}{query}").fill(fields).press("Apply")
    )


def reading(content):
    return lambda site: Plain(site, "/app/upload").upload(content)


def correcting(site):
    """The file has both decimal marks."""
    page = Plain(site).upload(b"size\tcost\n1,5\t12.5\n2,5\t24.5\n3,5\t31.5\n")
    return page.open(f"{page.path}/steps/correct?cell=1+2").fill({"New value": "1,200"}).press("Apply")


def knowing(site):
    page = Plain(site, f"/app/models/{fit(site, upload(site, COSTS))}/priors").choose("I know", "level")
    return page.fill({"Its y": "-5", "Give or take": "20%"}).press("Update the model")


def estimating(site):
    return Plain(site, f"/app/models/{fit(site, upload(site, COSTS), form='power')}?x=0")


def checking(site):
    model = fit(site, upload(site, COSTS))
    blank = upload(site, {"name": ["New", "Newer"], "x": [9, None], "y": [None, 90]})
    return Plain(site, f"/app/models/{model}/refit?dataset_id={blank}")


REFUSED = [
    ("invalid_request", step("correct", {"New value": "lots"}, "?cell=2+2")),
    ("invalid_request", step("describe", {})),
    ("too_few_rows", fitting("x", Form="Linear", Folds="20")),
    ("unreadable_file", reading(b'[{"cost": NaN}]')),
    ("unreadable_file", reading(b"a,b,c\n1,2,3\n1,2,3,4\n4,5,6\n")),
    ("ambiguous_number", reading(b"item\tcost\na\t1,200\nb\t2,400\n")),
    ("ambiguous_number", correcting),
    ("unknown_column", step("formula", {"Name of the column": "z", "Formula": "mass * 2"})),
    ("unknown_category", fitting("x", Project="Pine")),
    ("missing_value", checking),
    ("non_positive_value", fitting("zeros", Form="Power")),
    ("non_positive_value", estimating),
    ("too_few_rows", step("filter", {"x from": "99"})),
    ("constant_term", fitting("same", Form="Linear")),
    ("collinear_terms", fitting("x", "twice", Form="Linear")),
    ("separation", fitting("x", target="late", Method="Logistic")),
    ("not_converged", fitting("x", "zeros", Method="Gradient descent", Most_steps="1")),
    ("invalid_prior", knowing),
    ("invalid_formula", step("formula", {"Name of the column": "z", "Formula": "x +"})),
    ("year_not_in_index", step("inflation", {"They are in the money of": "year", "Base year": "2020"}, "?target=y")),
    ("too_large", step("formula", {"Name of the column": "z", "Formula": "(" * 60 + "x" + ")" * 60})),
]
# These have a page of their own, or only a project's estimate can meet them.
ELSEWHERE = {"not_found", "in_use", "busy", "unauthorized", "forbidden"}
ELSEWHERE |= {"circular_reference", "invalid_correlation", "mismatched_money"}


def test_every_code_is_tried():
    assert {code for code, _ in REFUSED} | ELSEWHERE == set(get_args(ErrorCode))


def test_the_one_item_is_no_row_and_gets_no_advice_on_fitting(site):
    assert estimating(site).faults == {"x": "'x' is zero or negative in this item, and has no logarithm."}


@pytest.mark.parametrize(("code", "refused"), REFUSED)
def test_a_refusal_is_in_the_pages_words_and_names_only_its_controls(site, monkeypatch, code, refused):
    met, refuse = [], HtmlForm.refuse
    monkeypatch.setattr(HtmlForm, "refuse", lambda form, one, **more: (met.append(one.code), refuse(form, one, **more)))
    page = refused(site)
    said = " ".join(one.text for one in page.page.all("p", of_class="fault") or page.page.all("p", of_class="alert"))
    controls = {one.text for one in page.page.all("label", "option", "summary", "legend")}

    assert (met or ["invalid_request"])[-1] == code
    assert said and not API_WORDS.search(re.sub(r"\(COSTLINE_\w+\)|'\w+'", "", said)), said
    assert set(re.findall("“(.*?)”", said)) <= controls, said


@pytest.mark.parametrize(
    ("typed", "said"), [("0", "This should be more than 0."), ("1e200", "This number is too large.")]
)
def test_a_bound_that_only_guards_the_arithmetic_is_not_spelled_out(site, typed, said):
    page = Plain(site, f"/app/models/{fit(site, upload(site, COSTS))}/priors").choose("I know", "coefficient")

    assert page.fill({"Is about": "9", "Give or take": typed}).press("Update the model").faults == {
        "Give or take": said
    }
