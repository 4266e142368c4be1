"""What a report says, for every kind of model."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import costline
from costline import __version__
from costline.specs.fitting import ComparisonSpec
from tests.reports.catalogue import HOSTILE, KINDS, items_for, projects
from tests.reports.html.by_hand import by_hand, written_lines
from tests.reports.html.documents import number, report
from tests.support.calls import LINE

USUAL = {"S-curve", "Actual against predicted", "Residuals", "Normal quantiles", "Influence"}
DRIVERS = {"By mass", "By power"}
CHARTS = {
    "linear": USUAL | DRIVERS,
    "no predictors": USUAL,
    "categories only": USUAL | {"By site", "By block"},
    "unit curve": USUAL | {"By unit"},
    "ridge": USUAL | DRIVERS | {"Penalty path", "Tuning"},
    "pls": USUAL | DRIVERS | {"Tuning"},
    "descent": USUAL | DRIVERS | {"Loss during the descent"},
    "bayes": USUAL | DRIVERS | {"Prior against posterior"},
    "logistic": USUAL - {"Normal quantiles"} | {"By mass", "By site"},
    "perfect": {"By mass", "Actual against predicted"},
    "published": {"By mass", "S-curve"},
    "published and updated": {"By mass", "S-curve", "Prior against posterior"},
    "published bare": set(),
}


@pytest.fixture(scope="module")
def pages(models):
    return {kind: report(model) for kind, model in models.items()}


def assert_self_contained(page):
    assert not {"script", "img", "iframe", "object", "a", "form"} & set(page.tags)
    assert all(value.startswith(("#", "data:")) for name, value in page.attributes if name.endswith(("href", "src")))
    assert not re.search(r"https?:|@import|url\((?!#)", page.html)
    ids = [value for name, value in page.attributes if name == "id"]
    assert len(ids) == len(set(ids))


@pytest.mark.parametrize("kind", KINDS)
def test_a_report_states_its_model(models, pages, kind):
    model, page = models[kind], pages[kind]
    assert_self_contained(page)
    assert model.equation in page.texts["p"]
    stated = {row[0]: row[1] for table in page.tables if table[0][0] == "Term" for row in table}
    for coefficient in model.coefficients:
        assert number(stated[coefficient.term]) == pytest.approx(coefficient.estimate, rel=1e-5)
    assert {warning.message for warning in model.warnings} <= set(page.texts["td"])
    assert page.row("Software") == [f"Costline {__version__}"]
    assert not re.search(r"\b(nan|inf|None)\b(?!:)", page.html)


@pytest.mark.parametrize("kind", KINDS)
def test_the_equation_and_its_tables_give_the_estimate_by_hand(models, pages, kind):
    items = items_for(kind)
    estimates = [answer["estimate"] for answer in models[kind].predict(items)]
    assert [by_hand(pages[kind], item) for item in items] == pytest.approx(estimates, rel=1e-3)


def test_more_digits_are_printed_where_terms_cancel():
    year, misses = np.arange(2000.0, 2020), np.resize([1, -1, -1, 1], 20)
    model = costline.fit({"x": year, "y": np.pi * (year - 1999) + misses}, "y", ["x"])
    assert by_hand(report(model), {"x": 2001}) == pytest.approx(2 * np.pi, rel=1e-3)


@pytest.mark.parametrize(("multiplier", "written"), [(8e-7, "8 × 10<sup>−7</sup>"), (5.5e12, "5.5 × 10<sup>12</sup>")])
def test_a_number_with_many_zeros_is_written_as_a_power_of_ten(multiplier, written):
    terms = [{"column": "x", "estimate": -2e-5}]
    page = report(costline.from_equation("y", form="power", multiplier={"estimate": multiplier}, terms=terms))
    assert written_lines(page) == [f"<var>y</var> = {written} × <var>x</var><sup>−2e−05</sup>"]


@pytest.mark.parametrize("kind", ["unit curve", "unit curve with rate", "published curve"])
def test_t1_is_the_estimate_of_the_first_unit_and_the_slope_is_the_exponents(models, pages, kind):
    shown, [equation, *_] = pages[kind].headlines, written_lines(pages[kind])
    [first] = models[kind].predict([{"first": 1, "last": 1}])
    multiplier, exponent = re.search(r"= (\S+) ×.*?<sup>([^ <]+)", equation).groups()

    assert number(shown["T1"]) == number(multiplier) == pytest.approx(first["estimate"], rel=1e-4)
    assert number(shown["Learning slope"]) == pytest.approx(2 ** number(exponent), abs=5e-4)
    assert ("Rate slope" in shown) == ("rate" in kind)


def test_a_table_of_factors_counts_the_projects_behind_each(pages):
    blocks = projects()["block"]
    _, *rows = pages["constrained rating"].table("Factor(block)")
    assert [(row[0], row[2]) for row in rows] == [(str(level), str(blocks.count(level))) for level in range(4)]


@pytest.mark.parametrize(
    ("kind", "remarks"),
    [
        ("shrinkage by size", ["Floor", "Shrinkage", "Shrunk categories", "Interval by size"]),
        ("fourth root", ["Form", "Floor", "Shifted inputs", "Interval by size"]),
        ("pooled", ["Form", "Mean, not median", "Pooled categories"]),
        ("constrained rating", ["Form", "Mean, not median", "Fixed", "On a bound", "Ratings"]),
        ("categories only", ["Categories"]),
        (
            "unit curve",
            ["Learning curve", "Anchored", "Later lots", "Slope prior", "Mean, not median", "Judged forward in time"],
        ),
        (
            "textbook curve",
            ["Learning curve", "What the interval leaves out", "Mean, not median", "Judged forward in time"],
        ),
    ],
)
def test_each_feature_of_a_model_is_explained(pages, kind, remarks):
    assert [row[0] for row in pages[kind].table(remarks[0])] == remarks


def test_an_estimate_without_a_bias_factor_is_called_a_median():
    page = report(costline.fit(LINE, "y", ["x"], form="power", bias_correction="none"))
    assert [row[0] for row in page.table("Form")] == ["Form", "Median, not mean"]


@pytest.mark.parametrize(
    ("kind", "notes"),
    [
        ("weights", ["The standard error and R² here are of the log of y, where the model was fitted."]),
        ("published", ["The standard error here is of the log of y."]),
        ("published percentage", []),
    ],
)
def test_the_note_on_statistics_speaks_only_of_those_shown(pages, kind, notes):
    assert [text for text in pages[kind].texts["p"] if text.startswith("The standard error")] == notes


def test_names_units_and_lineage(prepared):
    page = report(prepared)

    assert written_lines(page) == ["<var>cost</var> = 1.1 + 9.9 × <var>mw</var>"]
    assert "The equation gives cost, in 2024 $M." in page.texts["p"]
    assert {"mw (MW)", "cost (2024 $M)", "Cedar", "Dogwood"} <= set(page.texts["text"])
    assert page.table("Why")[1:] == [["6", "Fir", "99.00", "Turnkey"], ["7", "Gum", "40.00", "'mw' is missing"]]
    _, *used = page.table("Over or under")
    assert [row[1] for row in used] == ["Alder", "Birch", "Cedar", "Dogwood", "Elm"]
    assert used[2] == ["3", "Cedar", "3", "33.00", "30.80", f"{33 / 30.8 - 1:.1%}"]
    assert any("cost < 500" in row[1] and row[2] == "Small plants only" for row in page.table("Step"))
    assert [row[:2] for row in page.table("Taken for")[1:]] == [["line 1", "a title"], ["line 11", "a total"]]


def test_requests_are_folded_away(pages):
    before, folded = pages["updated twice"].html.split("<details>")
    assert ("<pre>" in before, folded.count("<pre>")) == (False, 3)


@pytest.mark.parametrize("kind", CHARTS)
def test_the_charts_that_apply_are_drawn(pages, kind):
    assert set(pages[kind].texts["h3"]) == CHARTS[kind]
    assert pages[kind].tags["svg"] == len(pages[kind].texts["h3"])


@pytest.mark.parametrize(("seen", "captions"), [(3, []), (13, ["The 12 commonest of 13 categories."])])
def test_a_chart_of_a_rating_counts_only_the_levels_that_rows_have(seen, captions):
    data = {"x": [row % seen for row in range(26)], "y": list(range(10, 36))}
    page = report(costline.fit(data, "y", [{"column": "x", "order": list(range(15))}]))
    assert re.findall(r"The \d+ commonest of \d+ categories\.", page.html) == captions


def test_metrics_ranges_and_hash(models, pages):
    model, page = models["one predictor"], pages["one predictor"]
    for rows, name in ("train", "Training"), ("cv", "Cross-validated"), ("test", "Test"):
        shown = dict(zip(page.row("Scored on"), map(number, page.row(name)), strict=True))
        scores = model.metrics.model_dump()[rows]
        assert (shown["Rows"], shown["RMSE"]) == pytest.approx((scores["n"], scores["rmse"]), rel=1e-3)
        assert shown["MAPE"] == pytest.approx(scores["mape"], abs=5e-4)
    [known] = model.document.inputs
    [span] = page.table("Valid for")[1][1:]
    assert [number(end) for end in span.split(" to ")] == pytest.approx([known.min, known.max])
    assert page.row("SHA-256 of the data") == [costline.read(projects()).document.sha256]


def test_the_s_curve_is_the_prediction_for_the_item_that_it_names(models, pages):
    page = pages["triad"]
    mass, power, crewed = re.search(r"has mass = (\S+), power = (\S+) and crewed = (\w+)", page.html).groups()
    item = {"mass": float(mass), "power": float(power), "crewed": crewed}
    answer = models["triad"].predict(item, percentiles=[20, 50, 80])
    assert page.percentiles_drawn == pytest.approx({key: answer[f"p{key}"] for key in ("20", "50", "80")}, rel=1e-3)


@pytest.mark.parametrize("kind", ["weights", "lasso", "triad", "logistic", "updated twice"])
def test_the_most_influential_row_is_the_diagnostics(models, pages, kind):
    top = max(models[kind].diagnostics().to_dicts(), key=lambda row: row["cooks_distance"])
    row, actual, estimate, _, leverage, distance = map(number, pages[kind].table("Leverage")[1])
    expected = top["row"], top["actual"], top["fitted"], top["leverage"], top["cooks_distance"]
    assert (row, actual, estimate, leverage, distance) == pytest.approx(expected, rel=1e-3)
    assert f"row {top['row']}" in pages[kind].texts["text"]


def test_a_comparison_leads_with_its_recommendation(comparison):
    page, spec, comparison = report(comparison), comparison.document.spec, comparison.document.model_dump()
    assert_self_contained(page)
    assert page.texts["h2"][0] == f"Recommendation: {comparison['recommendation']['name']}"
    assert comparison["recommendation"]["reason"] in page.texts["p"]
    assert any("slightly optimistic" in text for text in page.texts["p"])
    for entry in comparison["ranking"] + comparison["challengers"]:
        shown = page.row(str(entry["rank"]))[1:] if "rank" in entry else page.row(entry["name"])
        cv, train, test = (entry["metrics"][rows]["pinball"] for rows in ("cv", "train", "test"))
        assert [number(text) for text in shown[:4]] == pytest.approx([cv, entry["std_error"], train, test], rel=1e-3)
        assert entry["name"] in page.texts["text"]
    assert page.row("no lots") == [comparison["failed"][0]["detail"]]
    assert ComparisonSpec(**json.loads(page.texts["pre"][0])) == spec


def test_default_names_are_in_words_and_the_request_keeps_its_codes(models):
    made = costline.compare(projects(), "y", ["mass"], candidates=[{"form": "square_root"}])
    page = report(made)

    assert made.document.recommendation.name == "square_root ols"
    assert page.texts["h2"][0] == "Recommendation: square root OLS"
    assert "square_root" not in page.html.partition("<details>")[0]
    assert ComparisonSpec(**json.loads(page.texts["pre"][0])) == made.document.spec
    assert models["root floor"].document.name == "steep: square root OLS"


@pytest.mark.parametrize(("target", "rank_by"), [("late", "auc"), ("y", "r2"), ("y", "pred25"), ("exact", "rmse")])
def test_a_comparison_on_any_metric(target, rank_by):
    made = costline.compare(projects(), target, ["mass"], rank_by=rank_by)
    page = report(made)
    assert number(page.row("1")[1]) == pytest.approx(getattr(made.ranking[0].metrics.cv, rank_by), rel=2e-3)


@pytest.mark.filterwarnings("ignore:Glyph")
def test_users_text_stays_text(hostile):
    for page in report(hostile), report(hostile.model):
        assert_self_contained(page)
        assert not {"r", "t"} & set(page.tags)
        assert page.texts["h1"][0] == HOSTILE[0]
        assert {*HOSTILE[:-1], "bell\\u0007 \\u202eback"} <= set(page.texts["td"])
        assert HOSTILE[0] in page.texts["text"]
        assert len(set(HOSTILE[1:-1]) & set(page.texts["text"])) >= 3
        assert not re.search("[\x07\u202e]", page.html)
        assert json.loads(page.texts["pre"][0])["exclude"][-1]["reason"] == HOSTILE[-1]


def test_reports_drawn_at_once_are_those_drawn_alone(models, pages):
    kinds = ["ridge", "unit curve", "bayes", "logistic"]
    with ThreadPoolExecutor(len(kinds)) as threads:
        together = list(threads.map(lambda kind: report(models[kind]), kinds))
    for kind, page in zip(kinds, together, strict=True):
        # Only the random ids of markers and clip paths may differ.
        first, second = (re.sub(r"\b[mp][0-9a-f]{10}\b", "", one.html) for one in (page, pages[kind]))
        assert first == second


def test_a_large_dataset_is_thinned_and_keeps_its_outlier():
    random, rows = np.random.default_rng(0), 200_000
    x = random.uniform(1, 9, rows).round(3)
    y = (x + random.normal(size=rows)).round(3)
    y[123_456] = 500
    columns = {"x": x.tolist(), "y": [None if row % 7 == 0 else value for row, value in enumerate(y.tolist())]}
    page = report(costline.fit(columns, "y", ["x"], validation={"folds": 0, "test_fraction": 0.01}))
    assert len(page.html.encode()) < 2_000_000
    assert "row 123,457" in page.texts["text"]
    assert "random sample" in page.html
    assert f"These are 200 of the {len(range(0, rows, 7)):,} that were left out." in page.texts["p"]
    assert len(page.table("Over or under")) == 1 + 600


def test_rows_sampled_for_speed_keep_their_true_influence(models, monkeypatch):
    monkeypatch.setattr("costline.reports.html.examined._MOST_ROWS", 20)
    model = models["weights"]
    page, truth = report(model), model.diagnostics().to_dicts()
    assert "come from 20 of the" in page.html
    _, *listed = page.table("Leverage")
    assert len(listed) == 5
    for row in listed:
        assert number(row[-1]) == pytest.approx(truth[int(row[0]) - 1]["cooks_distance"], rel=1e-3)


def test_long_names_and_long_lists_stay_under_two_megabytes():
    names = [f"{'&' * 900}{number}" for number in range(600)]
    values = np.random.default_rng(0).normal(size=(601, 150)).tolist()
    data = dict(zip(["y", *names], values, strict=True))
    excluded = [{"row": row, "reason": f"{'<' * 1990}{row}"} for row in range(1, 121)]
    model = costline.fit(data, "y", names, method={"name": "ridge", "l2": 9}, exclude=excluded)
    page = report(model)
    assert len(page.html.encode()) < 2_000_000
    assert "These are the first 500 of 601" in page.html
    assert "The end of this equation is left out" in page.html
    assert "The middle of this equation is left out" in page.html
