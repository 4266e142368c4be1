"""What changed from one estimate of a project to another."""

from typing import Literal

from pydantic import BaseModel, Field

Cause = Literal["scope", "inputs", "models", "money", "settings", "method"]


class ChangeStep(BaseModel):
    cause: Cause
    shared_with: list[Cause] = Field(description="Other causes in this step, which could not be separated from it")
    names: list[str] = Field(description="The elements, inputs, models or settings that changed")
    change: float = Field(description="The move in the budget")


class ElementFigures(BaseModel):
    point: float
    mean: float
    allocated: float


class ElementChange(BaseModel):
    """Elements are matched by name, and a renamed one by its parent and its content. Figures are in the later money."""

    name: str
    code: str | None
    depth: int = Field(description="0 at the top of the breakdown")
    before: ElementFigures | None = Field(description="Null if it was added")
    after: ElementFigures | None = Field(description="Null if it was removed")
    change: float = Field(description="In `allocated`")
    causes: list[Cause] = Field(description="Of the changes to the element itself")


class Side(BaseModel):
    """One of the two estimates, in the later one's money."""

    name: str
    fund_at: float
    funded: float
    point: float
    mean: float
    curve: list[float] = Field(description="The S-curve: percentiles 1 to 99")
    present_value: float | None = Field(description="At `discount_rate`. Null without one, or if a cost has no years")


class EstimateChanges(BaseModel):
    before: float = Field(description="The earlier budget, as it was worked out, in its own money")
    after: float
    steps: list[ChangeStep] = Field(description="In the order in which they were taken. They add up to after - before")
    elements: list[ElementChange] = Field(description="Each is followed by those under it")
    chance_cheaper: float | None = Field(
        description="The share of trials, from 0 to 1, in which the later one costs less. Null if release 0.2.0 "
        "accepted one of the requests and this release does not"
    )
    unit: str | None
    base_year: int | None
    conversion: float = Field(description="What one of the earlier estimate's units is worth in the later one's money")
    discount_rate: float | None = Field(description="The later estimate's, or else the earlier one's")
    earlier: Side
    later: Side
