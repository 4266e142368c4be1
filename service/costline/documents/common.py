"""Pieces that every document shares."""

import math
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from costline.messages import Mention, Message
from costline.specs.common import if_given

WarningCode = Literal[
    "total_row_skipped",
    "possible_total",
    "row_skipped",
    "other_sheets",
    "unread_column",
    "original_not_found",
    "unreadable_cell",
    "possible_date",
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
    "analogy_in_data",
    "drift",
    "extrapolation",
    "negative_estimate",
    "result_missing",
    "absent_label",
    "mixed_units",
    "unmatched_column",
    "stale_column",
    "wrong_calendar",
    "partial_year",
    "correction_skipped",
    "namesake",
    "negative_draws",
    "heavy_tail",
    "no_uncertainty",
    "uncorrelated",  # Only in the estimates that release 0.2.0 stored.
    "unused_input",
    "unphased",
    "overlapping_lots",
    "budget_on_a_step",
    "rare_risk",
]


def _null_if_undefined(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None


Statistic = Annotated[float | None, AfterValidator(_null_if_undefined)]
Mentions = Annotated[
    tuple[Mention, ...], Field(description="The options that the text speaks of", exclude_if=lambda given: not given)
]
_MOST_ROWS = 1_000


class Notice(BaseModel):
    """A warning, in an analyst's words."""

    code: WarningCode
    message: str
    column: str | None = if_given("The column that it is about")
    columns: tuple[str, ...] = Field(
        (),
        description="The columns that it is about, where there may be several",
        exclude_if=lambda columns: not columns,
    )
    rows: Annotated[tuple[int, ...], AfterValidator(lambda rows: rows[:_MOST_ROWS])] = Field(
        (), description=f"The rows that it is about, from 1: at most {_MOST_ROWS:,}", exclude_if=lambda rows: not rows
    )
    options: Mentions = ()

    @model_validator(mode="before")
    @classmethod
    def _with_options_of_message(cls, fields: Any) -> Any:
        message = fields.get("message") if isinstance(fields, dict) else None
        return fields | {"options": message.options} if isinstance(message, Message) else fields

    @property
    def text(self) -> Message:
        return Message.of(self.message, self.options)

    def extended(self, before: str = "", after: str = "") -> "Notice":
        """With more words around its message."""
        text = before + self.text + after
        return self.model_copy(update={"message": str(text), "options": text.options})


class Money(BaseModel):
    """What a column is in."""

    model_config = ConfigDict(frozen=True)

    unit: str | None = None
    base_year: int | None = None


class Approval(NamedTuple):
    """An alias in a service's library that points at a model, and who pointed it there."""

    name: str
    alias: str
    version: int
    by: str | None
    at: str


class Citation(NamedTuple):
    """How a report refers to something that a service stores."""

    identifier: str
    # The requests that read it, and that make it again.
    read_by: str
    made_by: str = ""
    author: str | None = None
    approvals: tuple[Approval, ...] = ()


class Citable(BaseModel):
    @property
    def citation(self) -> Citation | None:
        """None, unless it is stored."""
        return None


class Document(Citable):
    name: str
    created_at: str
    software_version: str
