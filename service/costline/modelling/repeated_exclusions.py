"""Decides again, on the data in hand, which rows to leave out for the reasons that a comparison had."""

from dataclasses import replace

import numpy as np

from costline.data.tables import Table
from costline.documents.comparisons import ComparisonDocument, RankedCandidate
from costline.estimation.comparison import unusable_rows
from costline.estimation.comparison.candidates import PredictorVariants
from costline.estimation.problem_builder import ProblemBuilder
from costline.estimation.sample.rows import FitSample, draw_sample
from costline.estimation.terms.columns_read import columns_of
from costline.limits import Limits
from costline.specs.fitting import Exclusion, FitSpec


def sample_for(table: Table, spec: FitSpec, limits: Limits) -> FitSample:
    return draw_sample(table, spec, columns_of(table, spec.predictors, spec.lots).values(), limits)


def _excluding(spec: FitSpec, exclusions: list[Exclusion]) -> FitSpec:
    return spec.model_copy(update={"exclude": exclusions})


@np.errstate(all="ignore")
def unusable_costs(table: Table, spec: FitSpec, limits: Limits) -> list[Exclusion]:
    """The zero and wild costs that a default comparison would exclude from these rows."""
    zeros = unusable_rows.zero_costs(sample_for(table, spec, limits))
    sample = sample_for(table, _excluding(spec, spec.exclude + zeros), limits)
    variants = PredictorVariants(sample, spec.predictors)
    log_log = FitSpec(target=spec.target, predictors=variants.in_form("power"), form="power")
    wild = unusable_rows.wild_costs(ProblemBuilder(sample, limits), log_log) if variants.positive_target else []
    return zeros + wild


def checked_sample(table: Table, spec: FitSpec, limits: Limits) -> tuple[FitSpec, FitSample]:
    """A candidate's spec may be sent with corrected data, so its automatic exclusions hold only if their cause does."""
    if not any(one.automatic for one in spec.exclude):
        return spec, sample_for(table, spec, limits)
    own = [one for one in spec.exclude if not one.automatic]
    gaps = [one for one in spec.exclude if one.automatic == "gap" and _still_has_its_gap(table, one)]
    costs = unusable_costs(table, _excluding(spec, own + gaps), limits) if spec.screens_costs else []
    spec = _excluding(spec, own + costs + gaps)
    sample = sample_for(table, spec, limits)
    left_out = unusable_rows.warnings(costs, sample.target.name, "fit", "Correct that, and a refit will take it in.")
    return spec, replace(sample, notices=[*sample.notices, *left_out])


def marked_exclusions(comparison: ComparisonDocument, entry: RankedCandidate, table: Table) -> list[Exclusion]:
    """A candidate's exclusions. Up to 0.2.0 the comparison's own were unmarked, so their cells say what they are."""
    spec, given = comparison.spec, len(comparison.spec.exclude)
    columns = columns_of(table, spec.predictors, spec.lots)
    for one in spec.candidates or ():
        columns |= columns_of(table, one.predictors or [], one.lots)

    def marked(one: Exclusion) -> Exclusion:
        if one.automatic or not one.row:
            return one
        if gaps := [column.name for column in columns.values() if np.isnan(column.values[one.row - 1])]:
            return one.model_copy(update={"automatic": "gap", "column": gaps[0]})
        is_zero = table.column(spec.target).values[one.row - 1] == 0
        return one.model_copy(update={"automatic": "zero" if is_zero else "wild"})

    return [*entry.spec.exclude[:given], *map(marked, entry.spec.exclude[given:])]


def _still_has_its_gap(table: Table, exclusion: Exclusion) -> bool:
    row, column = exclusion.row, exclusion.column
    if not (row and row <= table.row_count and column in table.names):
        return False
    return bool(np.isnan(table.column(column).values[row - 1]))
