"""Which form and method predict best."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from costline.arguments import FilePath, Supplied, warn, written
from costline.dataset import Data, as_dataset, unseen_warnings
from costline.documents.common import Notice
from costline.documents.comparisons import ComparisonDocument, RankedCandidate
from costline.fitting import Predictors
from costline.limits import DEFAULT_LIMITS, Limits
from costline.model import Model, references, reported_item
from costline.modelling.comparing import compare_models
from costline.modelling.fitting import priors_of
from costline.modelling.ratings import rated
from costline.reports import summary
from costline.specs.fitting import ComparisonSpec


class Comparison:
    """Candidates ranked on the same folds, and the one that is recommended. Make one with `costline.compare`.

    Attributes
    ----------
    model : Model
        The recommended one, ready to predict.
    reason : str
        Why it is recommended.
    ranking : list of RankedCandidate
        Best first, each with its ``name``, ``equation``, ``metrics`` and ``spec``.
    warnings : list of Notice
    document : ComparisonDocument
        All that the HTTP API says of a comparison, such as the candidates that ``failed``.
    """

    def __init__(self, document: ComparisonDocument, model: Model) -> None:
        self.document, self.model = document, model

    @property
    def reason(self) -> str:
        return self.document.recommendation.reason

    @property
    def ranking(self) -> list[RankedCandidate]:
        return self.document.ranking

    @property
    def warnings(self) -> list[Notice]:
        return self.document.warnings

    def summary(self) -> str:
        """The reason and the ranking, as text."""
        return summary.as_text(summary.of_comparison(self.document))

    def report(self, path: FilePath | None = None, *, item: Mapping[str, Any] | None = None) -> str | None:
        """As `Model.report`, with the ranking and the reason."""
        from costline.reports.html.pages import comparison_page

        return written(comparison_page(self.document, self.model.fit, reported_item(self.model.fit, item)), path)

    def workbook(self, path: FilePath | None = None) -> bytes | None:
        """As `Model.workbook`, with the ranking and the reason."""
        from costline.reports.excel.workbook import workbook

        return written(workbook(self.document, self.model.fit), path)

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
        ``rank_by`` (``"pinball"``), ``challengers``, ``validation``, ``exclude``, ``weights``, ``lots`` and ``name``.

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
    document, fit = compare_models(dataset.table, spec, cited, limits)
    warn(unseen_warnings(data, dataset, fit.columns_read))
    return Comparison(document, Model(replace(fit, history=dataset.history), limits))
