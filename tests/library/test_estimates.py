"""How a Python caller gives an estimate its models and its index."""

import json

import pandas as pd
import pytest

import costline

PRICES = pd.DataFrame({"year": [2020, 2021, 2022], "level": [100.0, 110.0, 121.0]})
INPUTS = {"cap": 900}


def two_plants(first, second):
    return {"elements": [{"name": name, "model": one, "inputs": INPUTS} for name, one in (("A", first), ("B", second))]}


def test_one_model_is_one_however_it_is_given(plants):
    model = costline.fit(plants, "cost", ["cap"])
    by_name = costline.estimate(two_plants("plant", "plant"), {"plant": model})

    assert by_name.total.point == pytest.approx(2 * model.predict(INPUTS)["estimate"])
    assert costline.estimate(two_plants("plant", "alias"), {"plant": model, "alias": model}).total == by_name.total
    assert costline.estimate(two_plants("plant", model), {"plant": model}).total == by_name.total


def test_two_models_of_one_name_stay_two(plants):
    dear, cheap = (costline.fit(plants.assign(cost=plants["cost"] * factor), "cost", ["cap"]) for factor in (2, 1))
    first, second = costline.estimate(two_plants(dear, cheap)).elements
    assert first.point == pytest.approx(2 * second.point)


def test_a_model_that_was_not_given_is_refused_with_its_place():
    with pytest.raises(costline.Refusal, match="'plant'") as raised:
        costline.estimate(two_plants("plant", "plant"))
    assert raised.value.field == "elements.0.model"


def test_a_file_names_its_index_and_options_replace_its_fields(tmp_path):
    project = {
        "base_year": 2021,
        "index": {"dataset_id": "prices", "year": "year", "raw": "level"},
        "elements": [{"name": "A", "cost": 100, "spend": {"start": 2022, "years": 1}}],
    }
    (file := tmp_path / "project.json").write_text(json.dumps(project))
    (year,) = costline.estimate(file, datasets={"prices": PRICES}, base_year=2020).years
    assert year.then_year == pytest.approx(121)


def test_a_users_text_stays_text_in_a_notebook(plants):
    name = "<script>alert(1)</script>"
    data = plants.rename(columns={"cap": name})
    comparison = costline.compare(data, "cost", [name], name=name)
    for shown in (
        comparison,
        comparison.model,
        costline.estimate({"name": name, "elements": [{"name": name, "cost": 1}]}),
    ):
        assert "<script>" not in shown._repr_html_()
        assert "&lt;script&gt;" in shown._repr_html_()
        assert name in shown.summary()
