"""An anchored curve's `later_share` and `variance` as formulas. Its shift is in the equation's own formula."""

from collections.abc import Sequence

from costline.estimation.error_models.wandering import SHARE_WEIGHTS, SHARES, SHORTEST, Path
from costline.estimation.model.anchor import Anchor
from costline.estimation.model.fitted import FittedModel
from costline.estimation.terms.notation import exact

LATER_UNITS = "later units"


def _ends(anchor: Anchor, inputs: Sequence[str]) -> tuple[str, str, str]:
    before, last = f"({inputs[0]}-1)", inputs[1]
    return before, f"MAX({before},MIN({exact(anchor.last_unit)},{last}))", last


def later_share(anchor: Anchor, inputs: Sequence[str]) -> str:
    """`inputs` are the cells that hold an item's numbers."""
    before, turn, through = (f"{end}^{exact(anchor.later.power)}" for end in _ends(anchor, inputs))
    return f"(({through}-{turn})/({through}-{before}))"


def path_variance(model: FittedModel, anchor: Anchor, inputs: Sequence[str]) -> str:
    (before, turn, last), share = _ends(anchor, inputs), later_share(anchor, inputs)
    weight = f"item_weight/{exact(model.weighting.mean)}*" if model.weighting else ""
    built, later = _variance(anchor.built, before, turn, weight), _variance(anchor.later, turn, last, weight)
    return f"(1-{share})^2*({built})+{share}^2*({later})"


def _time(path: Path, units: str) -> str:
    growth = exact(path.growth)
    return f"LN(1+{growth}*MAX({units}-{exact(path.start)},0)/{exact(path.lot_size)})/{growth}"


def _variance(path: Path, before: str, last: str, times_weight: str) -> str:
    duration = f"MAX({_time(path, last)}-{_time(path, before)},{exact(SHORTEST)})"
    parts, power = [exact(path.level), f"{exact(path.noise)}/({times_weight}{duration})"], exact(path.power)
    for share, weight in zip(SHARES, SHARE_WEIGHTS, strict=True) if path.wander else ():
        units = f"({exact(1 - share)}*{before}^{power}+{exact(share)}*{last}^{power})^(1/{power})"
        parts.append(f"{exact(path.wander * weight)}*{_time(path, units)}")
    return "+".join(parts)
