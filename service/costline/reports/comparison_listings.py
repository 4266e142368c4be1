"""The tables of a comparison: its ranking, its challengers and what failed."""

from collections.abc import Sequence

from costline.documents.comparisons import Challenger, ComparisonDocument, RankedCandidate
from costline.estimation.validation.metrics import METRIC_NAMES
from costline.reports.listings import METRIC_TITLES, PINBALL, Listing, score, typed
from costline.reports.wording import Value

OPTIMISM = (
    "The winner's own score is slightly optimistic: it was picked for doing well on these very folds, "
    "so some of its lead is luck. A test set, which plays no part in the choice, does not share that bias."
)


def _standing(entry: RankedCandidate, comparison: ComparisonDocument) -> str:
    if entry.name == comparison.recommendation.name:
        return "recommended"
    return "best score" if entry.rank == 1 else "tied with the best" if entry.tied_with_best else ""


def _scored(
    comparison: ComparisonDocument, entries: Sequence[RankedCandidate | Challenger]
) -> tuple[list[str], list[list[Value]]]:
    """Headings and rows: the ranking's metric on each set of rows, then two other cross-validated metrics."""
    metric, name = comparison.rank_by, METRIC_NAMES[comparison.rank_by]
    others = [other for other in ("rmse", "mae", "mape", "log_loss", "auc", "accuracy") if other != metric]
    headings = [f"CV {name}", "± std. error", f"Training {name}", f"Test {name}"]
    rows = [
        [
            score(entry.metrics.cv, metric),
            typed(metric, entry.std_error),
            score(entry.metrics.train, metric),
            score(entry.metrics.test, metric),
            *(score(entry.metrics.cv, other) for other in others),
        ]
        for entry in entries
    ]
    return [*headings, *(f"CV {METRIC_TITLES[other]}" for other in others)], rows


def ranking(comparison: ComparisonDocument) -> Listing:
    headings, scores = _scored(comparison, comparison.ranking)
    rows = [
        [entry.rank, entry.name, *own, _standing(entry, comparison)]
        for entry, own in zip(comparison.ranking, scores, strict=True)
    ]
    note = (
        "CV is cross-validated: every candidate had the same rows and folds. One is tied with the best when their "
        "difference, row by row, is within one standard error. A training score far better than the others is overfit."
    )
    if comparison.rank_by == "pinball":
        note += f" {PINBALL}"
    return Listing("Ranking", ["Rank", "Candidate", *headings, "Standing"], rows, note).without_empty_columns()


def challengers(comparison: ComparisonDocument) -> Listing:
    entries: list[RankedCandidate | Challenger] = [*comparison.challengers]
    if entries:
        entries += [entry for entry in comparison.ranking if entry.name == comparison.recommendation.name]
    headings, scores = _scored(comparison, entries)
    rows = [
        [f"{entry.name} (recommended)" if isinstance(entry, RankedCandidate) else entry.name, *own]
        for entry, own in zip(entries, scores, strict=True)
    ]
    note = "These are scored on the same folds and never recommended, since they give no equation to review."
    return Listing("Would machine learning do better?", ["Method", *headings], rows, note).without_empty_columns()


def failures(comparison: ComparisonDocument) -> Listing:
    return Listing("What failed", (), [[entry.name, entry.detail] for entry in comparison.failed])
