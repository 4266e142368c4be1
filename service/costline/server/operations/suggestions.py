"""First guesses at what to estimate and from what, for a person to accept or change."""

import re
from itertools import permutations

import numpy as np

from costline.columns import Column
from costline.data.identifiers import is_identifier, words
from costline.data.tables import Table
from costline.data.tables.table import WholeColumn
from costline.data.tables.values.numerals import CURRENCY
from costline.documents.exploration import Drivers
from costline.specs.fitting import Lots
from costline.specs.preparation import LotsStep

_COST_WORDS = frozenset({"cost", "costs", "price", "effort", "hours", "actual", "amount", "spend", "usd", "eur", "gbp"})
# Of several costs, the one that others add up to or were converted into.
_FINALITY = {"actual": 2, "final": 2, "total": 1, "real": 1}
_EXCHANGE_WORDS = frozenset({"exchange", "fx", "ppp"})
_TIME_WORDS = frozenset({"year", "quarter", "month", "date"})
_QUANTITY_WORDS = frozenset({"qty", "quantity", "units", "buy"})
# On public cost data the best eight predict as well as all of them.
_MOST_DRIVERS = 8
# So few columns were chosen by someone, and one that is weak alone still helps. Among more, it is likely clutter.
_CHOSEN_COLUMNS = 10
_ROWS_FOR_A_LEVEL = 5
_LEAST_SHARE_OF_ROWS = 0.9
_FEWEST_LOTS, _MOST_LOTS, _COLUMNS_SEARCHED = 3, 1_000, 20
_CURRENCY = re.compile(CURRENCY)


def possible_targets(table: Table) -> list[str]:
    """Amounts, and what is one of two."""
    columns = map(table.column, table.names)
    return [one.name for one in columns if one.type in ("number", "boolean") or len(one.labels) == 2]


def likely_target(table: Table) -> str | None:
    """Money of a stated year, or else a name that speaks of cost. A column worked out from another outranks it."""

    def promise(name: str) -> tuple[bool | int, ...]:
        whole = table.whole(name)
        is_amount = whole.column.type == "number" and not is_identifier(whole.column, numbered_rows=whole.numbers_rows)
        has_year = whole.money.base_year is not None
        if not is_a_cost(whole):
            return is_amount, has_year, False, _TIME_WORDS.isdisjoint(words(name)[-1:])
        said = words(name)
        finality = max((_FINALITY.get(word, 0) for word in said), default=0)
        # Then a cost rather than a price, and the plainest name: `cost` rather than `cost_per_km`.
        return is_amount, has_year, True, len(whole.made_from), finality, "cost" in said, -len(said)

    return max(possible_targets(table), key=promise, default=None)


def is_a_cost(whole: WholeColumn) -> bool:
    names = (set(words(name)) for name in (whole.column.name, *whole.made_from))
    is_named_so = any(said & _COST_WORDS or said == {"total"} for said in names)
    return is_named_so or any(map(_CURRENCY.fullmatch, whole.marks))


def currency_in_doubt(table: Table, target: str) -> str | None:
    """The column that gives the rows different currencies, unless the target was converted or is written in one.

    Inflating it, scaling it or stating its unit converts nothing.
    """
    whole, currency = table.whole(target), _currency_column(table)
    is_converted = currency in whole.made_from or any(map(_is_exchange_rate, whole.made_from))
    return None if is_converted or any(map(_CURRENCY.fullmatch, whole.marks)) else currency


def _is_exchange_rate(name: str) -> bool:
    """Such as `fx`, `rate` or `usd_rate`, but not `labour_rate`."""
    said = {word for word in words(name) if not _CURRENCY.fullmatch(word.upper())}
    return said == {"rate"} or not _EXCHANGE_WORDS.isdisjoint(said)


def _currency_column(table: Table) -> str | None:
    columns = map(table.column, table.names)
    return next(
        (one.name for one in columns if sum(bool(_CURRENCY.fullmatch(code)) for code in one.labels[:200]) > 1), None
    )


def likely_drivers(table: Table, ranking: Drivers) -> list[str]:
    """The best of those that draw no warning, as long as their gaps and their levels leave enough rows to fit."""
    sound = [one for one in ranking.items if one.form and not one.warnings]
    complete = ~np.isnan(table.column(ranking.target).values)
    fewest_rows, room_for_levels = _LEAST_SHARE_OF_ROWS * complete.sum(), complete.sum() / _ROWS_FOR_A_LEVEL
    is_cluttered, currency = len(sound) > _CHOSEN_COLUMNS, _currency_column(table)
    chosen: list[str] = []
    for driver in sound:
        whole = table.whole(driver.column)
        left, levels = complete & ~np.isnan(whole.column.values), max(0, len(whole.column.labels) - 1)
        # In a raw table another cost is more often a part or a rate of this one than a thing known beforehand.
        is_clutter = is_cluttered and ((driver.r2 or 0) <= 0 or is_a_cost(whole) or levels > room_for_levels)
        if not is_clutter and driver.column != currency and left.sum() >= fewest_rows:
            complete, room_for_levels = left, room_for_levels - levels
            chosen.append(driver.column)
        if len(chosen) == _MOST_DRIVERS:
            break
    return chosen


def likely_lots(table: Table) -> Lots | None:
    """Two columns in which each row's first unit follows the last unit of the row before."""
    if not _FEWEST_LOTS <= table.row_count <= _MOST_LOTS:
        return None
    if all(name in table.names and table.whole(name).made_from for name in ("first_unit", "last_unit")):
        return Lots(first_unit="first_unit", last_unit="last_unit")
    counts = [one for one in map(table.column, table.names[:_COLUMNS_SEARCHED]) if one.type == "number"]
    pairs = (Lots(first_unit=a.name, last_unit=b.name) for a, b in permutations(counts, 2) if _are_lots(a, b))
    return next(pairs, None)


def _are_lots(first: Column, last: Column) -> bool:
    starts, ends = first.values, last.values
    # Spans of years follow each other too, but do not start at 1.
    return bool(starts[0] == 1 and (starts[1:] == ends[:-1] + 1).all() and (ends > starts).any())


def likely_lot_totals(table: Table) -> LotsStep | None:
    """A quantity and a cost on rows that are lots or successive years, and whose units are not numbered yet."""
    if not _FEWEST_LOTS <= table.row_count <= _MOST_LOTS or likely_lots(table):
        return None
    said = {name: set(words(name)) for name in table.names[:_COLUMNS_SEARCHED]}
    numbers = [one for one in map(table.whole, said) if one.column.type == "number"]
    costs = [one.column.name for one in numbers if is_a_cost(one)]
    counts = [one.column.name for one in numbers if not is_a_cost(one) and (one.column.values % 1 == 0).all()]
    quantity = next((name for name in counts if said[name] & _QUANTITY_WORDS), None)
    years = (table.column(name).values for name in said if said[name] & {"year", "fy"})
    are_lots = any("lot" in one for one in said.values()) or any((np.diff(one) > 0).all() for one in years)
    if quantity is None or not costs or not are_lots:
        return None
    totals = [name for name in costs if not said[name] & {"unit", "average", "avg", "each", "per"}]
    return LotsStep(kind="lots", quantity=quantity, total=next(iter(totals), None))
