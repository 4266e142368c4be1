"""What changed between two estimates: the waterfall, the elements before and after, and both S-curves."""

from math import floor, log10

import numpy as np
from markupsafe import Markup

from costline.documents.estimate_changes import Cause, ChangeStep, ElementChange, EstimateChanges, Side
from costline.errors import listing
from costline.reports.estimate.answer import chance, with_unit
from costline.reports.estimate.project import CostedProject
from costline.reports.html.charts.canvas import BLUE, GREY, INK, ORANGE, Canvas, Chart
from costline.reports.html.templating import TEMPLATES
from costline.reports.wording import clipped, figure

# Those to which an amount is shown.
_DIGITS = 4
_GREEN = "#2f8a6b"
_MOST_ELEMENTS, _MOST_NAMES = 300, 8
# A longer breakdown shows only its top level and what was edited, with the rest folded away.
_MOST_UNFOLDED = 25
_SETTINGS = {"fund_at": "the budget’s percentile", "base_year": "base year", "names": "new draws for what was renamed"}
_MEANINGS: dict[Cause, str] = {
    "scope": "Elements added, removed, moved or renamed",
    "inputs": "Values, ranges, quantities and risks",
    "models": "Other models, or new versions",
    "money": "The money that it is in",
    "settings": "How it is simulated",
    "method": "An earlier release simulated in another way",
}


@np.errstate(all="ignore")
def changes_section(project: CostedProject, changes: EstimateChanges) -> Markup:
    """`project` is the later estimate."""
    view = _View(project, changes)
    edited, every = view.edited_elements(), view.largest(changes.elements)
    html = TEMPLATES.get_template("estimate_changes.html").render(
        estimate=project,
        changes=changes,
        view=view,
        edited=every if len(changes.elements) <= _MOST_UNFOLDED else edited,
        every=every,
        waterfall=view.waterfall() if view.steps else None,
        s_curves=view.s_curves() if np.ptp(changes.earlier.curve) or np.ptp(changes.later.curve) else None,
    )
    return Markup(html)


def _at_one_scale(changes: EstimateChanges) -> tuple[float, list[ChangeStep]]:
    """The first budget and the steps. A move from thousands to millions is left out, or it would flatten the rest."""
    if 0.1 < changes.conversion < 10:
        return changes.before, changes.steps
    steps = [step.model_copy() for step in changes.steps]
    for step in steps:
        if step.cause == "money":
            step.change += changes.after - changes.earlier.funded - sum(one.change for one in steps)
            break
        step.change *= changes.conversion
    kept = [step for step in steps if step.cause != "money" or abs(step.change) > 1e-9 * abs(changes.after)]
    return changes.earlier.funded, kept


def _to_decimals_of(size: float, change: float) -> str:
    decimals = max(_DIGITS - 1 - floor(log10(size)), 0)
    change = round(change, decimals)
    return figure(change, min(decimals + 1 + floor(log10(abs(change))), _DIGITS)) if change else "0"


class _View:
    def __init__(self, project: CostedProject, changes: EstimateChanges) -> None:
        self._project, self._changes = project, changes
        is_one_name = changes.earlier.name == changes.later.name
        self.titles = ["Before", "After"] if is_one_name else [changes.earlier.name, changes.later.name]
        self._start, self.steps = _at_one_scale(changes)

    def signed(self, change: float, beside: float | None = None) -> str:
        """To the decimals of the figure that it stands `beside`, or else of the budget. Finer digits are noise."""
        text = _to_decimals_of(beside or self._project.size, change)
        return "+" + text if change > 0 and text != "0" else text

    def move(self, element: ElementChange) -> str:
        """A share of the budget moves a little whenever anything does, so an unedited one's may be left blank."""
        if not element.causes:
            return "" if (text := self.signed(element.change)) == "0" else text
        return self.signed(element.change, max(abs(one.allocated) for one in (element.before, element.after) if one))

    def verdict(self) -> str:
        old, new, amount = self._changes.earlier.funded, self._changes.after, self._project.amount
        subject = "The budget" if self._changes.conversion == 1 else "In this estimate’s money, the budget"
        if (move := _to_decimals_of(self._project.size, abs(new - old))) == "0":
            about = "" if abs(new - old) <= 1e-9 * abs(old) else "about "
            return f"{subject} is {about}the same, at {with_unit(self._project, new)}."
        share = f" ({abs(new / old - 1):,.1%})" if old > 0 else ""
        way = "up" if new > old else "down"
        move = f"{move} {self._project.document.unit or ''}".rstrip()
        return f"{subject} is {way} by {move}{share}, from {amount(old)} to {amount(new)}."

    def findings(self) -> list[str]:
        changes, found = self._changes, []
        if changes.conversion != 1:
            found.append(
                f"The earlier budget was {changes.before:,.6g} in its own money. "
                f"Multiplying by {changes.conversion:,.6g} puts it in this estimate’s."
            )
        if changes.chance_cheaper is not None and self.steps:
            later, earlier = (
                ("it", "before")
                if self.titles[0] == "Before"
                else (f"“{clipped(one, 60)}”" for one in self.titles[::-1])
            )
            found.append(
                f"The chance that {later} costs less than {earlier} is {chance(100 * changes.chance_cheaper)}, "
                "with the uncertainties that they share turning out alike."
            )
        return found

    def cause(self, step: ChangeStep) -> str:
        return listing([step.cause, *step.shared_with]).capitalize()

    def what(self, step: ChangeStep) -> str:
        names = [clipped(name, 60) for name in step.names]
        if step.cause in ("settings", "money"):
            names = [_SETTINGS.get(name, name) for name in names]
        return f"{_MEANINGS[step.cause]}: {listing(names, _MOST_NAMES)}" if names else _MEANINGS[step.cause]

    def status(self, element: ElementChange) -> str:
        if element.before is None or element.after is None:
            return "Removed" if element.before else "Added"
        return listing(element.causes).capitalize()

    def edited_elements(self) -> list[ElementChange]:
        """With those above them, and the top level."""
        kept, wanted_depth = [], 0
        for one in reversed(self._changes.elements):
            if one.causes or one.depth <= wanted_depth:
                kept.append(one)
                wanted_depth = max(one.depth - 1, 0)
        return self.largest(kept[::-1])

    def largest(self, elements: list[ElementChange]) -> list[ElementChange]:
        """Whole levels from the top, and then the largest moves of the next."""
        ranked = sorted(range(len(elements)), key=lambda at: (elements[at].depth, -abs(elements[at].change)))
        return [elements[at] for at in sorted(ranked[:_MOST_ELEMENTS])]

    def sides(self) -> list[list[str]]:
        """Each row is a title, the two figures and their difference."""
        old, new, amount = self._changes.earlier, self._changes.later, self._project.amount
        fund_at = "P{:.12g}" if old.fund_at == new.fund_at else "P{:.12g} and P{:.12g}"
        rows = [
            ("Budget, " + fund_at.format(old.fund_at, new.fund_at), old.funded, new.funded),
            ("Point estimate", old.point, new.point),
            ("Mean", old.mean, new.mean),
        ]
        if old.present_value is not None and new.present_value is not None:
            rate = 100 * (self._changes.discount_rate or 0)
            rows.append((f"The budget’s present value, at {rate:.6g}%", old.present_value, new.present_value))
        return [[title, amount(one), amount(other), self.signed(other - one)] for title, one, other in rows]

    def waterfall(self) -> Chart:
        changes, amount = self._changes, self._project.amount
        moves = np.array([step.change for step in self.steps])
        levels = self._start + np.concatenate([[0], np.cumsum(moves)])
        names = [self.titles[0], *map(self.cause, self.steps), self.titles[1]]
        low, span = levels.min(), np.ptp(levels) or abs(changes.after) or 1
        # Small moves in a large budget would not show on an axis from zero.
        start_at = low - 0.6 * span if low > 2 * span else min(low, 0)
        names = [clipped(name, 26) for name in names]
        left = 0.3 + 0.065 * max(map(len, names))
        canvas = Canvas(self._project.in_money("Budget"), "", wide=True, height=0.7 + 0.34 * len(names), left=left)
        bars = [
            (max(start_at, 0), levels[0], GREY, amount(levels[0])),
            *(
                (at, at + move, ORANGE if move > 0 else _GREEN, self.signed(move))
                for at, move in zip(levels, moves, strict=False)
            ),
            (max(start_at, 0), levels[-1], BLUE, amount(levels[-1])),
        ]
        for place, (start, end, colour, text) in enumerate(bars):
            canvas.axes.hlines(place, start, end, color=colour, linewidth=15, capstyle="butt")
            canvas.note(text, max(start, end), place)
        places = np.arange(len(levels))
        canvas.axes.vlines(levels, places - 0.3, places + 1.3, color=INK, linewidth=0.6)
        top = max(levels.max(), 0)
        canvas.axes.set_xlim(start_at, top + 0.12 * (top - start_at or 1))
        canvas.axes.set_yticks(range(len(names)), names)
        canvas.axes.set_ylim(len(names) - 0.4, -0.6)
        canvas.axes.grid(False, axis="y")
        return canvas.chart("Waterfall", "The axis does not start at zero." if start_at > 0 else "")

    def s_curves(self) -> Chart:
        canvas = Canvas(self._project.in_money("Total cost"), "Chance of being enough, %", wide=True, height=2.6)
        sides: tuple[Side, Side] = (self._changes.earlier, self._changes.later)
        for side, title, colour, is_dashed in zip(sides, self.titles, (GREY, BLUE), (True, False), strict=True):
            canvas.axes.plot(side.curve, np.arange(1, 100), color=colour, linestyle="--" if is_dashed else "-")
            canvas.axes.plot(side.funded, side.fund_at, "o", color=colour, markersize=6, clip_on=False, zorder=3)
            canvas.key(title, "dashes" if is_dashed else "line", colour)
        canvas.axes.set_ylim(0, 100)
        return canvas.chart("Both S-curves", "Each dot is a budget.")
