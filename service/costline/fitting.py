"""The ways to a single model: fit it to data, type in a published equation, or load it from a file."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from costline.arguments import FilePath, Supplied, warn
from costline.dataset import Data, as_dataset, unseen_warnings
from costline.errors import Refusal
from costline.limits import DEFAULT_LIMITS, Limits
from costline.model import Model, as_model, references
from costline.modelling import saving
from costline.modelling.fitting import fit_model, priors_of, publish_equation
from costline.modelling.new_evidence import require_new_evidence
from costline.modelling.ratings import rated
from costline.specs.fitting import EquationRequest, FitSpec
from costline.threads import one_blas_thread

Predictors = Iterable[str | Mapping[str, Any]]


def fit(data: Data, target: str, predictors: Predictors, *, limits: Limits | None = None, **options: Any) -> Model:
    """Fit a model, and measure its error on rows that it has not seen.

    Parameters
    ----------
    data : frame, Dataset or path
        The past projects, as `read` takes them. A row that lacks a value is left out, and the model's ``warnings``
        say so.
    target : str
        The column to estimate.
    predictors : list of str or dict
        Columns by name, or as in the HTTP API: ``{"column": "mass", "transform": "log"}``.
    limits : Limits, optional
        By default, the dataset's.
    **options
        Those of ``POST /v1/models``, with the same defaults: ``form`` (``"linear"``), ``method`` (``"ols"``),
        ``validation``, ``exclude``, ``weights``, ``lots``, ``intercept``, ``interval``, ``bias_correction`` and
        ``name``.

    Returns
    -------
    Model

    Raises
    ------
    Refusal
        If the fit has no sound answer, as when predictors repeat each other.

    Examples
    --------
    >>> import costline
    >>> model = costline.fit("examples/nuclear.csv", "cost", ["cap", "date"], form="power")
    >>> f"{model.metrics.cv.mape:.0%}"
    '26%'
    """
    dataset, supplied = as_dataset(data, limits or DEFAULT_LIMITS), Supplied()
    limits = limits or dataset.limits
    spec = rated(supplied.spec(FitSpec, {"target": target, "predictors": predictors, **options}), dataset.ratings)
    with one_blas_thread:
        fitted = fit_model(dataset.table, spec, references(supplied, priors_of([spec.method])), limits)
    require_new_evidence(fitted, spec, lambda name: as_model(supplied.find(name)).fit)
    warn(unseen_warnings(data, dataset, fitted.columns_read))
    return Model(replace(fitted, history=dataset.history), limits)


def from_equation(target: str, *, limits: Limits = DEFAULT_LIMITS, **equation: Any) -> Model:
    """Make a model of a published equation. Without a ``sigma`` or a ``cv`` it gives no interval.

    Parameters
    ----------
    target : str
        What it estimates.
    limits : Limits, optional
    **equation
        The fields of ``POST /v1/models/from-equation``.

    Returns
    -------
    Model

    Examples
    --------
    >>> import costline
    >>> antenna = costline.from_equation(
    ...     "cost", form="power", multiplier={"estimate": 20}, terms=[{"column": "mass", "estimate": 0.5}]
    ... )
    >>> round(antenna.predict({"mass": 100})["estimate"])
    200
    """
    return Model(publish_equation(Supplied().spec(EquationRequest, {"target": target, **equation}), limits), limits)


def load(path: FilePath, *, limits: Limits = DEFAULT_LIMITS) -> Model:
    """Read a model that `Model.save` wrote or a service exported. Nothing in the file is evaluated or unpickled.

    It predicts, totals, scores and reports as the saved model did. It has no past projects, so it has no refit,
    update, analogies or diagnostics.

    Parameters
    ----------
    path : path
    limits : Limits, optional

    Returns
    -------
    Model

    Raises
    ------
    Refusal
        If the file was cut short or edited, or is in a later format.

    Examples
    --------
    >>> import costline
    >>> costline.fit("examples/nuclear.csv", "cost", ["cap", "date"], form="power").save("plant.costline")
    >>> round(costline.load("plant.costline").predict({"cap": 900, "date": 69})["estimate"])
    528
    """
    file = read_saved(path, limits)
    if file.estimate:
        raise Refusal("invalid_request", "The file holds a whole estimate. Read it with `costline.load_estimate`.")
    if len(file.models) > 1:
        raise Refusal("invalid_request", "The file holds several models. Import it into a service.")
    return Model(file.fits()[0], limits)


def read_saved(path: FilePath, limits: Limits) -> saving.ReadFile:
    saving.check_size(Path(path).stat().st_size, limits)
    return saving.read(Path(path).read_bytes(), limits)
