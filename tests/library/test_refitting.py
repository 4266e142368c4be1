"""What a refit must not inherit: a comparison's own exclusions, and an analogy that has joined the data."""

from dataclasses import replace

import numpy as np
import pytest

import costline
from costline.modelling.repeated_exclusions import marked_exclusions
from tests.estimation.driver import close, listed, take
from tests.estimation.samples import projects

pytestmark = pytest.mark.filterwarnings("ignore::costline.CostlineWarning")
DRIVERS = ["mass", "power"]
RIGHT = projects(32)


def flawed():
    y, speed = RIGHT["y"] * np.where(np.arange(32) == 9, 1e3, np.arange(32) != 4), RIGHT["speed"].tolist()
    return listed(RIGHT) | {"y": y.tolist(), "speed": [None, *speed[1:]]}


def left_out(model):
    return sorted(row for entry in model.document.rows.left_out for row in entry.rows)


@pytest.mark.parametrize(
    ("options", "automatic"),
    [({}, [5, 10]), ({"candidates": [{}, {"name": "with speed", "predictors": [*DRIVERS, "speed"]}]}, [1])],
)
def test_a_kept_candidate_takes_back_the_rows_that_were_corrected(options, automatic):
    comparison = costline.compare(flawed(), "y", DRIVERS, exclude=[{"row": 20}], **options)
    entry = next(one for one in comparison.ranking if one.name == "linear ols")
    spec = entry.spec.model_dump()
    spec["exclude"].append({"row": 30, "reason": "Added later"})
    kept = costline.fit(flawed(), **spec)

    assert left_out(kept) == [*automatic, 20, 30]
    assert left_out(kept.refit(RIGHT)) == [20, 30] == left_out(costline.fit(RIGHT, **spec))

    unmarked = [one.model_copy(update={"automatic": None, "column": None}) for one in entry.spec.exclude]
    older = entry.model_copy(update={"spec": entry.spec.model_copy(update={"exclude": unmarked})})
    assert marked_exclusions(comparison.document, older, kept.fit.table) == entry.spec.exclude


def analogy(row, **changes):
    inputs = {name: round(float(RIGHT[name][row]), 1) for name in DRIVERS}
    return {"kind": "analogy", "inputs": inputs, "actual": float(RIGHT["y"][row]) * 1.02, "cv": 0.1} | changes


@pytest.mark.parametrize("form", ["linear", "power"])
@pytest.mark.parametrize("as_update", [False, True])
def test_an_analogy_that_has_joined_the_data_counts_once(form, as_update):
    def fitted(rows, priors):
        if as_update:
            return costline.fit(take(RIGHT, slice(rows)), "y", DRIVERS, form=form).update(priors)
        return costline.fit(
            take(RIGHT, slice(rows)), "y", DRIVERS, form=form, method={"name": "bayes", "priors": priors}
        )

    # The second is a project that is still to come, and the third another with the same inputs.
    priors = [analogy(12), analogy(20), analogy(12, actual=float(RIGHT["y"][12]) * 1.3)]
    model = fitted(12, priors)
    refit = model.refit(take(RIGHT, slice(14)))
    close(refit.predict(RIGHT)["upper"], fitted(14, priors[1:]).predict(RIGHT)["upper"])
    assert [one.rows for one in refit.warnings if one.code == "analogy_in_data"] == [(13,)]
    excluding = model.refit(take(RIGHT, slice(13)), exclude=[{"row": 13}])
    close(excluding.predict(RIGHT)["upper"], model.predict(RIGHT)["upper"])


def test_a_model_that_logged_a_year_by_default_still_does_when_refitted():
    columns = RIGHT | {"year": 1990 + np.arange(32) % 7}
    logged = costline.fit(columns, "y", ["mass", {"column": "year", "transform": "log", "fixed": 20}], form="power")
    spec = logged.document.spec
    as_stored = [spec.predictors[0], spec.predictors[1].model_copy(update={"transform": None})]
    document = logged.document.model_copy(update={"spec": spec.model_copy(update={"predictors": as_stored})})
    older = costline.Model(replace(logged.fit, lineage=[document]), costline.Limits())
    assert older.refit(columns).equation == logged.equation


@pytest.mark.filterwarnings("error::costline.CostlineWarning")
def test_a_refit_that_forgets_the_old_projects_says_so():
    model = costline.fit(take(RIGHT, slice(20)), "y", DRIVERS).update([{"kind": "level", "mean": 110, "cv": 0.1}])
    with pytest.warns(costline.CostlineWarning, match="lacks 20 of the 20 projects"):
        refit = model.refit(take(RIGHT, slice(20, None)))
    assert refit.document.rows.train == 12 and "lacks 20 of the 20" in refit.warnings[0].message

    for data in (take(RIGHT, slice(5, None)), RIGHT | {"speed": 2 * RIGHT["speed"]}, RIGHT | {"y": 1.1 * RIGHT["y"]}):
        assert "rows_dropped" not in {one.code for one in model.refit(data).warnings}
