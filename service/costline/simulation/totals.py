"""The sum of a prediction's rows, with its interval."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from costline.errors import Refusal
from costline.estimation.arrays import BLOCK, Floats, pieces
from costline.estimation.model.fitted import FittedModel
from costline.estimation.prediction.forecast import Forecast
from costline.limits import Limits
from costline.messages import option
from costline.progress import TotalSize, report_size
from costline.simulation.correlation import Copula, variance_of_sum
from costline.simulation.distributions import draw
from costline.simulation.figures import keyed, quantiles_at
from costline.simulation.model_draws import ModelSources, Rows
from costline.simulation.sampling import sample
from costline.simulation.sources import Source, Sources, Trials
from costline.simulation.swings import swings
from costline.specs.predictions import PredictionOptions
from costline.threads import in_threads

# With many rows the coefficients dominate the total's spread, so fewer trials are enough.
_FEWEST_TRIALS, _USUAL_TRIALS, _MOST_TRIALS = 1_000, 20_000, 100_000
_QUICK_DRAWS = 500_000
_WAY_OUT = "Total fewer rows."


def require_amounts(model: FittedModel) -> None:
    if model.classes:
        message = "This model estimates a chance, and not an amount, so it has no " + option("total") + "."
        raise Refusal("invalid_request", message, path=("total",))


@np.errstate(all="ignore")
def total_of_rows(model: FittedModel, forecast: Forecast, options: PredictionOptions, limits: Limits) -> dict[str, Any]:
    """Its bounds and percentiles are NaN where the model states no error."""
    count, tail = len(forecast.estimate), (1 - options.level) / 2
    shares = [tail, 1 - tail, *(one / 100 for one in options.percentiles)]
    rows = Rows.of(model, forecast.values, forecast, count)
    variance_of_sum(count, options.correlation, "rows")
    if rows.item is None:
        quantiles = np.full(len(shares), np.nan)
    elif exact := rows.exact_total(options.correlation):
        quantiles = np.concatenate([exact.at(share) for share in shares])
    elif count == 1:
        quantiles = np.array([(rows.item.at(share) * rows.quantity).item() for share in shares])
    else:
        limits.check("max_draws", count * _FEWEST_TRIALS, "draws for this total", _WAY_OUT)
        quantiles = quantiles_at(np.sort(_drawn(model, rows, options.correlation, limits)), shares)
    (lower, upper), percentiles = quantiles[:2].tolist(), keyed(options.percentiles, quantiles[2:])
    return {"estimate": rows.point.item(), "lower": lower, "upper": upper, "percentiles": percentiles}


def _drawn(model: FittedModel, rows: Rows, correlation: float, limits: Limits) -> Floats:
    sources, count = Sources(limits), len(rows.estimate)
    trials = min(max(_USUAL_TRIALS, _QUICK_DRAWS // count), _MOST_TRIALS, limits.max_draws // count)
    rows = rows.with_fewest_scores() if model.anchor else rows
    shared = ModelSources.added_to(sources, model, "", (), rows)
    errors = sources.add_errors(Source("", "error", ("error",)), 1)
    report_size(TotalSize(count, trials, len(sources)))

    def total_of(drawn: Trials) -> Floats:
        scores = drawn.scores
        assert scores is not None
        draw(sources.quantities, scores)

        def of_piece(part: slice) -> Floats:
            noise = drawn.noise((part.start,))
            return rows.drawn_total(scores[shared.scores, part], scores[errors, part], noise, correlation)

        return np.concatenate(in_threads(of_piece, list(pieces(drawn.count, count, BLOCK))))

    def evaluate(scores: Floats, _moved: Sequence[int]) -> tuple[Floats, Callable[[int], Floats]]:
        totals = total_of(Trials(scores))
        return totals, lambda _element: totals

    slope = swings(sources, evaluate, {}, 1).slope
    return total_of(sample(sources, Copula(0, [], {}), slope, trials, 0).trials)
