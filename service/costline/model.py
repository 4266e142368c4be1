"""A fitted model, and all that can be done with one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from costline.arguments import FilePath, Supplied, warn, written
from costline.data import frames
from costline.data.history import History
from costline.dataset import Data, Dataset, as_dataset, unseen_warnings
from costline.documents.changes import ModelChanges
from costline.documents.common import Notice
from costline.documents.exploration import NearestProjects
from costline.documents.models import Coefficient, Metrics, ModelDocument, Scores
from costline.errors import Refusal
from costline.estimation.fit import Fit
from costline.estimation.model.fitted import References
from costline.estimation.model.typical import baseline_item
from costline.estimation.prediction.answers import answer, as_given, flattened
from costline.estimation.prediction.fields import check_size, wanted_fields
from costline.items import answer_like, beside_own, items_of
from costline.limits import Limits
from costline.modelling import fitting, past_projects, refitting, repeating, saving, scoring
from costline.modelling.changes import changes_between
from costline.modelling.new_evidence import require_new_evidence
from costline.reports import summary
from costline.reports.item import Item
from costline.reports.wording import clipped
from costline.simulation.totals import require_amounts, total_of_rows
from costline.specs.fitting import RefitSpec
from costline.specs.predictions import LEVEL, AnalogyRequest, Cell, PredictionOptions
from costline.specs.priors import Prior, UpdateRequest
from costline.threads import one_blas_thread


class Scorecard(NamedTuple):
    """How a model did on new actuals. `covered` is the share of them inside its 80% interval."""

    metrics: Scores
    covered: float | None
    rows: Any
    warnings: list[Notice]


class Model:
    """A cost estimating relationship. It never changes: `refit` and `update` give another.

    Make one with `costline.fit`, `costline.compare`, `costline.from_equation` or `costline.load`.

    Attributes
    ----------
    equation : str
    coefficients : list of Coefficient
        Each has a ``term``, an ``estimate`` and, where the method gives them, a ``std_error`` and a ``p_value``.
    metrics : Metrics
        Errors in the target's units: on the rows fitted (``train``), and on unseen ones (``cv`` and ``test``).
    warnings : list of Notice
        Each has a ``code`` and a ``message``.
    document : ModelDocument
        All that the HTTP API says of a model.

    Examples
    --------
    >>> import costline
    >>> model = costline.fit("examples/nuclear.csv", "cost", ["cap", "date"], form="power")
    >>> [one.term for one in model.coefficients]
    ['intercept', 'log(cap)', 'log(date)']
    """

    def __init__(self, fit: Fit, limits: Limits, refit_of: "Model | None" = None) -> None:
        self.fit, self._limits, self._refit_of = fit, limits, refit_of

    @property
    def document(self) -> ModelDocument:
        return self.fit.document

    @property
    def equation(self) -> str:
        return self.document.equation

    @property
    def coefficients(self) -> list[Coefficient]:
        return self.document.coefficients

    @property
    def metrics(self) -> Metrics:
        return self.document.metrics

    @property
    def warnings(self) -> list[Notice]:
        return self.document.warnings

    @property
    def typical_inputs(self) -> dict[str, Cell]:
        """The item that `explain` measures from: each input's median or commonest category."""
        return as_given(self.fit.model.terms.inputs, baseline_item(self.fit.model)[:, 0])

    def predict(self, items: Data, **options: Any) -> Any:
        """Estimate new items, each with an interval.

        Parameters
        ----------
        items : frame, dict, list of dict, Dataset or path
            Inputs are found by name, and other columns are ignored. A dict is one item.
        **options
            ``level`` (0.8) is the chance that ``lower`` to ``upper`` holds the cost. ``percentiles=[80]`` adds
            ``p80``. ``explain=True`` adds how each input moves the estimate from the typical item's.
            ``echo=True`` puts your own columns beside the answers. With ``on_fault="skip"``, a bad row gets blanks and
            a ``problem``, and the others are answered. ``distribution`` and ``fields`` are as in the HTTP API.

        Returns
        -------
        frame, dict or list of dict
            Of the same kind as `items`, and with its index. A file or a Dataset gives a polars frame. ``estimate``
            is the mean, since budgets add.

        Warns
        -----
        CostlineWarning
            For items unlike any that the model has seen, and for estimates below zero.

        Examples
        --------
        >>> import costline
        >>> model = costline.fit("examples/nuclear.csv", "cost", ["cap", "date"], form="power")
        >>> one = model.predict({"cap": 900, "date": 69}, percentiles=[80])
        >>> round(one["estimate"]), round(one["p80"])
        (528, 641)
        """
        chosen, model = Supplied().spec(PredictionOptions, options), self.fit.model
        if chosen.total:
            raise Refusal("invalid_request", "Rows have no place for their total. Call `total`.", path=("total",))
        fields = wanted_fields(model, chosen, of_a_file=False)
        read = items_of(items, self.fit, self._limits, chosen)
        check_size(model, read.items.count, chosen, fields, self._limits)
        answered = answer(self.fit.forecaster, read.items, chosen, fields)
        warn([*read.warnings, *answered.warnings])
        ours = answer_like(items, flattened(answered.fields), read.items)
        return beside_own(items, ours, answered.fields, read) if chosen.echo else ours

    def total(
        self, items: Data, *, level: float = LEVEL, percentiles: Iterable[float] = (), correlation: float = 0
    ) -> dict[str, float | None]:
        """Add up several items or lots. The interval allows for the coefficients that they share.

        Parameters
        ----------
        items, level, percentiles
            As for `predict`.
        correlation : float, default 0
            Between the items' own errors. Separate projects have none.

        Returns
        -------
        dict
            ``estimate``, ``lower``, ``upper``, and a key such as ``p80`` for each percentile.

        Examples
        --------
        >>> import costline
        >>> model = costline.fit("examples/nuclear.csv", "cost", ["cap", "date"], form="power")
        >>> round(model.total([{"cap": 900, "date": 69}, {"cap": 700, "date": 68}])["estimate"])
        884
        """
        chosen = Supplied().spec(
            PredictionOptions, {"level": level, "percentiles": percentiles, "correlation": correlation}
        )
        model, (read, warnings, _) = self.fit.model, items_of(items, self.fit, self._limits, chosen)
        require_amounts(model)
        check_size(model, read.count, chosen, (), self._limits)
        answered = answer(self.fit.forecaster, read, chosen, ())
        warn([*warnings, *answered.warnings])
        total = flattened(total_of_rows(model, answered.forecast, chosen, self._limits))
        return {name: None if np.isnan(amount) else amount for name, amount in total.items()}

    def score(self, actuals: Data, *, only_new: bool = False, prepare: bool | None = None) -> Scorecard:
        """Set the model's estimates beside what projects really cost.

        Parameters
        ----------
        actuals : frame, Dataset, path or list of dict
            The model's inputs, and the actual cost under the target's name.
        only_new : bool, default False
            Leave out the rows that the model's own data already had.
        prepare : bool, optional
            Whether to first repeat the steps that made the model's own data. It must be stated for new data in which
            they would remove rows, or change a column that the model uses.

        Returns
        -------
        Scorecard
            ``metrics``, ``covered``, a frame of ``rows``, and ``warnings``. The warning ``drift`` says that the model
            misses by more than it should.

        Examples
        --------
        >>> import costline
        >>> model = costline.fit("examples/nuclear.csv", "cost", ["cap", "date"], form="power")
        >>> model.score([{"cap": 900, "date": 69, "cost": 540}]).covered
        1.0
        """
        dataset = None if isinstance(actuals, list) and not prepare else as_dataset(actuals, self._limits)
        warn(unseen_warnings(actuals, dataset, self.fit.columns_read) if dataset else ())
        table, history = self._prepared(dataset, prepare) if dataset else (None, None)
        scored = scoring.score_actuals(self.fit, table or list(map(frames.as_row, actuals)), only_new, self._limits)
        if dataset and table and history and history is not dataset.history:
            # The rows are now those of the prepared data, which the frame's index does not name.
            warnings = repeating.warnings_of_steps(self.fit, table, history) + scored.warnings
            return Scorecard(scored.metrics, scored.covered, frames.frame_like(actuals, scored.rows), warnings)
        rows = frames.frame_like(actuals, scored.rows, scored.rows["row"] - 1)
        return Scorecard(scored.metrics, scored.covered, rows, scored.warnings)

    def _prepared(self, data: Dataset, prepare: bool | None) -> repeating.Prepared:
        return repeating.data_for_model(self.fit, data.table, data.history, prepare, History.held_table, self._limits)

    def refit(self, data: Data, **options: Any) -> "Model":
        """Fit the same model to other data, such as the old projects and this year's.

        Exclusions and test rows follow their projects, and each update is applied again.

        Parameters
        ----------
        data : frame, Dataset or path
        **options
            ``name``; ``prepare``, as for `score`; ``exclude``, for more exclusions; and ``forget_rows``, for excluded
            or test rows of the model's own data that are not to be followed.

        Warns
        -----
        CostlineWarning
            If the data lacks over a quarter of the model's projects, as a file of only this year's does.

        Examples
        --------
        >>> import costline
        >>> plants = costline.read("examples/nuclear.csv")
        >>> early = costline.fit(plants.prepare([{"kind": "filter", "where": "date < 69"}]), "cost", ["cap"])
        >>> early.refit(plants).changes().rows.added
        7
        """
        dataset, spec = as_dataset(data, self._limits), Supplied().spec(RefitSpec, options)
        table, history = self._prepared(dataset, spec.prepare)
        with one_blas_thread:
            fit = refitting.refit(self.fit, table, spec, self._limits)[-1]
        warn(one for one in fit.document.warnings if one.code == "rows_dropped" and not one.rows)
        warn(() if history is dataset.history else repeating.warnings_of_steps(fit, table, history))
        warn(unseen_warnings(data, dataset, fit.columns_read))
        return Model(replace(fit, history=history), self._limits, refit_of=self)

    def update(self, priors: Sequence[Mapping[str, Any]], *, name: str | None = None) -> "Model":
        """Add evidence from outside the data.

        Parameters
        ----------
        priors : list of dict
            As in the HTTP API. Where that takes a ``model_id``, give the model itself as ``model``.
        name : str, optional

        Examples
        --------
        >>> import costline
        >>> model = costline.fit("examples/nuclear.csv", "cost", ["cap", "date"], form="power")
        >>> updated = model.update([{"kind": "coefficient", "term": "log(cap)", "mean": 0.8, "sd": 0.1}])
        >>> round(model.coefficients[1].estimate, 1), round(updated.coefficients[1].estimate, 1)
        (0.6, 0.8)
        """
        # Two models may have one name, and a refit must still tell a new prior's from an earlier one's.
        supplied = Supplied(self.fit.references)
        spec = supplied.spec(UpdateRequest, {"priors": priors, "name": name})
        updated = fitting.update_model(self.fit, spec, references(supplied, spec.priors))
        require_new_evidence(self.fit, spec, lambda name: as_model(supplied.find(name)).fit)
        return Model(updated, self._limits)

    def changes(self, before: "Model | None" = None) -> ModelChanges:
        """What differs from another model of the same target: coefficients, errors, rows and a typical estimate.

        Parameters
        ----------
        before : Model, optional
            By default, the model that this one refits.
        """
        if not (before := before or self._refit_of):
            raise Refusal("invalid_request", "This model is no refit, so give the one before it.", path=("before",))
        return changes_between(before.fit, self.fit)

    def analogies(self, item: Mapping[str, Any], *, count: int = 5) -> NearestProjects:
        """The past projects nearest to a new item, each with its cost moved to the item's inputs.

        Examples
        --------
        >>> import costline
        >>> model = costline.fit("examples/nuclear.csv", "cost", ["cap", "date"], form="power")
        >>> [one.row for one in model.analogies({"cap": 900, "date": 69}, count=2).items]
        [15, 21]
        """
        request = Supplied().spec(AnalogyRequest, {"inputs": item, "count": count})
        return past_projects.nearest_projects(self.fit, request)

    def diagnostics(self) -> Any:
        """Each fitted row's residual, leverage and Cook's distance, as a polars frame.

        Examples
        --------
        >>> import costline
        >>> model = costline.fit("examples/nuclear.csv", "cost", ["cap", "date"], form="power")
        >>> round(model.diagnostics()["leverage"].sum())
        3
        """
        return frames.frame_like(None, past_projects.diagnostics(self.fit))

    def summary(self) -> str:
        """The equation, coefficients, errors and warnings, as text. In a notebook, a model shows the same as HTML.

        Examples
        --------
        >>> import costline
        >>> model = costline.fit("examples/nuclear.csv", "cost", ["cap", "date"], form="power")
        >>> print(model.summary().splitlines()[0])
        cost: power OLS
        """
        return summary.as_text(summary.of_model(self.fit))

    def report(self, path: FilePath | None = None, *, item: Mapping[str, Any] | None = None) -> str | None:
        """Write one self-contained HTML document for a review board. It lists the past projects.

        Parameters
        ----------
        path : path, optional
            Without it, the HTML is returned.
        item : dict, optional
            The inputs of an item for the report to estimate.

        Examples
        --------
        >>> import costline
        >>> model = costline.fit("examples/nuclear.csv", "cost", ["cap", "date"], form="power")
        >>> model.report("plant.html", item={"cap": 900, "date": 69})
        """
        from costline.reports.html.pages import model_page

        return written(
            model_page(self.fit, reported_item(self.fit, item), self.changes() if self._refit_of else None), path
        )

    def workbook(
        self, path: FilePath | None = None, *, item: Mapping[str, Any] | None = None, data: bool = True
    ) -> bytes | None:
        """Write an Excel calculator with live formulas.

        Parameters
        ----------
        path : path, optional
            Without it, the file's bytes are returned.
        item : dict, optional
            The inputs that it opens on, in place of the typical item's.
        data : bool, default True
            Whether it lists the past projects. Without them, it has no more of them than `save` writes.

        Examples
        --------
        >>> import costline
        >>> model = costline.fit("examples/nuclear.csv", "cost", ["cap", "date"], form="power")
        >>> model.workbook("plant.xlsx")
        """
        from costline.reports.excel.workbook import workbook

        return written(
            workbook(None, self.fit if data else saving.as_saved(self.fit), reported_item(self.fit, item)), path
        )

    def save(self, path: FilePath, *, disclose: bool = False) -> None:
        """Write the model as versioned JSON, for `costline.load` or a service's import.

        The file holds coefficients, their covariance, ranges and category levels. It holds no past project's row or
        name, no exclusion and no prior.

        Parameters
        ----------
        path : path
        disclose : bool, default False
            Save it even though its coefficients give a project's cost away, as a category level with one row does.

        Examples
        --------
        >>> import costline
        >>> model = costline.fit("examples/nuclear.csv", "cost", ["cap", "date"], form="power")
        >>> model.save("plant.costline")
        """
        written(saving.model_to_json(self.fit, disclose=disclose), path)

    def __repr__(self) -> str:
        return f"<Model {clipped(self.equation, 200)}>"

    def _repr_html_(self) -> str:
        return summary.as_html(summary.of_model(self.fit))


def as_model(value: object) -> Model:
    if not isinstance(value, Model):
        raise Refusal("invalid_request", f"A {type(value).__name__} is no model. Fit or load one first.")
    return value


def references(supplied: Supplied, priors: Iterable[Prior]) -> References:
    return {name: as_model(supplied.find(name)).fit.model for name in fitting.models_cited(priors)}


def reported_item(fit: Fit, item: Mapping[str, Any] | None) -> Item | None:
    return None if item is None else Item.of(fit, frames.as_row(item).items())
