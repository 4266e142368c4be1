"""Errors, as RFC 9457 describes them."""

from http import HTTPStatus
from typing import Literal, Self

from pydantic import BaseModel, Field

from costline.errors import ErrorCode, Refusal

_MOST_ROWS = 1_000


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    code: ErrorCode | Literal["internal_error"]
    detail: str = Field(description="Names the cause and the way out")
    rows: list[int] = Field(
        default_factory=list,
        exclude_if=lambda rows: not rows,
        description=f"The rows at fault, counted from 1: the first {_MOST_ROWS:,}",
    )

    @classmethod
    def of(cls, refusal: Refusal) -> Self:
        return cls(
            title=HTTPStatus(refusal.status).phrase,
            status=refusal.status,
            code=refusal.code,
            detail=refusal.detail,
            rows=refusal.rows[:_MOST_ROWS],
        )

    @classmethod
    def internal(cls, detail: str) -> Self:
        return cls(title="Internal Server Error", status=500, code="internal_error", detail=detail)
