"""Finds the columns that were computed from the target: copies of it, and the target over or times another column.

Strength is no evidence, since an honest driver can be very strong. An identity is: one that holds in most rows, to the
last digit that was written, whatever the units. All of this works on logs, as arrays of columns by rows.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from costline.columns import Column
from costline.data.identifiers import words
from costline.estimation.arrays import Floats, Ints, Mask, pieces, scattered

MOST_ROWS = 400
_FEWEST_ROWS = 8
# An identity's usual miss is under 1%, and under this share of each column's own spread.
_LARGEST_MISS, _OF_THE_SPREAD = 0.01, 0.05
# Shares of the rows.
_MOST, _MANY = 0.6, 0.3
# A miss that needs no rounding to excuse it, and one that is only the arithmetic's.
_EXACT, _DOUBLES = 1e-4, 1e-14
_DECIMALS = range(-6, 10)
# A quotient that nobody rounded has at least two more digits than what was divided.
_MORE_DIGITS = 100
_AMOUNTS = frozenset({"cost", "costs", "price", "effort", "hours"})
_PAIRS_OF_ROWS, _PARTNERS_TRIED = 128, 3
# A variant of a derived column stays within this share of that column's spread, and of its own gap from the target.
_VARIANT, _MOST_WITH_VARIANTS = 0.25, 20
_MOST_YEAR_COLUMNS = 4
_YEAR_LABEL = re.compile(r"[FC]Y|(19|20)\d\d", re.IGNORECASE)


class _Identity(NamedTuple):
    """The target is a constant times `column` times `partner` to the `power`, which is 1 or -1."""

    column: int
    partner: int
    power: int


def derived_columns(target: Column, columns: Sequence[Column]) -> dict[str, str]:
    """How each derived column relates to the target, in words that follow "it is". All hold the same rows."""
    rows = scattered(len(target.values), MOST_ROWS)
    numbers = [column for column in columns if column.type == "number"]
    found = _search(target, numbers, rows, None)
    # Inflation multiplies by one factor a year, which cancels between two rows of the same year.
    for years in islice(filter(_holds_years, columns), _MOST_YEAR_COLUMNS):
        others = [column for column in numbers if column.name not in found]
        within = _search(target, others, rows, _pairs_alike(np.floor(years.values[rows])))
        found |= {name: f"{relation}, apart from a factor for each '{years.name}'" for name, relation in within.items()}
    return found


def _holds_years(column: Column) -> bool:
    if column.type == "category":
        return 2 * sum(map(bool, map(_YEAR_LABEL.match, column.labels))) > len(column.labels)
    return bool(np.mean((column.values >= 1900) & (column.values < 2200)) > 0.5)


def _pairs_alike(values: Floats) -> Ints:
    """Pairs each row with the next row of the same value, as two rows of positions."""
    order = np.argsort(values, kind="stable")
    return np.array([order[:-1], order[1:]])[:, values[order[:-1]] == values[order[1:]]]


def _search(target: Column, numbers: Sequence[Column], rows: Ints, pairs: Ints | None) -> dict[str, str]:
    if not numbers or len(rows if pairs is None else pairs[0]) < _FEWEST_ROWS:
        return {}
    logs, name = _Logs(target, numbers, rows, pairs), f"'{target.name}'"
    is_a_copy = logs.copies()
    found = dict.fromkeys(np.flatnonzero(is_a_copy).tolist(), f"{name} itself, or a fixed multiple of it")
    computed: dict[int, str] = {}
    for identity in logs.identities():
        column, partner, power = identity
        if is_a_copy[column] or is_a_copy[partner]:
            continue
        if logs.looks_computed(column, identity) >= logs.looks_computed(partner, identity):
            computed.setdefault(column, f"{name} {'over' if power > 0 else 'times'} '{numbers[partner].name}'")
        else:
            other = f"'{numbers[column].name}'"
            computed.setdefault(partner, f"{name} over {other}" if power > 0 else f"{other} over {name}")
    for source, relation in list(computed.items())[:_MOST_WITH_VARIANTS]:
        for column in logs.variants_of(source).tolist():
            found.setdefault(column, f"nearly the same as '{numbers[source].name}', which is {relation}")
    return {numbers[column].name: relation for column, relation in (found | computed).items()}


class _Logs:
    """The target is the last column. With `pairs` of the rows, each pair's ratio stands for a row."""

    def __init__(self, target: Column, columns: Sequence[Column], rows: Ints, pairs: Ints | None) -> None:
        every = [*columns, target]
        sizes = np.abs(np.array([column.values[rows] for column in every]))
        sizes[sizes == 0] = np.nan
        self._names, self._count = [column.name for column in every], len(columns)
        self._logs = np.log(sizes)
        # How far rounding may have moved each log.
        self._rounding = _last_digits(sizes)[:, None] / 2 / sizes
        self._usual_rounding = _medians(self._rounding)
        if pairs is not None:
            self._logs = self._logs[:, pairs[0]] - self._logs[:, pairs[1]]
            self._rounding = self._rounding[:, pairs[0]] + self._rounding[:, pairs[1]]
        self._spreads = _spreads(self._logs)
        # Such as an exchange rate that most rows share. It can be a partner, but was never computed from the target.
        self._is_steady = self._spreads == 0

    def copies(self) -> Mask:
        """A column that was adjusted in some rows still has the target's very figures in many others."""
        rest = self._logs[-1] - self._logs[:-1]
        first_of_each_figure = np.unique(self._logs[-1], return_index=True)[1]
        same = (rest[:, first_of_each_figure] == 0).sum(axis=1)
        is_partly_copied = same >= np.maximum(_FEWEST_ROWS, _MANY * np.isfinite(rest).sum(axis=1))
        return is_partly_copied | self._hold(_deviations(rest), np.arange(self._count))

    def identities(self) -> Iterator[_Identity]:
        rest = self._logs[-1] - self._logs[:-1]
        for partners, powers in self._likely_partners(rest):
            misses = _deviations(rest - powers[:, None] * self._logs[partners])
            each = np.arange(self._count)
            for column in np.flatnonzero(self._hold(misses, each, partners) & (partners != each)).tolist():
                yield _Identity(column, int(partners[column]), int(powers[column]))

    def looks_computed(self, column: int, identity: _Identity) -> tuple[float, ...]:
        """Cost per km is cost over length, but length is just as much cost over cost per km. The larger is derived.

        Best evidence first: it varies; it is called a cost, as the target is; more of the misses are its own rounding;
        it has the long tail of digits that a division leaves; it is the total of which the target is a rate; it follows
        the target less closely, as a rate does.
        """
        logs, rounding = self._logs, self._rounding
        misses = _deviations(logs[[-1]] - logs[identity.column] - identity.power * logs[identity.partner])
        is_within_its_own = _mostly_within(misses, rounding[column]) & ~_mostly_within(misses, rounding[-1] + _DOUBLES)
        is_rounded = is_within_its_own & self._could_cause(column, _medians(misses))
        return (
            not self._is_steady[column],
            bool(_AMOUNTS.intersection(words(self._names[column]), words(self._names[-1]))),
            int(np.count_nonzero(misses <= rounding[column])) if is_rounded else 0,
            bool(_MORE_DIGITS * self._usual_rounding[column] < self._usual_rounding[-1]),
            identity.power < 0 and column == identity.column,
            _medians(_deviations(logs[[-1]] - logs[column])).item(),
        )

    def variants_of(self, source: int) -> Ints:
        """Such as the target over a slightly different measure of size, which the dataset does not hold."""
        gap, from_target = (_spreads(self._logs[:-1] - self._logs[other]) for other in (source, -1))
        return np.flatnonzero(gap < _VARIANT * np.minimum(self._spreads[source], from_target))

    def _hold(self, misses: Floats, *members: Ints) -> Mask:
        """For each identity among the target and its `members`, whether its misses are tiny, and only rounding."""
        usual, largest, allowed = _medians(misses), np.full(len(misses), _LARGEST_MISS), np.full(misses.shape, _EXACT)
        for member in (*members, np.array([-1])):
            largest = np.minimum(
                largest, np.where(self._is_steady[member], np.inf, _OF_THE_SPREAD * self._spreads[member])
            )
            allowed += self._rounding[member] * self._could_cause(member, usual)[:, None]
        return (usual < largest) & _mostly_within(misses, allowed) & ~self._is_steady[members[0]] & ~self._is_steady[-1]

    def _could_cause(self, columns: Ints | int, usual_misses: Floats) -> Mask:
        """Rounding usually misses by half of the most that it can. A column of 10, 20, 30 is exact, not coarse."""
        return usual_misses > self._usual_rounding[columns] / 4

    def _likely_partners(self, rest: Floats) -> Iterator[tuple[Ints, Ints]]:
        """For each column, the few that best rise and fall with what it leaves of the target, and which way.

        Trying every pair would take minutes for thousands of columns. Signs make it one product, that no row can spoil.
        """
        one, other = np.random.default_rng(0).integers(rest.shape[1], size=(2, _PAIRS_OF_ROWS))
        wanted, offered = (
            np.nan_to_num(np.sign(logs[:, one] - logs[:, other])).astype(np.float32) for logs in (rest, self._logs[:-1])
        )
        offered /= np.maximum(1, np.linalg.norm(offered, axis=1, keepdims=True))
        partners, powers = np.empty((2, _PARTNERS_TRIED, self._count), dtype=np.intp)
        for block in pieces(self._count, self._count):
            agreement = wanted[block] @ offered.T
            strength, each = np.abs(agreement), np.arange(len(agreement))
            for rank in range(_PARTNERS_TRIED):
                partners[rank, block] = best = strength.argmax(axis=1)
                powers[rank, block] = np.where(agreement[each, best] < 0, -1, 1)
                strength[each, best] = -1
        return zip(partners, powers, strict=True)


def _last_digits(sizes: Floats) -> Floats:
    """For each column, the place of the last digit that it is written to, or 0 if it was never rounded."""
    digits = np.zeros(len(sizes))
    for decimals in reversed(_DECIMALS):
        is_whole = np.abs(sizes.round(decimals) - sizes) <= _DOUBLES * sizes
        digits[is_whole.sum(axis=1) >= _MOST * np.isfinite(sizes).sum(axis=1)] = 10.0**-decimals
    return digits


def _medians(values: Floats) -> Floats:
    return _quantiles(values, 0.5)


def _quantiles(values: Floats, share: float) -> Floats:
    """Of each column's known values. NaN where it has too few to judge by."""
    known = np.isfinite(values).sum(axis=1)
    places = (share * known[:, None]).astype(np.intp)
    return np.where(known >= _FEWEST_ROWS, np.take_along_axis(np.sort(values, axis=1), places, axis=1)[:, 0], np.nan)


def _deviations(values: Floats) -> Floats:
    return np.abs(values - _medians(values)[:, None])


def _spreads(values: Floats) -> Floats:
    """Zero only for a column that is the same in most rows."""
    return _quantiles(_deviations(values), _MOST)


def _mostly_within(misses: Floats, rounding: Floats) -> Mask:
    return (misses <= rounding).sum(axis=1) >= _MOST * np.isfinite(misses).sum(axis=1)
