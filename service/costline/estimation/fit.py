"""A fitted model together with its documents, its training data and the models that its priors cite."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel

from costline.data.history import History
from costline.data.tables import Table
from costline.documents.common import Money, Notice
from costline.documents.datasets import DatasetDocument
from costline.documents.details import Evidence, PriorDetails
from costline.documents.models import ModelDocument
from costline.errors import Refusal
from costline.estimation.arrays import Floats, Ints
from costline.estimation.defaults import method_of
from costline.estimation.model.fitted import FittedModel, References
from costline.estimation.model.typical import typical_item
from costline.estimation.prediction.forecast import Forecast, Forecaster
from costline.specs.fitting import FitSpec, Study
from costline.specs.priors import Prior, UpdateRequest


def priors_in(document: ModelDocument) -> Sequence[Prior]:
    """A model's priors, in the same order as the `evidence` in its details."""
    match document.spec:
        case UpdateRequest():
            return document.spec.priors
        case FitSpec():
            method, options = method_of(document.spec)
            return method.priors(options) or ()
    return ()


def evidence_in(document: ModelDocument) -> list[tuple[Prior, Evidence]]:
    evidence = document.details.evidence if isinstance(document.details, PriorDetails) else []
    return list(zip(priors_in(document), evidence, strict=True))


class Asked(BaseModel):
    """What the caller set in a spec, as opposed to the defaults that were filled in. A refit chooses those again."""

    folds: int | Literal["loo"] | None
    # How many of the spec's exclusions are the caller's. A comparison puts its own after them.
    exclusions: int
    # Whether zero and wild costs are left out unasked, as by a comparison that chooses its own candidates.
    screens_costs: bool

    @classmethod
    def of(cls, request: Study) -> Self:
        exclusions = sum(not one.automatic for one in request.exclude)
        return cls(folds=request.validation.folds, exclusions=exclusions, screens_costs=request.screens_costs)


@dataclass(frozen=True)
class Fit:
    model: FittedModel
    # From the first fit or published equation, through each update, to this model.
    lineage: list[ModelDocument]
    # Its warnings as they were before projects' names were added to them.
    unnamed_warnings: Sequence[Notice] = ()
    references: References = field(default_factory=dict)
    # The past projects. A published equation has none, and neither has a model that was read from a file.
    table: Table | None = None
    history: History | None = None
    # Of the first fit.
    asked: Asked | None = None

    @property
    def dataset(self) -> DatasetDocument | None:
        return self.history.document if self.history else None

    @property
    def columns_read(self) -> list[str]:
        model = self.model
        weights = [model.weighting.column] if model.weighting else []
        return [model.target, *(known.name for known in model.terms.inputs), *weights]

    def past_projects(self, if_published: str) -> Table:
        """The table that it was fitted to, or a refusal. `if_published` ends the message for a published equation."""
        if self.table:
            return self.table
        if self.document.rows:
            raise Refusal(
                "invalid_request",
                "This model came in a file, saved without its past projects, and this needs them. Ask whoever has "
                "its data, or fit a model to your own.",
            )
        raise Refusal("invalid_request", "This model comes from a published equation, so " + if_published)

    @property
    def document(self) -> ModelDocument:
        return self.lineage[-1]

    @cached_property
    def _money_of_inputs(self) -> dict[str, Money]:
        return {known.name: Money(unit=known.unit, base_year=known.base_year) for known in self.document.inputs}

    def money_of(self, input_name: str) -> Money | None:
        return self._money_of_inputs.get(input_name)

    def name_of(self, row: int) -> str | None:
        """Rows count from 1."""
        names = self.table.row_names if self.table else None
        return names[row - 1] if names else None

    @cached_property
    def forecaster(self) -> Forecaster:
        return Forecaster(self.model)

    @cached_property
    def train(self) -> Ints:
        """The training rows' positions in the table, from 0."""
        if not (account := self.document.rows) or self.document.origin:
            return np.arange(0)
        others = [row for entry in account.left_out for row in entry.rows] + account.test_rows
        return np.delete(np.arange(account.uploaded), np.array(others, dtype=np.intp) - 1)

    @cached_property
    def test(self) -> Ints:
        return np.array(self.document.rows.test_rows if self.document.rows else [], dtype=np.intp) - 1

    @cached_property
    def typical(self) -> Floats:
        """One item's inputs, as a column: medians and commonest categories. NaN where nothing suggests a value."""
        return typical_item(self.model)

    def forecast(self, values: Floats, weights: Floats | None = None) -> Forecast | None:
        """None where a prediction would be refused."""
        try:
            return self.forecaster.at(values, weights)
        except Refusal:
            return None
