"""A column's cells as categories, and the spellings, such as 1.10, that a column of numbers needs to serve as one."""

import re
from collections import defaultdict

import numpy as np

from costline.columns import Column
from costline.data.tables.grid import Floats, Grid, Indexes, plain_text
from costline.data.tables.lexicon import AMBIGUOUS, PLAIN
from costline.data.tables.table import Spellings
from costline.data.tables.values.cells import DATE, NUMBER, TEXT, Cell, label_keys, label_of
from costline.progress import stoppable

LIKE_EXPONENT = re.compile(r"[0-9]+[eE][0-9]+")

_MOST_CODE_PLACES = 3
_MOST_CODES = 2_000
_EXACT_DIGITS = 15


def category(grid: Grid, at: int, name: str) -> tuple[Column, list[list[str]]]:
    """The column, and each set of spellings that became one label."""
    codes, cells, place = grid.distinct(at)
    texts = [cell.text for cell in cells]
    written = [grid.lexicon.raw[code] for code in codes]
    plain = np.flatnonzero((grid.codes[at] == PLAIN) | (grid.codes[at] == AMBIGUOUS))
    if plain.size:
        # As one complex number, a value and its places are made distinct together.
        spelled, among = np.unique(grid.numbers[at, plain] + 1j * grid.places[at, plain], return_inverse=True)
        place[plain] = len(texts) + among
        numerals = [plain_text(one.real, int(one.imag)) for one in spelled.tolist()]
        texts, written = texts + numerals, written + numerals
    uses = np.bincount(place, minlength=len(texts))
    # The commonest spelling comes first, and stands for the others.
    by_use = np.argsort(-uses, kind="stable")[: np.count_nonzero(uses)]
    used, levels, labels = merge_labels(by_use, [texts[one] for one in by_use.tolist()])
    merged = defaultdict(list)
    for order in np.flatnonzero(np.bincount(levels)[levels] > 1).tolist():
        merged[levels[order]].append(written[used[order]])
    index = np.full(len(texts), np.nan)
    index[used] = levels
    return Column(name, "category", index[place], labels), list(merged.values())


def merge_labels(codes: Indexes, texts: list[str]) -> tuple[Indexes, Indexes, tuple[str, ...]]:
    """The codes whose tidy texts are labels, the level of each, and the sorted labels, each in its first spelling."""
    labels = np.array(list(map(label_of, texts)), dtype=object)
    is_label = labels != ""
    labels = labels[is_label]
    levels = label_keys(labels.tolist()).rank("dense").to_numpy().astype(np.intp) - 1
    return codes[is_label], levels, tuple(labels[np.unique(levels, return_index=True)[1]].tolist())


def padded_spellings(grid: Grid, values: Floats) -> dict[int, Spellings]:
    """Numbers written with a last zero, which as codes differ from those without it: 1.10 and 1.1."""
    short = (abs(grid.places) >= 2) & (abs(grid.places) <= _MOST_CODE_PLACES)
    if grid.height > _MOST_CODES:
        for at in np.flatnonzero(short.any(axis=1)).tolist():
            # Amounts rounded alike cannot be confused, and thousands of values are not codes.
            can_collide = (abs(grid.places[at]) == 1).any()
            distinct = len(np.unique(values[at, : 5 * _MOST_CODES]))
            short[at] &= distinct <= (_MOST_CODES if can_collide else _MOST_CODES // 20)
    columns, rows = np.divmod(np.flatnonzero(short), grid.height)
    numbers, places = values[columns, rows], abs(grid.places[columns, rows])
    padded = (numbers > 0) & (numbers % 1 > 0) & (np.rint(numbers * 10.0**places) % 10 == 0)
    found: dict[int, Spellings] = defaultdict(dict)
    cells = (part[padded].tolist() for part in (columns, rows, numbers, places))
    for at, row, number, count in zip(*cells, strict=True):
        found[at].setdefault(plain_text(number, count), []).append(row)
    return found


def code_spellings(grid: Grid, at: int) -> Spellings:
    """Codes among numbers, such as 007, 1.2.1, 4A and 2E1."""
    _, cells, place = grid.distinct(at)
    found: Spellings = {}
    spelling: dict[str, str] = {}
    is_code = np.array(list(map(_is_code, stoppable(cells))))
    for row in stoppable(np.flatnonzero(is_code[place]).tolist()):
        text = cells[place[row]].text
        found.setdefault(spelling.setdefault(text.casefold(), text), []).append(row)
    return found


def _is_code(cell: Cell) -> bool:
    if cell.kind != NUMBER:
        return cell.kind in (TEXT, DATE)
    if cell.text.replace(".", "").isdigit():
        return cell.text.startswith("0") or len(cell.text) > _EXACT_DIGITS
    return cell.unit not in ("", "%") or bool(LIKE_EXPONENT.fullmatch(cell.text))
