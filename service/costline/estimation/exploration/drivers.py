"""Ranks every other column as the target's only driver, and warns of those that only look like one."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from costline.columns import Column
from costline.data.identifiers import is_identifier
from costline.data.tables import Table
from costline.documents.exploration import Driver, Drivers, DriverWarning
from costline.estimation.arrays import Ints
from costline.estimation.exploration.derived import derived_columns
from costline.estimation.exploration.ranking_target import RankingTarget
from costline.estimation.exploration.single_fits import best_fit
from costline.progress import stoppable

# A larger table is ranked on a sample of its rows. Even the smallest sample gives an r2 to about 0.02.
_MOST_CELLS, _SMALLEST_SAMPLE = 2_000_000, 2_000


def most_rows(columns: int) -> int:
    return max(_SMALLEST_SAMPLE, _MOST_CELLS // columns)


def in_rows(column: Column, rows: Ints) -> Column:
    return replace(column, values=column.values[rows])


@np.errstate(all="ignore")
def rank_drivers(source: Table, target: RankingTarget) -> Drivers:
    columns = [in_rows(source.column(name), target.rows) for name in source.names if name != target.name]
    derived = derived_columns(Column(target.name, "number", target.actual), columns)
    items = []
    for column in stoppable(columns):
        fit = best_fit(column, target)
        whole = source.whole(column.name)
        identifies = column.name == source.label or is_identifier(column, fit.r2 if fit else None, whole.numbers_rows)
        made_so = f"worked out from '{target.name}'" if target.name in whole.made_from else None
        # A level for each row leaves nothing to estimate another row from.
        fit = None if identifies and column.type == "category" else fit
        items.append(
            Driver(
                column=column.name,
                form=fit.form.name if fit else None,
                shift=fit.shift if fit else None,
                r2=fit.r2 if fit else None,
                rows=np.count_nonzero(~np.isnan(column.values)),
                warnings=list(_warnings(column, identifies, derived.get(column.name, made_so))),
            )
        )
    items.sort(key=lambda item: np.inf if item.r2 is None else -item.r2)
    return Drivers(target=target.name, rows=len(target.rows), scale=target.scale, items=items, warnings=target.notices)


def _warnings(column: Column, identifies: bool, relation: str | None) -> Iterator[DriverWarning]:
    name, rows = f"'{column.name}'", len(column.values)
    known = column.values[~np.isnan(column.values)]
    if relation:
        message = f"{name} is {relation}, in many rows or all. Use it only if it is known before the target is."
        yield DriverWarning(code="leakage", message=message)
    if identifies:
        message = f"{name} seems to name or number the rows, which says nothing of a new project."
        yield DriverWarning(code="identifier", message=message)
    if 2 * len(known) < rows:
        message = f"{name} is missing in {rows - len(known):,} of {rows:,} rows, which a model of it would leave out."
        yield DriverWarning(code="mostly_missing", message=message)
    if len(known) > 1 and known.min() == known.max():
        yield DriverWarning(code="constant", message=f"{name} has one value throughout, so it explains nothing.")
