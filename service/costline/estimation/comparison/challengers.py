"""Tree ensembles, scored on the same folds as a benchmark. They are never stored."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from costline.documents.comparisons import Challenger
from costline.documents.models import Metrics
from costline.estimation.arrays import Floats, Ints, Mask
from costline.estimation.error_models.spread import Spread
from costline.estimation.links import IDENTITY, LOG
from costline.estimation.problem import FitProblem
from costline.estimation.terms.design import Design
from costline.estimation.validation.metrics import Estimates, pinball_losses, score, standard_error
from costline.progress import checkpoint, step
from costline.specs.fitting import RankBy

NAMES = ("random forest", "gradient boosting")
_TREES = 100
# scikit-learn's defaults up to this many rows, and past it the settings that it advises for large data.
_LARGE = 5_000


def challenge(
    problem: FitProblem,
    blocks: Ints | None,
    test: tuple[Design, Floats] | None,
    binary: bool,
    rank_by: RankBy,
    seed: int,
) -> Iterator[Challenger]:
    """`test` is the held-out rows' terms and targets. With `blocks`, the trees too are judged forward in time."""
    x, actual = problem.design.x, problem.actual
    folds = problem.folds.outer if blocks is None else blocks - 1
    count, judged = int(folds.max()) + 1, folds >= 0
    for index, name in enumerate(NAMES):
        held_out = np.empty(problem.rows)
        for fold in range(count):
            held = folds == fold
            training = ~held if blocks is None else folds < fold
            with step(index * count + fold, len(NAMES) * count):
                held_out[held] = _Trees(name, problem, training, binary, seed).predict(x[held])
        whole = _Trees(name, problem, np.full(problem.rows, True), binary, seed)
        sets = {"train": (actual, whole.predict(x)), "cv": (actual[judged], held_out[judged])}
        if test:
            sets["test"] = test[1], whole.predict(test[0].x)
        scored = {key: _estimates(*own, Estimates(*sets["cv"]), binary) for key, own in sets.items()}
        metrics = Metrics(**{key: score(own, None, binary) for key, own in scored.items()})
        yield Challenger(name=name, metrics=metrics, std_error=standard_error(rank_by, scored["cv"]))


def _estimates(actual: Floats, estimate: Floats, held_out: Estimates, binary: bool) -> Estimates:
    """Trees give no interval, so they get a normal one from their held-out misses: in logs, for a positive target."""
    if binary:
        return Estimates(actual, estimate)
    cheapest = held_out.actual.min()
    link, least = (LOG, cheapest / 2) if cheapest > 0 else (IDENTITY, -np.inf)
    misses = link.to_line(held_out.actual) - link.to_line(np.maximum(held_out.estimate, least))
    location = link.to_line(np.maximum(estimate, least)) + misses.mean()
    spread = Spread(link, location, np.full(len(actual), misses.std()), None)
    return Estimates(actual, estimate, pinball_losses(actual, spread, cheapest))


class _Trees:
    """An ensemble on data scaled to unit size, since scikit-learn grows trees in single precision."""

    def __init__(self, name: str, problem: FitProblem, training: Mask, binary: bool, seed: int) -> None:
        x, y = problem.design.x[training], problem.actual[training]
        self._binary, self._center, self._spread = (
            binary,
            x.mean(axis=0),
            np.where(np.ptp(x, axis=0), x.std(axis=0), 1),
        )
        self._level, self._unit, self._model = float(y.mean()), float(y.std()), None
        if not np.ptp(y) or not x.size:
            return
        self._model, size = _estimator(name, binary, len(y), seed % 2**32)
        x, y = self._scaled(x), y if binary else (y - self._level) / self._unit
        weights = None if problem.weights is None else problem.weights[training] / problem.mean_weight
        # Large fits grow a few trees at a time, so that they can be stopped.
        for trees in range(5, _TREES + 1, 5) if x.size > 20_000 else [_TREES]:
            checkpoint()
            self._model.set_params(**{size: trees}).fit(x, y, sample_weight=weights)

    def _scaled(self, x: Floats) -> Floats:
        return np.clip((x - self._center) / self._spread, -1e30, 1e30)

    def predict(self, x: Floats) -> Floats:
        if self._model is None:
            return np.full(len(x), self._level)
        if self._binary:
            return self._model.predict_proba(self._scaled(x))[:, 1]
        return self._level + self._unit * self._model.predict(self._scaled(x))


def _estimator(name: str, binary: bool, rows: int, seed: int) -> tuple[Any, str]:
    """The estimator, and the name of its setting for the number of trees."""
    from sklearn import ensemble  # A second to import, and most requests never need it.

    common: dict[str, Any] = {"random_state": seed, "warm_start": True}
    if name == "random forest":
        forest = ensemble.RandomForestClassifier if binary else ensemble.RandomForestRegressor
        sampled = {"max_samples": _LARGE, "max_features": 1 / 3} if rows > _LARGE else {}
        return forest(**common, **sampled), "n_estimators"
    if rows > _LARGE:
        binned = ensemble.HistGradientBoostingClassifier if binary else ensemble.HistGradientBoostingRegressor
        return binned(**common, early_stopping=False), "max_iter"
    boosting = ensemble.GradientBoostingClassifier if binary else ensemble.GradientBoostingRegressor
    return boosting(**common), "n_estimators"
