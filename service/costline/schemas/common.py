"""Pieces that every resource shares."""

import math
from typing import Annotated, Generic, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema

WarningCode = Literal[
    "total_row_skipped",
    "possible_total",
    "row_skipped",
    "unreadable_cell",
    "value_changed",
    "duplicate_column",
    "categories_merged",
    "rows_dropped",
    "predictor_set_aside",
    "small_sample",
    "wide_range",
    "collinearity",
    "influential_rows",
    "heteroscedastic",
    "overfit",
    "post_selection",
    "unstable_fit",
    "negative_learning",
    "at_bound",
    "sign_reversed",
    "no_skill",
    "leakage",
    "prior_conflict",
    "drift",
    "extrapolation",
    "negative_estimate",
    "result_missing",
    "absent_label",
    "mixed_units",
    "unmatched_column",
    "stale_column",
    "negative_draws",
    "heavy_tail",
    "no_uncertainty",
    "uncorrelated",
    "unused_input",
    "unphased",
    "overlapping_lots",
]


def _null_if_undefined(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None


Statistic = Annotated[float | None, AfterValidator(_null_if_undefined)]
# Strict, so that `true` is never taken for 1.
Number = Annotated[float, Field(strict=True, ge=-1e100, le=1e100)]
Positive = Annotated[float, Field(strict=True, ge=1e-100, le=1e100)]
NonNegative = Annotated[float, Field(strict=True, ge=0, le=1e100)]
Fraction = Annotated[float, Field(strict=True, gt=0, lt=1)]
Count = Annotated[int, Field(strict=True, ge=1, le=2**31)]
Name = Annotated[str, Field(max_length=500)]
Unit = Annotated[str, Field(min_length=1, max_length=50)]
Year = Annotated[int, Field(strict=True, ge=1000, le=3000)]
Id = Annotated[str, Field(max_length=100)]


class Request(BaseModel):
    """A mistyped option must not be ignored, so unknown fields are refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Notice(BaseModel):
    """A warning, in an analyst's words."""

    code: WarningCode
    message: str
    # The rows that it speaks of, until their names are added to the message.
    rows: SkipJsonSchema[tuple[int, ...]] = Field((), exclude=True)


class Money(BaseModel):
    """What a column is in."""

    model_config = ConfigDict(frozen=True)

    unit: str | None = None
    base_year: int | None = None


Item = TypeVar("Item")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None
