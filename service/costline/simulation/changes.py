"""Sets two estimates side by side: why the budget moved, each element's figures, and the chance of being cheaper."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, get_args

import numpy as np

from costline.data.preparation.indices import read_index
from costline.documents.common import Money
from costline.documents.estimate_changes import Cause, ElementChange, ElementFigures, EstimateChanges, Side
from costline.documents.estimates import METHOD, Costing, ElementCost
from costline.errors import Refusal
from costline.estimation.arrays import Floats
from costline.limits import Limits
from costline.messages import option
from costline.progress import checkpoint
from costline.simulation.attribution import Attribution, End
from costline.simulation.figures import ROUNDING, quantiles_at
from costline.simulation.matching import numbers_in_common
from costline.simulation.phasing import discounted
from costline.simulation.statements import Assembled, Key, Statements
from costline.simulation.tree import Tree, top_down
from costline.simulation.trials import Project, totals_on_same_draws
from costline.simulation.units import scale_between


class Worked(NamedTuple):
    """An estimate, and what it was made from. A model or an index that two of them share must be one object."""

    costing: Costing
    project: Project


def changes_between(earlier: Worked, later: Worked, limits: Limits) -> EstimateChanges:
    old, new, conversion = earlier.costing, later.costing, _conversion(earlier, later)
    old_tree, new_tree = Tree(old.spec.elements), Tree(new.spec.elements)
    numbers = numbers_in_common(old_tree, new_tree)
    old_end = _end(earlier, Statements(earlier.project, old_tree, numbers, limits), limits)
    new_end = _end(later, Statements(later.project, new_tree, range(len(new.elements)), limits), limits)
    attribution = Attribution(old_end, new_end, conversion, limits)
    rate = old.spec.discount_rate if new.spec.discount_rate is None else new.spec.discount_rate
    base_year = new.base_year or old.base_year
    return EstimateChanges(
        before=old.total.funded,
        after=new.total.funded,
        steps=attribution.steps(),
        elements=list(_elements(old, new, (old_tree, new_tree), numbers, _causes(attribution, new_end), conversion)),
        chance_cheaper=_chance_cheaper(
            _under_later_names(earlier.project, old_end, new_end), later.project, conversion, limits
        ),
        unit=new.unit or old.unit,
        base_year=base_year,
        conversion=conversion,
        discount_rate=rate,
        earlier=_side(old, conversion, rate, base_year),
        later=_side(new, 1, rate, base_year),
    )


def _conversion(earlier: Worked, later: Worked) -> float:
    """Money that one of them does not state is taken to be the other's."""
    old, new = earlier.costing, later.costing
    scale = scale_between(old.unit, new.unit) if old.unit and new.unit else 1
    if scale is None:
        message = f"One estimate is in {old.unit} and the other in {new.unit}. Give them one " + option("unit") + "."
        raise Refusal("mismatched_money", message)
    if old.base_year is None or new.base_year is None or old.base_year == new.base_year:
        return scale
    refusal = Refusal(
        "mismatched_money",
        f"One estimate is in the money of {old.base_year} and the other in that of {new.base_year}. "
        "Give either of them an " + option("index") + " that has both years.",
    )
    for project in (later.project, earlier.project):
        if project.index is not None and project.request.index:
            with suppress(Refusal):
                years = np.array([old.base_year, new.base_year], dtype=float)
                before, after = read_index(project.index, project.request.index).raw.at(years, "")
                return scale * float(after / before)
    raise refusal


def _totals(projects: Sequence[Project], limits: Limits) -> list[Floats] | None:
    """None if one is a request that an earlier release accepted, and this one refuses."""
    with suppress(Refusal):
        return totals_on_same_draws(projects, limits)
    # The refusal may have been that time is up.
    checkpoint()
    return None


def _end(worked: Worked, statements: Statements, limits: Limits) -> End:
    costing = worked.costing
    today: float | None = costing.total.funded
    if costing.method != METHOD:
        totals = _totals([worked.project], limits)
        today = float(quantiles_at(np.sort(totals[0]), [costing.spec.fund_at / 100])[0]) if totals else None
    return End(statements, Money(unit=costing.unit, base_year=costing.base_year), costing.total.funded, today)


def _under_later_names(project: Project, earlier: End, later: End) -> Project:
    """So that an element that was renamed still shares its draws."""
    old, new = earlier.statements.stated, later.statements.stated
    renamed = {key: name for key, name in new.items() if key.field == "name" and old.get(key, name) != name}
    return Assembled(old | renamed).project if renamed else project


def _chance_cheaper(earlier: Project, later: Project, conversion: float, limits: Limits) -> float | None:
    if not (totals := _totals([earlier, later], limits)):
        return None
    before, after = totals[0] * conversion, totals[1]
    return float(np.mean(after < before - 100 * ROUNDING * np.abs(before).max()))


def _side(costing: Costing, conversion: float, rate: float | None, base_year: int | None) -> Side:
    total, value = costing.total, None
    is_phased = costing.years and abs(costing.unphased) <= 100 * ROUNDING * abs(total.funded)
    if rate is not None and base_year is not None and is_phased:
        value = conversion * discounted(costing.years, rate, base_year)
    return Side(
        name=costing.name,
        fund_at=costing.spec.fund_at,
        funded=conversion * total.funded,
        point=conversion * total.point,
        mean=conversion * total.mean,
        curve=[conversion * cost for cost in total.curve],
        present_value=value if value is not None and np.isfinite(value) else None,
    )


def _causes(attribution: Attribution, later: End) -> dict[int, set[Cause | None]]:
    """By element's number."""
    found = defaultdict(set)
    for key, edit in attribution.edits.items():
        if key.kind == "element" and key.field != "name":
            found[key.owner].add(edit.cause)
    for key, reference in later.statements.stated.items():
        if key.field == "model" and Key("model", reference) in attribution.edits:
            found[key.owner].add("models")
    return found


def _elements(
    old: Costing,
    new: Costing,
    trees: tuple[Tree, Tree],
    numbers: Sequence[int],
    causes: dict[int, set[Cause | None]],
    conversion: float,
) -> Iterator[ElementChange]:
    """In the later breakdown. One that was removed comes last under the parent that it had."""
    before, after = dict(zip(numbers, old.elements, strict=True)), dict(enumerate(new.elements))
    parents = dict(enumerate(trees[1].parents))
    for number, parent in zip(numbers, trees[0].parents, strict=True):
        parents.setdefault(number, None if parent is None else numbers[parent])
    for number, depth in top_down(parents):
        was, now = _figures(before.get(number), conversion), _figures(after.get(number), 1)
        cost = after.get(number) or before[number]
        yield ElementChange(
            name=cost.name,
            code=cost.code,
            depth=depth,
            before=was,
            after=now,
            change=(now.allocated if now else 0) - (was.allocated if was else 0),
            causes=[cause for cause in get_args(Cause) if cause in causes.get(number, ())],
        )


def _figures(cost: ElementCost | None, conversion: float) -> ElementFigures | None:
    if cost is None:
        return None
    return ElementFigures(
        point=conversion * cost.point, mean=conversion * cost.mean, allocated=conversion * cost.allocated
    )
