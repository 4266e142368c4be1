"""`echo` and `on_fault` in Python."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import costline
from tests.reports.catalogue import FITS, ITEMS, STUDY, projects

GOOD = {name: cell for name, cell in ITEMS[0][0].items() if not name.startswith("x")}
SLIPS = [
    *({"mass": cell} for cell in (None, "heavy", -1, 1e99, 1e200, "5 t")),
    *({"site": "orbit"}, {"site": "moon", "mass": None}, {"block": 9}, {"crewed": "perhaps"}, {"started": "soon"}),
    *({"first": 50}, {"first": 0}, {"last": 40.5}, {"last": None}, {"trust": -1}, {"trust": "high"}),
]
KINDS = [
    *("no predictors", "dates and booleans", "curves", "weights", "smearing", "logistic", "pooled", "triad"),
    *("zero costs", "root floor", "crossed categories", "weighted curve with rate", "cumulative curve"),
]
EVERYTHING = {"percentiles": [80], "distribution": True, "explain": True}
LINE = {"x": [1, 2, 3, 4], "y": [11, 19, 31, 39]}
# Least squares gives 1 + 9.6 x.
AT_TWO, AT_THREE = pytest.approx(20.2), pytest.approx(29.8)


@pytest.fixture(autouse=True)
def _allow_warnings():
    warnings.simplefilter("ignore", costline.CostlineWarning)


@pytest.fixture(scope="module")
def data():
    return costline.read(projects())


@pytest.fixture(scope="module")
def line():
    return costline.fit(LINE, "y", ["x"])


@pytest.mark.parametrize("kind", KINDS)
def test_each_row_gets_the_answer_or_the_refusal_that_it_would_get_alone(data, kind):
    model = costline.fit(data, **STUDY | FITS[kind] | {"validation": {"folds": 0}})
    rows, bad = [GOOD, *(GOOD | slip for slip in SLIPS), GOOD | {"mass": 30, "last": 70}], []
    answers = model.predict(rows, on_fault="skip", **EVERYTHING)

    for row, answer in zip(rows, answers, strict=True):
        problem = answer.pop("problem")
        try:
            alone = model.predict(row, **EVERYTHING)
        except costline.Refusal as refusal:
            bad.append(row)
            assert set(answer.values()) == {None}
            assert problem.startswith(refusal.message.replace("row 1", "this row").partition(". ")[0])
        else:
            close = {name: pytest.approx(one, rel=1e-12) for name, one in alone.items() if type(one) is float}
            assert (problem, answer) == (None, alone | close)
    assert bad or kind == "no predictors"
    for answer in model.predict(bad, on_fault="skip", **EVERYTHING) if bad else ():
        assert answer.pop("problem")
        assert answer == dict.fromkeys(answers[0])


def test_warnings_count_the_rows_that_were_skipped(line):
    with pytest.warns(costline.CostlineWarning) as caught:
        line.predict({"x": [None, 2, 50]}, on_fault="skip")

    said = {one.message.code: str(one.message) for one in caught}
    assert "row 1," in said["row_skipped"]
    assert said["extrapolation"].startswith("In row 3,")


def test_a_pandas_frame_keeps_its_index_and_its_types(line):
    frame = pd.DataFrame({"wbs": pd.Categorical(["007", "1.10"]), "x": [2, np.nan], "lower": [5, 6], 7: [1, 2]})
    frame.index = ["twin", "twin"]
    answer = line.predict(frame, echo=True, on_fault="skip", fields=["estimate"])

    assert list(answer.columns) == ["wbs", "x", "lower (yours)", 7, "estimate", "problem"]
    pd.testing.assert_frame_equal(answer.iloc[:, :4], frame.rename(columns={"lower": "lower (yours)"}))
    assert answer["estimate"].iloc[0] == AT_TWO
    assert answer["estimate"].isna().tolist() == answer["problem"].notna().tolist() == [False, True]


@pytest.mark.parametrize("kind", [pl.DataFrame, pa.table, dict, costline.read, "file"])
def test_other_tables_keep_their_kind_and_their_codes(line, kind, tmp_path):
    columns = {"wbs": ["007", "1.10", "1.1"], "x": [2, None, 3], "Estimate": [1, 2, 3]}
    pl.DataFrame(columns).write_csv(path := tmp_path / "items.csv")
    items = path if kind == "file" else kind(columns)
    answer = line.predict(items, echo=True, on_fault="skip")

    assert type(answer) is (pl.DataFrame if kind in (costline.read, "file") else type(items))
    cells = {name: pl.Series(list(answer[name])) for name in ("wbs", "Estimate (yours)")} if kind is dict else answer
    assert [pl.Series(cells[name]).to_list() for name in ("wbs", "Estimate (yours)")] == [columns["wbs"], [1, 2, 3]]
    assert pl.Series(answer["estimate"]).fill_nan(None).to_list() == [AT_TWO, None, AT_THREE]


def test_one_item_and_a_list_keep_their_own_cells(line):
    item = {"x": 2, "estimate": "mine", "estimate (yours)": "mine too", "P80": 9}
    expected = {
        "P80 (yours)": 9,
        "x": 2,
        "estimate (yours) (yours)": "mine",
        "estimate (yours)": "mine too",
        "estimate": AT_TWO,
    }

    assert line.predict(item, echo=True, fields=["estimate"]) == expected
    assert line.predict([item], echo=True, fields=["estimate"]) == [expected]
