"""A learning curve whose level wanders from lot to lot, and which forecasts from where the latest lots stand.

Lafond and others (2018), "How well do experience curves predict technological progress?", fit differences likewise.
"""

from typing import NamedTuple

import numpy as np

from costline.documents.details import AnchoredDetails
from costline.errors import Refusal
from costline.estimation.arrays import Floats, Ints
from costline.estimation.error_models.wandering import Path
from costline.estimation.faults import form_code
from costline.estimation.forms.learning_curve import LearningCurve
from costline.estimation.methods.method import Method
from costline.estimation.model.anchor import Anchor
from costline.estimation.numerics.bounds import bounded
from costline.estimation.numerics.wandering_level import Schedule, Whitened, noise_of, wander_of, whitened
from costline.estimation.problem import Anchoring, FitProblem, Solution
from costline.estimation.terms.design import Term, Terms
from costline.progress import checkpoint
from costline.specs.methods import Anchored

# The prior on the learning slope. The rate's exponent has the same sd, about no effect.
USUAL_SLOPE, EXPONENT_SD = 0.87, 0.15
# The scatter that is expected from one lot to the next, and how many lots that expectation counts for.
USUAL_SCATTER, SCATTER_LOTS = 0.07, 3
# How much of a lot's miss may last, and how likely each share is before any data. In most real programmes it all does.
_LASTING = np.linspace(0, 1, 6)
_LASTING_LOG_PRIOR = np.log1p(_LASTING)
_MOST_STEPS = 100
_SETTLED = 1e-9
# The sigma that weighs the priors is then kept. Where they and the lots disagree, each would go on raising the other.
_STEPS_FOR_SIGMA = 2
# These keep a path's formulas finite for lots that do not grow, and for a curve that falls faster than 1/u.
_LEAST_GROWTH, _LEAST_POWER = 1e-3, 0.1


def has_usual_prior(term: Term) -> bool:
    """The analyst's own slope or bounds replace it."""
    return term.reads_lots and term.fixed is None and not term.is_bounded


class _Priors(NamedTuple):
    """For each term's coefficient. An infinite sd is no prior."""

    means: Floats
    sds: Floats

    @classmethod
    def of(cls, terms: Terms, options: Anchored) -> "_Priors":
        has_prior = list(map(has_usual_prior, terms.terms))
        means, sds = np.zeros(len(has_prior)), np.where(has_prior, EXPONENT_SD, np.inf)
        means[0] = np.log2(options.prior_slope or USUAL_SLOPE)
        if has_prior[0] or options.has_prior:
            sds[0] = options.prior_sd or EXPONENT_SD
        return cls(means, sds)


class _Slopes(NamedTuple):
    """The free terms' coefficients, for one linearisation of the curve."""

    values: Floats
    root: Floats
    sigma: float
    differences: Whitened
    # Restricted: that of the differences, with the coefficients integrated out.
    log_likelihood: float


class _Regression:
    """Regresses the last column of a table on the others, by their differences from lot to lot."""

    def __init__(self, problem: FitProblem, schedule: Schedule, priors: _Priors) -> None:
        free = ~problem.terms.is_fixed
        self._schedule, means, sds = schedule, priors.means[free], priors.sds[free]
        self._bounds = [end[free] for end in problem.terms.bounds(problem.width)] if problem.terms.has_bounds else None
        # Each prior is one more row.
        self._prior_rows = np.column_stack([np.diag(1 / sds), means / sds])
        self.df = max(problem.rows - 1 - len(sds), 0) + SCATTER_LOTS

    def likeliest_lasting(self, table: Floats, sigma: float) -> float:
        """The mode of the posterior. Its mean would keep some wander in lots that are truly independent."""
        likelihoods = [self.solve(table, lasting, sigma).log_likelihood for lasting in _LASTING.tolist()]
        return float(_LASTING[np.argmax(_LASTING_LOG_PRIOR + likelihoods)])

    def solve(self, table: Floats, lasting: float, sigma: float) -> _Slopes:
        """`sigma` weighs the priors against the lots."""
        checkpoint()
        differences, count = whitened(table, self._schedule, lasting), len(self._prior_rows)
        triangle = np.asarray(np.linalg.qr(np.vstack([differences.rows, sigma * self._prior_rows]), mode="r"))
        root: Floats = np.asarray(np.linalg.inv(triangle[:count, :count]), dtype=float)
        values, log_scale = root @ triangle[:count, count], np.log(np.abs(triangle.diagonal()[:count])).sum()
        if self._bounds:
            values, root = bounded(values, root, *self._bounds)
        misses = differences.rows @ np.append(values, -1)
        sigma = float((misses @ misses + SCATTER_LOTS * USUAL_SCATTER**2) / self.df) ** 0.5
        return _Slopes(values, root, sigma, differences, -differences.log_scale - log_scale - self.df * np.log(sigma))


def solve(problem: FitProblem, options: Anchored) -> Solution:
    terms, lots, free = problem.terms, problem.design.lots, ~problem.terms.is_fixed
    assert lots is not None
    priors = _Priors.of(terms, options)
    if problem.purpose != "fold":
        problem.free.require_rows()
        problem.free.require_independent_terms()
    elif problem.rows <= max(1, np.isinf(priors.sds[free]).sum()):
        raise Refusal("too_few_rows", "There are too few earlier lots to forecast the later ones from.")
    order = np.argsort(lots[0])
    schedule = Schedule.of(lots[:, order], problem.shares[order] * problem.rows)
    regression = _Regression(problem, schedule, priors)
    slopes, table, lasting, found = _converged(problem, order, regression, priors)

    # The plain curve goes through the middle of the lots, and the later units' through where the last of them end.
    shares, differences = schedule.weights / schedule.weights.sum(), found.differences
    places = np.array([shares @ table, differences.at_end])
    middle, end = places[:, -1] - places[:, :-1] @ found.values
    own_errors = np.sqrt([shares**2 @ schedule.noise(lasting), differences.end_variance])
    of_middle, of_end = np.column_stack([-places[:, :-1] @ found.root, np.diag(own_errors)])
    root = np.zeros((1 + problem.width, len(of_middle)))
    root[0], root[1:][free, :-2] = of_middle, found.root

    built, later = _paths(schedule, float(lots[1].max()), lasting, max(1 + slopes[0], _LEAST_POWER))
    anchor = Anchor(shift=end - middle, root=of_end - of_middle, built=built, later=later)
    details = AnchoredDetails(
        last_unit=int(anchor.last_unit),
        later_factor=anchor.step.factor,
        lot_scatter=found.sigma,
        lasting_share=round(lasting, 6),
        typical_lot=float(schedule.typical_sizes[-1]),
        lot_growth=float(np.expm1(schedule.growth)),
        prior_slope=(options.prior_slope or USUAL_SLOPE) if np.isfinite(priors.sds[0]) else None,
        prior_sd=float(priors.sds[0]) if np.isfinite(priors.sds[0]) else None,
    )
    # A fold may have no more lots than coefficients, and the priors then decide.
    used = min(1 + int(free.sum()), problem.rows - 1)
    surprises = np.zeros(problem.rows)
    surprises[order[1:]] = differences.rows @ np.append(-found.values, 1) / found.sigma
    anchoring = Anchoring(anchor, found.sigma, regression.df, bool(np.isfinite(priors.sds).any()), surprises)
    return Solution(np.append(middle, slopes), root, used, "asymptotic", details=details, anchoring=anchoring)


def _converged(
    problem: FitProblem, order: Ints, regression: _Regression, priors: _Priors
) -> tuple[Floats, Floats, float, _Slopes]:
    """Gauss-Newton in the exponent. Gives every term's slope, the last table, the lasting share and the last fit."""
    curve, terms, free = problem.form, problem.terms, ~problem.terms.is_fixed
    assert isinstance(curve, LearningCurve) and problem.design.lots is not None
    x, y, lots = problem.design.x[order], np.log(problem.actual[order]), problem.design.lots[:, order]
    slopes = np.clip(np.append(np.log2(USUAL_SLOPE), priors.means[1:]), *terms.bounds(problem.width))
    slopes[~free] = terms.fixed_values
    lasting, sigma = 1.0, USUAL_SCATTER
    for step in range(_MOST_STEPS):
        exponent = slopes[0]
        line, x[:, 0] = curve.lot_line_and_slope(slopes[:1], lots)
        table = np.column_stack([x[:, free], y - line + exponent * x[:, 0] - x[:, ~free] @ slopes[~free]])
        # The share is chosen once, when the exponent is about right. To choose it at every step could cycle.
        if step == 1:
            lasting = regression.likeliest_lasting(table, sigma)
        found = regression.solve(table, lasting, sigma)
        slopes[free] = found.values
        if step >= _STEPS_FOR_SIGMA and abs(slopes[0] - exponent) < _SETTLED:
            return slopes, table, lasting, found
        slopes[0] = max(slopes[0], (exponent + curve.least_exponent) / 2)
        sigma = found.sigma if step < _STEPS_FOR_SIGMA else sigma
    raise Refusal(
        "not_converged",
        "The " + form_code(curve.name) + " form has no best fit to these lots. Check for an outlying lot.",
        path=("form",),
    )


def _paths(schedule: Schedule, last_unit: float, lasting: float, power: float) -> tuple[Path, Path]:
    """Those of the units built, and of the later ones."""
    sizes, wander = schedule.typical_sizes, wander_of(lasting)
    common = {"noise": noise_of(lasting), "power": power}
    # Another programme lies as far from the plain curve as this one's level has strayed from its own average.
    strayed = wander * float(schedule.durations.sum() + schedule.gaps.sum()) / 6
    first_size = float(min(sizes[0], sizes.mean()))
    past_growth = max(float(sizes[-1] - first_size) / last_unit, _LEAST_GROWTH)
    built = Path(start=0, lot_size=first_size, growth=past_growth, level=strayed, wander=0, **common)
    growth = max(schedule.growth, _LEAST_GROWTH)
    # The size at the last lot's end, from which the next lot, larger by `growth`, takes one step of time.
    size = float(sizes[-1] * growth / -np.expm1(-growth))
    return built, Path(start=last_unit, lot_size=size, growth=growth, level=0, wander=wander, **common)


ANCHORED = Method("anchored", solve, complexity=9, kind="curve", takes_bounds=True)
