"""Finds words such as "Total" and "Average" in the labels of rows."""

import re
from enum import IntEnum

import numpy as np
import polars as pl

from costline.data.tables.grid import Grid, Indexes, Mask
from costline.data.tables.values.cells import BLANK, DASH, DATE, PLACEHOLDER, TEXT


class Word(IntEnum):
    NONE = 0
    STATISTIC = 1  # may be an ordinary name: a road's median, the state SD
    AVERAGE = 2  # may be a rating
    TOTAL = 3


_TOTAL = (
    r"(?:sub|grand|sous)[- ]?totals?|totals?|^sums?|overall|totale[ns]?|totaal|totalt|totaux|total général"
    r"|(?:zwischen|gesamt)?summe|(?:ins)?gesamt(?:ergebnis)?|summa|suma|somme|soma|razem|celkem|yhteensä|toplam"
    r"|итого|всего|[合小总總][計计]|합계|∑"
)
_AVERAGE = r"averages?|avg|mean|mittelwert|durchschnitt|moyenne|promedio|gemiddelde"
_STATISTIC = r"median|min(?:imum)?|max(?:imum)?|count|n|mode|range|std|sd|cv|var(?:iance)?|m[eé]dia|σ"
_NEVER_AN_ITEM = (
    r"st(?:d|andard)?\.? ?dev(?:iation)?|(?:\d+\w* )?(?:percent|quart)ile ?\d*"
    rf"|(?:weighted|wtd\.?|geometric) (?:{_AVERAGE})|(?:{_TOTAL}) ?(?:/|&|and|or) ?(?:{_AVERAGE})"
)
_WHOLE_LABEL = re.compile(
    rf"\W*(?:(?P<TOTAL>{_TOTAL}|{_NEVER_AN_ITEM})|(?P<AVERAGE>{_AVERAGE})|(?P<STATISTIC>{_STATISTIC}))\W*"
)
_PART_OF_LABEL = re.compile(rf"\b(?:(?P<TOTAL>^all(?![-\w])|{_TOTAL})|(?P<AVERAGE>{_AVERAGE}))\b")
# Beside an accent, a search for a true word boundary is many times slower.
_ANY_WORD = rf"(?i)(?:^|[^a-z])(?:all|{_TOTAL}|{_AVERAGE}|{_STATISTIC}|{_NEVER_AN_ITEM})(?:[^a-z]|$)"
_RATINGS = {"low", "high", "simple", "complex", "easy", "difficult", "poor", "good", "small", "large", "economy"}
_LONGEST_LABEL = 60
_FEW_LABELS = 50


def summary_word_in(text: str) -> tuple[Word, bool]:
    """The summary word in a label, and whether the label is nothing else."""
    if len(text) > _LONGEST_LABEL:
        return Word.NONE, False
    whole = _WHOLE_LABEL.fullmatch(text.lower())
    found = whole or _PART_OF_LABEL.search(text.lower())
    return Word[found.lastgroup] if found and found.lastgroup else Word.NONE, bool(whole)


class LabelCues:
    """What each row's labels suggest. Each array has one entry for each row."""

    def __init__(self, grid: Grid) -> None:
        self.word = np.zeros(grid.height, np.int8)
        self.is_bare = np.zeros(grid.height, bool)  # the word is all that names the row
        self.is_level = np.zeros(grid.height, bool)  # the word is one of a category's levels
        self.is_unlabelled = np.zeros(grid.height, bool)
        self.own_names = np.zeros(grid.height, np.intp)  # how many of its labels tell rows apart: a name, an id
        self._has_name = np.zeros(grid.height, bool)
        naming = []
        for column in np.flatnonzero(grid.has_text).tolist():
            kinds = grid.kinds[column]
            holds_labels = 2 * int(np.count_nonzero((kinds == TEXT) | (kinds == DATE))) > grid.height
            naming += [column] if holds_labels else []
            if TEXT in kinds:
                self._read_column(grid, column, holds_labels)
        # Without labels, the first column numbers the items.
        kinds = grid.kinds[naming[:2] or slice(1)]
        is_empty = (kinds == BLANK) | (kinds == DASH)
        # NA may be a name, so it counts as a blank only where nothing else names the row.
        is_empty |= (is_empty | (kinds == PLACEHOLDER)).all(axis=0)
        for blank in is_empty:
            self.is_unlabelled |= blank & (2 * blank.sum() < grid.height)
        self.own_names[self.word != Word.NONE] = 0
        self.is_unlabelled &= self.own_names < 2

    def _read_column(self, grid: Grid, column: int, holds_labels: bool) -> None:
        _, cells, place = grid.distinct(column)
        texts = [cell.text if cell.kind == TEXT else "" for cell in cells]
        words, whole = np.zeros(len(texts), np.intp), np.zeros(len(texts), bool)
        likely = pl.Series(texts).str.contains(_ANY_WORD).arg_true() if len(texts) > _FEW_LABELS else range(len(texts))
        for at in likely:
            words[at], whole[at] = summary_word_in(texts[at])
        if words.any():
            stronger = words[place] > self.word
            self.word[stronger] = words[place][stronger]
            self.is_bare[stronger] = (whole[place] & ~self._has_name)[stronger]
            self.is_level[stronger] = _are_levels(texts, words, np.bincount(place))[place][stronger]
        if holds_labels:
            named = (grid.kinds[column] == TEXT) & (words[place] == Word.NONE)
            self._has_name |= named
            self.own_names += named & ((np.bincount(place)[place] == 1) | (2 * len(texts) > grid.height + 2))
            if len(texts) == grid.height:
                # A name that no other row has makes an item of the row, wherever the word stands.
                self.is_bare &= ~named


def _are_levels(texts: list[str], words: Indexes, uses: Indexes) -> Mask:
    """Whether each distinct label is a category's level. Subtotals repeat too, so 'Total' is one only if most do."""
    lowered = list(map(str.lower, texts))
    levels = (uses > 1) & (words != Word.TOTAL)
    if not _RATINGS.isdisjoint(lowered):
        levels |= words == Word.AVERAGE
    if "total" in lowered and np.median(uses) > 1:
        levels |= (uses > 1) & np.array([text == "total" for text in lowered])
    return levels
