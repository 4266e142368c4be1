"""Finds the same projects in two tables: by name where they have names, and otherwise by their values."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from costline.columns import Column, ColumnSource, Names, folded
from costline.estimation.arrays import Floats, Ints, Mask
from costline.estimation.sample.levels import recode
from costline.progress import stoppable

NOWHERE = -1

# One number for each row of the earlier table, and then of the later. Equal cells give equal numbers.
Keys = NDArray[np.uint64]


@dataclass(frozen=True)
class Matches:
    """For each earlier row, its position among the later ones or NOWHERE, and whether that is beyond doubt."""

    later: Ints
    certain: Mask
    # Whether another earlier row is like it in every way.
    has_twin: Mask


class TablePair:
    def __init__(self, earlier: ColumnSource, later: ColumnSource, names: Iterable[str], later_names: Iterable[str]):
        self._earlier, self._later, self._split = earlier, later, earlier.row_count
        self._size = earlier.row_count + later.row_count
        known = Names(later_names)
        self._shared = [name for name in names if len(known.matches(name)) == 1]

    def match(self, target: str) -> Matches:
        """The surest evidence pairs rows first, and each weaker kind sees only the rows that are left."""
        names, has_name = self._names()
        described = [name for name in self._shared if name != self._earlier.label]
        apart_from_cost = self._keys([name for name in described if folded(name) != folded(target)])
        values = _mixed(apart_from_cost, self._keys([name for name in self._shared if folded(name) == folded(target)]))
        everything, everywhere = _mixed(values, names), np.ones(self._size, dtype=bool)
        name_before, name_after = self._counts(names, has_name)
        values_before, values_after = self._counts(values, everywhere)
        same_before, same_after = self._counts(everything, everywhere)
        has_twin = same_before[: self._split] > 1
        matches = Matches(np.full(self._split, NOWHERE), np.zeros(self._split, dtype=bool), has_twin)

        # Rows that are alike in every way are interchangeable, as long as there are as many as before.
        no_new_namesake = (name_after <= name_before) | ~has_name
        self._pair(matches, everything, everywhere, (same_before == same_after) & no_new_namesake)
        # If its old values are now under another name, the names may be mere numbering.
        values_went_elsewhere = self._counts(values, self._unpaired(matches))[1] > 0
        self._pair(matches, names, has_name & (name_before == 1) & (name_after == 1), ~values_went_elsewhere)
        renamed = (values_before == 1) & (values_after == 1) & ((name_after == 0) | ~has_name)
        self._pair(matches, values, everywhere, renamed)
        # Probably a corrected cost, but possibly a sister project.
        self._pair(matches, apart_from_cost, ~has_name, ~everywhere)
        return matches

    def differ(self, columns: Iterable[str], earlier_rows: Ints, later_rows: Ints) -> Mask:
        """For pairs of rows, whether they differ in any of these columns that both tables have."""
        wanted = set(map(folded, columns))
        keys = self._keys([name for name in self._shared if folded(name) in wanted])
        return keys[earlier_rows] != keys[self._split + later_rows]

    def _names(self) -> tuple[Keys, Mask]:
        """The later table may have lost its label to a repeated name, or call that column something else."""
        label = self._earlier.label
        later_label = label if label in self._shared else self._later.label
        if label is None or later_label is None:
            return np.zeros(self._size, dtype=np.uint64), np.zeros(self._size, dtype=bool)
        codes = _as_one_category(self._earlier.column(label, True), self._later.column(later_label, True))
        return _bits(codes), ~np.isnan(codes)

    def _keys(self, columns: Sequence[str]) -> Keys:
        keys = np.zeros(self._size, dtype=np.uint64)
        for name in stoppable(columns):
            both = self._earlier.column(name), self._later.column(name)
            if any(column.type == "category" for column in both):
                cells = _as_one_category(self._earlier.column(name, True), self._later.column(name, True))
            else:
                cells = np.concatenate([column.values for column in both])
            keys = _mixed(keys, _bits(cells))
        return keys

    def _counts(self, keys: Keys, among: Mask) -> tuple[Ints, Ints]:
        """For every row, how many of the earlier rows and how many of the later have its key."""
        codes = np.unique(keys, return_inverse=True)[1]
        sides = slice(self._split), slice(self._split, None)
        before, after = (np.bincount(codes[side][among[side]], minlength=self._size)[codes] for side in sides)
        return before, after

    def _unpaired(self, matches: Matches) -> Mask:
        free = np.append(matches.later == NOWHERE, np.ones(self._later.row_count, dtype=bool))
        free[self._split + matches.later[matches.later != NOWHERE]] = False
        return free

    def _pair(self, matches: Matches, keys: Keys, among: Mask, certain: Mask) -> None:
        """Pairs the first earlier row of a key with the first later one, the second with the second, and so on."""
        rows = np.flatnonzero(among & self._unpaired(matches))
        rows = rows[np.argsort(keys[rows], kind="stable")]
        earlier, later = rows[rows < self._split], rows[rows >= self._split]
        wanted, offered = keys[earlier], keys[later]
        place = offered.searchsorted(wanted) + np.arange(len(earlier)) - wanted.searchsorted(wanted)
        found = place < offered.searchsorted(wanted, "right")
        matches.later[earlier[found]] = later[place[found]] - self._split
        matches.certain[earlier[found]] = certain[earlier[found]]


def _as_one_category(*columns: Column) -> Floats:
    codes: dict[str, int] = {}
    return np.concatenate(
        [recode(one.values, [codes.setdefault(folded(label), len(codes)) for label in one.labels]) for one in columns]
    )


def _bits(cells: Floats) -> Keys:
    # Adding zero makes -0 into 0, and a NaN has many spellings.
    return np.where(np.isnan(cells), np.inf, cells + 0.0).view(np.uint64)


def _mixed(keys: Keys, more: Keys) -> Keys:
    """A 64-bit hash of both, which spares a sort for each column. The constants are SplitMix64's."""
    mixed = keys * np.uint64(0x9E3779B97F4A7C15) + more
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(multiplier)
    return mixed ^ (mixed >> np.uint64(31))
