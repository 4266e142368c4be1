"""Two models' coefficients, side by side."""

from collections.abc import Collection, Sequence

from costline.columns import folded
from costline.documents.changes import CoefficientChange
from costline.documents.models import Coefficient
from costline.estimation.model.fitted import FittedModel


def coefficient_changes(
    before: Sequence[Coefficient], after: Sequence[Coefficient], comparable: Collection[str]
) -> list[CoefficientChange]:
    """In the later model's order, and then the terms that it has lost."""
    earlier = {one.term: one for one in before}
    spelling = {folded(term): term for term in earlier.keys() - {one.term for one in after}}
    changes = []
    for one in after:
        old = earlier.pop(one.term, None) or earlier.pop(spelling.get(folded(one.term), ""), None)
        sides = _side("after", one) | (_side("before", old) if old else {})
        changes.append(CoefficientChange(term=one.term, comparable=bool(old) and one.term in comparable, **sides))
    lost = [CoefficientChange(term=old.term, comparable=False, **_side("before", old)) for old in earlier.values()]
    return changes + lost


def comparable_terms(before: FittedModel, after: FittedModel, in_other_money: Collection[str]) -> set[str]:
    """The later model's parameters whose names still mean what they did. `in_other_money` names columns."""
    changed = set(map(folded, in_other_money))
    if before.form is not after.form or folded(after.target) in changed:
        return set()
    old, new = _bases(before), _bases(after)
    changed |= {name for name in old.keys() & new.keys() if old[name] != new[name]}
    reads = {
        term.name: {folded(after.terms.inputs[factor.input].name) for factor in term.factors}
        for term in after.terms.terms
    }
    # A main effect is measured where whatever it interacts with is at its base.
    affected = {name for own in reads.values() if own & changed for name in own}
    return {name for name in after.parameter_names if not (reads[name] & affected if name in reads else affected)}


def _bases(model: FittedModel) -> dict[str, object]:
    """What each input's coefficients are measured from: its reference level or all its levels, and its knots."""
    with_a_term = {(factor.input, factor.level) for term in model.terms.terms for factor in term.factors}
    knots = {factor.input: factor.knots for term in model.terms.terms for factor in term.factors if factor.knots}
    bases: dict[str, object] = {}
    for index, known in enumerate(model.terms.inputs):
        reference = [level for code, level in enumerate(known.levels) if (index, code) not in with_a_term]
        bases[folded(known.name)] = list(map(folded, reference or known.levels)), knots.get(index)
    return bases


def _side(side: str, coefficient: Coefficient) -> dict[str, float | None]:
    uncertainty = {f"{side}_{field}": getattr(coefficient, field) for field in ("std_error", "lower", "upper")}
    return {side: coefficient.estimate, **uncertainty}
