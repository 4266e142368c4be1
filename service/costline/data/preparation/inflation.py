"""Puts costs in one year's money."""

from dataclasses import replace

import numpy as np

from costline.columns import Column
from costline.data.preparation.common import StepContext, StepResult, numbers_in, row_numbers, rows_text, with_column
from costline.data.preparation.indices import Index, IndexSeries, read_index, wrong_calendar
from costline.data.preparation.periods import CALENDAR, FISCAL, SPLIT, Periods, periods_in
from costline.data.preparation.rows import codes_of
from costline.data.tables.grid import Floats, Mask
from costline.data.tables.table import Table, WholeColumn
from costline.data.tables.values.cells import DASH, PLACEHOLDER, parse_cell
from costline.documents.common import Money, Notice
from costline.errors import Refusal, quoted, within
from costline.messages import option
from costline.progress import stoppable
from costline.specs.preparation import InflationStep


@np.errstate(all="ignore")
def inflate(table: Table, step: InflationStep, context: StepContext) -> StepResult:
    with within("column"):
        costs = numbers_in(table, step.column)
    name, amounts = costs.column.name, costs.column.values
    with within("index", "dataset_id"):
        published = context.load_table(step.index.dataset)
    with within("index"):
        index = read_index(published, step.index)
    raw, own = index.raw, index.weighted or index.raw
    with within("year"):
        years, warnings = _years_of_costs(table, step, amounts, index)
        _check_not_inflated(costs, years, index.weighted is not None)
    with within("base_year"):
        base_level = raw.at(np.array([float(step.base_year)]), ", the base year")
    with within("year"):
        lacking = own.lacks(years) & isinstance(step.year, str)
        where = f", the year of {rows_text(table, lacking)}" if lacking.any() else ""
        factors = base_level / own.at(years, where, row_numbers(lacking))
    values = amounts * factors
    values[~np.isfinite(values)] = np.nan

    money = Money(unit=costs.money.unit, base_year=step.base_year)
    made = replace(costs, column=Column(name, "number", values), spellings={}, money=money)
    read = [name, step.year] if isinstance(step.year, str) else [name]
    with within("into"):
        result = with_column(table, step.into or name, made, read, context)
    least, most = np.fmin.reduce(factors), np.fmax.reduce(factors)
    note = f"The factor is {least:.5g}." if least == most else f"The factors run from {least:.5g} to {most:.5g}."
    if index.has_split_years:
        note += f" The year {step.base_year} is {step.base_year - 1}-{step.base_year % 100:02}."
    warnings += index.warnings
    warnings += _projection_warning(own, np.fmax.reduce(years)) or _projection_warning(raw, step.base_year)
    if (lost := np.isnan(values) & ~np.isnan(amounts)).any():
        message = f"'{name}' has no usable year, so it is missing once converted, in {rows_text(table, lost)}."
        warnings.append(Notice(code="result_missing", message=message, column=name, rows=row_numbers(lost)))
    return replace(result, notes=[note, *result.notes], warnings=warnings)


def _years_of_costs(table: Table, step: InflationStep, amounts: Floats, index: Index) -> tuple[Floats, list[Notice]]:
    """A row with no cost needs no year."""
    has_cost, warnings = ~np.isnan(amounts), []
    if isinstance(step.year, int):
        years = np.full(table.row_count, float(step.year))
    else:
        periods = periods_in(table.whole(step.year))
        periods.years[~has_cost] = np.nan
        years = periods.in_years_from(step.index.fiscal_start)
        _check_labels(table, table.column(step.year), np.isnan(years) & has_cost)
        if step.index.fiscal_start is None:
            _check_split_years(table, step.year, periods, index)
        if step.index.fiscal_start in (None, 1):
            warnings = _calendar_warning(step.year, periods, index)
    years[~has_cost] = np.nan
    if np.isnan(years).all():
        raise Refusal("missing_value", f"No row has both a year and a '{step.column}'.")
    return years, warnings


def _check_split_years(table: Table, name: str, periods: Periods, index: Index) -> None:
    """Countries name 2020-21 by different ends, so it is matched with 2021 only once the fiscal year is stated."""
    unlike = ~np.isnan(periods.years) & ((periods.namings == SPLIT) != index.has_split_years)
    if unlike.any():
        raise Refusal(
            "year_not_in_index",
            f"'{name}' is '{table.whole(name).text(int(unlike.argmax()))}' in {rows_text(table, unlike)}, but the "
            f"index's years are {'' if index.has_split_years else 'not '}labelled as 2020-21 is. Label both alike, or "
            "give the index a " + option("fiscal_start") + ": then 2020-21 is 2021.",
            rows=row_numbers(unlike),
        )


def _calendar_warning(name: str, periods: Periods, index: Index) -> list[Notice]:
    if periods.any_named(FISCAL, SPLIT) and not index.has_fiscal_years:
        return [wrong_calendar(index.raw.name)]
    if periods.any_named(CALENDAR) and index.has_fiscal_years:
        message = (
            f"The calendar years of '{name}' were looked up in an index of fiscal years. To put dates in fiscal "
            "years, give the index a " + option("fiscal_start") + "."
        )
        return [Notice(code="wrong_calendar", message=message)]
    return []


def _check_labels(table: Table, column: Column, without_year: Mask) -> None:
    """`n/a` says that the year is not known. Any other label that is no year is a slip."""
    if column.type != "category":
        return
    codes = codes_of(column)
    unread = np.unique(codes[without_year & (codes < len(column.labels))]).tolist()
    if slips := [code for code in stoppable(unread) if parse_cell(column.labels[code]).kind not in (PLACEHOLDER, DASH)]:
        rows = without_year & np.isin(codes, slips)
        raise Refusal(
            "year_not_in_index",
            f"'{column.name}' is {quoted([column.labels[code] for code in slips])} in "
            f"{rows_text(table, rows)}. Write a year as 2019, FY19 or FY2019.",
            rows=row_numbers(rows),
        )


def _check_not_inflated(costs: WholeColumn, years: Floats, as_budget_money: bool) -> None:
    """Inflating a column twice would give a plausible wrong cost."""
    base_year = costs.money.base_year or costs.source_year
    if base_year and (as_budget_money or (abs(years - base_year) > 0).any()):
        raise Refusal(
            "invalid_request",
            f"'{costs.column.name}' is already in the money of {base_year}. "
            "To move it to another year's, give "
            + option("year")
            + f" as {base_year}, and no "
            + option("weighted")
            + "."
            + ("" if costs.money.base_year else " If your formula changed its year, state the new base year first."),
        )


def _projection_warning(series: IndexSeries, latest: float) -> list[Notice]:
    if series.future_rate is None or latest <= series.years[-1]:
        return []
    message = (
        f"The index's '{series.name}' ends in {series.years[-1]:.0f}. "
        f"Later years are taken to grow by {100 * series.future_rate:g}% each."
    )
    return [Notice(code="extrapolation", message=message)]
