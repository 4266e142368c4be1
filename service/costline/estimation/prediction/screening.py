"""Sets aside the rows that a prediction would refuse, each with its own problem, so that the rest can be answered."""

from collections.abc import Iterable

import numpy as np

from costline.estimation.arrays import Ints
from costline.estimation.model.contributions import contributions
from costline.estimation.prediction.forecast import Forecaster, overflow_fault
from costline.estimation.prediction.inputs import Items, read_inputs, read_weights
from costline.estimation.sample.checks import Fault, design_faults, input_faults
from costline.progress import stoppable

_HERE = "this row"


class Screened:
    """`values` and `weights` are those of the `sound` rows, which count from 0. `problems` has a cell for every row."""

    def __init__(self, forecaster: Forecaster, items: Items, explain: bool) -> None:
        model = forecaster.model
        self.values, faults = read_inputs(model.terms, items)
        self.weights, of_weights = read_weights(model.weighting, items) if model.weighting else (None, [])
        if items.release:
            items.release()
        self.sound: Ints = np.arange(items.count)
        self.problems = np.full(items.count, None, dtype=object)
        # Each check takes only the rows that passed the one before.
        self._set_aside([*faults, *input_faults(model.terms, self.values), *of_weights])
        self._set_aside(design_faults(model.terms, self.values, model.terms.design(self.values)))
        design = model.terms.design(self.values)
        self._set_aside([overflow_fault(model.estimate(design), model.line_variance(design))])
        if explain and np.isfinite((explained := contributions(model, self.values)).typical_estimate):
            too_far = np.logical_or.reduce(~np.isfinite(explained.amounts))
            self._set_aside([Fault("invalid_request", too_far, "The typical item is too far from ", " to explain it.")])

    def _set_aside(self, faults: Iterable[Fault]) -> None:
        kept = np.ones(len(self.sound), dtype=bool)
        # Rows with the same problem share one text.
        texts: dict[tuple[str | None, str, str], str] = {}
        for fault in faults:
            kept &= ~fault.rows
            for place in stoppable(np.flatnonzero(fault.rows).tolist()):
                row, before = self.sound[place], fault.before_row(place) if fault.before_row else fault.before
                key = self.problems[row], before, fault.after
                if key not in texts:
                    texts[key] = " ".join(filter(None, [self.problems[row], f"{before}{_HERE}{fault.after}"]))
                self.problems[row] = texts[key]
        if not kept.all():
            self.sound, self.values = self.sound[kept], self.values.compress(kept, axis=1)
            self.weights = None if self.weights is None else self.weights[kept]
