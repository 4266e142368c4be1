"""The tables of one item's estimate: its figures, what moves it, and the past projects nearest to it."""

import numpy as np

from costline.estimation.fit import Fit
from costline.estimation.model.analogies import analogies
from costline.estimation.model.contributions import contributions
from costline.reports.item import Item
from costline.reports.listings import Listing
from costline.reports.projects import described, note_on_hidden_inputs, side_by_side
from costline.reports.wording import Value, estimated_in_money, figure, input_texts, item_text, with_money
from costline.specs.predictions import LEVEL, TAIL

_ANALOGIES = 5
_MOST_STEPS = 20


def inputs_in_words(fit: Fit, item: Item) -> str:
    text = item_text(fit.model, item.values, item.unlisted_levels)
    return text if item.weights is None else f"{text}, and a weight of {figure(item.weights.item())}"


def figures(fit: Fit, item: Item) -> Listing:
    model, forecast = fit.model, item.forecast
    estimate = forecast.estimate.item()
    each, spread = " for one unit" if model.terms.has_lots else "", forecast.item

    def interval(of: str, units: float = 1) -> list[list[Value]]:
        ends = spread.between(TAIL) if spread else ()
        return [[f"{LEVEL:.0%} interval{of}", " to ".join(figure(units * end.item()) for end in ends)]] if ends else []

    rows: list[list[Value]] = [[f"Estimate of {estimated_in_money(model)}{each}", estimate]]
    if spread and not model.classes:
        rows += [[f"P50{each}", spread.median.item()], [f"P80{each}", spread.at(0.8).item()]]
    rows += interval(each)
    if model.terms.has_lots:
        # The model's error is that of a lot's average, so it scales with the units.
        units = item.values[1, 0] - item.values[0, 0] + 1
        rows += [["Estimate for the whole lot", estimate * units], *interval(" for the whole lot", units)]
    return Listing("The estimate", (), rows)


def _by_contributor(fit: Fit, texts: list[str]) -> list[str]:
    """One text for each contribution: a lot's first and last units count as one."""
    return [" to ".join(texts[:2]), *texts[2:]] if fit.model.terms.has_lots else texts


def contributions_to(fit: Fit, item: Item) -> Listing:
    """A walk from the typical item's estimate to this one's, largest step first."""
    found = contributions(fit.model, item.values)
    multiplies, amounts = found.combine == "product", found.amounts[:, 0]
    order = np.argsort(-np.abs(np.log(amounts) if multiplies else amounts), kind="stable")
    running = (np.cumprod if multiplies else np.cumsum)(np.append(found.typical_estimate, amounts[order])).tolist()
    typical = _by_contributor(fit, input_texts(fit.model, found.typical))
    own = _by_contributor(fit, input_texts(fit.model, item.values, item.unlisted_levels))
    # An equation that states no range has no typical item, and its walk starts from inputs of 0 or 1.
    start = "typical" if np.isfinite(fit.typical).all() else "reference"
    rows: list[list[Value]] = [[f"The {start} item", "", "", "", running[0]]]
    for place, after in zip(order[:_MOST_STEPS].tolist(), running[1:], strict=False):
        name = found.names[place]
        rows.append([with_money(name, fit.money_of(name)), typical[place], own[place], amounts[place], after])
    if len(rest := amounts[order[_MOST_STEPS:]]):
        rows.append([f"{len(rest):,} more", "", "", rest.prod() if multiplies else rest.sum(), running[-1]])
    step = "Multiplies by" if multiplies else "Adds"
    headings = ["Input", f"{start.capitalize()} item", "This item", step, "Estimate so far"]
    note = f"Each line takes the estimate from the {start} item's toward this item's, which is the last figure."
    return Listing("What moves this estimate", headings, rows, note)


def analogies_of(fit: Fit, item: Item) -> Listing:
    title = "The nearest past projects"
    if fit.table is None:
        return Listing(title, (), [])
    found = analogies(fit.model, fit.table, fit.train, item.values, _ANALOGIES)
    columns = described(fit, np.array([one.row - 1 for one in found]))
    columns += [("Adjusted", [one.adjusted for one in found]), ("Distance", [one.distance for one in found])]
    notes = ["A distance of 0 is the same inputs, and two projects picked at random are about 1 apart."]
    if not fit.model.classes:
        notes.insert(0, "Adjusted is what the project would have cost with this item's inputs, keeping its own miss.")
    return side_by_side(title, columns, [*notes, *note_on_hidden_inputs(fit)])
