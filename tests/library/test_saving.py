"""A saved model predicts as before, and holds none of its projects."""

import json

import pytest

import costline
from tests.support.saved_files import edited

ITEM = {"cap": 900, "date": 69}
ANALOGY = {"kind": "analogy", "inputs": {"cap": 812.3456, "date": 68}, "actual": 471.2345, "cv": 0.2}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "plant.costline"


@pytest.fixture(params=["fit", "bayes", "update", "comparison"])
def model(request, plants):
    plants.loc["Plant-107", "cost"] = None
    plants.loc["Plant-110", "cost"] = 3456.789
    data = costline.read(plants, name="Secret programme")
    options = {"exclude": [{"label": "Plant-103", "reason": "Shared tooling with Blackbird"}]}
    if request.param == "comparison":
        return costline.compare(data, "cost", ["cap", "date"], **options).model
    method = {"name": "bayes", "priors": [ANALOGY]} if request.param == "bayes" else "ols"
    fitted = costline.fit(data, "cost", ["cap", "date"], form="power", method=method, **options)
    return fitted.update([ANALOGY]) if request.param == "update" else fitted


def test_a_loaded_model_gives_the_same_numbers(model, file):
    model.save(file)
    loaded = costline.load(file)

    assert loaded.predict(ITEM, percentiles=[80], explain=True) == model.predict(ITEM, percentiles=[80], explain=True)
    assert loaded.total([ITEM] * 3) == model.total([ITEM] * 3)
    assert (loaded.equation, loaded.coefficients, loaded.metrics) == (model.equation, model.coefficients, model.metrics)


def test_neither_the_file_nor_its_report_holds_a_project(model, file, plants):
    model.save(file)
    marks = ["Plant-1", "Blackbird", "Secret", "812.3456", "471.2345", "3456.789"]
    marks += [f":{cost}," for cost in plants["cost"].dropna()]

    assert "Plant-107" in model.document.model_dump_json()
    for text in file.read_text(encoding="utf-8"), costline.load(file).report():
        assert [mark for mark in marks if mark in text] == []


@pytest.mark.parametrize(
    "ask",
    [
        lambda model, data: model.refit(data),
        lambda model, data: model.update([ANALOGY]),
        lambda model, data: model.analogies(ITEM),
        lambda model, data: model.diagnostics(),
    ],
)
def test_what_needs_the_past_projects_is_refused(plants, file, ask):
    costline.fit(plants, "cost", ["cap", "date"]).save(file)
    with pytest.raises(costline.Refusal, match="saved without its past projects"):
        ask(costline.load(file), plants)


def test_a_published_equation_can_still_be_updated_after_loading(file):
    terms = [{"column": "cap", "estimate": 0.5, "center": 800, "std_error": 0.1}]
    model = costline.from_equation("cost", intercept={"estimate": 450, "std_error": 20}, terms=terms, sigma=90, n=30)
    model.save(file)
    prior = [{"kind": "coefficient", "term": "cap", "mean": 0.7, "sd": 0.1}]

    assert costline.load(file).update(prior).coefficients[1].estimate == pytest.approx(0.6)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:-40], "cut short"),
        (lambda text: text.replace('"signed":false', '"signed":true'), "has been changed"),
        (lambda text: text.replace('"version":1', '"version":2', 1), "later format"),
        (lambda text: "[1, 2]", "not a saved model"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(plants, file, damage, cause):
    costline.fit(plants, "cost", ["cap"]).save(file)
    file.write_text(damage(file.read_text(encoding="utf-8")), encoding="utf-8")

    with pytest.raises(costline.Refusal, match=cause) as raised:
        costline.load(file)
    assert raised.value.code == "unreadable_file"


def test_a_file_that_was_only_reformatted_loads(plants, file):
    model = costline.fit(plants, "cost", ["cap"])
    model.save(file)
    file.write_text(json.dumps(json.loads(file.read_bytes()), indent=2, sort_keys=True))

    assert costline.load(file).predict(ITEM) == model.predict(ITEM)


def test_an_update_keeps_nothing_that_its_parent_had_worked_out(plants, file):
    model = costline.fit(plants, "cost", ["cap"])
    before = model.predict(ITEM)
    updated = model.update([{"kind": "level", "mean": 460, "sd": 1}])
    updated.save(file)
    after = updated.predict(ITEM)

    assert after == costline.load(file).predict(ITEM)
    assert after["mean_upper"] - after["mean_lower"] < 0.6 * (before["mean_upper"] - before["mean_lower"])


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        ("fitted.parameters.1", lambda slope: slope * 1.01, "one equation, and its parameters another"),
        ("document.equation", "cost = 5", "one equation"),
        ("document.excel_formula", '=HYPERLINK("x")', "one equation"),
        ("document.coefficients.1.estimate", 0.1, "one equation"),
        ("fitted.bias.factor", 2.0, "one equation"),
        ("fitted.uncertainty.root", lambda root: root[1:], "no covariance"),
        ("fitted.uncertainty.root.0", [1], "damaged"),
        ("fitted.uncertainty.root.0.0", None, "out of range"),
        ("fitted.uncertainty.root.1.1", lambda entry: entry * 3, "not the covariance"),
        ("fitted.uncertainty.sigma", lambda sigma: -sigma, "no covariance"),
        ("fitted.parameters", lambda all: [*all, 1], "differ in number"),
        ("fitted.terms.terms.0.factors.0.input", -1, "does not agree with the inputs"),
        ("fitted.form", "os.system", "unknown"),
        ("document.unit", "$K", "money"),
        ("document.name", "a\0b", "NUL"),
    ],
)
def test_an_edit_is_refused_though_the_checksum_was_made_again(plants, file, path, value, cause):
    costline.fit(plants, "cost", ["cap", "date"], form="power").save(file)
    file.write_bytes(edited(file.read_bytes(), f"models.0.{path}", value))

    with pytest.raises(costline.Refusal, match=cause) as raised:
        costline.load(file)
    assert raised.value.code == "unreadable_file"


@pytest.mark.parametrize(
    ("predictors", "method", "cause"),
    [
        (["cap", "maker"], "ols", "'maker', the level 'Acme' has one row"),
        (["cap", {"column": "maker", "reference": "Acme"}], "ridge", "the level 'Acme'"),
        (["cap", {"column": "maker", "pool": True}], "ols", "the level 'Acme'"),
        (["cap", "first"], "shrinkage", "Only one row differs from the rest in 'first'"),
        (["cap", "pair", {"interaction": ["cap", "pair"]}], "ols", "One project alone decides"),
    ],
)
def test_a_coefficient_that_rests_on_one_row_needs_disclose(plants, file, predictors, method, cause):
    rest = len(plants) - 2
    plants = plants.assign(
        maker=["Acme", "B", *(["B", "C"] * rest)[:rest]],
        first=[True, False, *[False] * rest],
        pair=[True, *[False] * rest, True],
    )
    model = costline.fit(plants, "cost", predictors, method=method)

    with pytest.raises(costline.Refusal, match=cause) as raised:
        model.save(file)
    assert raised.value.field == "disclose" and not file.exists()
    model.save(file, disclose=True)
    assert costline.load(file).coefficients == model.coefficients


def test_a_rating_with_one_row_at_a_level_gives_nothing_away(plants, file):
    plants["grade"] = ["low", *(["mid", "high"] * len(plants))[: len(plants) - 1]]
    costline.fit(plants, "cost", [{"column": "grade", "order": ["low", "mid", "high"]}]).save(file)

    assert costline.load(file).document.origin.discloses == []


def test_few_rows_or_a_sure_analogy_need_disclose(plants, file):
    with pytest.raises(costline.Refusal, match="only 4 rows"):
        costline.fit(plants[:4], "cost", ["cap"]).save(file)
    with pytest.raises(costline.Refusal, match="analogy has nearly all the weight"):
        costline.fit(plants, "cost", ["cap", "date"]).update([ANALOGY | {"cv": 0.001}]).save(file)


def test_the_errors_of_one_test_row_and_a_name_that_holds_the_datas_stay_behind(plants, file):
    data = costline.read(plants, name="Blackbird")
    model = costline.fit(data, "cost", ["cap"], name="From blackbird", validation={"test_rows": [3]})
    model.save(file)
    loaded = costline.load(file)

    assert model.metrics.test.rmse / model.metrics.test.mape == pytest.approx(plants["cost"].iloc[2])
    assert loaded.metrics.test is None and loaded.metrics.cv == model.metrics.cv
    assert loaded.document.name == "cost: linear OLS" and "blackbird" not in file.read_text().lower()


def test_the_floor_is_a_round_number_under_half_the_cheapest_cost(plants):
    model = costline.fit(plants, "cost", ["cap"], form="square_root")

    assert (plants["cost"].min() / 2, model.fit.model.floor**2) == pytest.approx((103.755, 100))
