"""A model is no evidence for another of the same projects."""

import numpy as np
import pytest

import costline
from tests.support.projects import projects


def fitted(numbers, named=True, **options):
    return costline.fit(projects(numbers, named), "y", ["x"], **options)


def citing(*models):
    return [{"kind": "model", "model": model} for model in models]


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("numbers", [range(12), range(11, -1, -1), range(6), range(30)])
def test_a_model_of_the_same_projects_is_refused(numbers, named):
    priors = citing(fitted(numbers, named))
    bayes = {"name": "bayes", "priors": priors}
    for field, attempt in {
        "priors.0.model_id": lambda: fitted(range(12), named).update(priors),
        "method.priors.0.model_id": lambda: fitted(range(12), named, method=bayes),
        "candidates.0.method.priors.0.model_id": lambda: costline.compare(
            projects(range(12), named), "y", ["x"], candidates=[{"method": bayes}]
        ),
    }.items():
        with pytest.raises(costline.Refusal, match="no new evidence") as refused:
            attempt()
        assert (refused.value.code, refused.value.field) == ("invalid_prior", field)


def test_other_projects_count_once():
    model, other = fitted(range(12)), fitted(range(12, 24))

    assert model.update(citing(other)).coefficients[1].std_error < model.coefficients[1].std_error
    with pytest.raises(costline.Refusal, match="no new evidence"):
        model.update(citing(other, other))


def inflated(columns, factors, target="y"):
    others = {name: cells for name, cells in columns.items() if name != "y"}
    return {name: cells[::-1] for name, cells in (others | {target: list(np.multiply(columns["y"], factors))}).items()}


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("target", ["y", "y in 2024"])
@pytest.mark.parametrize("factors", [1.3, 1.02 ** (np.arange(12) % 6)], ids=["one factor", "by year"])
def test_an_inflated_copy_is_refused(named, target, factors, tmp_path):
    copy = costline.fit(inflated(projects(range(12), named), factors, target), target, ["x"])
    copy.save(tmp_path / "copy")
    for cited in (copy, costline.load(tmp_path / "copy")):
        with pytest.raises(costline.Refusal, match="no new evidence"):
            fitted(range(12), named).update(citing(cited))


def test_named_projects_are_recognised_with_their_inputs_converted_too():
    columns = inflated(projects(range(12)), 1.3)
    copy = costline.fit(columns | {"x": np.multiply(columns["x"], 1.3)}, "y", ["x"])
    with pytest.raises(costline.Refusal, match="no new evidence"):
        fitted(range(12)).update(citing(copy))


def test_other_projects_may_have_the_same_inputs_or_the_same_numbering():
    own, others = projects(range(12)), projects(range(12, 24))
    quotes = {"x": own["x"], "y": (20 + 3 * np.array(own["x"])) * np.resize([0.95, 1.05], 12)}
    for columns in (quotes, others | {"project": own["project"]}):
        updated = fitted(range(12)).update(citing(costline.fit(columns, "y", ["x"])))
        assert updated.document.details.evidence[0].weight > 0.2


def test_a_model_counts_once_through_several_updates():
    model, other = fitted(range(12)), fitted(range(12, 24))
    updated = model.update(citing(other))
    for parent, cited in ((updated, other), (other, updated)):
        with pytest.raises(costline.Refusal, match="no new evidence"):
            parent.update(citing(cited))


def test_a_refit_tells_apart_two_priors_of_one_name():
    model = fitted(range(12)).update(citing(fitted(range(12, 24)))).update(citing(fitted(range(24, 36))))
    assert model.refit(projects(range(12))).equation == model.equation


def test_a_model_in_other_money_is_refused():
    def in_money(numbers, year):
        step = {"kind": "describe", "column": "y", "unit": "USD", "base_year": year}
        return costline.fit(costline.read(projects(numbers)).prepare([step]), "y", ["x"])

    with pytest.raises(costline.Refusal, match="was in USD of 2010 and is now in USD of 2024"):
        in_money(range(12), 2024).update(citing(in_money(range(12, 24), 2010)))


def test_two_lists_that_are_both_sorted_by_cost_are_not_one():
    one, other = (
        costline.fit({"kind": ["a", "b"] * 15, "y": np.sort(projects(numbers)["y"])}, "y", ["kind"])
        for numbers in (range(30), range(30, 60))
    )
    assert one.update(citing(other)).coefficients[0].std_error < one.coefficients[0].std_error
