"""Decides which rows train, which test and which are left out, and why."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import isnan

import numpy as np

from costline.columns import Column, ColumnSource
from costline.documents.common import Notice
from costline.documents.models import LeftOut, RowAccount
from costline.errors import Refusal, listing, row_list, within
from costline.estimation.arrays import Floats, Ints, Mask, by_columns, has_two_values
from costline.estimation.faults import invalid, sole
from costline.estimation.sample.checks import LARGEST, Fault, refuse_rows, require_rows_exist
from costline.estimation.sample.exclusions import resolved
from costline.estimation.sample.folds import USUAL_BLOCKS, Folds, default_folds, forward_blocks, lots_to_forecast
from costline.estimation.terms.columns_read import field_reading
from costline.limits import Limits
from costline.messages import option
from costline.specs.fitting import ComparisonSpec, Exclusion, FitSpec, Lots, Study, Validation
from costline.specs.methods import Anchored


@dataclass(frozen=True)
class FitSample:
    """`train` and `test` are ascending positions in the table, from 0."""

    source: ColumnSource
    target: Column
    weights: Column | None
    train: Ints
    test: Ints
    # Tuning needs folds even when `validation.folds` is 0.
    folds: Folds
    validation: Validation
    account: RowAccount
    notices: list[Notice]
    # The rows left out for each column's missing values.
    gaps: dict[str, LeftOut]
    # Where lots are validated forward in time, in place of `folds`: each training row's block.
    blocks: Ints | None = None


def draw_sample(source: ColumnSource, study: Study, predictors: Iterable[Column], limits: Limits) -> FitSample:
    group_by = study.validation.group_by
    with within("target"):
        target = source.column(study.target)
    with within("weights"):
        weights = None if study.weights is None else source.column(study.weights)
    with within("validation", "group_by"):
        groups = None if group_by is None else source.column(group_by, as_category=True)
    needed = {column.name: column for column in predictors}
    if target.name in needed:
        raise invalid(
            f"'{target.name}' is the target, so it cannot be a predictor too.",
            *field_reading(target.name, source, study),
        )
    needed |= {column.name: column for column in (target, weights, groups) if column}

    exclusions = resolved(study.exclude, source)
    usable, left_out = _without_exclusions(exclusions, source.row_count)
    excluded = len(left_out)
    gaps = {
        column.name: entry
        for column in _with_gaps(list(needed.values()), source.row_count)
        for entry in _leave_out(usable, np.isnan(column.values), f"'{column.name}' is missing")
    }
    left_out += gaps.values()
    if weights:
        with within("weights"):
            _check_weights(weights, usable)
        left_out += _leave_out(usable, weights.values == 0, f"'{weights.name}' gives it no weight")
    dropped = [f"{row_list(entry.rows)} ({entry.reason})" for entry in left_out[excluded:]]
    lost = tuple(row for entry in left_out[excluded:] for row in entry.rows)

    lots = _lots_judged_forward(study)
    first_units = source.column(lots.first_unit).values if lots else None
    with within("validation"):
        held = _test_rows(study.validation, usable, groups, first_units)
    train, test = np.flatnonzero(usable & ~held), np.flatnonzero(usable & held)
    if len(train) < 2:
        cause = f" Left out: {listing(dropped)}." if dropped else ""
        raise Refusal(
            "too_few_rows",
            f"{len(train)} of {source.row_count} rows are left to fit.{cause} "
            "Add rows, hold fewer out, or do without the columns that have gaps.",
            rows=sorted(lost)[:1000],
        )
    folds, validation = _folds(study.validation, target.values[train], groups, train, limits)
    blocks = None
    if first_units is not None:
        later = lots_to_forecast(len(train), len(study.predictors))
        asked = study.validation.folds
        if asked is None:
            asked = "loo" if later <= USUAL_BLOCKS else USUAL_BLOCKS
        validation = validation.model_copy(update={"folds": asked, "forward": True})
        if asked:
            members = None if groups is None else groups.values[train].astype(np.intp)
            blocks = forward_blocks(first_units[train], later, later if asked == "loo" else asked, members)
    column = sole([*gaps, *([weights.name] if weights and len(dropped) > len(gaps) else [])])
    message = f"{len(lost):,} of {source.row_count:,} rows were left out: {listing(dropped)}."
    return FitSample(
        source,
        target,
        weights,
        train,
        test,
        folds,
        validation,
        RowAccount(
            uploaded=source.row_count,
            train=len(train),
            test=len(test),
            test_rows=(test + 1).tolist(),
            left_out=left_out,
        ),
        [Notice(code="rows_dropped", message=message, column=column, rows=lost)] if dropped else [],
        gaps,
        blocks,
    )


def _lots_judged_forward(study: Study) -> Lots | None:
    """Random folds flatter a curve, so only a textbook one that is fitted alone, and asks for them, has them."""
    named = study.candidates or [] if isinstance(study, ComparisonSpec) else []
    lots = study.lots or next((one.lots for one in named if one.lots), None)
    if study.validation.forward and not lots:
        raise invalid(option("forward") + " is for a study of " + option("lots", "lots") + ".", "validation", "forward")
    is_textbook = isinstance(study, FitSpec) and study.method and not isinstance(study.method, Anchored)
    asked = study.validation
    is_random = not asked.forward and (asked.folds is not None or asked.test_fraction or asked.group_by)
    return None if is_textbook and is_random else lots


def _without_exclusions(exclusions: list[Exclusion], row_count: int) -> tuple[Mask, list[LeftOut]]:
    usable = np.ones(row_count, dtype=bool)
    by_reason: dict[str, list[int]] = {}
    for exclusion in exclusions:
        if exclusion.row and usable[exclusion.row - 1]:
            usable[exclusion.row - 1] = False
            by_reason.setdefault(exclusion.reason, []).append(exclusion.row)
    return usable, [LeftOut(reason=reason, rows=sorted(rows)) for reason, rows in by_reason.items()]


def _with_gaps(columns: list[Column], rows: int) -> list[Column]:
    def among(part: slice) -> list[Column]:
        # Only a gap makes a sum of squares NaN, and nothing reads a column faster.
        return [column for column in columns[part] if isnan(np.vdot(column.values, column.values))]

    return by_columns(among, len(columns), rows)


def _leave_out(usable: Mask, unfit: Mask, reason: str) -> list[LeftOut]:
    if not unfit.any():
        return []
    rows = np.flatnonzero(usable & unfit)
    usable[rows] = False
    return [LeftOut(reason=reason, rows=(rows + 1).tolist())] if rows.size else []


def _check_weights(weights: Column, usable: Mask) -> None:
    if weights.type not in ("number", "boolean"):
        raise Refusal("invalid_request", f"The weights '{weights.name}' are not numbers.")
    values = np.where(usable, weights.values, 1)
    extreme = (values > LARGEST**0.5) | ((values > 0) & (values < LARGEST**-0.5))
    refuse_rows(
        [
            Fault("invalid_request", values < 0, f"The weight '{weights.name}' is negative in "),
            Fault("invalid_request", extreme, f"The weight '{weights.name}' is extreme in ", ". Rescale it."),
        ]
    )


def _test_rows(validation: Validation, usable: Mask, groups: Column | None, first_units: Floats | None) -> Mask:
    held = np.zeros(len(usable), dtype=bool)
    if validation.test_rows:
        require_rows_exist(validation.test_rows, len(usable), "test_rows")
        held[np.array(validation.test_rows) - 1] = True
    elif validation.test_fraction and usable.any():
        rows = np.flatnonzero(usable)
        wanted = max(1, round(validation.test_fraction * len(rows)))
        # Whole groups are held out, so that no group is on both sides.
        units = np.arange(len(rows)) if groups is None else np.unique(groups.values[rows], return_inverse=True)[1]
        place = np.random.default_rng([validation.seed, 0]).permutation(units.max() + 1)[units]
        if first_units is not None:
            # The latest lots are held out, or the groups that have them.
            latest = np.full(units.max() + 1, -np.inf)
            np.maximum.at(latest, units, first_units[rows])
            place = np.argsort(np.argsort(-latest))[units]
        last = np.abs(np.cumsum(np.bincount(place)) - wanted).argmin()
        held[rows[place <= last]] = True
    return held


def _folds(
    validation: Validation, target: Floats, groups: Column | None, train: Ints, limits: Limits
) -> tuple[Folds, Validation]:
    members = None if groups is None else np.unique(groups.values[train], return_inverse=True)[1]
    units, what = (len(train), "rows") if members is None else (int(members.max()) + 1, "groups")
    if groups and units < 2:
        raise Refusal(
            "too_few_rows", f"'{groups.name}' has one group, so none can be left out.", path=("validation", "group_by")
        )
    asked = validation.folds or (default_folds(units) if members is None else "loo")
    count = units if asked == "loo" else asked
    with within("validation", "folds"):
        way_out = "Set " + option("folds", "validation.folds") + " to a smaller number, such as 10."
        limits.check("max_folds", count, "folds", way_out)
        if count > units:
            way_out = "Use " + option("folds", "'loo'", "loo") + "."
            raise Refusal("too_few_rows", f"{count} folds need as many {what}, and there are {units}. " + way_out)
    folds = Folds.deal(len(train), count, validation.seed, members, target if has_two_values(target) else None)
    return folds, validation.model_copy(update={"folds": 0 if validation.folds == 0 else asked})
