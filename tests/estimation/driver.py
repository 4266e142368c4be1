"""The library as these tests use it: columns of numpy arrays in, and plain documents and lists out."""

import warnings
from contextlib import contextmanager

import numpy as np
import pytest
from numpy.testing import assert_allclose

import costline

NO_FOLDS = {"folds": 0}
LOO = {"folds": "loo"}


def listed(columns):
    return {name: cells.tolist() if isinstance(cells, np.ndarray) else cells for name, cells in columns.items()}


def take(columns, rows):
    return {name: np.asarray(cells)[rows] for name, cells in columns.items()}


def codes(document):
    return {warning["code"] for warning in document["warnings"]}


def message(document, code):
    return " ".join(warning["message"] for warning in document["warnings"] if warning["code"] == code)


def close(found, expected, rtol=1e-9, atol=0.0):
    """Unlike numpy's own check, a null never matches."""
    assert_allclose(np.asarray(found, dtype=float), expected, rtol=rtol, atol=atol, equal_nan=False)


def of_estimates(scores):
    """The metrics that judge the estimate alone, and not its interval."""
    return {name: value for name, value in scores.items() if name != "pinball"}


def rmse(actual, estimate):
    return np.sqrt(np.mean((np.asarray(actual) - estimate) ** 2))


def refusal(code, call, *arguments, **options):
    """Check that the call is refused with this code, and return the refusal."""
    with pytest.raises(costline.Refusal) as caught:
        call(*arguments, **options)
    assert caught.value.code == code, caught.value
    return caught.value


def refused(code, call, *arguments, **options):
    """The text of the `refusal`."""
    return str(refusal(code, call, *arguments, **options))


@contextmanager
def quietly():
    """For reading and predicting, where a test is not about their warnings."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", costline.CostlineWarning)
        yield


class Model(dict):
    """The document of a `costline.Model`, which is `library`."""

    def __init__(self, model):
        super().__init__(model.document.model_dump(mode="json"))
        self.library = model

    def column(self, field="estimate"):
        return np.array([row[field] for row in self["coefficients"]], dtype=float)

    @property
    def terms(self):
        return [row["term"] for row in self["coefficients"]]

    @quietly()
    def predict(self, columns, **options):
        """Each field as a list, with None for what is unknown."""
        answer = self.library.predict(columns, **options)
        return {name: np.where(cells == cells, cells, None).tolist() for name, cells in answer.items()}

    @quietly()
    def predict_rows(self, rows, **options):
        return self.library.predict(rows, **options)

    def warned(self, items):
        """By code, the warnings that predicting these items gives."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            self.library.predict(items)
        assert all(one.category is costline.CostlineWarning for one in caught)
        return {one.message.code: str(one.message) for one in caught}

    def estimates(self, columns):
        return np.array(self.predict(columns, fields=["estimate"])["estimate"], dtype=float)

    def deciles(self, columns):
        answer = self.predict(columns, percentiles=range(10, 100, 10))
        return np.array([answer[f"p{share}"] for share in range(10, 100, 10)])

    def diagnostics(self):
        return {cells.name: np.array(cells.to_list(), dtype=float) for cells in self.library.diagnostics()}

    def update(self, *priors):
        return Model(self.library.update(priors))


class Comparison(dict):
    """The document of a `costline.Comparison`, with the `model` that it recommends."""

    def __init__(self, comparison, dataset):
        super().__init__(comparison.document.model_dump(mode="json"))
        self.model, self._dataset = Model(comparison.model), dataset

    def fit_alone(self, entry):
        """A new fit of the spec in an entry of the ranking."""
        return Model(costline.fit(self._dataset, **entry["spec"]))


class Dataset:
    """A `costline.Dataset`, which is `library`, whose target is `y`."""

    def __init__(self, dataset):
        self.library = dataset

    def fit(self, predictors, target="y", **options):
        return Model(costline.fit(self.library, target, predictors, **options))

    def refusal(self, code, predictors, **options):
        return refused(code, self.fit, predictors, **options)

    def compare(self, predictors, target="y", **options):
        return Comparison(costline.compare(self.library, target, predictors, **options), self.library)


@quietly()
def read(source, **options):
    return Dataset(costline.read(source, **options))


def publish(target="y", **equation):
    return Model(costline.from_equation(target, **equation))


def refitted(dataset, columns, predictors, folds, **options):
    """Each row's estimate from a model fitted with that row's fold excluded."""
    folds, estimates = np.asarray(folds), np.empty(len(folds))
    for fold in np.unique(folds):
        held = np.flatnonzero(folds == fold)
        model = dataset.fit(predictors, exclude=[{"row": int(row) + 1} for row in held], **options)
        estimates[held] = model.estimates(take(columns, held))
    return estimates
