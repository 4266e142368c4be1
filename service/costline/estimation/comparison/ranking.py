"""Orders the fitted candidates, and recommends one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from costline.documents.comparisons import RankedCandidate
from costline.estimation.arrays import Floats
from costline.estimation.comparison.soundness import Objection
from costline.estimation.defaults import method_of
from costline.estimation.fitter import FitResult
from costline.estimation.forms import FORMS
from costline.estimation.validation.metrics import HIGHER_IS_BETTER, Estimates, row_losses, standard_error
from costline.specs.fitting import RankBy

_NEAR = 1.01
# A line or a power law may trail by this much and still win, since a board can read its equation.
_NEAR_IF_FAMILIAR = 1.02
_SPLINE_COMPLEXITY = 100


@dataclass(frozen=True, eq=False)
class Entry:
    """A candidate with its cross-validated estimates, and its score on the metric that ranks."""

    name: str
    fit: FitResult
    held_out: Estimates
    metric: RankBy
    score: float
    objection: Objection | None

    @property
    def error(self) -> float:
        """The score as an error, where lower is better, so that "within 1%" means the same for every metric."""
        if self.metric not in HIGHER_IS_BETTER:
            return self.score
        return max(0.0, 1 - self.score) ** (0.5 if self.metric in ("r2", "adj_r2") else 1)

    @cached_property
    def losses(self) -> Floats:
        return row_losses(self.metric, self.held_out)

    @property
    def complexity(self) -> tuple[int, bool, bool, int, int]:
        spec, (method, options) = self.fit.spec, method_of(self.fit.spec)
        by_size = spec.interval == "by_size"
        # Splines are least squares too, but harder to read than a shrunk line.
        rank = method.complexity + _SPLINE_COMPLEXITY * self.fit.model.terms.has_splines
        # The forms that are fitted by size lie along one scale, from line to power law, so none is the simpler.
        form = 0 if by_size else list(FORMS).index(spec.form)
        return rank, method.shrinks(options), by_size, len(self.fit.description.coefficients), form

    @property
    def _rounding(self) -> float:
        """Errors closer than this differ only by arithmetic."""
        actual = self.held_out.actual
        has_units = self.metric in ("rmse", "mae") or (self.metric == "pinball" and actual.min() <= 0)
        return 1e-9 * (float(actual.std()) if has_units else 1)

    @property
    def is_familiar(self) -> bool:
        return self.fit.spec.form in ("linear", "power") and not self.fit.model.terms.has_splines

    def is_near(self, best: "Entry", ratio: float = _NEAR) -> bool:
        return self.error <= ratio * best.error + best._rounding

    def is_tied(self, best: "Entry") -> bool:
        """Whether it trails by no more than one standard error of their difference, row by row."""
        gaps = self.losses - best.losses
        if len(gaps) < 2:
            return True
        return bool(gaps.mean() <= gaps.std(ddof=1) / np.sqrt(len(gaps))) or self.error <= best.error + best._rounding


def best_of(entries: list[Entry]) -> Entry:
    return min(entries, key=lambda entry: (entry.error, entry.complexity))


def recommend(entries: list[Entry], plain: Entry | None, must_stay_positive: bool) -> Entry:
    """`plain` is plain OLS. A candidate with an objection loses to any that is statistically tied with it."""
    if must_stay_positive:
        entries = [entry for entry in entries if entry.objection is not Objection.NEGATIVE] or entries
    best = best_of(entries)
    contenders = [entry for entry in entries if entry.is_near(best) or entry.is_tied(best)]
    contenders = [entry for entry in contenders if not entry.objection] or contenders
    if plain and plain in contenders and plain.metric == "pinball" and not plain.objection:
        return plain
    winner = _simplest_of_the_best(contenders)
    if winner.is_familiar:
        return winner
    sound = [entry for entry in entries if entry in contenders or not entry.objection]
    familiar = [entry for entry in sound if entry.is_familiar and entry.is_near(best, _NEAR_IF_FAMILIAR)]
    lines = [entry for entry in familiar if entry.fit.spec.form == "linear"]
    return _simplest_of_the_best(lines or familiar or [winner])


def _simplest_of_the_best(entries: list[Entry]) -> Entry:
    leader = best_of(entries)
    return min((entry for entry in entries if entry.is_near(leader)), key=lambda entry: (entry.complexity, entry.error))


def rank(entries: list[Entry]) -> list[RankedCandidate]:
    ordered = sorted(entries, key=lambda entry: (entry.error, entry.complexity))
    return [
        RankedCandidate(
            rank=place,
            name=entry.name,
            spec=entry.fit.spec,
            equation=entry.fit.description.equation,
            metrics=entry.fit.description.metrics,
            std_error=standard_error(entry.metric, entry.held_out),
            tied_with_best=entry.is_tied(ordered[0]),
            warnings=entry.fit.warnings,
        )
        for place, entry in enumerate(ordered, start=1)
    ]
