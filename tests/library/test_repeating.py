"""Last year's steps on this year's data, against arithmetic and least squares."""

import numpy as np
import pandas as pd
import pytest

import costline
from tests.data.preparation.steps import correct, formula, keep

pytestmark = pytest.mark.filterwarnings("ignore::costline.CostlineWarning")

OLD = [("Ash", "a", 1, 12), ("Beech", "a", 2, 19), ("Cedar", "a", 3, 330), ("Deal", "b", 4, 90), ("Elm", "a", 4, 38)]
NEW = [("Gum", "a", 6, 61), ("Holly", "b", 2, 70), *OLD]
SCALED = formula("cost", "cost / 1000")


def frame(rows, named=True):
    made = pd.DataFrame(rows, columns=["name", "kind", "kg", "cost"])
    return made if named else made.drop(columns="name")


def ready(named=True):
    return costline.read(frame(OLD, named)).prepare([keep("kind <> 'b'")]).prepare([correct(3, cost=33), SCALED])


def costs(rows, named=True):
    made = costline.read(frame(rows, named)).prepare(like=ready(named))
    return (1000 * made.to_polars()["cost"]).to_list(), [one.code for one in made.warnings]


def with_cedar(cost):
    return [(*row[:3], cost) if row[0] == "Cedar" else row for row in NEW]


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("cost", [330, 33])
def test_a_correction_follows_its_project_even_once_the_source_is_mended(named, cost):
    assert costs(with_cedar(cost), named) == (pytest.approx([61, 12, 19, 33, 38]), [])


@pytest.mark.parametrize("named", [True, False])
def test_a_correction_of_a_cell_that_has_changed_is_refused(named):
    with pytest.raises(costline.Refusal, match=r"from 330 to 33, but in row 4.* is now 35") as raised:
        costs(with_cedar(35), named)
    assert raised.value.field == "like"


def test_a_project_or_a_label_that_is_gone_draws_a_warning():
    values, codes = costs([("Gum", "a", 6, 61), ("Ivy", "a", 5, 50)])

    assert (values, sorted(codes)) == (pytest.approx([61, 50]), ["absent_label", "correction_skipped"])


def test_steps_are_not_taken_twice_and_an_upload_has_none():
    with pytest.raises(costline.Refusal, match="already"):
        costline.read(frame(OLD)).prepare([SCALED]).prepare(like=costline.read(frame(OLD)).prepare([SCALED]))
    with pytest.raises(costline.Refusal, match="no steps"):
        ready().prepare(like=costline.read(frame(OLD)))


def test_other_tables_of_one_name_stay_apart_and_appended_projects_count_once():
    factors = pd.DataFrame({"kind": ["a", "b"], "factor": [2, 3]})
    made = costline.read(frame(OLD)).prepare([{"kind": "append", "dataset": frame(NEW[:1])}])
    made = made.prepare([{"kind": "lookup", "dataset": factors, "on": ["kind"], "take": ["factor"]}])

    assert costline.read(frame(NEW)).prepare(like=made).to_polars()["factor"].to_list() == [2, 3, 2, 2, 2, 3, 2]


def test_a_file_in_another_unit_draws_a_warning():
    made = costline.read(b"name,cost\n,$K\nAsh,1200\nElm,900\n").prepare([SCALED])
    again = costline.read(b"name,cost\n,$M\nAsh,1.2\nElm,0.9\n").prepare(like=made)

    assert "mixed_units" in [one.code for one in again.warnings]


def test_a_refit_and_scores_repeat_the_steps():
    model = costline.fit(ready(), "cost", ["kg"])
    refit = model.refit(frame(NEW), prepare=True)

    slope, intercept = np.polyfit([6, 1, 2, 3, 4], [0.061, 0.012, 0.019, 0.033, 0.038], 1)
    assert [one.estimate for one in refit.coefficients] == pytest.approx([intercept, slope])
    assert refit.refit(frame(NEW[::-1]), prepare=True).coefficients[1].estimate == pytest.approx(slope)
    scored = model.score(frame(NEW), only_new=True, prepare=True).rows
    assert (list(scored["label"]), list(scored["actual"])) == (["Gum"], [0.061])
    assert len(model.score(frame(NEW), prepare=False).rows) == 7


@pytest.mark.parametrize(
    ("step", "said"),
    [
        (keep("kind = 'a'"), "remove 2 of its 7 rows"),
        (SCALED, "change 'cost'"),
        (correct("Cedar", kg=5), "change 'kg'"),
        (keep("kg < 100"), None),
        (formula("unused", "kg * 2"), None),
    ],
)
@pytest.mark.parametrize("action", ["refit", "score"])
def test_prepare_must_be_stated_only_where_it_matters(step, said, action):
    act = getattr(costline.fit(costline.read(frame(OLD)).prepare([step]), "cost", ["kg"]), action)

    if said:
        with pytest.raises(costline.Refusal, match=f"{said}.*prepare=True"):
            act(frame(NEW))
    else:
        assert act(frame(NEW)).metrics == act(frame(NEW), prepare=False).metrics


def test_years_that_an_index_can_read_are_not_said_to_be_missing():
    index = {"dataset": costline.read(b"fy,x\n2020,100\n2021,104\n2022 estimate,110\n"), "year": "fy", "raw": "x"}
    step = {"kind": "inflation", "column": "cost", "year": 2020, "base_year": 2022, "index": index}

    assert costline.read(frame(OLD)).prepare([step]).warnings == []
