"""Checks that a column of new data has the same type, unit and base year as in a model's own."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from costline.columns import Column, ColumnType, folded
from costline.data.tables import Table
from costline.documents.common import Money, Notice
from costline.documents.models import ModelDocument
from costline.errors import Refusal, listing
from costline.estimation.faults import sole

_KINDS: dict[ColumnType, str] = {"number": "numbers", "boolean": "numbers", "category": "text", "date": "dates"}


@dataclass(frozen=True)
class MoneyChange:
    column: str
    before: Money
    after: Money

    @property
    def is_certain(self) -> bool:
        """Otherwise one side merely does not say."""
        pairs = (self.before.unit, self.after.unit), (self.before.base_year, self.after.base_year)
        return any(None not in pair and pair[0] != pair[1] for pair in pairs)

    def __str__(self) -> str:
        return f"'{self.column}' was in {_described(self.before)} and is now in {_described(self.after)}"


def money_of(document: ModelDocument) -> dict[str, Money]:
    """What a model's target and inputs are in."""
    inputs = {known.name: Money(unit=known.unit, base_year=known.base_year) for known in document.inputs}
    return {document.target: Money(unit=document.unit, base_year=document.base_year), **inputs}


def money_in(table: Table, columns: Iterable[str]) -> dict[str, Money]:
    return {name: table.money.get(table.column(name).name, Money()) for name in columns}


def money_changes(before: Mapping[str, Money], after: Mapping[str, Money]) -> list[MoneyChange]:
    """Among the columns that both have."""
    now = {folded(name): money for name, money in after.items()}
    changes = [MoneyChange(name, money, now.get(folded(name), money)) for name, money in before.items()]
    return [change for change in changes if change.before != change.after]


def money_warnings(changes: list[MoneyChange], consequence: str) -> list[Notice]:
    column = sole(change.column for change in changes)
    return (
        [Notice(code="value_changed", message=f"{listing(changes)}. {consequence}", column=column)] if changes else []
    )


def require_same_kind(before: ColumnType, column: Column) -> None:
    if _KINDS[before] != _KINDS[column.type]:
        raise Refusal(
            "invalid_request",
            f"'{column.name}' held {_KINDS[before]} for this model, and holds {_KINDS[column.type]} in this dataset. "
            "Correct its cells, or fit a new model.",
            path=(column.name,),
        )


def _described(money: Money) -> str:
    unit = money.unit or "no stated unit"
    return f"{unit} of {money.base_year}" if money.base_year else unit
