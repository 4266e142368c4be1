"""Which form and method predict best."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from costline.arguments import FilePath, Supplied, warn, written
from costline.data import frames
from costline.dataset import Data, as_dataset, unseen_warnings
from costline.documents.common import Notice
from costline.documents.comparisons import ComparisonDocument, RankedCandidate
from costline.estimation.model.fitted import References
from costline.fitting import Predictors
from costline.limits import DEFAULT_LIMITS, Limits
from costline.model import Model, as_model, references
from costline.modelling.comparing import compare_models, without_projects
from costline.modelling.fitting import priors_of
from costline.modelling.new_evidence import require_new_evidence
from costline.modelling.ratings import rated
from costline.modelling.saving import as_saved
from costline.modelling.tied_candidates import tied_fits
from costline.reports import summary
from costline.reports.tied_estimates import ComparedItem, compared_item
from costline.specs.fitting import ComparisonSpec
from costline.threads import one_blas_thread


class Comparison:
    """Candidates ranked on the same folds, and the one that is recommended. Make one with `costline.compare`.

    Attributes
    ----------
    model : Model
        The recommended one, ready to predict.
    reason : str
        How far it misses unseen projects, and why it is recommended.
    ranking : list of RankedCandidate
        Best first, each with its ``name``, ``equation``, ``metrics`` and ``spec``.
    tied : dict of str to Model
        The other candidates that are tied with the best, by name. They are fitted when first asked for.
    warnings : list of Notice
        Those of the comparison, and then those of the recommended model.
    document : ComparisonDocument
        All that the HTTP API says of a comparison, such as the candidates that ``failed``.
    """

    def __init__(self, document: ComparisonDocument, model: Model, cited: References, limits: Limits) -> None:
        self.document, self.model, self._cited, self._limits = document, model, cited, limits

    @property
    def reason(self) -> str:
        return self.document.recommendation.reason

    @property
    def ranking(self) -> list[RankedCandidate]:
        return self.document.ranking

    @property
    def warnings(self) -> list[Notice]:
        own = self.document.warnings
        return own + [one for one in self.document.recommendation.warnings if one not in own]

    @cached_property
    def tied(self) -> dict[str, Model]:
        fits, history = tied_fits(self.document, self.model.fit, self._cited, self._limits), self.model.fit.history
        return {name: Model(replace(fit, history=history), self._limits) for name, fit in fits.items()}

    def summary(self) -> str:
        """The reason and the ranking, as text."""
        return summary.as_text(summary.of_comparison(self.document))

    def report(self, path: FilePath | None = None, *, item: Mapping[str, Any] | None = None) -> str | None:
        """As `Model.report`, with the ranking, the reason and each tied candidate's estimate for the `item`."""
        from costline.reports.html.pages import comparison_page

        return written(comparison_page(self.document, self.model.fit, self._compared(item)), path)

    def workbook(
        self, path: FilePath | None = None, *, item: Mapping[str, Any] | None = None, data: bool = True
    ) -> bytes | None:
        """As `Model.workbook`, with the ranking and the reason."""
        from costline.reports.excel.workbook import workbook

        asked, fit = self._compared(item), self.model.fit
        shown = (self.document, fit) if data else (without_projects(self.document), as_saved(fit))
        return written(workbook(*shown, asked.item if asked else None), path)

    def _compared(self, item: Mapping[str, Any] | None) -> ComparedItem | None:
        if item is None:
            return None
        tied = {name: model.fit for name, model in self.tied.items()}
        return compared_item(self.document, self.model.fit, tied, frames.as_row(item).items())

    def __repr__(self) -> str:
        return f"<Comparison of {len(self.ranking)} candidates: {self.document.recommendation.name!r} is recommended>"

    def _repr_html_(self) -> str:
        return summary.as_html(summary.of_comparison(self.document))


def compare(
    data: Data, target: str, predictors: Predictors, *, limits: Limits | None = None, **options: Any
) -> Comparison:
    """Rank forms and methods by their error on unseen rows, and recommend one.

    Parameters
    ----------
    data, target, predictors, limits
        As for `fit`.
    **options
        Those of ``POST /v1/comparisons``, with the same defaults: ``candidates`` (those that suit the data),
        ``form`` (any), ``rank_by`` (``"pinball"``), ``challengers``, ``validation``, ``exclude``, ``weights``,
        ``lots`` and ``name``.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import costline
    >>> comparison = costline.compare(
    ...     "examples/nuclear.csv", "cost", ["cap", "date"], candidates=[{"form": "linear"}, {"form": "power"}]
    ... )
    >>> [one.name for one in comparison.ranking]
    ['linear ols', 'power ols']
    """
    dataset, supplied = as_dataset(data, limits or DEFAULT_LIMITS), Supplied()
    limits = limits or dataset.limits
    spec = rated(
        supplied.spec(ComparisonSpec, {"target": target, "predictors": predictors, **options}), dataset.ratings
    )
    cited = references(supplied, priors_of(candidate.method for candidate in spec.candidates or ()))
    with one_blas_thread:
        document, fit = compare_models(dataset.table, spec, cited, limits)
    require_new_evidence(fit, spec, lambda name: as_model(supplied.find(name)).fit)
    warn(unseen_warnings(data, dataset, fit.columns_read))
    return Comparison(document, Model(replace(fit, history=dataset.history), limits), cited, limits)
