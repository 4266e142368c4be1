"""What a prediction takes in and gives back."""

import numpy as np
import polars as pl
import pytest
from scipy import special, stats

from tests.estimation import oracles
from tests.estimation.catalogue import CASES
from tests.estimation.driver import NO_FOLDS, close, read, refusal, refused, take
from tests.estimation.samples import indicators, projects, with_ones

DATA = projects() | {"reused": np.resize([True, False, False], 24), "grade": np.resize([1, 2, 2, 10], 24)}
NEW = {"mass": [40.5, 70.0, 55.25], "site": ["sea", "air", "land"]}
SLOPES = oracles.least_squares(with_ones(DATA["mass"], indicators(DATA["site"])), DATA["y"])
EXPECTED = with_ones(NEW["mass"], indicators(NEW["site"])) @ SLOPES


@pytest.fixture(scope="module")
def model():
    return read(DATA).fit(["mass", "site"])


def estimates(model, rows):
    return [row["estimate"] for row in model.predict_rows(rows)]


def test_rows_columns_frames_and_files_agree(model, tmp_path):
    frame = pl.DataFrame({"note": ["a", "b", "c"], "site": NEW["site"], "mass": NEW["mass"]})
    frame.write_csv(tmp_path / "new.csv")
    frame.write_parquet(tmp_path / "new.parquet")
    close(model.estimates(NEW), EXPECTED)
    close(estimates(model, frame.to_dicts()), EXPECTED)
    for items in (frame, tmp_path / "new.csv", tmp_path / "new.parquet"):
        close(model.library.predict(items)["estimate"], EXPECTED)


def test_names_and_levels_match_in_another_case(model):
    rows = [{"MASS": 40.5, "site": " Sea"}, {" mass ": 70, "Site": "AIR"}, {"mass": "55.25", "site": "land"}]
    close(estimates(model, rows), EXPECTED)
    close(model.estimates({"Mass": NEW["mass"], "SITE ": NEW["site"]}), EXPECTED)


def test_an_exact_name_wins_and_an_ambiguous_one_is_refused(model):
    close(estimates(model, [{"MASS": 1, "mass": 40.5, "site": "sea"}]), EXPECTED[:1])
    refused("unknown_column", model.predict_rows, [{"MASS": 1, "Mass": 40.5, "site": "sea"}])


@pytest.mark.parametrize(
    ("predictor", "spellings", "value"),
    [
        ("reused", [True, "true", "Yes", 1], True),
        ("reused", [False, "FALSE", "no", 0], False),
        ("new", [1, "1"], 1),
        ({"column": "grade", "categorical": True}, [10, 10.0, "10", "10.0"], 10),
        ({"column": "reused", "categorical": True}, [True, "TRUE", "yes", 1], True),
    ],
)
def test_each_spelling_of_a_flag_or_a_numbered_level(predictor, spellings, value):
    name = predictor if isinstance(predictor, str) else predictor["column"]
    fitted, mean = read(DATA).fit([predictor]), DATA["y"][DATA[name] == value].mean()
    close([estimates(fitted, [{name: spelling}])[0] for spelling in spellings], [mean] * len(spellings))
    close(fitted.estimates({name: spellings}), [mean] * len(spellings))


def test_a_date_counts_in_years():
    fitted = read({"start": [f"{year}-01-01" for year in range(2010, 2015)], "y": [5, 7, 9, 11, 13]}).fit(["start"])
    close(fitted.column()[1], 2)
    # The 2nd of July is the middle of a leap year.
    close(fitted.estimates({"start": ["2016-01-01", "2012-07-02", "2 July 2012"]}), [17, 10, 10])


@pytest.mark.parametrize(
    ("bad", "code"),
    [
        ({"mass": None}, "missing_value"),
        ({"mass": "heavy"}, "missing_value"),
        ({"mass": ""}, "missing_value"),
        ({"site": None}, "missing_value"),
        ({"site": "moon"}, "unknown_category"),
        ({"mass": 1e300}, "invalid_request"),
    ],
)
def test_bad_rows_refuse_the_request_and_are_listed(model, bad, code):
    good = {"mass": 50, "site": "sea"}
    fault = refusal(code, model.predict_rows, [good, good | bad, good, good | bad])
    detail = str(fault)
    assert "rows 2 and 4" in detail and f"'{next(iter(bad))}'" in detail
    assert fault.rows == [2, 4]


def test_rows_that_are_bad_in_different_ways_are_all_listed(model):
    rows = [{"mass": None, "site": "sea"}, {"mass": 5, "site": "sea"}, {"mass": 5, "site": "moon"}, {"mass": 5}]
    assert refusal("unknown_category", model.predict_rows, rows).rows == [1, 3, 4]


@pytest.mark.parametrize(
    ("items", "options", "code"),
    [
        ([{"mass": 5}], {}, "missing_value"),
        ([], {}, "invalid_request"),
        ({"mass": [1, 2], "site": ["sea"]}, {}, "invalid_request"),
        (NEW, {"level": 80}, "invalid_request"),
        (NEW, {"percentiles": [100]}, "invalid_request"),
        (NEW, {"levle": 0.9}, "invalid_request"),
    ],
)
def test_a_malformed_request(model, items, options, code):
    refused(code, model.library.predict, items, **options)


def test_a_rows_weight_must_be_positive():
    fitted = read(DATA).fit(["mass"], weights="w")
    assert "row 2" in refused("invalid_request", fitted.predict, {"mass": [5, 5], "W": [1, -1]})


def test_a_weight_that_is_not_a_number_is_given_no_guess():
    fitted = read(DATA).fit(["mass"], weights="w")
    assert refusal("invalid_request", fitted.predict, {"mass": [5, 5], "w": [1, "heavy"]}).rows == [2]


@pytest.mark.parametrize(
    "name", ["linear ols", "power lasso", "power nls", "linear mupe", "triad zmpe", "unit_curve ols", "logistic"]
)
def test_percentiles_and_bounds_follow_the_stated_distribution(name):
    case = next(case for case in CASES if case.name == name)
    answer = case.fit().predict(take(case.columns(), slice(4)), level=0.9, percentiles=[5, 50, 97.5], distribution=True)
    back = {"t": np.asarray, "log_t": np.exp, "logit_normal": special.expit}[answer["family"][0]]
    spread = stats.t(answer["df"][0] or np.inf, answer["location"], answer["scale"])
    percentiles = {name: cells for name, cells in answer.items() if name.startswith("p")}
    assert list(percentiles) == ["p5", "p50", "p97.5"]
    found = [*percentiles.values(), answer["lower"], answer["median"], answer["upper"]]
    close(found, [back(spread.ppf(share)) for share in (0.05, 0.5, 0.975, 0.05, 0.5, 0.95)])


@pytest.mark.parametrize("method", ["ols", "ridge", "lasso", "pls", "mupe", "zmpe", "nls", "bayes"])
@pytest.mark.parametrize("form", ["linear", "power"])
def test_extrapolation_is_by_range_and_by_leverage(form, method):
    scaled = np.log if form == "power" else np.asarray
    fitted = read(DATA).fit(["mass", "power"], form=form, method=method, validation=NO_FOLDS)
    new = projects(200, seed=1) | {"power": projects(200, seed=2)["power"]}
    seen, asked = (with_ones(scaled(rows["mass"]), scaled(rows["power"])) for rows in (DATA, new))
    outside = ((asked < seen.min(axis=0)) | (asked > seen.max(axis=0))).any(axis=1)
    leverages = [np.sum(x @ np.linalg.inv(seen.T @ seen) * x, axis=1) for x in (seen, asked)]
    unusual = leverages[1] > leverages[0].max()
    assert (unusual & ~outside).any() and (outside & ~unusual).any()
    assert fitted.predict(new)["extrapolation"] == (outside | unusual).tolist()
    assert not fitted.warned(DATA)


def test_warnings_name_their_rows(model):
    warned = model.warned({"mass": [50, -500, 1e4], "site": ["sea"] * 3})
    assert "rows 2 and 3" in warned["extrapolation"] and "'mass'" in warned["extrapolation"]
    assert "row 2" in warned["negative_estimate"]


def test_a_percentage_error_line_below_zero_gets_a_symmetric_interval():
    fitted = read({"x": [10, 20, 30, 40, 50], "y": [5, 26, 44, 70, 85]}).fit(["x"], method="mupe")
    answer = fitted.predict({"x": [0, 30]}, distribution=True)
    assert answer["family"] == ["t", "log_t"]
    intercept, rows = fitted["coefficients"][0], fitted.diagnostics()
    sd = np.log(rows["actual"] / rows["fitted"]).std(ddof=2)
    reach = stats.t.ppf(0.9, 3) * np.hypot(sd * intercept["estimate"], intercept["std_error"])
    close([answer["lower"][0], answer["upper"][0]], intercept["estimate"] + np.array([-reach, reach]))


def test_a_lower_bound_below_zero_is_named_though_the_estimate_is_positive():
    model = read({"x": [1, 2, 30, 40, 50], "y": [9, 12, 190, 110, 260]}).fit(["x"])
    answer, warned = model.predict({"x": [40, 2]}), model.warned({"x": [40, 2]})
    assert answer["lower"][1] < 0 < min(answer["estimate"])
    assert "lower bound is below zero in row 2." in warned["negative_estimate"]
    assert not model.warned({"x": [40]})
