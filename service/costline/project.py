"""A whole project's cost and budget, from its work breakdown."""

from codecs import BOM_UTF8
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import orjson

from costline.arguments import FilePath, Supplied, warn, written
from costline.breakdowns.faults import naming_cells
from costline.breakdowns.reading import read_breakdown
from costline.clock import now
from costline.dataset import Data, as_dataset, unseen_warnings
from costline.documents.estimate_changes import EstimateChanges
from costline.documents.estimates import (
    CostDriver,
    ElementCost,
    EstimateDocument,
    EstimateWarning,
    FileOrigin,
    Total,
    YearOfSpending,
)
from costline.errors import Refusal, within
from costline.estimation.fit import Fit
from costline.estimation.prediction.forecast import NamedModel
from costline.figures import rounded
from costline.limits import DEFAULT_LIMITS, Limits
from costline.model import Model, as_model
from costline.reports import summary
from costline.reports.estimate.project import MOST_MODELS, CostedProject
from costline.simulation.changes import Worked, changes_between
from costline.simulation.estimate import check_request, cost_of
from costline.simulation.trials import Project
from costline.specs.estimates import EstimateSpec
from costline.specs.reading import ReadOptions
from costline.threads import one_blas_thread
from costline.version import __version__


class Estimate:
    """A project's cost, with its uncertainty. Make one with `costline.estimate`.

    Attributes
    ----------
    total : Total
        ``funded`` is the budget. It also has the ``point`` estimate, the ``mean``, ``percentiles`` and the S-``curve``.
    elements : list of ElementCost
        Each one's cost, and the part of the budget that is ``allocated`` to it.
    drivers : list of CostDriver
        The uncertainties that move the total, the widest swing first.
    years : list of YearOfSpending
    warnings : list of EstimateWarning
    document : EstimateDocument
        All that the HTTP API says of an estimate.
    """

    def __init__(
        self, document: EstimateDocument, models: Mapping[str, Fit], index_name: str | None, made_from: Project
    ) -> None:
        self._worked = Worked(document, made_from)
        self.document, self._project = document, CostedProject(document, models, index_name)

    @property
    def total(self) -> Total:
        return self.document.total

    @property
    def elements(self) -> list[ElementCost]:
        return self.document.elements

    @property
    def drivers(self) -> list[CostDriver]:
        return self.document.drivers

    @property
    def years(self) -> list[YearOfSpending]:
        return self.document.years

    @property
    def warnings(self) -> list[EstimateWarning]:
        return self.document.warnings

    def changes(self, before: "Estimate", *, limits: Limits = DEFAULT_LIMITS) -> EstimateChanges:
        """Why the budget moved from an earlier estimate to this one. It also sets two options side by side.

        Parameters
        ----------
        before : Estimate
        limits : Limits, optional

        Returns
        -------
        EstimateChanges
            Its ``steps`` add up from ``before`` to ``after``. It also has ``elements`` and ``chance_cheaper``.

        Examples
        --------
        >>> import costline
        >>> old = costline.estimate({"elements": [{"name": "Hull", "cost": 100}]})
        >>> new = costline.estimate({"elements": [{"name": "Hull", "cost": 110}, {"name": "Dock", "cost": 40}]})
        >>> [(step.cause, step.names, step.change) for step in new.changes(old).steps]
        [('scope', ['Dock'], 40.0), ('inputs', ['Hull'], 10.0)]
        """
        if not isinstance(before, Estimate):
            raise Refusal("invalid_request", "Give the earlier estimate, as `costline.estimate` returned it.")
        return changes_between(before._worked, self._worked, limits)

    def summary(self) -> str:
        """The budget, its elements and the warnings, as text."""
        return summary.as_text(summary.of_estimate(self.document))

    def report(self, path: FilePath | None = None, *, before: "Estimate | None" = None) -> str | None:
        """Write one self-contained HTML document for a review board or, without a path, return it.

        With `before`, it opens with what changed since that estimate.
        """
        from costline.reports.estimate.changes import changes_section
        from costline.reports.estimate.page import estimate_page

        changes = None if before is None else changes_section(self._project, self.changes(before))
        return written(estimate_page(self._project, changes), path)

    def workbook(self, path: FilePath | None = None) -> bytes | None:
        """Write an Excel file, which can be edited and estimated again, or without a path return its bytes."""
        from costline.reports.estimate.workbook import estimate_workbook

        return written(estimate_workbook(self._project), path)

    def __repr__(self) -> str:
        return f"<Estimate {self.document.name!r}: {rounded(self.total.funded, 6)} at P{self.document.spec.fund_at:g}>"

    def _repr_html_(self) -> str:
        return summary.as_html(summary.of_estimate(self.document))


def estimate(
    project: Mapping[str, Any] | FilePath,
    models: Mapping[str, Model] | None = None,
    *,
    datasets: Mapping[str, Data] | None = None,
    limits: Limits = DEFAULT_LIMITS,
    **options: Any,
) -> Estimate:
    """Simulate a whole project's cost, and find the budget that is enough with a given chance.

    Parameters
    ----------
    project : dict or path
        The body of ``POST /v1/estimates``, or a JSON file that holds one. Only ``elements`` is required.
        Or a breakdown as a CSV, xlsx or ods file, such as an estimate's workbook.
    models : dict of str to Model, optional
        By what the elements call them. An element's ``model`` may also be the model itself.
    datasets : dict of str to frame, Dataset or path, optional
        The price index, by what ``index`` calls it. Its ``dataset`` may also be the data itself.
    limits : Limits, optional
    **options
        Fields that replace the project's own, such as ``fund_at=90``. For a breakdown's file, also the
        options of `costline.read`, such as ``sheet``.

    Returns
    -------
    Estimate

    Examples
    --------
    >>> import costline
    >>> plant = costline.fit("examples/nuclear.csv", "cost", ["cap", "date"], form="power")
    >>> elements = [
    ...     {"name": "Plant", "model": "plant", "inputs": {"cap": 900, "date": 69}},
    ...     {"name": "Management", "cost": "0.1 * Plant"},
    ... ]
    >>> budget = costline.estimate({"elements": elements}, models={"plant": plant})
    >>> round(budget.total.point), round(budget.total.funded, -1)
    (581, 710.0)
    >>> round(costline.estimate("examples/pump_station.csv").total.point)
    1938
    """
    supplied = Supplied(models, datasets)
    request, origin = _request_of(project, options, supplied, limits)
    with naming_cells(origin):
        check_request(request, limits)
        named, fits = _models_of(request, supplied)
        index = as_dataset(supplied.find(request.index.dataset), limits) if request.index else None
        if request.index and index:
            warn(unseen_warnings(supplied.find(request.index.dataset), index))
        with one_blas_thread:
            costing = cost_of(request, named, index.table if index else None, limits)
    costing.warnings[:0] = origin.warnings if origin else []
    document = EstimateDocument(**vars(costing), created_at=now(), software_version=__version__)
    made_from = Project(request, named, index.table if index else None)
    return Estimate(document, dict(list(fits.items())[:MOST_MODELS]), index.document.name if index else None, made_from)


def _request_of(
    project: Mapping[str, Any] | FilePath, options: dict[str, Any], supplied: Supplied, limits: Limits
) -> tuple[EstimateSpec, FileOrigin | None]:
    if isinstance(project, Mapping):
        return supplied.spec(EstimateSpec, {**project, **options}), None
    path = Path(project)
    content = path.read_bytes()
    if path.suffix.lower() == ".json" or content.removeprefix(BOM_UTF8).lstrip().startswith((b"{", b"[")):
        return supplied.spec(EstimateSpec, _parsed(content) | options), None
    reading = supplied.spec(
        ReadOptions, {name: one for name, one in options.items() if name in ReadOptions.model_fields}
    )
    fields = supplied.as_json({name: one for name, one in options.items() if name not in ReadOptions.model_fields})
    request, origin, _ = read_breakdown(content, fields, reading, limits, path.name[:200])
    return request, origin


def _models_of(request: EstimateSpec, supplied: Supplied) -> tuple[dict[str, NamedModel], dict[str, Fit]]:
    """By what the elements call them, and by key. One model under two names is still one, with one set of draws."""
    named: dict[str, NamedModel] = {}
    fits: dict[str, Fit] = {}
    for place, element in enumerate(request.elements):
        if element.model is not None and element.model not in named:
            with within("elements", place, "model", place=f"Element '{element.name}'"):
                fit = as_model(supplied.find(element.model)).fit
            key = next((key for key, known in fits.items() if known is fit), element.model)
            named[element.model], fits[key] = NamedModel(key, key, fit.forecaster), fit
    return named, fits


def _parsed(content: bytes) -> dict[str, Any]:
    try:
        project = orjson.loads(content.decode("utf-8-sig"))
    except ValueError as error:
        raise Refusal("unreadable_file", f"The file is not JSON: {error}.") from None
    if not isinstance(project, dict):
        raise Refusal("unreadable_file", 'The file must hold a JSON object, as in {"elements": [...]}.')
    return project
