"""Collects all that is wrong with a file, so that one refusal names every cell."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError

from costline.breakdowns.wording import faults_in_words
from costline.documents.common import WarningCode
from costline.documents.estimates import EstimateWarning, FileOrigin
from costline.errors import ErrorCode, FieldPath, Refusal
from costline.messages import joined
from costline.specs.checking import Schema

_MOST_KEPT, _MOST_IN_DETAIL = 1_000, 20
_ADDRESS = re.compile(r"(?:(.*)!)?([A-Z]+)(\d+)", re.DOTALL)


class Findings:
    """What reading a file has found so far: its faults, its warnings, and the cell that states each field."""

    def __init__(self) -> None:
        self.origin = FileOrigin(cells={}, warnings=[])
        # One for each cell, since the first fault in a cell causes the others.
        self._faults: dict[str, Refusal] = {}

    @property
    def has_faults(self) -> bool:
        return bool(self._faults)

    def fault(self, cell: str | None, message: str, code: ErrorCode = "invalid_request") -> None:
        self.add(Refusal(code, message, cell=cell))

    def add(self, refusal: Refusal) -> None:
        refusal.cell = refusal.cell or self.origin.cell_of(refusal.path)
        self._faults.setdefault(refusal.cell or refusal.detail, refusal)
        if len(self._faults) >= _MOST_KEPT:
            self.stop_at_faults()

    def warn(self, code: WarningCode, message: str, **place: Any) -> None:
        self.origin.warnings.append(EstimateWarning(code=code, message=message, **place))

    def locate(self, path: FieldPath, cells: Mapping[FieldPath, str]) -> None:
        self.origin.cells |= {".".join(map(str, (*path, *steps))): cell for steps, cell in cells.items()}

    def validated(self, schema: type[Schema], given: dict[str, Any], *path: str | int) -> Schema | None:
        """`path` leads to it from the request."""
        try:
            return schema.model_validate(given, by_name=True)
        except ValidationError as error:
            for steps, message in faults_in_words(error, schema, given):
                self.add(Refusal("invalid_request", message, path=path + steps))
        return None

    def stop_at_faults(self) -> None:
        if self._faults:
            raise as_one(sorted(self._faults.values(), key=_reading_order))


def as_one(faults: list[Refusal]) -> Refusal:
    """The first fault's code and place, with the words of them all."""
    said: list[str] = [(f"{one.cell}: " if one.cell else "") + one.detail for one in faults[:_MOST_IN_DETAIL]]
    if len(faults) > len(said):
        said.append(f"There are {len(faults) - len(said):,} more faults.")
    first = faults[0]
    whole = Refusal(first.code, joined(said), path=first.path, rows=first.rows, cell=first.cell, limit=first.limit)
    whole.faults = faults
    return whole


def _reading_order(fault: Refusal) -> tuple[str, int, int, str]:
    found = _ADDRESS.fullmatch(fault.cell or "")
    return (found[1] or "", int(found[3]), len(found[2]), found[2]) if found else ("", 0, 0, "")


@contextmanager
def naming_cells(origin: FileOrigin | None) -> Iterator[None]:
    """Gives a refusal of the request, found after its file was read, the cell that states the field at fault."""
    try:
        yield
    except Refusal as refusal:
        if origin is None or refusal.cell or not (cell := origin.cell_of(refusal.path)):
            raise
        refusal.cell = cell
        raise as_one([refusal]) from None
