"""Names for the caller's own columns, when they stand beside the answers."""

from collections.abc import Sequence

from costline.columns import folded
from costline.estimation.prediction.answers import Fields, flattened
from costline.estimation.prediction.fields import ORDINARY

_MARK = " (yours)"
# Even where they were not asked for, as when an earlier answer is sent again.
_ALWAYS_OURS = (*ORDINARY, "problem", "lot_total", *(f"p{share}" for share in range(10, 100, 5)))


def echoed_names(names: Sequence[str], fields: Fields, of_a_file: bool) -> list[str]:
    """A name that could be taken for one of the answer's, in any letter case, is marked as the caller's."""
    ours = set(map(folded, [*_ALWAYS_OURS, *fields, *flattened(fields), *(["row"] if of_a_file else [])]))
    taken, echoed = set(names), []
    for name in names:
        if folded(name) in ours:
            while name in taken or folded(name) in ours:
                name += _MARK
            taken.add(name)
        echoed.append(name)
    return echoed
