"""A model is no evidence for another of the same projects."""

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
