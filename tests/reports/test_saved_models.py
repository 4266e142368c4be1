"""Every kind of model through a file: the same numbers, none of its projects, and no way to break the reader."""

import contextlib
import os
import random

import numpy as np
import pytest

import costline
from costline.modelling import saving
from tests.reports.catalogue import KINDS, PRIORS, items_for, projects
from tests.support.saved_files import mutated, numbers_in

CURVES = ["unit curve", "cumulative curve", "weighted curve with rate", "curve of single units"]
GIVE_A_PROJECT_AWAY = {*CURVES, "perfect", "400 terms"}
LIMITS = costline.Limits()


def file_of(model):
    return saving.model_to_json(model.fit, disclose=True)


def loaded(file):
    return costline.Model(saving.read(file, LIMITS).fits()[0], LIMITS)


def close(numbers):
    """A matrix that is read back may lie otherwise in memory, which changes the order of a sum."""
    if isinstance(numbers, dict):
        return {name: close(value) for name, value in numbers.items()}
    if isinstance(numbers, list):
        return list(map(close, numbers))
    return pytest.approx(numbers, rel=1e-11, abs=1e-11) if isinstance(numbers, float) else numbers


def budget(model, item):
    inputs = {known.name: item[known.name] for known in model.document.inputs}
    inputs |= {"mass": {"distribution": "uniform", "low": 0.5, "high": 200}} if "mass" in inputs else {}
    total = costline.estimate({"elements": [{"name": "It", "model": model, "inputs": inputs}]}, trials=200).total
    return [total.point, total.mean, total.sd, *total.curve]


@pytest.mark.parametrize("kind", KINDS)
def test_the_numbers_are_the_same_after_the_trip(models, kind):
    model, items = models[kind], items_for(kind)
    same = loaded(file_of(model))
    options = {"explain": True, "percentiles": [80] if model.fit.model.has_interval else []}
    options = {"explain": True} if model.fit.model.classes else options

    assert same.predict(items, **options) == close(model.predict(items, **options))
    assert (same.equation, same.coefficients) == (model.equation, model.coefficients)
    assert file_of(same) == file_of(model)
    if not model.fit.model.classes:
        assert same.total(items) == close(model.total(items))
        assert budget(same, items[0]) == close(budget(model, items[0]))


@pytest.mark.parametrize("kind", KINDS)
def test_only_a_model_that_gives_a_project_away_needs_disclose(models, kind, tmp_path):
    refusal = pytest.raises(costline.Refusal, match=r"would give a project away.*disclose")
    for model in models[kind], loaded(file_of(models[kind])):
        with refusal if kind in GIVE_A_PROJECT_AWAY else contextlib.nullcontext():
            model.save(tmp_path / "model")
    assert (tmp_path / "model").exists() == (kind not in GIVE_A_PROJECT_AWAY)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in GIVE_A_PROJECT_AWAY])
def test_no_number_in_the_file_is_a_cost_or_half_of_one_on_any_scale(models, kind):
    costs = np.array(projects()["y" if kind == "logistic" else models[kind].document.target])
    costs = np.concatenate([costs[costs > 0], costs[costs > 0] / 2])
    secrets = np.concatenate([costs, np.log(costs), costs**0.5, costs**0.25])
    secrets = np.append(secrets, [prior["actual"] for prior in PRIORS if "actual" in prior])

    assert not np.isclose(np.array(numbers_in(file_of(models[kind])))[:, None], secrets, rtol=1e-9, atol=0).any()


@pytest.mark.parametrize("kind", ["descent", "lasso", "stepwise", "bayes", "updated twice", "unit curve", "published"])
def test_a_loaded_model_has_a_report_and_a_workbook(models, kind):
    same = loaded(file_of(models[kind]))

    assert "from a file that was saved in Python" in same.report()
    assert same.workbook().startswith(b"PK")


def test_a_mutated_file_is_refused_or_is_a_model_that_works(models):
    """FUZZ_FILES and FUZZ_SEED make a longer run."""
    dice, count = random.Random(int(os.environ.get("FUZZ_SEED", 0))), int(os.environ.get("FUZZ_FILES", 600))
    files = [(kind, file_of(models[kind])) for kind in KINDS if kind != "400 terms"]
    accepted = 0
    for _ in range(count):
        (kind, file), part = dice.choice(files), dice.choice(["fitted", "fitted", "document"])
        try:
            model = loaded(mutated(file, dice, lambda content, part=part: content["models"][0][part]))
        except costline.Refusal as refusal:
            assert refusal.code in ("unreadable_file", "too_large")
            continue
        accepted += 1
        with contextlib.suppress(costline.Refusal):
            model.predict(items_for(kind), explain=True)
            budget(model, items_for(kind)[0])
        # A report takes as long as a hundred readings.
        if accepted % 15 == 0:
            assert model.report() and model.workbook()
    assert 0 < accepted < count / 2
