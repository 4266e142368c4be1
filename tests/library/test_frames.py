"""Frames go in as they are, and answers come back in the caller's kind."""

import subprocess
import sys
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import costline

pytestmark = pytest.mark.filterwarnings("error::costline.CostlineWarning")

KINDS = {
    "pandas": lambda frame: frame,
    "polars": pl.from_pandas,
    "pyarrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
}
ITEMS = pd.DataFrame({"cap": [900, 700], "date": [69.0, 68.0], "notes": [["a"], ["b"]]}, index=["north", "south"])


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_gives_statsmodels_intervals_in_its_own_kind(plants, kind):
    expected = smf.ols("cost ~ cap + date", plants).fit().get_prediction(ITEMS).summary_frame(alpha=0.2)
    items = KINDS[kind](ITEMS)
    found = costline.fit(KINDS[kind](plants), "cost", ["cap", "date"]).predict(items, percentiles=[90])

    assert type(found) is type(items)
    for ours, theirs in {"estimate": "mean", "lower": "obs_ci_lower", "p90": "obs_ci_upper"}.items():
        assert_allclose(np.array(found[ours]), expected[theirs])


def test_a_pandas_answer_has_the_items_index(plants):
    items = ITEMS.set_axis(pd.MultiIndex.from_tuples([("a", 1), ("a", 1)]))
    assert costline.fit(plants, "cost", ["cap"]).predict(items).index.equals(items.index)


def test_a_dict_is_one_item_and_a_list_is_several(plants):
    model = costline.fit(plants, "cost", ["cap", "date"])
    first, second = model.predict(ITEMS)["estimate"]

    assert model.predict({"cap": np.int64(900), "date": np.float32(69)})["estimate"] == pytest.approx(first)
    assert model.predict(ITEMS.iloc[1])["estimate"] == pytest.approx(second)
    assert [one["estimate"] for one in model.predict(ITEMS.to_dict("records"))] == pytest.approx([first, second])
    assert model.predict(ITEMS.to_dict("list"))["estimate"] == pytest.approx([first, second])


def test_a_file_of_items_is_answered_with_its_own_line_numbers(plants, tmp_path):
    (file := tmp_path / "items.csv").write_text("New plants\ncap;date\n900;69\n\n700;68\n")
    model = costline.fit(plants, "cost", ["cap", "date"])

    assert model.predict(file)["row"].to_list() == [3, 5]
    assert_allclose(model.predict(file)["estimate"], model.predict(ITEMS)["estimate"])


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
def test_a_gap_in_an_item_is_refused_by_row(plants, gap):
    model = costline.fit(plants, "cost", ["cap"])
    for items in pd.DataFrame({"cap": [900, gap]}), [{"cap": 900}, {"cap": gap}]:
        with pytest.raises(costline.Refusal) as raised:
            model.predict(items)
        assert (raised.value.code, raised.value.rows) == ("missing_value", [2])


def test_an_array_is_refused_since_its_columns_have_no_names(plants):
    with pytest.raises(costline.Refusal, match="by name"):
        costline.fit(plants, "cost", ["cap"]).predict(np.array([[900]]))


def test_an_item_outside_the_data_warns_at_the_callers_line(plants):
    with pytest.warns(costline.CostlineWarning) as caught:
        costline.fit(plants, "cost", ["cap"]).predict({"cap": 9_000})
    assert [(one.message.code, one.filename) for one in caught] == [("extrapolation", __file__)]


def test_an_index_names_the_rows(plants):
    model = costline.fit(plants, "cost", ["cap"], exclude=[{"label": "Plant-104"}])
    (left_out,) = model.document.rows.left_out

    assert (left_out.rows, left_out.labels) == ([4], ["Plant-104"])
    assert_allclose(
        [one.estimate for one in model.coefficients], smf.ols("cost ~ cap", plants.drop("Plant-104")).fit().params
    )


def test_what_a_filter_left_of_a_count_gives_way_to_a_column_of_names(plants):
    assert costline.read(plants.reset_index(names="plant").iloc[::2]).document.label == "plant"


def test_a_column_that_is_also_the_index_stays_a_number(plants):
    model = costline.fit(plants.set_index("cap", drop=False), "cost", ["cap"])
    assert_allclose([one.estimate for one in model.coefficients], smf.ols("cost ~ cap", plants).fit().params)


@pytest.mark.parametrize("kind", ["pandas", "pyarrow"])
def test_an_ordered_categorical_is_a_rating(plants, kind):
    plants["size"] = pd.cut(plants["cap"], 3, labels=["small", "medium", "large"])
    expected = smf.ols("cost ~ steps", plants.assign(steps=plants["size"].cat.codes)).fit()
    frame = KINDS[kind](plants)

    for model in (
        costline.fit(frame, "cost", ["size"]),
        costline.compare(frame, "cost", ["size"], candidates=[{}]).model,
    ):
        assert model.predict({"size": "large"})["estimate"] == pytest.approx(expected.params @ [1, 2])
    assert len(costline.fit(frame, "cost", [{"column": "size", "categorical": True}]).coefficients) == 3


def test_an_unordered_categorical_of_numbers_is_a_category(plants):
    plants["site"] = pd.Categorical(plants["cum.n"] % 3)
    found = costline.fit(plants, "cost", ["site"]).predict(plants)["estimate"]
    assert_allclose(found, plants.groupby("site")["cost"].transform("mean"))


def test_an_enum_is_a_category_and_no_rating():
    frame = pl.DataFrame(
        {"band": ["X", "Ka", "L"] * 2, "cost": [1, 9, 2, 3, 11, 4]}, {"band": pl.Enum(["X", "Ka", "L"]), "cost": int}
    )
    assert costline.fit(frame, "cost", ["band"]).predict({"band": "Ka"})["estimate"] == pytest.approx(10)


def test_each_kind_of_column_is_read_as_what_it_holds():
    moments = pd.to_datetime(["2020-01-31 23:30", "2021-07-02 01:00"])
    columns = {
        "moment": moments,
        "day": [date(2020, 1, 31), date(2021, 7, 2)],
        "zoned": moments.tz_localize("America/New_York"),
        "nullable": pd.array([1, None], dtype="Int64"),
        "switch": [True, False],
        "mixed": [1, "2"],
        7: [0.5, 1.5],
    }
    read = costline.read(pd.DataFrame(columns)).to_polars().to_dict(as_series=False)

    assert read["moment"] == read["day"] == read["zoned"] == columns["day"]
    assert [read[name] for name in ("nullable", "switch", "mixed", "7")] == [
        [1, None],
        [True, False],
        [1, 2],
        [0.5, 1.5],
    ]


def test_changing_a_frame_afterwards_changes_no_model(plants):
    model = costline.fit(plants, "cost", ["cap"])
    before = plants["cost"].to_list()
    plants.loc[:, "cost"] = 0.0
    assert model.diagnostics()["actual"].to_list() == before


def test_only_the_columns_that_a_fit_uses_are_warned_of(plants):
    plants["notes"] = ["tbd", *range(31)]
    with pytest.warns(costline.CostlineWarning, match="'notes'"):
        costline.fit(plants, "cost", ["notes"])
    costline.fit(plants, "cost", ["cap"])


def test_items_in_other_money_than_the_models_inputs_are_refused(plants):
    def in_unit(unit):
        return costline.read(plants).prepare([{"kind": "describe", "column": "cap", "unit": unit}])

    with pytest.raises(costline.Refusal, match="was in MW and is now in kW"):
        costline.fit(in_unit("MW"), "cost", ["cap"]).predict(in_unit("kW"))


def test_the_library_loads_no_server_or_database():
    script = """if True:
        import sys, costline
        model = costline.compare({"x": [1, 2, 3, 4, 5], "y": [2, 4, 7, 8, 11]}, "y", ["x"]).model
        costline.estimate({"elements": [{"name": "A", "model": model, "inputs": {"x": 2}}]}).summary()
        print([one for one in ("costline.server", "dbos", "fastapi", "sqlalchemy", "starlette") if one in sys.modules])
    """
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"


def test_an_answers_columns_can_be_edited_apart_and_leave_the_items_alone(plants):
    items = ITEMS.copy()
    answer = costline.fit(plants, "cost", ["date"]).predict(items, distribution=True)
    median = answer.loc["north", "median"]
    answer.loc["north", "estimate"] = items.loc["north", "date"] = 0

    assert answer.loc["north", "median"] == answer.loc["north", "location"] == median
