"""Tells totals from items.

A row is a total if its whole label is a word such as "Subtotal". Otherwise it needs two kinds of evidence:

1. its numbers are the sum of other rows;
2. its label, its outline code or a pattern of subtotals in the table marks it as a total.

A row with only one of them is kept, and reported as a possible total. A row that has a name of its own is not even
reported if just one of its several figures matches a sum, since that happens by chance.
"""

import numpy as np

from costline.data.tables.grid import Floats, Grid, Indexes, Mask, take_rows
from costline.data.tables.layout.arithmetic import SumMatches, are_means, best_non_overlapping, is_statistic
from costline.data.tables.layout.outline import find_parents
from costline.data.tables.layout.summary_words import LabelCues, Word
from costline.data.tables.values.cells import NUMBER
from costline.progress import checkpoint

_MOST_COLUMNS, _MOST_LEVELS, _MOST_TRIED = 8, 10, 200_000
_FIRST_ROWS, _LAST_ROWS = 1_000, 5
# Digits of agreement. Each further digit makes it ten times less likely that an item matches a sum by chance.
_SIGNIFICANT, _BEYOND_CHANCE = 2, 4


def find_totals(grid: Grid, names: list[str], values: Floats, by_arithmetic: bool) -> tuple[Indexes, Indexes]:
    """The totals, and the possible totals."""
    cues = LabelCues(grid)
    is_total = (cues.word == Word.TOTAL) & cues.is_bare & ~cues.is_level
    possible = (cues.word == Word.TOTAL) | ((cues.word == Word.AVERAGE) & ~cues.is_level)
    possible[-1] |= cues.is_unlabelled[-1] and not cues.own_names[-1]
    columns = _amount_columns(grid, values) if by_arithmetic else []
    amounts = values[columns]
    amounts[np.isnan(amounts) | (grid.kinds[columns] != NUMBER)] = 0
    if columns:
        parents, unproven = find_parents(grid, names, amounts, columns)
        is_total[parents] = possible[unproven] = True
        is_total[_mean_rows(amounts, cues, is_total)] = True
    _mark_statistics(amounts, cues, is_total, possible)
    if columns:
        _mark_sums(amounts, cues, grid.after_gap, is_total, possible)
    if is_total[-_LAST_ROWS:].any() and not is_total[0]:
        # Such as 'Cost per unit', under the last total.
        last = np.flatnonzero(is_total)[-1]
        possible[last:] |= cues.word[last] != Word.NONE
    return np.flatnonzero(is_total), np.flatnonzero(possible & ~is_total)


def _amount_columns(grid: Grid, values: Floats) -> list[int]:
    """The columns with the largest numbers, since costs are among them."""
    sample = slice(None, None, 1 + grid.height // _FIRST_ROWS)
    sizes = np.fmax.reduce(abs(values[:, sample]), axis=1, where=grid.kinds[:, sample] == NUMBER, initial=0)
    return [column for column in np.argsort(-sizes)[:_MOST_COLUMNS].tolist() if sizes[column]]


def _mean_rows(amounts: Floats, cues: LabelCues, is_total: Mask) -> Indexes:
    is_cued = (cues.word == Word.AVERAGE) | (cues.is_unlabelled & (cues.own_names == 0))
    rows = np.flatnonzero(is_cued & ~is_total)
    is_item = ~is_cued & ~is_total & (cues.word != Word.TOTAL)
    if not rows.size or not is_item.any():
        return rows[:0]
    found = are_means(amounts, rows, is_item)
    # Among many items rated Average or left unnamed, one is the mean by chance.
    is_shared = cues.is_level[rows] | (cues.word[rows] == Word.NONE)
    return rows[found & (~is_shared | (2 * found[is_shared].sum() >= is_shared.sum()))]


def _mark_statistics(amounts: Floats, cues: LabelCues, is_total: Mask, possible: Mask) -> None:
    """Under the last item, Average is a summary. Median is one if it follows another, or its numbers match."""
    first = np.flatnonzero((cues.word == Word.NONE) | cues.is_level).max(initial=0) + 1
    for row in first + np.flatnonzero(cues.is_bare[first:] & ~is_total[first:]):
        is_total[row] = is_total[row - 1] or (cues.word[row] == Word.AVERAGE and len(amounts) > 0)
        is_total[row] |= not is_total[row] and is_statistic(amounts[:, row], amounts[:, :first][:, ~is_total[:first]])
        possible[row] = True
    possible[1:] |= cues.is_bare[1:] & ~cues.is_level[1:] & is_total[:-1]


def _mark_sums(amounts: Floats, cues: LabelCues, after_gap: Mask, is_total: Mask, possible: Mask) -> None:
    """Totals nest, so each level is set aside before the next is sought."""
    set_aside = ~amounts.any(axis=0)
    for _ in range(_MOST_LEVELS):
        checkpoint()
        rows = np.flatnonzero(~is_total & ~set_aside)
        if len(rows) < 2:
            return
        sure, doubtful = _SumFinder(take_rows(amounts, rows), rows, cues, after_gap, is_total).totals()
        is_total[sure] = True
        if not sure.size:
            possible[doubtful] = True
            if not possible[rows].any():
                return
            set_aside |= possible


class _SumFinder:
    """One level of nested totals: finds, among the rows still taken for items, those that sum their neighbours."""

    def __init__(self, amounts: Floats, rows: Indexes, cues: LabelCues, after_gap: Mask, is_total: Mask) -> None:
        self.rows, self.count = rows, len(rows)
        self.says_total, self.is_unlabelled = cues.word[rows] == Word.TOTAL, cues.is_unlabelled[rows]
        is_cued = self.says_total | self.is_unlabelled
        tried = is_cued.copy()
        tried[:_FIRST_ROWS] = tried[-_LAST_ROWS:] = True
        runs = SumMatches(amounts, np.flatnonzero(tried)[-_MOST_TRIED:], is_cued)
        # In a long table, subtotals with no label show near the top or not at all.
        if not tried.all() and runs.length[(runs.digits > _SIGNIFICANT) & ~is_cued[runs.row]].sum() > _FIRST_ROWS / 2:
            runs = SumMatches(amounts, np.arange(self.count)[-_MOST_TRIED:], is_cued)
        self.runs = runs
        # Entry i is about the space above row i.
        is_edge = np.ones(self.count + 1, bool)
        is_edge[1:-1] = (np.diff(rows) > 1) | after_gap[rows[1:]] | is_cued[1:] | is_cued[:-1]
        self.is_whole_group = is_edge[np.where(runs.is_above, runs.start, runs.stop)]
        self.is_over_total = is_total[rows[runs.row] + np.where(runs.is_above, -1, 1)]
        # Discount for multiple comparisons: a run free to end anywhere, or a partial match, is likelier by chance.
        free_end = np.where(self.is_whole_group, 0, _SIGNIFICANT + np.log10(runs.length))
        self.evidence = runs.digits - free_end - np.where(runs.share > 0.5, 0, _SIGNIFICANT)
        self.sums_all, names = runs.length == self.count - 1, cues.own_names[rows[runs.row]]
        self.is_chance = np.where(names > 1, runs.share <= 0.5, (names == 1) & (runs.share < 0.5) & ~self.sums_all)
        self.evidence -= _SIGNIFICANT * ((names > 1) & ~self.sums_all)
        self.is_named = names > 0

    def totals(self) -> tuple[Indexes, Indexes]:
        """The totals and the possible totals, as rows of the table."""
        runs, evidence = self.runs, self.evidence
        several = (runs.length > 1) & ~self.is_chance
        sure = self._confirmed(self.says_total, several, 0)
        sure |= self._confirmed(self.is_unlabelled, several & (~self.is_named | (evidence > _SIGNIFICANT)), 0.5)
        sums_all = self.sums_all & several
        sure |= (
            self.is_over_total & self.is_whole_group & several & (runs.digits >= np.where(sums_all, _SIGNIFICANT, 3))
        )
        doubtful = several & (evidence >= np.where(self.is_whole_group, 0.5, np.log10(self.count) - 1))
        doubtful |= sums_all & (runs.share == 1) & (runs.length > 2)
        doubtful |= (
            self.is_whole_group
            & (evidence >= 0)
            & ~self.is_chance
            & (self.is_unlabelled[runs.row] | self.is_over_total)
        )
        for is_above in (True, False):
            chain = self._subtotal_pattern(is_above)
            digits = runs.digits[chain][runs.length[chain] > 1]
            doubtful[chain] |= digits.sum() > 1 and not self.is_chance[chain].all()
            sure[chain] |= digits.sum() > max(_BEYOND_CHANCE + 0.5, 1.5 * len(digits))
        # Of two equal rows, the total is the one on the side where the table has its others.
        sums_rows_above = 2 * np.count_nonzero(runs.is_above[sure]) >= np.count_nonzero(sure)
        sure |= self.says_total[runs.row] & ~several & self.is_whole_group & (runs.is_above == sums_rows_above)
        return self.rows[runs.row[sure]], self.rows[runs.row[doubtful]]

    def _confirmed(self, is_cued: Mask, allowed: Mask, digits: float) -> Mask:
        """The matches of rows with this cue. Each such row that sums nothing raises the digits that the rest need."""
        cases = is_cued[self.runs.row] & allowed & (self.evidence >= digits)
        misses = is_cued.sum() - len(np.unique(self.runs.row[cases]))
        return cases & (self.evidence >= digits + np.log10(1 + misses))

    def _subtotal_pattern(self, is_above: bool) -> Indexes:
        """The matches that cut most of the table into groups, each summed on the same side, as in a pivot table."""
        runs = self.runs
        cases = np.flatnonzero((runs.is_above == is_above) & ((runs.share > 0.5) | (runs.digits > _SIGNIFICANT)))
        if np.count_nonzero(runs.length[cases] > 1) < 2:
            return cases[:0]
        tops, ends = np.minimum(runs.row, runs.start)[cases], np.maximum(runs.row + 1, runs.stop)[cases]
        # A row that only repeats its neighbour gives way to a true sum.
        chosen = best_non_overlapping(tops, ends, runs.digits[cases] * np.where(runs.length[cases] > 1, 1, 0.5) + 0.1)
        chain = cases[chosen][np.isin(tops[chosen], ends[chosen]) | np.isin(ends[chosen], tops[chosen])]
        lengths = runs.length[chain]
        return chain if (lengths > 1).sum() > 1 and (lengths + 1).sum() >= 0.6 * self.count else chain[:0]
