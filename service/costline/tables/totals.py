"""Total, subtotal and average rows, told from items by their labels and their arithmetic."""

import re
from collections import Counter
from collections.abc import Callable
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from costline.tables.cells import BLANK, DASH, DATE, NUMBER, PLACEHOLDER, TEXT
from costline.tables.grid import Grid

Floats = NDArray[np.float64]


class Cue(IntEnum):
    """What, besides its numbers, suggests that a row is not an item."""

    NONE = 0
    UNLABELLED = 1
    MENTION = 2  # Total station, Airframe total
    STATISTIC = 3  # Average, which is also a level of complexity
    TOTAL = 4  # which is also an oil company
    CERTAIN = 5  # Subtotal


_TOTAL = (
    r"totals?|sums?|overall|totale[ns]?|totaal|totalt|totaux|summe|gesamt|insgesamt|summa|suma|somme|soma"
    r"|razem|итого|всего|合計|合计|总计|합계|σ|∑"
)
_STATISTIC = (
    r"(?:weighted |geometric )?(?:averages?|avg|mean)|median|min(?:imum)?|max(?:imum)?|count|n|mode|range"
    r"|st(?:d|andard)?\.? ?dev(?:iation)?|std|sd|cv|var(?:iance)?|quartile ?\d|q[13]|p\d\d|\w+ (?:percent|quart)ile"
    r"|mittelwert|durchschnitt|moyenne|promedio|media|média|gemiddelde"
)
_CERTAIN = r"sub[- ]?totals?|grand totals?|sous[- ]total|total général|zwischensumme|gesamt(?:summe|ergebnis)|小計|小计"
_LABELS = re.compile(
    rf"\W*(?:(?P<TOTAL>{_TOTAL})|(?P<STATISTIC>{_STATISTIC}))\W*(?:\(.*\))?$"
    rf"|.*?\b(?P<CERTAIN>{_CERTAIN})\b|(?P<MENTION>all\b|.*?\b(?:{_TOTAL}|averages?|avg|mean)\b)"
)
_LONGEST_LABEL = 80
_STATISTICS: tuple[Callable[..., Floats], ...] = (np.nanmedian, np.nanmin, np.nanmax)
_GROUPS_BACK = 30
_MOST_FAILURES = 50
_NEIGHBOURS = 200


def find_totals(grid: Grid, values: Floats, uncued: bool) -> list[int]:
    """With `uncued`, arithmetic alone can show that the first or last row is a total."""
    if grid.height < 2 or not (uncued or grid.has_text.any()):
        return []
    return _Search(grid, values).run(uncued)


class _Search:
    def __init__(self, grid: Grid, values: Floats) -> None:
        self.grid = grid
        self.labelled = np.zeros(grid.width, bool)
        self.amounts = np.ones(grid.width, bool)
        self.cues = np.zeros(grid.height, np.int8)
        self.cue_columns = np.zeros(grid.height, np.intp)
        for column in np.flatnonzero(grid.has_text).tolist():
            self._read_labels(column)
        self.values = values
        if self.labelled.any():
            unlabelled = np.isin(grid.kinds[self.labelled], (BLANK, DASH)).all(axis=0)
            self.cues[unlabelled & (self.cues == Cue.NONE)] = Cue.UNLABELLED
        self.is_item = np.ones(grid.height, bool)

    def _read_labels(self, column: int) -> None:
        kinds = np.bincount(self.grid.kinds[column], minlength=TEXT + 1)
        self.amounts[column] = kinds[NUMBER] > 0 and kinds[NUMBER] + 2 >= kinds[TEXT] + kinds[DATE]
        self.labelled[column] = kinds[TEXT] + kinds[DATE] > max(kinds[NUMBER], kinds[BLANK])
        if kinds[TEXT]:
            _, cells, place = self.grid.distinct(column)
            cues = np.array([_cue(cell.text) if cell.kind == TEXT else 0 for cell in cells], np.int8)[place]
            self.cue_columns[cues > self.cues] = column
            np.maximum(self.cues, cues, out=self.cues)

    def run(self, uncued: bool) -> list[int]:
        self._scan_down()
        self._settle_last_rows()
        items = np.flatnonzero(self.is_item)
        for row, others in ((items[-1], items[:-1]), (items[0], items[1:])) if len(items) > 2 else ():
            if (uncued or self.cues[row]) and self._towers_over(row, others[:_NEIGHBOURS]):
                sums, counts = self._add_up(0, self.grid.height, without=row)
                if self._is_summary(row, sums[None], counts[None]):
                    self.is_item[row] = False
                    break
        return np.flatnonzero(~self.is_item).tolist()

    def _scan_down(self) -> None:
        """Tries each cued row against the items since each earlier total, since groups nest."""
        running, reached = np.zeros((2, self.grid.width)), 0
        starts = [running.copy()]
        failures: Counter[int] = Counter()
        for row in np.flatnonzero(self.cues).tolist():
            label = int(self.grid.codes[self.cue_columns[row], row])
            if failures[label] > _MOST_FAILURES and row < self.grid.height - _GROUPS_BACK:
                continue
            running += self._add_up(reached, row)
            reached = row
            groups = running - np.array([starts[0], *starts[1:][-_GROUPS_BACK:]])
            if self.cues[row] == Cue.CERTAIN or self._is_summary(row, groups[:, 0], groups[:, 1]):
                self.is_item[row] = False
                starts.append(running.copy())
                failures[label] = 0
            else:
                failures[label] += 1
        # A level such as Average, which other items have too, matched by chance.
        for row in np.flatnonzero(~self.is_item & (self.cues == Cue.STATISTIC)).tolist()[:_NEIGHBOURS]:
            column = self.cue_columns[row]
            same = self.grid.codes[column] == self.grid.codes[column, row]
            self.is_item[row] = self.is_item[same].sum() * 2 >= same.sum()

    def _add_up(self, start: int, stop: int, without: int | None = None) -> Floats:
        """Each column's sum and count of items."""
        cells = self.values[:, start:stop]
        known = ~np.isnan(cells) & self.is_item[start:stop]
        if without is not None:
            known[:, without - start] = False
        return np.array([cells.sum(axis=1, where=known), known.sum(axis=1)])

    def _own(self, row: int) -> NDArray[np.bool_]:
        return self.amounts & (self.grid.kinds[:, row] == NUMBER) & ~np.isnan(self.values[:, row])

    def _towers_over(self, row: int, others: NDArray[np.intp]) -> bool:
        """Whether some value is larger than the others' largest, and most of their sum."""
        own = self._own(row)
        cells = abs(np.nan_to_num(self.values[:, others][own]))
        value = abs(self.values[own, row])
        return bool(((value > cells.max(axis=1, initial=0)) & (value >= cells.sum(axis=1) / 2)).any())

    def _is_summary(self, row: int, sums: Floats, counts: Floats) -> bool:
        """Whether the row is the sum or the mean of any of the groups. A weaker cue needs more proof."""
        own, cue = self._own(row), self.cues[row]
        value, sums, counts = self.values[own, row], sums[:, own], counts[:, own]
        if not value.any():
            return False
        step = _last_digit(value)
        # The parts may have been rounded for display after they were added.
        slack = np.minimum(step * (counts + 1) / 2, abs(value) * (0.01 if cue >= Cue.MENTION else 0.002))
        is_sum = (abs(sums - value) <= np.maximum(slack, abs(value) * 1e-9)) & (value != 0) & (counts > 0)
        means = sums / np.maximum(counts, 1)
        is_mean = (abs(means - value) <= np.minimum(step * 0.51, abs(value) * 0.01) + abs(value) * 1e-9) & (
            counts > 1
        )
        # Three digits seldom agree by chance, as 1 + 2 = 3 does.
        telling = abs(value) >= 100 * step
        size, filled = counts.max(axis=1), np.count_nonzero(value)
        summed, averaged = is_sum.sum(axis=1), (is_mean & (value != 0)).sum(axis=1)
        sure_sum, sure_mean = (is_sum & telling).any(axis=1), (is_mean & telling).any(axis=1)
        if cue == Cue.TOTAL:
            found = (summed > 0) | (2 * averaged > filled)
        elif cue == Cue.STATISTIC:
            found = (size >= 3) & (2 * averaged > filled)
        elif cue == Cue.MENTION:
            found = (2 * summed > filled) | (sure_sum & (size >= 2)) | (sure_mean & (averaged == filled))
            found &= (size >= 2) | (summed == filled)
        elif cue == Cue.UNLABELLED:
            found = (size >= 2) & ((summed == filled) | (sure_sum & (2 * summed >= filled)))
            found |= (size >= 3) & ((sure_sum & (size >= 5)) | (sure_mean & (averaged == filled)))
        else:
            found = (size >= 3) & (summed >= 2) & (sure_sum | ((size >= 4) & (summed == filled)))
            found |= (size >= 5) & sure_sum & (2 * summed >= filled)
            found &= not self._doubles_each_time(row, own)
        return bool(found.any())

    def _doubles_each_time(self, row: int, own: NDArray[np.bool_]) -> bool:
        """In 1, 1, 2, 4, 8 and in 1, 2, 4 ... 1024, every row is about the sum of those above."""
        if row < 2:
            return False
        last = self.values[own, row - 2 : row + 1]
        doubles = np.isclose(last[:, 1:], 2 * last[:, :-1], rtol=0.01).all(axis=1)
        return bool((doubles & (last[:, -1] != 0)).any())

    def _settle_last_rows(self) -> None:
        """Under the items, a label can be enough: a total may be stale, and few statistics can be checked."""
        first = self.grid.height
        while first > 1 and self.grid.height - first < _GROUPS_BACK and self._may_end_table(first - 1):
            first -= 1
        for row in range(first, self.grid.height):
            items = np.flatnonzero(self.is_item[:row])
            if not self.is_item[row] or not items.size:
                continue
            cue, column = self.cues[row], self.cue_columns[row]
            follows_total = not self.is_item[row - 1]
            if cue <= Cue.UNLABELLED:
                # Such as 'Contingency' or 'Cost per unit' under the total.
                self.is_item[row] = not (follows_total and self._lacks_cells(row, items))
                continue
            if (self.grid.codes[column, items] == self.grid.codes[column, row]).any():
                continue
            set_apart = follows_total or self.amounts[column] or self._lacks_cells(row, items)
            set_apart |= self.grid.lines[row] > self.grid.lines[row - 1] + 1
            towers = self._towers_over(row, items[-_NEIGHBOURS:])
            if cue == Cue.TOTAL:
                empty = not self.values[self._own(row), row].any()
                self.is_item[row] = not (set_apart or towers or empty)
            elif cue == Cue.STATISTIC:
                self.is_item[row] = not (set_apart or self._is_order_statistic(row, items))
            else:
                self.is_item[row] = not (self.amounts[column] or (set_apart and (towers or follows_total)))

    def _may_end_table(self, row: int) -> bool:
        return bool(self.cues[row]) or self._lacks_cells(row, np.arange(min(row, _NEIGHBOURS)))

    def _lacks_cells(self, row: int, items: NDArray[np.intp]) -> bool:
        """Whether it is blank in a column that the items fill."""
        items = items[:_NEIGHBOURS]
        items = items[self.is_item[items]]
        blank = np.isin(self.grid.kinds[:, row], (BLANK, PLACEHOLDER))
        filled = ~np.isin(self.grid.kinds[:, items][blank], (BLANK, PLACEHOLDER))
        return bool(items.size and (filled.mean(axis=1) > 0.9).any())

    def _is_order_statistic(self, row: int, items: NDArray[np.intp]) -> bool:
        own = self._own(row)
        cells, value = self.values[own][:, items], self.values[own, row]
        if len(items) < 3 or not own.any() or np.isnan(cells).all(axis=1).any():
            return False
        return any(np.allclose(statistic(cells, axis=1), value, rtol=1e-3) for statistic in _STATISTICS)


def _cue(text: str) -> Cue:
    found = len(text) <= _LONGEST_LABEL and _LABELS.match(text.lower())
    return Cue[found.lastgroup] if found and found.lastgroup else Cue.NONE


def _last_digit(values: Floats) -> Floats:
    """The size of each value's last decimal digit, at most 1."""
    scaled = np.minimum(abs(values), 1e15)[:, None] * 10.0 ** np.arange(9)
    fractional = abs(scaled - np.rint(scaled)) > scaled * 1e-13
    return 10.0 ** -np.cumprod(fractional, axis=1).sum(axis=1)
