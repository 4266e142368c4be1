"""Errors, as RFC 9457 describes them."""

from http import HTTPStatus
from typing import Literal, Self

from pydantic import BaseModel, Field

from costline.documents.common import Mentions
from costline.errors import ErrorCode, Refusal
from costline.messages import Message
from costline.server.errors import status_of
from costline.specs.common import if_given

_MOST_ROWS = 1_000


class CellFault(BaseModel):
    cell: str | None
    code: ErrorCode
    detail: str


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    code: ErrorCode | Literal["internal_error"]
    detail: str = Field(description="Names the cause and the way out")
    field: str | None = if_given("The path of the value at fault, such as elements.3.cost.low")
    cell: str | None = if_given("In a file, the cell at fault, such as D7")
    faults: list[CellFault] = Field(
        default_factory=list,
        exclude_if=lambda faults: not faults,
        description="In a breakdown's file, every fault. `cell` is that of the first",
    )
    options: Mentions = ()
    rows: list[int] = Field(
        default_factory=list,
        exclude_if=lambda rows: not rows,
        description=f"The rows at fault, counted from 1: the first {_MOST_ROWS:,}",
    )

    @classmethod
    def of(cls, refusal: Refusal) -> Self:
        return cls(
            title=HTTPStatus(status_of(refusal)).phrase,
            status=status_of(refusal),
            code=refusal.code,
            detail=refusal.detail,
            field=refusal.field,
            cell=refusal.cell,
            faults=[CellFault(cell=one.cell, code=one.code, detail=one.detail) for one in refusal.faults],
            options=refusal.detail.options,
            rows=refusal.rows[:_MOST_ROWS],
        )

    @property
    def text(self) -> Message:
        return Message.of(self.detail, self.options)

    @classmethod
    def internal(cls, detail: str) -> Self:
        return cls(title="Internal Server Error", status=500, code="internal_error", detail=detail)
