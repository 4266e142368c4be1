"""A refusal or a warning of a fit says which field, rows, column and options it is about, as data."""

import numpy as np
import polars as pl
import pytest

import costline

SIZE = np.arange(1.0, 13)
PROJECTS = pl.DataFrame(
    {
        "name": [f"Project {letter}" for letter in "ABCDEFGHIJKL"],
        "cost": 10 * SIZE * (1 + 0.1 * np.sin(SIZE)),
        "size": SIZE,
        "twice": 2 * SIZE,
        "crew": [3.0, 1, 0, 2, 5, 4, 0, 6, 2, 3, 1, 4],
        "gappy": [3.0, None, 1, 2, 5, 4, 7, 6, 2, 3, 1, 4],
        "flat": np.ones(12),
        "kind": ["a", "b", "c"] * 4,
    }
)
LEVEL = {"kind": "level", "mean": 60, "cv": 0.1}
ON_NO_TERM = {"kind": "coefficient", "term": "mass", "mean": 1, "sd": 1}


def refusal_of(call, *arguments, **options):
    with pytest.raises(costline.Refusal) as caught:
        call(*arguments, **options)
    return caught.value


def mentions(text, options):
    return [(one.name, one.value, text[one.start : one.end]) for one in options]


def warning(warnings, code):
    return next(one for one in warnings if one.code == code)


@pytest.fixture(scope="module")
def model():
    return costline.fit(PROJECTS, "cost", ["size", "kind"], form="power")


@pytest.mark.parametrize(
    ("asked", "field", "rows"),
    [
        ({"target": "price"}, "target", []),
        ({"target": "crew", "form": "power"}, "target", [3, 7]),
        ({"predictors": ["size", "mass"]}, "predictors.1", []),
        ({"predictors": ["size", "cost"]}, "predictors.1", []),
        ({"predictors": ["size", "size"]}, "predictors.1", []),
        ({"predictors": ["size", "flat", "crew"]}, "predictors.1", []),
        ({"predictors": ["crew", "size", "twice"]}, "predictors.2", []),
        ({"predictors": ["size", "CREW"], "form": "power"}, "predictors.1", [3, 7]),
        ({"predictors": ["size", {"column": "kind", "bounds": [0, 1]}]}, "predictors.1.bounds", []),
        ({"predictors": [{"column": "kind", "order": ["a", "b"]}]}, "predictors.0.order", [3, 6, 9, 12]),
        ({"predictors": [{"interaction": ["crew", {"column": "size", "spline": 3}]}]}, "predictors.0.interaction", []),
        ({"form": "unit_curve", "lots": {"first_unit": "unit", "last_unit": "twice"}}, "lots.first_unit", []),
        ({"form": "unit_curve", "lots": {"first_unit": "twice", "last_unit": "size"}}, "lots.last_unit", range(1, 13)),
        ({"weights": "kind"}, "weights", []),
        ({"validation": {"folds": 20}}, "validation.folds", []),
        ({"validation": {"test_rows": [2, 40]}}, "validation.test_rows.1", [40]),
        ({"exclude": [{"row": 1}, {"row": 13}]}, "exclude.1", [13]),
        ({"exclude": [{"label": "Project Z"}]}, "exclude.0", []),
        ({"form": "triad", "method": "ols"}, "method", []),
        ({"method": {"name": "bayes", "priors": [LEVEL, ON_NO_TERM]}}, "method.priors.1.term", []),
    ],
)
def test_a_fit_names_the_field_and_rows_at_fault(asked, field, rows):
    refusal = refusal_of(costline.fit, PROJECTS, **{"target": "cost", "predictors": ["size"], **asked})
    assert (refusal.field, refusal.rows) == (field, list(rows))


def test_options_keep_their_place_after_a_list_of_rows():
    detail = refusal_of(costline.fit, PROJECTS, "cost", ["crew"], form="power").detail
    assert mentions(detail, detail.options) == [("shift", None, '"shift"'), ("transform", None, '"transform"')]


def test_a_prior_is_placed_apart_from_what_is_wrong_with_it(model):
    refusal = refusal_of(model.update, [LEVEL, ON_NO_TERM])
    assert (refusal.field, refusal.detail) == ("priors.1.term", "Prior 2: " + refusal.message)
    assert refusal.message.startswith("There is no term 'mass'")


def test_an_equation_names_the_term_at_fault():
    terms = [{"column": "mass", "estimate": 0.5, "center": 0}]
    refusal = refusal_of(costline.from_equation, "cost", form="power", multiplier={"estimate": 2}, terms=terms)
    assert refusal.field == "terms.0.center"


@pytest.mark.parametrize(
    ("asked", "field"),
    [
        ({"candidates": [{}, {"predictors": ["size", "mass"]}]}, "candidates.1.predictors.1"),
        ({"candidates": [{"form": "triad", "method": "ols"}]}, "candidates.0.method"),
        ({"candidates": [{"form": "power"}], "predictors": ["size", "crew"]}, "predictors.1"),
        # With 'flat' set aside, an index would point at the wrong predictor.
        ({"candidates": [{"form": "power"}], "predictors": ["flat", "crew"]}, "predictors"),
        ({"rank_by": "auc"}, "rank_by"),
    ],
)
def test_a_comparison_names_the_field_at_fault(asked, field):
    assert refusal_of(costline.compare, PROJECTS, "cost", **{"predictors": ["size"], **asked}).field == field


def test_a_comparison_carries_options_and_columns():
    candidates = [{}, {"form": "triad", "method": "ols"}]
    comparison = costline.compare(PROJECTS, "cost", ["size", "flat"], candidates=candidates)
    [failed] = comparison.document.failed
    assert mentions(failed.detail, failed.options)[:2] == [("form", "triad", "triad"), ("method", "ols", "ols")]
    assert warning(comparison.warnings, "predictor_set_aside").column == "flat"


@pytest.mark.parametrize(
    ("items", "field", "rows"),
    [
        ({"size": [2, -1], "kind": ["a", "b"]}, "size", [2]),
        ({"size": [2, 3], "kind": ["z", "b"]}, "kind", [1]),
        ({"size": [2, 3]}, "kind", [1, 2]),
    ],
)
def test_a_prediction_names_the_input_at_fault(model, items, field, rows):
    refusal = refusal_of(model.predict, pl.DataFrame(items))
    assert (refusal.field, refusal.rows) == (field, rows)


def test_a_refit_names_only_fields_of_its_own():
    model = costline.fit(PROJECTS, "cost", ["size"], exclude=[{"row": 4}])
    lost = refusal_of(model.refit, PROJECTS.filter(pl.col("size") != 4))
    assert (lost.field, lost.rows) == ("forget_rows", [4])
    assert [one.name for one in lost.detail.options] == ["forget_rows", "exclude"]
    assert refusal_of(model.refit, PROJECTS, exclude=[{"row": 13}]).field == "exclude.0"


def test_a_warning_names_its_column_and_rows():
    dropped = warning(costline.fit(PROJECTS, "cost", ["size", "gappy"]).warnings, "rows_dropped")
    assert (dropped.column, dropped.rows) == ("gappy", (2,))


def test_warnings_on_scores_carry_rows_and_options(model):
    larger = pl.DataFrame({"name": ["Project M"], "cost": [900.0], "size": [90.0], "kind": ["a"]})
    warnings = model.score(pl.concat([PROJECTS.select(larger.columns), larger])).warnings
    outside, seen = warning(warnings, "extrapolation"), warning(warnings, "overfit")
    assert (outside.column, outside.rows, seen.rows) == ("size", (13,), tuple(range(1, 13)))
    assert ("only_new", True, '"only_new": true') in mentions(seen.message, seen.options)
    assert "Project" not in outside.message + seen.message
