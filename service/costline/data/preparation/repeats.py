"""Finds the added rows whose projects a table has already, and settles what becomes of them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from costline.data.preparation.common import row_numbers, rows_text
from costline.data.preparation.keys import NO_KEY, matches_among, row_keys
from costline.data.tables.grid import Indexes, Mask
from costline.data.tables.table import Table
from costline.documents.common import Notice
from costline.errors import Refusal
from costline.messages import option

_ID = re.compile(r"(?<![a-zA-Z])(?:id|Id|ID)\b|(?<=[a-z])I[dD]\b")
# Where more rows than this have a twin, as in yes-or-no data, an equal row is no sign of the same project.
_SHARE_OF_TWINS = 0.05


@dataclass(frozen=True)
class Settled:
    # Those to keep, of the two tables one above the other. None is all of them.
    rows: Indexes | None = None
    notes: list[str] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)


def settle_repeats(table: Table, other: Table, partner: Mapping[str, str], on_repeat: str | None) -> Settled:
    """`partner` gives the other's name for each column that the two share."""
    is_repeat, places, name = _repeats(table, other, partner)
    if not is_repeat.any():
        return Settled()
    named = other.labelled_by(partner[name]) if name else other
    said = f"{rows_text(named, is_repeat)} of the added rows"
    if on_repeat is None:
        choices = [option("on_repeat", f"'{one}'", one) for one in ("replace", "skip", "add")]
        raise Refusal(
            "invalid_request",
            f"This data already has {said}, by {repr(name) if name else 'every value'}. Set "
            + (option("on_repeat") + " to " + choices[0] + " to take the added figures, to " + choices[1])
            + (" to keep the earlier ones, or to " + choices[2] + " if they are other projects."),
            rows=row_numbers(is_repeat),
        )
    if on_repeat == "add":
        return Settled(notes=[f"Added although already there: {said}."])
    is_stranger, is_doubtful = _unlike(table, other, partner, name, places)
    warnings = [
        Notice(code="namesake", message=f"{what}: {rows_text(named, rows)} of the added rows.")
        for rows, what in (
            (is_repeat & is_stranger, "Added as other projects, since they share little but a name with one here"),
            (is_repeat & is_doubtful, "Taken for repeats by name, although some of their text differs"),
        )
        if rows.any()
    ]
    is_repeat = is_repeat & ~is_stranger
    own, added = np.arange(table.row_count), table.row_count + np.arange(other.row_count)
    if on_repeat == "replace":
        if (twice := is_repeat & (np.bincount(places[is_repeat], minlength=table.row_count)[places] > 1)).any():
            message = f"One project is in {rows_text(named, twice)} of the added rows. Keep one of those first."
            raise Refusal("invalid_request", message, rows=row_numbers(twice))
        own[places[is_repeat]] = added[is_repeat]
    done = "Put in place of the earlier ones" if on_repeat == "replace" else "Left out as already there"
    notes = [f"{done}: {rows_text(named, is_repeat)} of the added rows."] if is_repeat.any() else []
    return Settled(np.append(own, added[~is_repeat]), notes, warnings)


def _unlike(
    table: Table, other: Table, partner: Mapping[str, str], name: str | None, places: Indexes
) -> tuple[Mask, Mask]:
    """The added rows that are plainly not the project at `places`, as another city's Line 3 is, and the doubtful."""
    compared, cells, texts = (np.zeros(other.row_count, dtype=np.intp) for _ in range(3))
    for column in (one for one in partner if one != name):
        own, added = row_keys([(table.whole(column), other.whole(partner[column]))], blanks_match=False)
        are_known = (own[places] != NO_KEY) & (added != NO_KEY)
        differ = are_known & (own[places] != added)
        compared, cells = compared + are_known, cells + differ
        texts += differ & (table.column(column).type == "category")
    is_stranger = (texts >= 2) & (2 * cells > compared)
    return is_stranger, (texts > 0) & ~is_stranger


def _repeats(table: Table, other: Table, partner: Mapping[str, str]) -> tuple[Mask, Indexes, str | None]:
    """Which added rows are repeats, the row that each repeats, and the column of names that says so.

    A row whose name is blank, or is that of several projects, repeats only a row that it equals throughout.
    """
    name = _naming_column(table, partner)
    is_repeat, places = np.zeros(other.row_count, dtype=bool), np.zeros(other.row_count, dtype=np.intp)
    is_settled = is_repeat
    if name is not None:
        own, added = row_keys([(table.whole(name), other.whole(partner[name]))], blanks_match=False)
        counts, places = matches_among(added, own)
        is_repeat, is_settled = counts == 1, (counts <= 1) & (added != NO_KEY)
    if len(partner) > 1 and not is_settled.all():
        own, added = row_keys(((table.whole(one), other.whole(partner[one])) for one in partner), blanks_match=True)
        if (matches_among(own, own)[0] > 1).mean() <= _SHARE_OF_TWINS or name is not None:
            counts, equals = matches_among(added, own)
            is_repeat, places = np.where(is_settled, is_repeat, counts > 0), np.where(is_settled, places, equals)
    return is_repeat, places, name


def _naming_column(table: Table, partner: Mapping[str, str]) -> str | None:
    """The label or, without one, a column of ids."""
    if table.label in partner:
        return table.label

    def holds_ids(name: str) -> bool:
        values = table.column(name).values
        return bool(_ID.search(name)) and len(np.unique(values)) == len(values)

    return next(filter(holds_ids, (name for name in table.names if name in partner)), None)
