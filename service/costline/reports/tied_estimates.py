"""What each candidate that is tied with the best would estimate for one item."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from costline.columns import Names
from costline.documents.comparisons import ComparisonDocument
from costline.errors import Refusal
from costline.estimation.fit import Fit
from costline.estimation.prediction.one_item import input_types
from costline.reports.item import Item
from costline.reports.listings import Listing
from costline.reports.titles import in_plain_words
from costline.reports.wording import Share, Value, estimated_in_money, figure
from costline.specs.predictions import LEVEL, TAIL

_NOT_REPEATED = "It cannot be fitted again as it was. Run the comparison afresh."


class ComparedItem(NamedTuple):
    # As the recommended model sees it.
    item: Item
    estimates: Listing


def compared_item(
    comparison: ComparisonDocument, recommended: Fit, tied: Mapping[str, Fit], inputs: Iterable[tuple[str, Any]]
) -> ComparedItem:
    """`tied` is by name. The `inputs` may include some that only those candidates read."""
    given = list(inputs)
    for_others = {name for fit in tied.values() for name, _ in _read_by(fit, given)}
    for_others -= {name for name, _ in _read_by(recommended, given)}
    item = Item.of(recommended, [(name, value) for name, value in given if name not in for_others])
    shown, items = in_plain_words(comparison), [item]
    rows = [_row(f"{shown.recommendation.name} (recommended)", item, None)]
    for entry, titled in zip(comparison.tied, shown.tied, strict=True):
        if not (fit := tied.get(entry.name)):
            rows.append([titled.name, None, None, None, _NOT_REPEATED])
            continue
        try:
            items.append(Item.of(fit, _read_by(fit, given)))
            rows.append(_row(titled.name, items[-1], item))
        except Refusal as refusal:
            rows.append([titled.name, None, None, None, str(refusal.detail)])
    headings = ["Candidate", f"Estimate of {estimated_in_money(recommended.model)}", f"{LEVEL:.0%} interval"]
    headings += ["Difference", "Note"]
    listing = Listing("What the tied candidates estimate", headings, rows, _note(items))
    return ComparedItem(item, listing.without_empty_columns() if comparison.tied else listing.part([]))


def _read_by(fit: Fit, given: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    names = Names(input_types(fit.model))
    return [(name, value) for name, value in given if names.matches(name)]


def _row(name: str, item: Item, recommended: Item | None) -> list[Value]:
    forecast, estimate = item.forecast, item.forecast.estimate.item()
    interval = " to ".join(figure(end.item()) for end in forecast.item.between(TAIL)) if forecast.item else None
    base = recommended.forecast.estimate.item() if recommended else 0
    change = Share(estimate / base - 1) if base > 0 else None
    return [name, estimate, interval, change, "Extrapolation" if forecast.extrapolation[0] else None]


def _note(items: list[Item]) -> str:
    estimates = [one.forecast.estimate.item() for one in items]
    note = "The past projects cannot tell these candidates from the best, so any of them could be defended."
    if len(estimates) < 2:
        return note
    return (
        f"{note} Their estimates run from {figure(min(estimates))} to {figure(max(estimates))}. "
        "Where that is wide beside the interval, the choice of model is a risk of its own."
    )
